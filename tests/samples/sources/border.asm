
        org $8000
Loop:   halt
        ld hl,Colour
        ld a,$7F
        in a,($FE)
        and $10
        jr nz,Show
        inc (hl)
Show:   ld a,(hl)
        out ($FE),a
        jr Loop
Sum:    add a,b
        ret
Colour: db 1
Table:  db 10, 20, 30, 40
