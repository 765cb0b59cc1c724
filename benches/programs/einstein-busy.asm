; The most that an Einstein program can ask of the video chip's emulation: every
; frame it moves 32 large sprites, and then changes patterns and colours at the
; fastest safe rate while the beam draws them.

        org $0100

        di
        ld a,$C2                ; 16x16 sprites
        out (9),a
        ld a,$81
        out (9),a
        ld de,$5800             ; their shapes
        ld l,8
        call Stream
        ld de,$4000

Frame:  in a,(9)
        rlca
        jr nc,Frame

        xor a
        out (9),a
        ld a,$7B
        out (9),a
        ld hl,Tick
        inc (hl)
        ld b,32
Sprite: ld a,b                  ; five lines apart, so three or four share each line
        add a,a
        add a,a
        add a,b
        out (8),a
        ld a,b
        rrca
        rrca
        rrca
        add a,(hl)
        out (8),a
        ld a,b
        add a,a
        add a,a
        add a,a
        or b
        out (8),a
        ld a,b
        and 7
        add a,8
        nop
        out (8),a
        djnz Sprite

        ld l,8
        call Stream
        ld a,d                  ; on to the next third, of patterns and then of colours
        add a,8
        cp $58
        jr nz,NotColours
        ld a,$60
NotColours:
        cp $78
        jr nz,NotPatterns
        ld a,$40
NotPatterns:
        ld d,a
        jr Frame

; Writes L times 256 bytes at DE, none of which is as it was before.
Stream: ld a,e
        out (9),a
        ld a,d
        out (9),a
        ld a,(Tick)
        ld b,0
Byte:   out (8),a
        add a,37
        djnz Byte
        dec l
        jr nz,Byte
        ret

Tick:   db 0
