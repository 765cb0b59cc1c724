; Fill BC bytes of VRAM at DE with L, L+H, L+2H...
ramp:   call setwr
ramp1:  ld a,l
        call put
        add a,h
        ld l,a
        dec bc
        ld a,b
        or c
        jr nz,ramp1
        ret
