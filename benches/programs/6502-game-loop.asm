; A game's work without a machine: move 24 actors, bounce them off a tile map, test every pair
; for overlap, keep a BCD score, and draw into a frame buffer that is cleared on every pass.

ACTORS  = 24

seed    = $10
pointer = $11                   ; two bytes
score   = $13                   ; two bytes
shifted = $15                   ; two bytes

ActorX  = $0200
ActorY  = $0220
SpeedX  = $0240
SpeedY  = $0260
Hits    = $0280
RowLow  = $0300                 ; where each row of the buffer starts
RowHigh = $0400
Tiles   = $1000                 ; 32 x 32
Buffer  = $2000                 ; 64 rows of 32 bytes

        * = $0800

        lda #1
        sta seed
        ldx #ACTORS - 1
Spawn   jsr Random
        sta ActorX,x
        jsr Random
        sta ActorY,x
        and #2
        sec
        sbc #1
        sta SpeedX,x
        jsr Random
        and #3
        sta SpeedY,x
        dex
        bpl Spawn

        ldx #0
Tables  txa
        asl
        asl
        asl
        asl
        asl
        sta RowLow,x
        txa
        lsr
        lsr
        lsr
        and #7
        ora #>Buffer
        sta RowHigh,x
        jsr Random
        sta Tiles,x
        sta Tiles + $100,x
        sta Tiles + $200,x
        sta Tiles + $300,x
        inx
        bne Tables

Frame   jsr Clear
        ldx #ACTORS - 1
Act     jsr Move
        jsr Collide
        jsr Draw
        dex
        bpl Act
        jmp Frame

Random  lda seed
        asl
        bcc +
        eor #$1d
+       sta seed
        rts

Clear   lda #0
        tax
-       sta Buffer,x
        sta Buffer + $100,x
        sta Buffer + $200,x
        sta Buffer + $300,x
        sta Buffer + $400,x
        sta Buffer + $500,x
        sta Buffer + $600,x
        sta Buffer + $700,x
        inx
        bne -
        rts

; Moves actor X, and turns it round on a solid tile.
Move    lda ActorX,x
        clc
        adc SpeedX,x
        sta ActorX,x
        lsr
        lsr
        lsr
        tay
        lda ActorY,x
        clc
        adc SpeedY,x
        sta ActorY,x
        and #$f8
        sta pointer
        lda #Tiles / $400
        asl pointer
        rol
        asl pointer
        rol
        sta pointer + 1
        lda (pointer),y
        cmp #$e0
        bcc +
        lda #0
        sbc SpeedX,x
        sta SpeedX,x
+       rts

; Tests actor X against each one before it.
Collide txa
        tay
Other   dey
        bmi Done
        lda ActorX,x
        sec
        sbc ActorX,y
        clc
        adc #7
        cmp #15
        bcs Other
        lda ActorY,x
        sec
        sbc ActorY,y
        clc
        adc #7
        cmp #15
        bcs Other
        inc Hits,x
        sed
        lda score
        adc #5
        sta score
        lda score + 1
        adc #0
        sta score + 1
        cld
        jmp Other
Done    rts

; Draws eight rows of actor X, shifted to its pixel.
Draw    lda #7
Row     pha
        tay
        lda Shape,y
        sta shifted
        tya
        clc
        adc ActorY,x
        tay
        lda RowLow,y
        sta pointer
        lda RowHigh,y
        sta pointer + 1
        lda ActorX,x
        and #7
        tay
        lda #0
-       lsr shifted
        ror
        dey
        bpl -
        sta shifted + 1
        lda ActorX,x
        lsr
        lsr
        lsr
        tay
        lda shifted
        eor (pointer),y
        sta (pointer),y
        iny
        lda shifted + 1
        eor (pointer),y
        sta (pointer),y
        pla
        sec
        sbc #1
        bpl Row
        rts

Shape   !byte $3c, $7e, $db, $ff, $bd, $c3, $7e, $3c
