; Sprite multiplexing on the Tatung Einstein: two rows of seven balloons.
;
; The video chip shows the first four sprites on a line and drops the rest.
; The program gets round its limits in two ways.
;
;  - Taking turns. Each frame, the balloons that were dropped go to the front
;    of the table, so every balloon is seen in any two frames running.
;  - Racing the beam. Once the upper row is drawn, its seven slots are filled
;    again for the lower row. That gives more sprites on the screen, but never
;    more on one line.
;
; Nothing on the Einstein interrupts in step with the picture. The status
; register tells the time instead: its fifth-sprite flag says that the beam has
; reached the upper row, and its frame flag that the display has ended.

VDP_DATA        equ $08
VDP_CONTROL     equ $09
WRITE           equ $4000       ; added to a VRAM address
REGISTER        equ $8000       ; added to 256 * number + value
FRAME_FLAG      equ $80
FIFTH_FLAG      equ $40

SHAPES          equ $1800
ATTRIBUTES      equ $3B00
NO_MORE_SPRITES equ 208         ; as a Y

PER_LINE        equ 4
UPPER_Y         equ 47
LOWER_Y         equ 127
HEIGHT          equ 16

        org $0100

Start:  di                      ; the MOS's clock would delay the race
        call SetUpScreen

MainLoop:
        ld c,FRAME_FLAG
        call WaitFor
        call TakeTurns
        ld c,UPPER_Y
        call ShowRow

        ld c,FIFTH_FLAG
        call WaitFor
        call LetRowPass
        ld c,LOWER_Y
        call ShowRow
        jr MainLoop

; Waits for the flag in C. Each read of the status clears every flag.
WaitFor:
        in a,(VDP_CONTROL)
        and c
        jr z,WaitFor
        ret

; The flag sets on the line before the row. A line lasts 255 cycles.
LetRowPass:
        ld c,HEIGHT+1
NextLine:
        ld b,18
InLine: djnz InLine
        dec c
        jr nz,NextLine
        ret

; Moves First on by Stride, and lists the balloons in Order from there.
TakeTurns:
        ld a,(Count)
        ld b,a
        ld c,a
        ld a,(First)
        ld hl,Stride
        add a,(hl)
        call Wrap
        ld (First),a
        ld hl,Order
NextInOrder:
        ld (hl),a
        inc hl
        inc a
        call Wrap
        djnz NextInOrder
        ret

; Brings A, which is under twice C, under C.
Wrap:   cp c
        ret c
        sub c
        ret

; Fills the attribute table with the balloons in Order, at the Y in C.
ShowRow:
        ld de,WRITE+ATTRIBUTES
        call Command
        ld a,(Count)
        ld b,a
        ld de,Order
NextSlot:
        ld a,(de)
        inc de
        push de
        add a,a
        ld e,a
        ld d,0
        ld hl,Balloons
        add hl,de
        pop de
        ld a,c
        call Put
        ld a,(hl)
        call Put
        xor a                   ; they all have shape 0
        call Put
        inc hl
        ld a,(hl)
        call Put
        djnz NextSlot
        ld a,NO_MORE_SPRITES

; With the display on, the chip needs 30 cycles to store a byte, and loses it if
; the next access comes sooner. Returning and being called again take longer.
Put:    out (VDP_DATA),a
        ret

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
        ld hl,Shape
        ld bc,32*256+VDP_DATA
        otir

        in a,(VDP_CONTROL)      ; forget the frames that have passed
        ld de,REGISTER+$01C2    ; display on, with 16x16 sprites

; Sends DE to the control port: an address, or a register and its value.
Command:
        ld a,e
        out (VDP_CONTROL),a
        ld a,d
        out (VDP_CONTROL),a
        ret

; Graphics II with the display off, the usual tables, and a dark blue sky.
Registers:
        db $02,$80,$0E,$FF,$03,ATTRIBUTES/$80,SHAPES/$800,$F4

; The left half, then the right.
Shape:  db $07,$1F,$33,$37,$7F,$7F,$7F,$3F,$3F,$1F,$0F,$03,$01,$01,$02,$01
        db $C0,$F0,$F8,$F8,$FC,$FC,$FC,$F8,$F8,$F0,$E0,$80,$00,$00,$00,$00

; The X and colour of each. There is room for an eighth.
Balloons:
        db 24,8,  56,9,  88,11,  120,3,  152,7,  184,13,  216,15,  240,14

Count:  db 7                    ; from 5 to 8
Stride: db PER_LINE             ; with 0, the same balloons are dropped every frame
First:  db 3
Order:  ds 8
