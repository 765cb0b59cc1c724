; Sprites and tiles on the Atari 7800.
;
; The joystick moves a hero, a pixel at a time, through a maze of 40 x 24 tiles.
; Walls stop him and he eats dots. MARIA detects no collisions, so the program
; looks in the map: a position divided by 4 and by 8 is a column and a row.
;
; The hero is the size of a tile, but seldom lined up with one, so his leading
; edge can touch two. Each direction therefore has two probes, one at each end
; of that edge. Set OneProbe to see what happens without the second.

INPTCTRL = $01
AUDC0    = $15
AUDF0    = $17
AUDV0    = $19
BACKGRND = $20
P0C2     = $22
P1C2     = $26
MSTAT    = $28
DPPH     = $2c
DPPL     = $30
CHARBASE = $34
CTRL     = $3c
SWCHA    = $0280

DMA_OFF  = $60
DMA_320A = $43
HOLEY8   = $20                  ; in a zone: graphics at addresses with bit 11 set are blank

COLUMNS  = 40
ROWS     = 24
WIDTH    = 4                    ; of a tile and of the hero. X counts 160 to a line in every mode.
HEIGHT   = 8
FLOOR    = ' '
WALL     = '#'
DOT      = '.'

HeroX    = $40
HeroY    = $41
Eaten    = $42
OneProbe = $43
Volume   = $44
Stick    = $45
PointX   = $46
PointY   = $47
Cell     = $48                  ; two bytes: the address that PeekChar last read
Slot     = $4a                  ; two bytes
Zone     = $4c                  ; the upper of the two zones that hold the hero

LIST     = 16                   ; the bytes in a row's display list

Map      = $1800                ; these four are copied from Image
Lists    = Map + ROWS * COLUMNS
Blank    = Lists + ROWS * LIST
Zones    = Blank + 2
Tiles    = $c000
Hero     = $e000                ; the 2K on either side of it are holes

; ---------------------------------------------------------------- cartridge

        * = Tiles - 128         ; the .a78 header: 16K, no mapper, joysticks, NTSC
        !byte 1
        !text "ATARI7800"
        !fill 7, 0
        !text "Sprites and tiles"
        !fill 15, 0
        !byte 0, 0, $40, 0, 0, 0, 1, 1, 0
        !fill 42, 0
        !text "ACTUAL CART DATA STARTS HERE"

; Each row of a shape lies in a page of its own, with the top row in the highest.
!macro row .number, .wall, .dot, .hero {
        * = Tiles + (7 - .number) * 256 + WALL
        !byte .wall
        * = Tiles + (7 - .number) * 256 + DOT
        !byte .dot
        * = Hero + (7 - .number) * 256
        !byte .hero
}
        +row 0, %11111110, %00000000, %00111100
        +row 1, %11111110, %00000000, %01111110
        +row 2, %11111110, %00000000, %11011011
        +row 3, %00000000, %00011000, %11111111
        +row 4, %11101111, %00011000, %11111111
        +row 5, %11101111, %00000000, %10111101
        +row 6, %11101111, %00000000, %01000010
        +row 7, %00000000, %00000000, %00111100

        * = $f000

Start   sei
        cld
        lda #$07                ; stay in 7800 mode
        sta INPTCTRL
        lda #DMA_OFF
        sta CTRL
        ldx #$ff
        txs
        jsr SetUp
        jsr ShowHero
        jsr WaitForBlank
        lda #DMA_320A
        sta CTRL

; The lists and the map change only while MARIA is not reading them.
MainLoop
        jsr WaitForBlank
        jsr Steer
        jsr Eat
        jsr ShowHero
        jmp MainLoop

WaitForBlank
-       bit MSTAT
        bmi -
-       bit MSTAT
        bpl -
        rts

; ---------------------------------------------------------------- looking in the map

; Returns in A the tile under the point PointX, PointY. Keeps X.
PeekPoint
        lda PointY
        lsr                     ; 192 lines / 24 rows
        lsr
        lsr
        tay
        lda PointX
        lsr                     ; 160 positions / 40 columns
        lsr

; Returns in A the tile in column A of row Y, and leaves its address in Cell. Keeps X.
PeekChar
        clc
        adc RowLow,y
        sta Cell
        lda RowHigh,y
        adc #0
        sta Cell + 1
        ldy #0
        lda (Cell),y
        rts

; Sets Z if there is a wall under probe X. Keeps X.
Probe   lda HeroX
        clc
        adc ProbeX,x
        sta PointX
        lda HeroY
        clc
        adc ProbeY,x
        sta PointY
        jsr PeekPoint
        cmp #WALL
        rts

; Offsets from the hero's top left pixel. Probes 0 to 3 are the first for each
; direction, 4 to 7 the second, and 8 is his middle.
;                 right       left        down       up
ProbeX  !byte     WIDTH,      -1,         0,         0
        !byte     WIDTH,      -1,         WIDTH - 1, WIDTH - 1
        !byte     WIDTH / 2
ProbeY  !byte     0,          0,          HEIGHT,    -1
        !byte     HEIGHT - 1, HEIGHT - 1, HEIGHT,    -1
        !byte     HEIGHT / 2
StepX   !byte     1,          -1,         0,         0
StepY   !byte     0,          0,          1,         -1
MIDDLE  = 8

; ---------------------------------------------------------------- moving and eating

; Tries each direction in which the stick is pushed, so that the hero slides along walls.
Steer   lda SWCHA
        sta Stick
        ldx #0
-       asl Stick               ; right, left, down, up: a clear bit is pushed
        bcs +
        jsr Move
