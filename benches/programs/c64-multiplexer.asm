; A busy C64 frame: 32 moving multicolour sprites from eight, sorted every frame
; and placed by a chain of raster interrupts. Each interrupt also splits the
; screen: new colours and a new horizontal scroll. Behind them is a full screen
; of multicolour characters, of which one row and one shape change every frame.

COUNT   = 32
SCREEN  = $0400
SHAPES  = $2800
FONT    = $2000

Order   = $10                   ; the sprites, from the top down
Ys      = Order + COUNT
Next    = Ys + COUNT            ; the place in Order that the interrupt is at
Frame   = Next + 1
Ready   = Frame + 1
Saved   = Ready + 1
Row     = Saved + 1

        * = $0801
        !word +, 10
        !byte $9e
        !text "2061"
        !byte 0
+       !word 0

        sei
        lda #$7f
        sta $dc0d
        lda $dc0d
        lda #$35
        sta $01
        ldx #0
-       txa
        !for page, 0, 3 {
        sta SCREEN + page * 250,x
        }
        ora #8
        !for page, 0, 3 {
        sta $d800 + page * 250,x
        }
        txa
        !for page, 0, 7 {
        asl
        adc #37
        sta FONT + page * 256,x
        }
        txa
        ora #$5a
        sta SHAPES,x
        inx
        bne -
        stx Frame
        stx Ready
        stx Next
        ldx #COUNT - 1
-       txa
        sta Order,x
        dex
        bpl -
        jsr Move
        lda #$18
        sta $d018
        lda #$ff
        sta $d015
        sta $d01c
        lda #%00100100
        sta $d01b
        lda #%10000001
        sta $d01d
        lda #<Interrupt
        sta $fffe
        lda #>Interrupt
        sta $ffff
        lda #$1b
        sta $d011
        lda #30
        sta $d012
        lda #1
        sta $d01a
        sta $d019
        cli

MainLoop
        lda Ready
        beq MainLoop
        dec Ready
        inc Frame
        jsr Move
        jsr Animate
        jmp MainLoop

; Each sprite swings about its own line, so that neighbours change places.
Move    ldx #COUNT - 1
-       txa
        asl
        asl
        asl
        adc Frame
        tay
        lda Wave,y
        adc #40
        sta Xs,x
        tya
        adc Phases,x
        tay
        lda Wave,y
        lsr
        lsr
        lsr
        lsr
        clc
        adc Lines,x
        sta Ys,x
        dex
        bpl -

; An insertion sort, which is quick because last frame's order is nearly right.
        ldx #0
Sort    stx Saved
-       ldy Order + 1,x
        lda Ys,y
        ldy Order,x
        cmp Ys,y
        bcs +
        lda Order + 1,x
        sta Order,x
        sty Order + 1,x
        dex
        bpl -
+       ldx Saved
        inx
        cpx #COUNT - 1
        bne Sort
        rts

Animate lda Frame
        and #15
        tax
        lda RowLow,x
        sta Row
        lda RowHigh,x
        sta Row + 1
        ldy #39
-       lda (Row),y
        adc #1
        sta (Row),y
        dey
        bpl -
        ldx #7
-       asl FONT + 8,x
        bcc +
        inc FONT + 8,x
+       dex
        bpl -
        rts

Interrupt
        pha
        txa
        pha
        tya
        pha
        asl $d019
        lda Next
        sta $d020
        lsr
        sta $d021
        adc Frame
        and #7
        ora #$10
        sta $d016
Place   ldx Next
        ldy Order,x
        txa
        and #7
        tax
        tya
        sta $d027,x
        and #3
        ora #SHAPES / 64
        sta SCREEN + $3f8,x
        txa
        asl
        tax
        lda Ys,y
        sta $d001,x
        lda Xs,y
        sta $d000,x
        inc Next
        ldx Next
        cpx #COUNT
        beq Last
        cpx #8
        bcc Place
; The next one must wait for the sprite that it replaces to end.
        ldy Order - 8,x
        lda Ys,y
        adc #20
        cmp $d012
        bcc Place
        adc #1
        bne Leave
Last    lda #0
        sta Next
        inc Ready
        lda #30
Leave   sta $d012
        pla
        tay
        pla
        tax
        pla
        rti

Xs      !fill COUNT
Lines   !for n, 0, COUNT - 1 {
        !byte 50 + n * 11 / 2
        }
Phases  !for n, 0, COUNT - 1 {
        !byte n * 77 & 255
        }
RowLow  !for n, 0, 15 {
        !byte <(SCREEN + n * 40)
        }
RowHigh !for n, 0, 15 {
        !byte >(SCREEN + n * 40)
        }
Wave    !for n, 0, 255 {
        !byte n * (256 - n) / 80
        }
