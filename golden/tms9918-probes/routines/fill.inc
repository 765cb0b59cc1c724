; Fill BC bytes of VRAM at DE with L.
fill:   call setwr
fill1:  ld a,l
        call put
        dec bc
        ld a,b
        or c
        jr nz,fill1
        ret
