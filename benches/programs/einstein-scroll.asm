; What a scrolling game asks of the Einstein: every frame it writes all 768 names
; and moves 16 large sprites, so that the whole picture is drawn afresh.

        org $0100

        di
        ld hl,Start
        ld bc,6*256+9
        otir
        ld de,$3800             ; noise in the patterns, sprite shapes and colours
Noise:  ld a,l
        rrca
        add a,e
        xor d
        ld l,a
        out (8),a
        dec de
        ld a,d
        or e
        jr nz,Noise

Frame:  in a,(9)
        rlca
        jr nc,Frame

        xor a
        out (9),a
        ld a,$78
        out (9),a
        inc e
        ld a,e
        ld bc,3
Name:   out (8),a
        add a,7
        djnz Name
        dec c
        jr nz,Name

        ld b,16                 ; the attributes follow the names
Sprite: ld a,b
        add a,a
        add a,a
        add a,b
        add a,a
        ld d,a
        call Put
        add a,d
        add a,e
        call Put
        ld a,d
        call Put
        ld a,b
        and 15
        call Put
        djnz Sprite
        ld a,208
        call Put
        jr Frame

Put:    out (8),a
        ret

Start:  db $C2,$81,$F1,$87,$00,$40
