; Wait 26 * BC cycles without touching the VDP.
pause:  dec bc
        ld a,b
        or c
        jr nz,pause
        ret
