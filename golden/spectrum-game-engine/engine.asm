; A small platform-game engine for the ZX Spectrum 48K.
;
; O and P walk, and Space jumps. The hero falls to the floor, a slime hops about
; at random, and a coin waits on a ledge.
;
; Once a frame the engine walks a linked list of sprites. It erases each one,
; lets it think, moves it against a tilemap, and draws it again.

SCREEN          equ $4000
COLOURS         equ $5800
ULA             equ $FE
ROW_P_TO_Y      equ $DF         ; keyboard half-rows
ROW_SPACE_TO_B  equ $7F

VECTORS         equ $FE00       ; 257 bytes of $FD...
HANDLER         equ $FDFD       ; ...so every interrupt comes here
STACK           equ $FD00

; A sprite's descriptor is 10 bytes, reached through IX.
X_FRACTION      equ 0           ; X and Y are 16 bits: 256ths, then pixels
X               equ 1
Y_FRACTION      equ 2
Y               equ 3
GRAPHIC         equ 4           ; the address of its pictures, 8 bytes each
FRAME           equ 6           ; which picture shows
STATUS          equ 7
NEXT            equ 8           ; the next live sprite, or 0
; Its velocity follows.
DY              equ 10          ; quarter pixels a frame, downwards
DX              equ 11          ; -1, 0 or 1 pixel a frame

; The bits of STATUS.
STEERED         equ 0
WANDERS         equ 1
PRIZE           equ 2
STANDING        equ 7

SIZE            equ 8           ; of sprites and tiles
GRAVITY         equ 1
JUMP_SPEED      equ 18
FALL_LIMIT      equ 32          ; 8 pixels a frame

        org $8000

Start:  di
        ld sp,STACK
        ld a,r                  ; how long loading took is anyone's guess
        or $80                  ; the generator must not start at 0
        ld (Seed),a
        call SetUpInterrupts
        call DrawMap
        ld ix,(Live)
FirstDraw:
        call Flip
        call NextSprite
        jr nz,FirstDraw
        ei

; The interrupt comes 64 lines before the display, so the sprites have moved by
; the time that the beam gets to them.
MainLoop:
        halt
        ld ix,(Live)
EachSprite:
        call Flip               ; erase
        call Update
        call nc,Flip            ; draw, unless it has left the list
        call NextSprite
        jr nz,EachSprite
FrameDone:
        jr MainLoop

SetUpInterrupts:
        ld hl,VECTORS
        ld de,VECTORS+1
        ld bc,256
        ld (hl),HANDLER/256
        ldir
        ld hl,Interrupt
        ld de,HANDLER
        ld c,3
        ldir
        ld a,VECTORS/256
        ld i,a
        im 2
        ret

Interrupt:
        ei
        reti

; ---------------------------------------------------------------- the list

; Moves IX along the list. Sets Z at its end.
NextSprite:
        ld e,(ix+NEXT)
        ld d,(ix+NEXT+1)
        push de
        pop ix
        ld a,d
        or e
        ret

; Takes IX out of the list. It keeps its own link, so a walk can go on from it.
Unlink: push ix
        pop bc
        ld hl,Live
Search: ld e,(hl)
        inc hl
        ld d,(hl)
        ex de,hl                ; HL = a sprite, DE = the end of the link to it
        or a
        sbc hl,bc
        jr z,Found
        add hl,bc
        ld de,NEXT
        add hl,de
        jr Search
Found:  ld a,(ix+NEXT+1)
        ld (de),a
        dec de
        ld a,(ix+NEXT)
        ld (de),a
        ret

; ---------------------------------------------------------------- behaviour

; Gives IX its turn. Sets carry if it is gone.
Update: bit PRIZE,(ix+STATUS)
        jr nz,Collect
        bit STEERED,(ix+STATUS)
        call nz,Steer
        bit WANDERS,(ix+STATUS)
        call nz,Wander
        call Walk
        call Accelerate
        call Fall
        ld a,(ix+X)             ; the picture changes every four pixels
        rrca
        rrca
        and 1
        ld (ix+FRAME),a
        ret

