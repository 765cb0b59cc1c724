; Sprite collision on the Tatung Einstein.
;
; W, A, S and D move a ball. When it meets the barrier, the backdrop turns yellow.
;
; There are two tests for that. CheckCollision is the one that tutorials teach:
; add 8 to find each right edge, and compare. It has two faults, which the
; scenario pins. CheckOverlap is right. Strict chooses between them.

VDP_DATA        equ $08
VDP_CONTROL     equ $09
WRITE           equ $4000       ; added to a VRAM address
REGISTER        equ $8000       ; added to 256 * number + value

SHAPES          equ $1800
ATTRIBUTES      equ $3B00
NO_MORE_SPRITES equ 208         ; as a Y

LIGHT_YELLOW    equ 11
MAGENTA         equ 13
WHITE           equ 15

SCAN_KEYBOARD   equ $B5         ; an MCAL: the key that is down comes back in A
SIZE            equ 8

        org $0100

Start:  call SetUpScreen

; Every routine returns here, so the stack is as deep on each pass as on the first.
MainLoop:
        call ShowSprites
        call Collides
        call c,TurnYellow
        call Pause
        call Steer
        jr MainLoop

; ---------------------------------------------------------------- collision

; Sets carry if the chosen test finds a hit.
Collides:
        ld a,(Strict)
        or a
        jr nz,CheckOverlap

; A miss is an edge that falls short of the other sprite. Two things go wrong:
;  - at a distance of exactly 8 the edge equals the other position, so boxes
;    that only touch count as a hit;
;  - from 248 up the sum wraps to a small number, so every hit is missed.
CheckCollision:
        ld bc,(PlayerX)         ; C = X, B = Y
        ld de,(BarrierX)        ; E = X, D = Y
        ld a,e
        add a,SIZE
        cp c
        jr c,NoCollision
        ld a,c
        add a,SIZE
        cp e
        jr c,NoCollision
        ld a,d
        add a,SIZE
        cp b
        jr c,NoCollision
        ld a,b
        add a,SIZE
        cp d
        jr c,NoCollision
CollisionDetected:
        scf
        ret
NoCollision:
        or a
        ret

; The distance between two bytes always fits in a byte, so nothing can wrap.
CheckOverlap:
        ld bc,(PlayerX)
        ld de,(BarrierX)
        ld a,c
        sub e
        call IsNear
        ret nc
        ld a,b
        sub d

; Takes a difference in A and its sign in carry. Sets carry if it is under SIZE.
IsNear: jr nc,Positive
        neg
Positive:
        cp SIZE
        ret

; ---------------------------------------------------------------- keyboard

Steer:  rst 8
        db SCAN_KEYBOARD
        ld hl,PlayerX
        cp 'A'
        jr z,Back
        cp 'D'
        jr z,Forward
        ld hl,PlayerY
        cp 'W'
        jr z,Back
        cp 'S'
        ret nz
Forward:
        inc (hl)
        ret
Back:   dec (hl)
        ret

; This sets the speed: about 78 pixels a second.
Pause:  ld bc,1850
Waiting:
        dec bc
        ld a,b
        or c
        jr nz,Waiting
        ret

; ---------------------------------------------------------------- video

; With the display off, the video chip takes bytes as fast as they come.
SetUpScreen:
        ld hl,Registers
        ld de,REGISTER
NextRegister:
        ld e,(hl)
        call Command
        inc hl
        inc d
        bit 3,d
        jr z,NextRegister

        ld de,WRITE
        call Command
        xor a
        ld bc,64                ; 64 times 256 bytes
Clear:  out (VDP_DATA),a
        djnz Clear
        dec c
        jr nz,Clear

        ld de,WRITE+SHAPES
        call Command
        ld hl,Shapes
        ld bc,16*256+VDP_DATA
        otir

        ld de,REGISTER+$01C0    ; display on
        jr Command

ShowSprites:
        ld de,WRITE+ATTRIBUTES
        call Command
        ld hl,(PlayerX)
        ld de,0*256+WHITE
        call PutSprite
        ld hl,(BarrierX)
        ld de,1*256+MAGENTA
        call PutSprite
        ld a,NO_MORE_SPRITES
        jr Put

; Sends one sprite: Y in H, X in L, its shape in D and its colour in E.
PutSprite:
        ld a,h
        call Put
        ld a,l
        call Put
        ld a,d
        call Put
        ld a,e
        jr Put                  ; falling through would be too soon

; With the display on, the chip needs 30 cycles to store a byte, and loses it if
; the next access comes sooner. Returning and being called again take longer.
Put:    out (VDP_DATA),a
        ret

TurnYellow:
        ld de,REGISTER+$0700+LIGHT_YELLOW

; Sends DE to the control port: an address, or a register and its value.
Command:
        ld a,e
        out (VDP_CONTROL),a
        ld a,d
        out (VDP_CONTROL),a
        ret

; ---------------------------------------------------------------- data

; Graphics II with the display off, the usual tables, and a black backdrop.
Registers:
        db $02,$80,$0E,$FF,$03,ATTRIBUTES/$80,SHAPES/$800,$F0

Shapes: db %00011000            ; the ball
        db %00111100
        db %01111110
        db %11111111
        db %11111111
        db %01111110
        db %00111100
        db %00011000
        ds 8,%11111111          ; the barrier

PlayerX:        db 80
PlayerY:        db 80
BarrierX:       db 160
BarrierY:       db 80
Strict:         db 0
