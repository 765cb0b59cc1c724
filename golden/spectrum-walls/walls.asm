; Wall collision by attribute, on the ZX Spectrum 48K.
;
; Q, A, O and P walk a diamond round a room. The program keeps no map: the screen's attributes
; are the map, and a cell is a wall if its INK is blue.
;
; As it stands it is the simplest version that works, and it has two faults: whatever the diamond
; walks over is lost, and outside the middle third of the screen it is drawn in the wrong place.
; Assemble it with MENDED=1 to cure both, and to add walls that crumble.

        IF NOT DEFINED MENDED
MENDED          equ 0
        ENDIF

BITMAP          equ $4000
ATTRIBUTES      equ $5800
SCREEN_SIZE     equ 6912
ROW             equ 32                  ; cells in a row
ULA             equ $FE

; An attribute is FLASH, BRIGHT, three bits of PAPER and three of INK.
INK_BITS        equ %00000111
WALL_INK        equ 1
WEAK_INK        equ 3

WALL            equ %00001001           ; blue on blue
WEAK_WALL       equ %00011011           ; magenta on magenta
FLOOR           equ %00111000           ; black on white
TREASURE        equ %01110000           ; black on bright yellow
HAZARD          equ %10010000           ; black on red, flashing
PLAYER          equ %00111010           ; red on white

ROOM_WIDTH      equ 9
ROOM_HEIGHT     equ 5
ROOM_CORNER     equ ATTRIBUTES + 10 * ROW + 12
START_CELL      equ ROOM_CORNER + ROW + 1
START_BITMAP    equ $486D               ; the top line of that cell

        org $8000

Start:
        call ClearScreen
        call DrawRoom
        call DrawPlayer

; The beam is still in the top border when a pass ends, so the diamond never flickers.
MainLoop:
        halt
        call ErasePlayer
        call MovePlayer
        call DrawPlayer
        jr MainLoop

; ---------------------------------------------------------------------------------------------
; Moving

; Takes a step for each key that is held. The steps are tried one after another, so a diagonal
; is two straight steps, and cannot slip between two walls that touch at a corner.
MovePlayer:
        ld ix,Controls
        ld b,4
NextControl:
        ld a,(ix+0)
        in a,(ULA)
        and (ix+1)                      ; a held key reads as 0
        ld e,(ix+2)
        ld d,(ix+3)
        call z,TryStep
        ld de,4
        add ix,de
        djnz NextControl
        ret

; Moves the player DE cells on, unless the cell there is in the way.
TryStep:
        ld hl,(PlayerCell)
        add hl,de
        ld a,(hl)
        and INK_BITS                    ; a bright or flashing wall is still a wall
        cp WALL_INK
        ret z
        IF MENDED
        cp WEAK_INK
        jr z,Crumble
        ENDIF
        ld (PlayerCell),hl
        ret

        IF MENDED
; A weak wall stops one step, and then it is gone.
Crumble:
        ld (hl),FLOOR
        ret
        ENDIF

; ---------------------------------------------------------------------------------------------
; From a cell's attribute address in HL to the address of its top line of pixels

; Wrong in two thirds of the screen. Near the start, a step moves both addresses by the same
; amount, so it is tempting to keep them a fixed distance apart. But every eight rows the
; attributes have gone on by 256 bytes, and the bitmap by 2048.
BitmapByOffset:
        ld de,START_BITMAP - START_CELL
        add hl,de
        ret

; Right everywhere. The low bytes are the same, and the third moves up three bits:
; %010110TT in the attribute's high byte, %010TT000 in the bitmap's.
BitmapByThird:
        ld a,h
        and %00000011
        rlca
        rlca
        rlca
        or BITMAP / 256
        ld h,a
        ret

; ---------------------------------------------------------------------------------------------
; Drawing

DrawPlayer:
        ld hl,(PlayerCell)
        IF MENDED
        ld a,(hl)
        ld (Underfoot),a
        ENDIF
        ld (hl),PLAYER
        ld de,Diamond
        jr DrawShape

ErasePlayer:
        ld hl,(PlayerCell)
        ld a,(Underfoot)
        ld (hl),a
        ld de,Blank

; Copies the eight lines at DE into the cell whose attribute is at HL.
DrawShape:
        push de
        IF MENDED
        call BitmapByThird
        ELSE
        call BitmapByOffset
        ENDIF
        pop de
        ld b,8
NextLine:
        ld a,(de)
        ld (hl),a
        inc de
        inc h                           ; the lines of a cell are 256 bytes apart
        djnz NextLine
        ret

DrawRoom:
        ld hl,Room
        ld de,ROOM_CORNER
        ld a,ROOM_HEIGHT
NextRow:
        ld bc,ROOM_WIDTH
        ldir
        ex de,hl
        ld c,ROW - ROOM_WIDTH
        add hl,bc
        ex de,hl
        dec a
        jr nz,NextRow
        ret

; Makes everything black, the border too.
ClearScreen:
        xor a
        out (ULA),a
        ld hl,BITMAP
        ld (hl),a
        ld de,BITMAP + 1
        ld bc,SCREEN_SIZE - 1
        ldir
        ret

; ---------------------------------------------------------------------------------------------
; Data

; For each key: its half-row of the keyboard, its bit there, and its step.
Controls:
        db $FB, %00000001               ; Q
        dw -ROW
        db $FD, %00000001               ; A
        dw ROW
        db $DF, %00000010               ; O
        dw -1
        db $DF, %00000001               ; P
        dw 1

Room:
        db WALL, WALL,  WALL,  WALL,   WALL,     WALL,  WALL,  WALL,  WALL
        db WALL, FLOOR, FLOOR, FLOOR,  FLOOR,    FLOOR, FLOOR, FLOOR, WALL
        db WALL, FLOOR, FLOOR, WALL,   TREASURE, FLOOR, FLOOR, FLOOR, WALL
        db WALL, FLOOR, FLOOR, HAZARD, FLOOR,    FLOOR, FLOOR, FLOOR, WALL
        db WALL, WALL,  WALL,  WALL,   WALL,     WALL,  WALL,  WALL,  WALL

Diamond:
        db %00011000
        db %00111100
        db %01111110
        db %11111111
        db %11111111
        db %01111110
        db %00111100
        db %00011000

Blank:
        db 0, 0, 0, 0, 0, 0, 0, 0

PlayerCell:
        dw START_CELL                   ; the address of the player's attribute

Underfoot:
        db FLOOR                        ; what the cell turns into when the player leaves

        end Start