Steer:  ld (ix+DX),0
        ld a,ROW_P_TO_Y
        in a,(ULA)
        rra
        jr c,NotP
        inc (ix+DX)
NotP:   rra
        jr c,NotO
        dec (ix+DX)
NotO:   ld a,ROW_SPACE_TO_B
        in a,(ULA)
        rra
        ret c

Jump:   bit STANDING,(ix+STATUS)
        ret z
        ld (ix+DY),-JUMP_SPEED
        ret

; On the ground, a wanderer rests, with one chance in 16 a frame of a hop.
Wander: bit STANDING,(ix+STATUS)
        ret z
        ld (ix+DX),0
        call Random
        cp 16
        ret nc
        and 2
        dec a
        ld (ix+DX),a
        ld (ix+DY),-JUMP_SPEED/2
        ret

; A prize that the hero overlaps scores and leaves the list, with carry set.
Collect:
        ld a,(HeroX)
        sub (ix+X)
        call IsNear
        ret nc
        ld a,(HeroY)
        sub (ix+Y)
        call IsNear
        ret nc
        ld hl,Score
        inc (hl)
        call Unlink
        scf
        ret

; Takes a difference in A and its sign in carry. Sets carry if it is under SIZE.
IsNear: jr nc,Positive
        neg
Positive:
        cp SIZE
        ret

; A shift register that visits every byte but 0. The next one comes back in A.
Random: ld a,(Seed)
        add a,a
        jr nc,NoFeedback
        xor $1D
NoFeedback:
        ld (Seed),a
        ret

; ---------------------------------------------------------------- physics

; A step into a wall is taken back.
Walk:   ld a,(ix+DX)
        or a
        ret z
        add a,(ix+X)
        ld (ix+X),a
        call IsBlocked
        ret z
        ld a,(ix+X)
        sub (ix+DX)
        ld (ix+X),a
        ret

Accelerate:
        ld a,(ix+DY)
        add a,GRAVITY
        jp m,Limited
        cp FALL_LIMIT
        jr c,Limited
        ld a,FALL_LIMIT
Limited:
        ld (ix+DY),a
        ret

; Adds DY to Y. If that is inside a tile, steps back a pixel at a time and stops.
; Only where the sprite arrives is tested: at 16 pixels a frame it could be above
; a ledge in one frame and below it in the next. Hence FALL_LIMIT.
Fall:   res STANDING,(ix+STATUS)
        ld d,(ix+DY)
        ld e,0
        sra d
        rr e
        sra d
        rr e
        ld l,(ix+Y_FRACTION)
        ld h,(ix+Y)
        add hl,de
        ld (ix+Y_FRACTION),l
        ld (ix+Y),h
        call IsBlocked
        ret z
        bit 7,(ix+DY)
        ld (ix+DY),0
        jr nz,BackDown
BackUp: dec (ix+Y)
        call IsBlocked
        jr nz,BackUp
        ld (ix+Y_FRACTION),255  ; pressed to the floor, so that it lands every frame
        set STANDING,(ix+STATUS)
        ret
BackDown:
        inc (ix+Y)
        call IsBlocked
        jr nz,BackDown
        ret

; Sets Z if all four corners of IX are in the open.
IsBlocked:
        ld c,(ix+X)
        ld b,(ix+Y)
        call IsEdgeBlocked
        ret nz
        ld c,(ix+X)
        ld a,b
        add a,SIZE-1
        ld b,a
IsEdgeBlocked:
        call TileAt
        cp '.'
        ret nz
        ld a,c
        add a,SIZE-1
        ld c,a
        call TileAt
        cp '.'
        ret

; The tile at X = C, Y = B comes back in A. Below the screen all is brick.
TileAt: ld a,b
        cp 192
        ld a,'#'
        ret nc
        ld a,b
        and %11111000           ; Y / 8 * 8...
        ld l,a
        ld h,0
        add hl,hl
        add hl,hl               ; ...* 4 starts a row of 32
        ld a,c
        rrca
        rrca
        rrca
        and %00011111
        or l
        ld l,a
        ld de,Map
        add hl,de
        ld a,(hl)
        ret

; ---------------------------------------------------------------- drawing

