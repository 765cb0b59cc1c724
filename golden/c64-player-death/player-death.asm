; Player death on the Commodore 64.
;
; Joystick 2 flies a ship and fires. Three raiders come down the screen. A shot
; raider scores a point; one that reaches the ship freezes the game.
;
; There are two tests for "are these two near?". NearWrapping is the one that
; tutorials teach: subtract, and compare with $10 and $F0. It takes the two ends
; of the screen to be neighbours. Near does not. Strict chooses between them.

SPRITE_X        = $d000         ; X and Y alternate
SPRITE_Y        = $d001
RASTER          = $d012
SPRITE_ENABLE   = $d015
VIDEO_POINTERS  = $d018
BORDER          = $d020
BACKGROUND      = $d021
SPRITE_COLOUR   = $d027
VOICES          = $d400
VOLUME          = $d418
COLOURS         = $d800
JOYSTICK        = $dc00
TIMER_MASK      = $dc0d
SCREEN          = $0400
SPRITE_SHAPE    = SCREEN + $3f8

; A voice's registers, and the voices as offsets. Each has seven, so the third
; voice's control register is $d412. One lower, and its gate never opens.
PITCH           = 1             ; the high byte of the frequency
CONTROL         = 4
ATTACK_DECAY    = 5
SUSTAIN_RELEASE = 6
LASER           = 0
EXPLOSION       = 7
DEATH           = 14
GATE            = $01
SAWTOOTH        = $20
NOISE           = $80

BLACK           = 0
WHITE           = 1
RED             = 2
CYAN            = 3
YELLOW          = 7
GREY            = 12
LIGHT_GREEN     = 13

; The sprites, which are also the places in the tables below.
SHIP            = 0
BULLET          = 1
FIRST_RAIDER    = 2
LAST_RAIDER     = 4

REACH           = 16            ; near is from -REACH to REACH - 1
TOP             = 30            ; a sprite at this Y is just behind the border
BOTTOM          = 250
STAR            = 10            ; in the character set, after the digits
BLANK           = 11

        * = $0801
        !word EndOfBasic, 10
        !byte $9e               ; SYS
        !text "2061"
        !byte 0
EndOfBasic
        !word 0

Start   lda #$7f                ; Stop the KERNAL's interrupt. If it came on the
        sta TIMER_MASK          ; line that we wait for, we would miss a frame.
        jsr DrawSky
        jsr SetUpSprites
        lda #15
        sta VOLUME

MainLoop
        jsr Show
        lda GameOver
        bne Frozen
        jsr Steer
        jsr MoveBullet
        jsr MoveRaiders
        jsr CheckShots
        jsr CheckShip
Frozen  jsr LowerPitch
        jmp MainLoop

; ---------------------------------------------------------------- collision

; Both tests set carry if First - Second is from -16 to +15.
;
; The difference is one byte, so -1 is $FF and -16 is $F0. But +240 is $F0 too.
NearWrapping
        lda First
        sec
        sbc Second
        cmp #REACH
        bcc Yes
        cmp #256 - REACH
        rts

; The subtraction's own carry is the sign that the byte has lost.
Near    lda First
        sec
        sbc Second
        bcc Below
        cmp #REACH
        bcc Yes
No      clc
        rts
Below   cmp #256 - REACH
        rts
Yes     sec
        rts

; Sets carry if sprite Y touches raider X. One that is exploding is not solid.
Touches lda Exploding,x
        bne No
        lda PositionY,y
        sta First
        lda PositionY,x
        jsr IsNear
        bcc No
        lda PositionX,y
        sta First
        lda PositionX,x
IsNear  sta Second
        lda Strict
        bne Near
        beq NearWrapping

; Sets carry if sprite Y touches any raider, and leaves that raider in X.
FindRaider
        ldx #LAST_RAIDER
-       jsr Touches
        bcs Yes
        dex
        cpx #FIRST_RAIDER
        bcs -
        rts

CheckShots
        lda Firing
        beq +
        ldy #BULLET
        jsr FindRaider
        bcs ShootDown
+       rts

ShootDown
        lda #0
        sta Firing
        lda #8
        sta Exploding,x
        lda #WHITE
        sta Colour,x
        ldx #EXPLOSION
        jsr Play

; The score is two decimal digits in one byte. After 99 it starts again.
AddPoint
        sed
        lda Score
        clc
        adc #1
        sta Score
        cld
        rts

; ---------------------------------------------------------------- death

CheckShip
        lda DeathTimer
        bne Flash
        ldy #SHIP
        jsr FindRaider
        bcs ShipHit
        rts