+       inx
        cpx #4
        bne -
        rts

; Moves the hero one step in direction X, unless a wall is in the way. Keeps X.
Move    jsr Probe
        beq Blocked
        lda OneProbe
        bne Step
        jsr SecondProbe
        beq Blocked
Step    lda HeroX
        clc
        adc StepX,x
        sta HeroX
        lda HeroY
        clc
        adc StepY,x
        sta HeroY
Blocked rts

SecondProbe
        txa
        pha
        ora #4
        tax
        jsr Probe
        tay
        pla
        tax
        cpy #WALL
        rts

; Eats the dot under the hero's middle, if there is one, with a blip that fades.
Eat     ldx #MIDDLE
        jsr Probe
        cmp #DOT
        bne Fade
        lda #FLOOR
        ldy #0
        sta (Cell),y
        inc Eaten
        lda #8
        sta Volume
Fade    lda Volume
        sta AUDV0
        beq +
        dec Volume
+       rts

; ---------------------------------------------------------------- drawing

; The hero straddles two zones. Both draw all eight lines of him, shifted by whole
; pages, and holey DMA blanks the lines that fall outside his shape.
ShowHero
        ldx Zone
        jsr Hide
        inx
        jsr Hide
        lda HeroY
        lsr
        lsr
        lsr
        sta Zone
        tax
        lda HeroY
        and #HEIGHT - 1
        ora #>Hero
        jsr Show
        inx
        sec
        sbc #HEIGHT

; Adds the hero to the list of zone X, with his graphics in page A. Keeps A and X.
Show    pha
        jsr Hide
        lda #(1 << 5) + 32 - 1  ; palette 1, one byte wide
        sta (Slot),y
        lda HeroX
        ldy #3
        sta (Slot),y
        pla
        dey
        sta (Slot),y
        rts

; Ends the list of zone X before the hero's header, which is left in Slot with Y = 1.
Hide    lda SlotLow,x
        sta Slot
        lda SlotHigh,x
        sta Slot + 1
        lda #0
        ldy #1
        sta (Slot),y
        rts

; MARIA reads its lists too fast for a cartridge, and the dots must be edible, so both go to RAM.
SetUp   ldx #0
-       lda Image,x
        sta Map,x
        lda Image + $100,x
        sta Map + $100,x
        lda Image + $200,x
        sta Map + $200,x
        lda Image + $300,x
        sta Map + $300,x
        lda Image + $400,x
        sta Map + $400,x
        lda Image + $500,x
        sta Map + $500,x
        inx
        bne -
        stx Eaten
        stx OneProbe
        stx Volume
        stx Zone
        stx BACKGRND
        lda #19 * WIDTH
        sta HeroX
        lda #11 * HEIGHT
        sta HeroY
        lda #$98                ; blue
        sta P0C2
        lda #$1e                ; yellow
        sta P1C2
        lda #4                  ; a pure tone
        sta AUDC0
        lda #9
        sta AUDF0
        lda #>Tiles
        sta CHARBASE
        lda #>Zones
        sta DPPH
        lda #<Zones
        sta DPPL
        rts

RowLow
        !for .row, 0, ROWS - 1 { !byte <(Map + .row * COLUMNS) }
RowHigh
        !for .row, 0, ROWS - 1 { !byte >(Map + .row * COLUMNS) }
SlotLow
        !for .row, 0, ROWS - 1 { !byte <(Lists + .row * LIST + 10) }
SlotHigh
        !for .row, 0, ROWS - 1 { !byte >(Lists + .row * LIST + 10) }

; Twenty tiles from the map, in palette 0. One header can draw at most 32.
!macro half .address, .x {
        !byte <(.address), $60, >(.address), 32 - 20, .x
}

!macro zone .flags, .lines, .list {
        !byte .flags + .lines - 1, >(.list), <(.list)
}

        * = $f400

; Map
Image   !text "########################################"
        !text "#                                      #"
        !text "# . . . . . . . .      . . . . . . . . #"
        !text "#                                      #"
        !text "#   ##########            ##########   #"
        !text "#   #                              #   #"
        !text "#   #  . . . .            . . . .  #   #"
        !text "#   #                              #   #"
        !text "#   #      #####        #####      #   #"
        !text "#          #                #          #"
        !text "#          #                #          #"
        !text "#                     . . .            #"
        !text "#                         ###          #"
        !text "#          #                #          #"
        !text "#          #                #          #"
        !text "#   #      #####        #####      #   #"
        !text "#   #                              #   #"
        !text "#   #  . . . .            . . . .  #   #"
        !text "#   #                              #   #"
        !text "#   ##########            ##########   #"
        !text "#                                      #"
        !text "# . . . . . . . .      . . . . . . . . #"
        !text "#                                      #"
        !text "########################################"

; Lists: one for each row of the map
        !for .row, 0, ROWS - 1 {
        +half Map + .row * COLUMNS, 0
        +half Map + .row * COLUMNS + 20, 20 * WIDTH
        !byte <Hero, 0, 0, 0    ; a second byte of 0 ends the list here
        !byte 0, 0
        }

; Blank: a list of nothing
        !byte 0, 0

; Zones: the display list list
        +zone 0, 16, Blank
        +zone 0, 9, Blank
        !for .row, 0, ROWS - 1 {
        +zone HOLEY8, HEIGHT, Lists + .row * LIST
        }
        +zone 0, 16, Blank
        +zone 0, 16, Blank

Interrupt
        rti

        * = $fffa
        !word Interrupt, Start, Interrupt
