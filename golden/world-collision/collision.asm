; Collision between 16x16 boxes in a scrolling world, whose coordinates have 16 bits.
; There is no display here: scenario.toml proves these routines for every position.

SIZE    equ 16
FOES    equ 4

        org $8000
Start:  halt

; CF=1 if the hero overlaps the foe. This is the obvious way: an absolute difference on each axis.
Overlap:
        ld hl,(HeroX)
        ld de,(FoeX)
        call Near
        ret nc
        ld hl,(HeroY)
        ld de,(FoeY)
; CF=1 if HL and DE differ by less than SIZE.
Near:   or a
        sbc hl,de
        jr nc,Positive
        add hl,de               ; DE was the larger, so subtract the other way round
        ex de,hl
        or a
        sbc hl,de
Positive:
        ld a,h
        or a
        ret nz
        ld a,l
        cp SIZE
        ret

; The same, optimised. A difference is within -15..15 if adding 15 gives 0..30, so one unsigned
; comparison replaces the branch. The difference wraps, so boxes at opposite ends of the 16-bit
; range also count as near.
OverlapFast:
        ld bc,SIZE-1
        ld hl,(HeroX)
        add hl,bc
        ld de,(FoeX)
        or a
        sbc hl,de
        ld a,h
        or a
        ret nz
        ld a,l
        cp 2*SIZE-1
        ret nc
        ld hl,(HeroY)
        add hl,bc
        ld de,(FoeY)
        or a
        sbc hl,de
        ld a,h
        or a
        ret nz
        ld a,l
        cp 2*SIZE-1
        ret

; CF=1 if the hero overlaps any foe in the table.
AnyOverlap:
        ld ix,Foes
        ld b,FOES
NextFoe:
        ld l,(ix+0)
        ld h,(ix+1)
        ld (FoeX),hl
        ld l,(ix+2)
        ld h,(ix+3)
        ld (FoeY),hl
        call Overlap
        ret c
        ld de,4
        add ix,de
        djnz NextFoe
        or a
        ret

HeroX:  dw 0
HeroY:  dw 0
FoeX:   dw 0
FoeY:   dw 0
Foes:   ds 4*FOES               ; X, then Y