ShipHit ldx #DEATH
        jsr Play
        lda Sounds + DEATH + PITCH
        sta DeathPitch
        lda RedBorder
        beq +
        lda #RED
        sta BORDER
+       lda FlashFrames
        sta DeathTimer
        beq Die
        rts

; The game goes on while the ship flashes, two frames of each colour.
Flash   dec DeathTimer
        beq Die
        ldx #WHITE
        and #2
        beq +
        ldx #RED
+       stx Colour + SHIP
        rts

Die     lda #RED
        sta Colour + SHIP
        inc GameOver
        rts

; Starts the sound of voice X. The envelope begins only as the gate opens.
Play    lda Sounds + PITCH,x
        sta VOICES + PITCH,x
        lda Sounds + ATTACK_DECAY,x
        sta VOICES + ATTACK_DECAY,x
        lda Sounds + SUSTAIN_RELEASE,x
        sta VOICES + SUSTAIN_RELEASE,x
        lda Sounds + CONTROL,x
        sta VOICES + CONTROL,x
        ora #GATE
        sta VOICES + CONTROL,x
        rts

; The SID cannot slide a note, so this does, even while the game is frozen.
LowerPitch
        lda DeathPitch
        beq +
        sta VOICES + DEATH + PITCH
        dec DeathPitch
+       rts

; ---------------------------------------------------------------- movement

; A switch that is closed reads 0. Nothing stops the ship at the edges.
Steer   lda JOYSTICK
        lsr
        bcs +
        dec ShipY
        dec ShipY
+       lsr
        bcs +
        inc ShipY
        inc ShipY
+       lsr
        bcs +
        dec ShipX
        dec ShipX
+       lsr
        bcs +
        inc ShipX
        inc ShipX
+       lsr
        bcs +
        lda Firing
        beq Fire
+       rts

Fire    inc Firing
        lda ShipX
        sta BulletX
        lda ShipY
        sta BulletY
        ldx #LASER
        jmp Play

MoveBullet
        lda BulletY
        sec
        sbc #4
        sta BulletY
        bcc Missed
        cmp #TOP
        bcs +
Missed  lda #0
        sta Firing
+       rts

MoveRaiders
        ldx #LAST_RAIDER
-       jsr MoveRaider
        dex
        cpx #FIRST_RAIDER
        bcs -
        rts

MoveRaider
        lda Exploding,x
        beq Descend
        dec Exploding,x
        beq Respawn
        rts
Descend inc PositionY,x
        lda PositionY,x
        cmp #BOTTOM
        bcs Respawn
        rts

; The raster would be a poor source of chance: it is the same on every pass.
Respawn lda Seed
        asl
        bcc +
        eor #$1d
+       sta Seed
        and #$7f
        clc
        adc #80
        sta PositionX,x
        lda #TOP
        sta PositionY,x
        lda #LIGHT_GREEN
        sta Colour,x
        rts

; ---------------------------------------------------------------- the screen

; Waits for the beam to come to the lower border, and then moves everything.
Show    lda #BOTTOM + 1
-       cmp RASTER
        bne -
        ldx #LAST_RAIDER
        ldy #2 * LAST_RAIDER
-       lda PositionX,x
        sta SPRITE_X,y
        lda PositionY,x
        sta SPRITE_Y,y
        lda Colour,x
        sta SPRITE_COLOUR,x
        dey
        dey
        dex
        bpl -
        lda Firing
        asl
        ora #%00011101
        sta SPRITE_ENABLE

ShowScore
        lda Score
        lsr
        lsr
        lsr
        lsr
        sta Tens
        lda Score
        and #$0f
        sta Units
        rts

Tens    = SCREEN + 41
Units   = SCREEN + 42

; Each quarter has the same stars, but shifted: 250 is no multiple of 40.
DrawSky lda #BLACK
        sta BORDER
        sta BACKGROUND
        lda #SCREEN / 64 + Characters / 1024
        sta VIDEO_POINTERS
        ldx #250
-       ldy #BLANK
        txa
        eor #$2b
        and #$3f
        bne +
        ldy #STAR
+       tya
        sta SCREEN - 1,x
        sta SCREEN + 249,x
        sta SCREEN + 499,x
        sta SCREEN + 749,x
        lda #GREY
        sta COLOURS - 1,x
        sta COLOURS + 249,x
        sta COLOURS + 499,x
        sta COLOURS + 749,x
        dex
        bne -
        lda #WHITE
        sta COLOURS + Tens - SCREEN
        sta COLOURS + Units - SCREEN
        rts

SetUpSprites
        ldx #LAST_RAIDER