; Inverts the screen under the picture of IX. Doing so twice leaves no trace.
Flip:   ld a,(ix+FRAME)
        add a,a
        add a,a
        add a,a
        add a,(ix+GRAPHIC)
        ld e,a
        adc a,(ix+GRAPHIC+1)
        sub e
        ld d,a
        ld c,(ix+X)
        ld b,(ix+Y)
        call ScreenAddress
        ld a,c
        and 7
        inc a
        ld c,a
        ld b,SIZE
FlipRow:
        push bc
        ld b,c
        ld c,0
        ld a,(de)
        inc de
        jr Shifted
Shift:  srl a
        rr c
Shifted:
        djnz Shift
        xor (hl)
        ld (hl),a
        inc l
        ld a,c
        xor (hl)
        ld (hl),a
        dec l
        call LineDown
        pop bc
        djnz FlipRow
        ret

; The byte that holds X = C, Y = B comes back in HL: 010, then Y's bits in the
; order 76 210 543, then X / 8.
ScreenAddress:
        ld a,b
        rrca
        rrca
        rrca
        xor b
        and %11111000
        xor b
        and %00011111
        or SCREEN/256
        ld h,a
        ld a,b
        rlca
        rlca
        and %11100000
        ld l,a
        ld a,c
        rrca
        rrca
        rrca
        and %00011111
        or l
        ld l,a
        ret

; Moves HL down one line of the screen.
LineDown:
        inc h
        ld a,h
        and 7
        ret nz
        ld a,l
        add a,32
        ld l,a
        ret c                   ; into the next third, where H already points
        ld a,h
        sub 8
        ld h,a
        ret

DrawMap:
        xor a
        out (ULA),a
        ld bc,0
        ld ix,COLOURS
NextTile:
        call TileAt
        ld de,Open
        cp '.'
        jr z,DrawTile
        ld de,Ledge
        cp '='
        jr z,DrawTile
        ld de,Brick
DrawTile:
        call ScreenAddress
TileRow:
        ld a,(de)
        ld (hl),a
        inc de
        inc h
        ld a,h
        and 7
        jr nz,TileRow
        ld a,(de)
        ld (ix+0),a
        inc ix
        ld a,c
        add a,SIZE
        ld c,a
        jr nc,NextTile
        ld a,b
        add a,SIZE
        ld b,a
        cp 192
        jr c,NextTile
        ret

; ---------------------------------------------------------------- data

Live:   dw Hero
Score:  db 0
Seed:   db 0

Hero:
HeroXFraction:  db 0
HeroX:          db 40
HeroYFraction:  db 0
HeroY:          db 48
                dw HeroPictures
                db 0
HeroStatus:     db 1 << STEERED
HeroNext:       dw Coin
HeroDY:         db 0
HeroDX:         db 0

Coin:   dw 116*256, 144*256, CoinPicture
        db 0, 1 << PRIZE
        dw Slime
        db 0, 0

Slime:  dw 208*256, 176*256, SlimePictures
        db 0, 1 << WANDERS
        dw 0
        db 0, 0

HeroPictures:
        db $3C,$5A,$7E,$18,$FF,$3C,$24,$66
        db $3C,$5A,$7E,$18,$7E,$BD,$18,$3C
SlimePictures:
        db $00,$00,$3C,$7E,$DB,$FF,$FF,$7E
        db $00,$18,$3C,$5A,$7E,$7E,$FF,$A5
CoinPicture:
        db $3C,$42,$99,$A1,$A1,$99,$42,$3C

; Each tile is 8 rows and its colours.
Open:   db $00,$00,$00,$00,$00,$00,$00,$00, %01000110
Ledge:  db $FF,$FF,$AA,$55,$AA,$55,$88,$00, %01000100
Brick:  db $FB,$FB,$FB,$00,$BF,$BF,$BF,$00, %00000010

Map:    db "################################"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#..............................#"
        db "#......................======..#"
        db "#..............................#"
        db "#..............................#"
        db "#.................====.........#"
        db "#..............................#"
        db "#..............................#"
        db "#..........======..............#"
        db "#..............................#"
        db "#....................#.........#"
        db "#....................#.........#"
        db "################################"
