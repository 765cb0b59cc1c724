; HL = HL / C and A = HL % C, by restoring division.
        org $8000
Start:  halt
Divide: xor a
        ld b,16
Again:  add hl,hl
        rla
        jr c,Fits
        cp c
        jr c,Next
Fits:   sub c
        inc l
Next:   djnz Again
        ret