-       lda Shapes,x
        sta SPRITE_SHAPE,x
        dex
        bpl -
        rts

; ---------------------------------------------------------------- data

; What a test, or a reader, can change.
Strict      !byte 0             ; not 0: use Near
FlashFrames !byte 0             ; how long the ship flashes before the freeze
RedBorder   !byte 0             ; not 0: a hit turns the border red

GameOver    !byte 0
DeathTimer  !byte 0
DeathPitch  !byte 0
Firing      !byte 0
Score       !byte 0
Seed        !byte $a7
First       !byte 0
Second      !byte 0

PositionX
ShipX       !byte 172
BulletX     !byte 0
RaiderX     !byte 92, 132, 220
PositionY
ShipY       !byte 220
BulletY     !byte 0
RaiderY     !byte 50, 110, 80
Colour      !byte CYAN, YELLOW, LIGHT_GREEN, LIGHT_GREEN, LIGHT_GREEN
Exploding   !byte 0, 0, 0, 0, 0
Shapes      !byte ShipShape / 64, BulletShape / 64
            !byte RaiderShape / 64, RaiderShape / 64, RaiderShape / 64

; Laid out as the voices are.
Sounds  !byte 0, $30, 0, 0, SAWTOOTH, $06, $00
        !byte 0, $09, 0, 0, NOISE,    $09, $00
        !byte 0, $28, 0, 0, SAWTOOTH, $0b, $00

; The VIC-II sees the character ROM from $1000 to $1fff, so these go above it.
        * = $2000
Characters
        !byte $7e, $42, $42, $62, $62, $62, $7e, $00    ; 0
        !byte $08, $08, $08, $18, $18, $18, $18, $00
        !byte $7e, $02, $02, $7e, $60, $60, $7e, $00
        !byte $7c, $04, $04, $3e, $06, $06, $7e, $00
        !byte $40, $44, $44, $7e, $0c, $0c, $0c, $00
        !byte $7e, $40, $40, $7e, $06, $06, $7e, $00    ; 5
        !byte $7c, $40, $40, $7e, $62, $62, $7e, $00
        !byte $7e, $02, $02, $06, $06, $06, $06, $00
        !byte $3c, $24, $24, $7e, $62, $62, $7e, $00
        !byte $7e, $42, $42, $7e, $06, $06, $06, $00
        !byte $00, $00, $00, $10, $00, $00, $00, $00    ; STAR
        !byte $00, $00, $00, $00, $00, $00, $00, $00    ; BLANK

; The ship and the raider fill 16 by 16 pixels, so that a hit looks like one.
        * = $2080
ShipShape
        !byte %.......#, %#......., 0
        !byte %.......#, %#......., 0
        !byte %......##, %##......, 0
        !byte %......#., %.#......, 0
        !byte %.....##., %.##....., 0
        !byte %.....###, %###....., 0
        !byte %#....###, %###....#, 0
        !byte %#...####, %####...#, 0
        !byte %#..####., %.####..#, 0
        !byte %######.#, %#.######, 0
        !byte %######.#, %#.######, 0
        !byte %#######., %.#######, 0
        !byte %###.####, %####.###, 0
        !byte %##...###, %###...##, 0
        !byte %#....##., %.##....#, 0
        !byte %.....#.., %..#....., 0
        !fill 64 - 3 * 16

BulletShape
        !byte %........, %........, 0
        !byte %........, %........, 0
        !byte %........, %........, 0
        !byte %........, %........, 0
        !byte %.......#, %#......., 0
        !byte %......##, %##......, 0
        !byte %......##, %##......, 0
        !byte %.......#, %#......., 0
        !byte %........, %........, 0
        !byte %.......#, %#......., 0
        !byte %........, %........, 0
        !byte %.......#, %#......., 0
        !fill 64 - 3 * 12

RaiderShape
        !byte %##......, %......##, 0
        !byte %.##...##, %##...##., 0
        !byte %..##.###, %###.##.., 0
        !byte %...#####, %#####..., 0
        !byte %..######, %######.., 0
        !byte %.####..#, %#..####., 0
        !byte %#####..#, %#..#####, 0
        !byte %########, %########, 0
        !byte %##.#####, %#####.##, 0
        !byte %#...###., %.###...#, 0
        !byte %#..###.#, %#.###..#, 0
        !byte %...##..., %...##..., 0
        !byte %..##...., %....##.., 0
        !byte %..##...., %....##.., 0
        !byte %...##..., %...##..., 0
        !byte %....##.., %..##...., 0
        !fill 64 - 3 * 16
