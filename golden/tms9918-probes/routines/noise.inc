; Fill all VRAM with noise, so that a fetch from a wrong address shows.
noise:  ld de,0
        call setwr
        ld hl,1
        ld bc,64
noise1: ld d,h
        ld e,l
        add hl,hl
        add hl,hl
        add hl,de
        inc hl
        ld a,h
        out (VDATA),a
        djnz noise1
        dec c
        jr nz,noise1
        ret
