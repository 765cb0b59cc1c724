; A busy 7800 screen in which no line is the same as in the frame before. Each of 24 zones has
; a scrolling row of two-byte characters and six moving sprites, and its own interrupt sets
; three colours. What time is left goes to arithmetic, not to waiting.

INPTCTRL = $01
BACKGRND = $20
P0C1     = $21
WSYNC    = $24
P1C2     = $26
MSTAT    = $28
DPPH     = $2c
DPPL     = $30
CHARBASE = $34
CTRL     = $3c

ZONES    = 24
LIST     = 32                   ; the bytes in a display list

tick     = $40
shade    = $41
list     = $42                  ; two bytes
seed     = $44

Lists    = $1800
Blank    = Lists + 29           ; the end of the first list
Zones    = $1c00
Map      = $1d00
Tally    = $1e00
Graphics = $c000

        * = Graphics - 128      ; the .a78 header: 16K, no mapper, joysticks, NTSC
        !byte 1
        !text "ATARI7800"
        !fill 39, 0
        !byte 0, 0, $40, 0, 0, 0, 1, 1, 0
        !fill 42, 0
        !text "ACTUAL CART DATA STARTS HERE"

        !for .i, 0, 2047 { !byte (.i * .i / 7 + .i / 5) & 255 }

Start   sei
        cld
        lda #$07
        sta INPTCTRL
        ldx #$ff
        txs
        stx seed
        inx
        stx tick
        stx shade
-       jsr Random
        sta Map,x
        lda ZoneImage,x
        sta Zones,x
        txa
        and #LIST - 1
        tay
        lda ListImage,y
        sta Lists,x
        sta Lists + $100,x
        sta Lists + $200,x
        lda #0
        sta Tally,x
        inx
        bne -
        ldx #31
-       txa
        and #3
        beq +
        jsr Random
        sta BACKGRND,x
+       dex
        bne -
        lda #>Zones
        sta DPPH
        lda #<Zones
        sta DPPL
        lda #>Graphics
        sta CHARBASE
-       bit MSTAT
        bpl -
        lda #$50                ; DMA on, two-byte characters, 160A
        sta CTRL

Frame   inc tick
        lda #>Lists
        sta list + 1
        lda #0
        sta list
        ldx #ZONES
Zone    txa
        adc tick
        and #$7f
        ldy #0
        sta (list),y
        ldy #8
-       tya
        adc (list),y
        adc list
        and #$7f
        sta (list),y
        iny
        iny
        iny
        iny
        cpy #LIST
        bne -
        lda list
        clc
        adc #LIST
        sta list
        bcc +
        inc list + 1
+       dex
        bne Zone

-       jsr Think
        bit MSTAT
        bmi -
-       jsr Think
        bit MSTAT
        bpl -
        jmp Frame

Think   ldy #4
-       jsr Random
        tax
        inc Tally,x
        dey
        bne -
        rts

Random  lda seed
        asl
        bcc +
        eor #$1d
+       sta seed
        rts

Interrupt
        pha
        inc shade
        lda shade
        sta WSYNC
        sta BACKGRND
        eor #$55
        sta P0C1
        eor #$ff
        sta P1C2
        pla
        rti

ListImage
        !byte <Map, $60, >Map, 32 - 20, 0
        !for .i, 1, 6 { !byte .i * 16, .i * 32 + 32 - 2, >Graphics, .i * 20 }
        !byte 0, 0, 0

ZoneImage
        !byte 15, >Blank, <Blank
        !byte 8, >Blank, <Blank
        !for .i, 0, ZONES - 1 { !byte $87, >(Lists + .i * LIST), <(Lists + .i * LIST) }
        !for .i, 1, 2 { !byte 15, >Blank, <Blank }

        * = $fffa
        !word Interrupt, Start, Interrupt
