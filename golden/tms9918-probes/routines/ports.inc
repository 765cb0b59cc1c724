; Load R0-R7 from (HL).
setregs: ld c,$80
setr1:  ld a,(hl)
        call setreg
        inc hl
        inc c
        bit 3,c
        jr z,setr1
        ret

; Write A to the register whose number, plus $80, is in C.
setreg: out (VCTRL),a
        ld a,c
        out (VCTRL),a
        ret

; Set the write address to DE.
setwr:  ld a,e
        out (VCTRL),a
        ld a,d
        or $40
        out (VCTRL),a
        ret
