; A game's work without a machine: move 24 actors, bounce them off a tile map, test every pair
; for overlap, keep a BCD score, and draw into a frame buffer that is cleared on every pass.

ACTORS  equ 24
X       equ 0                   ; the fields of an actor
Y       equ 1
DX      equ 2
DY      equ 3
FLAGS   equ 4
SIZE    equ 5

Actors  equ $8000
Tiles   equ $9000               ; 32 x 32
Buffer  equ $A000               ; 256 rows of 32 bytes

        org $0100

        ld sp,$F000
        ld hl,Actors
        ld b,ACTORS*SIZE
Scatter:
        call Random
        ld (hl),a
        inc hl
        djnz Scatter
        ld hl,Tiles
Build:  call Random
        cp 20                   ; about one tile in 13 is solid
        sbc a,a
        ld (hl),a
        inc hl
        bit 2,h
        jr z,Build

Pass:   ld hl,Buffer
        ld de,Buffer+1
        ld bc,255
        ld (hl),0
        ldir
        ld ix,Actors
        ld b,ACTORS
Each:   push bc
        call Move
        pop bc
        push bc
        call Collide
        call Draw
        ld de,SIZE
        add ix,de
        pop bc
        djnz Each
        jp Pass

; Moves the actor at IX, or turns it round if that would end in a solid tile.
Move:   ld a,(ix+DX)
        sra a
        sra a
        add a,(ix+X)
        ld e,a
        ld a,(ix+DY)
        sra a
        sra a
        add a,(ix+Y)
        ld d,a
        and %11111000
        ld l,a
        ld h,0
        add hl,hl
        add hl,hl
        ld a,e
        rrca
        rrca
        rrca
        and 31
        ld c,a
        ld b,Tiles/256
        add hl,bc
        ld a,(hl)
        or a
        jr nz,Bounce
        ld (ix+X),e
        ld (ix+Y),d
        res 0,(ix+FLAGS)
        ret
Bounce: ld a,(ix+DX)
        neg
        ld (ix+DX),a
        call Random
        ld (ix+DY),a
        set 0,(ix+FLAGS)
        ret

; Scores a point for each of the first B actors that the one at IX overlaps.
Collide:
        ld e,(ix+X)
        ld d,(ix+Y)
        ld hl,Actors
Pair:   ld a,(hl)
        inc hl
        sub e
        add a,7
        cp 15
        jr nc,Apart
        ld a,(hl)
        sub d
        add a,7
        cp 15
        call c,Point
Apart:  inc hl
        inc hl
        inc hl
        inc hl
        djnz Pair
        ret

Point:  ld a,(Score)
        add a,1
        daa
        ld (Score),a
        ret

; Draws the actor at IX with XOR, shifted to its pixel.
Draw:   ld l,(ix+Y)
        ld h,0
        add hl,hl
        add hl,hl
        add hl,hl
        add hl,hl
        add hl,hl
        ld a,(ix+X)
        ld c,a
        srl c
        srl c
        srl c
        ld b,Buffer/256
        add hl,bc
        and 3
        inc a
        ld (Shift),a
        ld de,Shape
        ld b,8
Row:    push bc
        ld a,(Shift)
        ld b,a
        ld a,(de)
        inc de
        ld c,0
Slide:  rra
        rr c
        djnz Slide
        xor (hl)
        ld (hl),a
        inc hl
        ld a,c
        xor (hl)
        ld (hl),a
        ld c,31
        add hl,bc
        pop bc
        djnz Row
        ret

; A 16-bit xorshift generator. Returns a byte in A.
Random: push hl
        ld hl,(Seed)
        ld a,h
        rra
        ld a,l
        rra
        xor h
        ld h,a
        ld a,l
        rra
        ld a,h
        rra
        xor l
        ld l,a
        xor h
        ld h,a
        ld (Seed),hl
        pop hl
        ret

Shape:  db $18,$3C,$7E,$DB,$FF,$24,$5A,$A5
Seed:   dw 1
Score:  db 0
Shift:  db 0
