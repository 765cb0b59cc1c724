; CF=1 if the pixel at (B, C) is in a wall, in a map of 16x16 cells of 8x8 pixels. Bit 7 marks a wall.
        org $8000
Start:  halt
IsWall: ld a,c
        and $78
        add a,a
        ld l,a
        ld a,b
        rrca
        rrca
        rrca
        and 15
        or l
        ld e,a
        ld d,0
        ld hl,Map
        add hl,de
        ld a,(hl)
        rla
        ret
Map:    ds 256
