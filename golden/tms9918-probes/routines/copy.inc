; Copy BC bytes from (HL) to VRAM at DE.
copy:   call setwr
copy1:  ld a,(hl)
        call put
        inc hl
        dec bc
        ld a,b
        or c
        jr nz,copy1
        ret
