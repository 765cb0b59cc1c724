; A game's worth of work with no waiting: it writes to the screen all frame, behind the beam and
; ahead of it, and changes every line of the picture and the border as it goes.

        org $8000

Start:
        di
        ld sp,$FF00
        ld hl,Backdrop                  ; a backdrop of noise
        ld a,1
Fill:
        ld b,a
        add a,a
        add a,a
        add a,b
        add a,h
        inc a
        ld (hl),a
        inc hl
        bit 6,h
        jr z,Fill

MainLoop:
        ld hl,Pass
        inc (hl)
        ld ix,$4000
NextRow:
        ld a,(Pass)
        add a,ixl
        and 7
        out ($FE),a
        in a,($FE)
        call CopyLines
        call BlendSprites
        call ColourThird
        ld a,ixl
        add a,32
        ld ixl,a
        jr nc,NextRow
        ld a,ixh
        add a,8
        ld ixh,a
        cp $58
        jr nz,NextRow
        jr MainLoop

; Scrolls the backdrop into the eight lines of the row at IX.
CopyLines:
        ld a,(Pass)
        ld l,a
        ld h,Backdrop / 256
        push ix
        pop de
        ld a,8
NextCopy:
        push de
        ld bc,32
        ldir
        pop de
        inc d
        dec a
        jr nz,NextCopy
        ret

; Masks four cells of it and lays a shape over each.
BlendSprites:
        push ix
        pop hl
        ld c,4
NextSprite:
        push hl
        ld de,Shape
        ld b,8
NextLine:
        ld a,(de)
        and (hl)
        inc de
        ex de,hl
        or (hl)
        ex de,hl
        inc de
        ld (hl),a
        inc h
        djnz NextLine
        pop hl
        ld a,l
        add a,7
        ld l,a
        dec c
        jr nz,NextSprite
        ret

; Recolours the next third, so that all of the picture changes in every frame.
ColourThird:
        ld hl,(Cursor)
        ld a,(Pass)
        ld b,0
NextCell:
        ld (hl),a
        inc a
        inc l
        djnz NextCell
        ld a,h
        inc a
        cp $5B
        jr nz,KeepCursor
        ld a,$58
KeepCursor:
        ld (Cursor + 1),a
        ld hl,Pass
        inc (hl)
        ret

Shape:  db $E7,$18, $C3,$24, $81,$42, $00,$81, $00,$81, $81,$42, $C3,$24, $E7,$18
Pass:   db 0
Cursor: dw $5800

Backdrop equ $B000

        end Start
