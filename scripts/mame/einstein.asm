; A substitute for the Einstein's ROM. Its one MCAL is the keyboard scan.

KEY     equ $FB46               ; replay.lua keeps the code of the held key here
GO      equ $FB47
TOP     equ $FC00

        org 0
        ld hl,Resident
        ld de,TOP
        ld bc,256
        ldir
        jp TOP

; This part runs at TOP, with the ROM out.
Resident:
        out ($24),a
        ld sp,$EB18
        ld a,$C3
        ld (8),a
        ld hl,Scan-Resident+TOP
        ld (9),hl
        ld hl,0
        ld (KEY),hl

        ld hl,Registers-Resident+TOP
        ld bc,18*256+9
        otir
        ld de,0                 ; all is zero but the colours and the names
Fill:   ld a,d
        ld b,0
        cp $20
        jr c,Put
        ld b,$F0
        cp $38
        jr c,Put
        ld b,e
        cp $3B
        jr c,Put
        ld b,0
Put:    ld a,b
        out (8),a
        inc de
        bit 6,d
        jr z,Fill

Wait:   ld a,(GO)
        or a
        jr z,Wait
        in a,(9)                ; a program starts 54 lines after the frame flag
Flag:   in a,(9)
        rlca
        jr nc,Flag
        ld bc,54*255/26
Delay:  dec bc
        ld a,b
        or c
        jr nz,Delay
        jp ENTRY

Scan:   ex (sp),hl
        ld a,(hl)
        inc hl
        ex (sp),hl
        cp $B5
Lacks:  jr nz,Lacks
        ld b,150
Slow:   djnz Slow
        ld a,(KEY)
        or a
        ret

Registers:
        db $02,$80,$C0,$81,$0E,$82,$FF,$83,$03,$84,$76,$85,$03,$86,$F4,$87,$00,$40
