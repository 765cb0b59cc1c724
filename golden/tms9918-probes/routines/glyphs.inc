; Write 256 patterns at DE. Each shows its number in hex, then in binary on
; row 6. Row 7 is C.
glyphs: call setwr
        ld e,0
gly1:   ld hl,digits
        ld b,5
gly2:   ld a,e
        rrca
        rrca
        rrca
        rrca
        call gly3
        and $f0
        ld d,a
        ld a,e
        call gly3
        and $0f
        or d
        call put
        ld a,l
        add a,16
        ld l,a
        djnz gly2
        xor a
        call put
        ld a,e
        call put
        ld a,c
        call put
        inc e
        jr nz,gly1
        ret
gly3:   push hl
        and 15
        add a,l
        ld l,a
        ld a,(hl)
        pop hl
        ret
        org ($ + 127) & $ff80
digits:                         ; five rows of sixteen digits, in both nibbles
        db $ee,$44,$ee,$ee,$aa,$ee,$ee,$ee,$ee,$ee,$44,$cc,$ee,$cc,$ee,$ee
        db $aa,$cc,$22,$22,$aa,$88,$88,$22,$aa,$aa,$aa,$aa,$88,$aa,$88,$88
        db $aa,$44,$ee,$66,$ee,$ee,$ee,$44,$ee,$ee,$ee,$cc,$88,$aa,$cc,$cc
        db $aa,$44,$88,$22,$22,$22,$aa,$44,$aa,$22,$aa,$aa,$88,$aa,$88,$88
        db $ee,$ee,$ee,$ee,$22,$ee,$ee,$44,$ee,$ee,$aa,$cc,$ee,$cc,$ee,$88
