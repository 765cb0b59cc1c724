; The scene of the Graphics II probes, for the registers REG3 and REG4.

VDATA   equ $08
VCTRL   equ $09
COLOURS equ (REG3 & $80)*$40
PATTERNS equ (REG4 & 4)*$800

        org $0100
        di
        ld sp,$8000
        in a,(VCTRL)            ; reset the address latch
        ld hl,regs
        call setregs
        call noise
        ld de,PATTERNS
        ld c,$00
        call glyphs
        ld de,PATTERNS+$0800
        ld c,$cc
        call glyphs
        ld de,PATTERNS+$1000
        ld c,$ff
        call glyphs
; Colours: the ink changes with the row and the pattern, the paper with the third.
        ld de,COLOURS
        call setwr
        ld hl,0
col1:   ld a,l
        rrca
        rrca
        rrca
        add a,l
        add a,h
        add a,a
        add a,a
        add a,a
        add a,a
        ld c,a
        ld a,h
        rrca
        and 15
        or c
        call put
        inc hl
        ld a,h
        cp $18
        jr nz,col1
        ld de,$3800
        ld bc,256
        ld hl,$0100
        call ramp
        ld de,$3900
        ld bc,256
        ld hl,$ffff
        call ramp
        ld de,$3a00
        ld bc,256
        ld hl,$2503
        call ramp
        ld de,$3b00
        ld bc,1
        ld l,$d0
        call fill
        ld a,$c0                ; display on
        ld c,$81
        call setreg
stop:   jr stop

regs:   db $02,$80,$0e,REG3,REG4,$76,$03,$01 ; display off

        include "routines/ports.inc"
        include "routines/put.inc"
        include "routines/fill.inc"
        include "routines/ramp.inc"
        include "routines/noise.inc"
        include "routines/glyphs.inc"
