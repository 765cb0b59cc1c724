; A substitute for the Spectrum's ROM: a white screen, and an interrupt that only takes time.

GO      equ $5CB0

        org 0
        di
        ld hl,$4000
        ld de,$4001
        ld bc,$BFFF
        ld (hl),0
        ldir
        ld hl,$5800
        ld de,$5801
        ld bc,767
        ld (hl),$38
        ldir
        ld a,7
        out ($FE),a
        jr Start

; It takes 882 T-states, as the real one does when no key is down.
        org $38
        push bc
        ld b,65
        djnz $
        pop bc
        ei
        ret

Start:  ld sp,$7FE8
        ld iy,$5C3A
        ld a,$3F
        ld i,a
        im 1
        ei
Wait:   halt
        ld a,(GO)
        or a
        jr z,Wait
        ld a,$7F                ; the jump brings R round to 0
        ld r,a
        jp ENTRY
