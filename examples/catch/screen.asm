; Colour cells and text.

ATTRIBUTES      equ $5800
OPEN_CHANNEL    equ $1601
AT              equ 22
END_OF_TEXT     equ $FF

SKY             equ %00001000           ; Blue paper.
BAT             equ %01100000           ; Bright green.
BALL            equ %01110000           ; Bright yellow.

print           macro text
                ld hl,text
                call PrintText
                endm

; Leaves two white rows for text above the sky.
ClearScreen:    ld hl,$4000
                ld de,$4001
                ld bc,6144
                ld (hl),0
                ldir
                ld (hl),%00111000
                ld c,64
                ldir
                ld (hl),SKY
                ld bc,703
                ldir
                ld a,2                  ; The upper screen.
                jp OPEN_CHANNEL

; Points HL at the colour of column A in row L.
CellAddress:    ld h,0
                rept 5
                add hl,hl
                endm
                or l
                ld l,a
                ld a,h
                or high ATTRIBUTES
                ld h,a
                ret

PrintText:      ld a,(hl)
                cp END_OF_TEXT
                ret z
                rst $10
                inc hl
                jr PrintText

; Prints the low four bits of A.
PrintDigit:     and $0F
                add a,"0"
                rst $10
                ret
