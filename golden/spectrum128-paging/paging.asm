; Two screens and a tune on the ZX Spectrum 128K.
;
; Port $7FFD selects the bank at $C000 and the screen that is displayed. The program draws on the
; hidden screen and then flips, while its interrupt handler plays a tune from another bank.
;
; The port cannot be read, so the handler must restore it from a copy. With RestoresCopy = 0 it
; writes a constant, which is a common bug: the screen that is being drawn is then displayed.

ULA             equ $FE
PAGING_PORT     equ $7FFD
AY_SELECT       equ $FFFD
AY_WRITE        equ $BFFD

SHADOW_SCREEN   equ $08                 ; display bank 7 instead of bank 5
BASIC_ROM       equ $10
TUNE_BANK       equ 4

PAGED           equ $C000
ATTRIBUTES      equ PAGED + $1800
VECTOR          equ $BEFF               ; in bank 2, which is never paged out or contended

BLUE            equ 1
RED             equ 2
BACKGROUND      equ $0D                 ; cyan on blue
BAT             equ $56                 ; bright yellow on red
BAT_ROW         equ 10
BAT_SIZE        equ 4
NOTE_COUNT      equ 4
NOTE_FRAMES     equ 8

        org $8000

Start:
        di
        ld sp,$BE00
        ld a,BASIC_ROM + TUNE_BANK
        call SetPaging
        ld hl,Tune
        ld de,PAGED
        ld bc,2 * NOTE_COUNT
        ldir
        ld a,BASIC_ROM + 5              ; each screen has its own pattern, to tell them apart
        ld e,$F0
        call ClearScreen
        ld a,BASIC_ROM + 7
        ld e,$AA
        call ClearScreen

        ld de,$073E                     ; the mixer: only the tone of channel A
        call WriteAy
        ld de,$080F                     ; its volume
        call WriteAy

        ld hl,Interrupt
        ld (VECTOR),hl
        ld a,VECTOR / 256
        ld i,a
        im 2
        ei

MainLoop:
        halt
        ld a,(Column)
        inc a
        cp 32 - BAT_SIZE
        jr c,InRange
        xor a
InRange:
        ld (Column),a
        call Draw
        call TimeBank
Flip:
        ld a,(Paging)                   ; display the screen just drawn, and page in the other
        xor SHADOW_SCREEN + (5 xor 7)
        halt
        call SetPaging
Flipped:
        jr MainLoop

; Writes A to the paging port, and keeps a copy. The copy comes first, in case of an interrupt.
SetPaging:
        ld (Paging),a
WritePaging:
        ld bc,PAGING_PORT
        out (c),a
        ret

; Pages in the screen that A selects, and fills it with the pattern E.
ClearScreen:
        call SetPaging
        ld hl,PAGED
        ld (hl),e
        ld de,PAGED + 1
        ld bc,$1800
        ldir
        ld (hl),BACKGROUND
        ld bc,767
        ldir
        ret

; Draws the bat's rows on the screen that is paged in.
Draw:
        ld hl,ATTRIBUTES + 32 * BAT_ROW
        ld a,(Column)
        ld c,a
DrawCell:
        ld a,l
        and 31
        sub c
        cp BAT_SIZE
        ld (hl),BACKGROUND
        jr nc,NextCell
        ld (hl),BAT
NextCell:
        inc l
        ld a,l
        cp (32 * (BAT_ROW + BAT_SIZE)) and $FF
        jr nz,DrawCell
        ret

; Shows in red how long it takes to copy part of the bank TimedBank onto itself. The ULA contends
; the odd banks, whichever screen it displays.
TimeBank:
        ld a,(Paging)
        and SHADOW_SCREEN + BASIC_ROM
        ld hl,TimedBank
        or (hl)
        call WritePaging
        ld a,RED
        out (ULA),a
        ld hl,PAGED
        ld de,PAGED
        ld bc,1280
        ldir
        ld a,BLUE
        out (ULA),a
        ld a,(Paging)
        jr WritePaging

; Writes E to the AY's register D.
WriteAy:
        ld bc,AY_SELECT
        out (c),d
        ld b,AY_WRITE / 256
        out (c),e
        ret

Interrupt:
        push af
        push bc
        push de
        push hl
        ld a,(Paging)
        and SHADOW_SCREEN + BASIC_ROM
        or TUNE_BANK
        call WritePaging
        ld hl,Ticks
        inc (hl)
        ld a,(hl)
        and (NOTE_COUNT - 1) * NOTE_FRAMES
        rrca
        rrca
        ld l,a
        ld h,PAGED / 256
        ld d,0
        ld e,(hl)
        call WriteAy
        inc l
        inc d
        ld e,(hl)
        call WriteAy

        ld a,(RestoresCopy)
        or a
        ld a,(Paging)
        jr nz,Restore
        ld a,BASIC_ROM + 5              ; the bug: this is right only for some of the time
Restore:
        call WritePaging
        pop hl
        pop de
        pop bc
        pop af
        ei
        ret

; The periods of C, E, G and the next C. The AY divides 1.7734 MHz by 16 and by the period.
Tune:           dw 424, 336, 283, 212

Paging:         db 0
Column:         db 0
Ticks:          db 0
TimedBank:      db TUNE_BANK
RestoresCopy:   db 1
