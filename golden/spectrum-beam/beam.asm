; Racing the beam on the ZX Spectrum 48K.
;
; A frame is 312 lines of 224 T-states. A program that counts T-states knows where the beam is, and
; can give a cell a new colour on every line, draw in the border, and see what the ULA is reading.
;
; The first number in a comment is the T-states that the line takes. A number after @ is the time
; since the interrupt, on an early ULA, at which the line is done.

ULA             equ $FE
NOTHING         equ $FF                 ; a port that no device answers
VECTOR          equ $F0FF               ; I, and the $FF that the idle bus supplies
BLUE            equ 1
WHITE           equ 7

FIRST_LINE      equ 8                   ; the rainbow: lines 8 to 63 of columns 13 to 18
FIRST_COLUMN    equ 13
COLUMNS         equ 6

        org $8000

Start:
        ld sp,$F000                     ; BASIC's stack is contended, and would upset the counts
        call Prepare
        ld hl,Interrupt                 ; the ROM's handler would take longer when a key is held
        ld (VECTOR),hl
        ld a,VECTOR / 256
        ld i,a
        im 2

; HALT looks for the interrupt every four T-states, so it ends up to three late. The ULA takes that
; doubt away: it holds any read of the screen from 14335 to 14341 until the same moment.
MainLoop:
        halt                            ;       @ 33 to 36, after the handler
        ld hl,$5800                     ; 10
        ld bc,548
        call Delay                      ; 14280
        nop                             ; 4
        ld c,FIRST_LINE                 ; 7
        ld a,(hl)                       ;       @ 14344 exactly

; ---------------------------------------------------------------------------------------------
; A new colour on every line. The border and the cells change while the beam flies back, when
; nothing is contended, so a turn of the loop is exactly a line.

        ld b,121
        djnz $                          ; 1575
        nop
        nop                             ; 8     @ 15927
Rainbow:
        ld a,c                          ; 4     the line's first attribute
        and %00111000                   ; 7
        rlca                            ; 4
        rlca                            ; 4
        or FIRST_COLUMN                 ; 7
        ld l,a                          ; 4
        ld a,c                          ; 4     and its colour
        and %00000111                   ; 7
        ld b,6
        djnz $                          ; 80
        nop                             ; 4
        out (ULA),a                     ; 11
        REPT COLUMNS
        ld (hl),a                       ; 7
        inc l                           ; 4
        ENDM
        inc c                           ; 4
        bit 6,c                         ; 8
        jp z,Rainbow                    ; 10    @ 28471

        ld b,9
        djnz $                          ; 119
        ld a,WHITE                      ; 7
        out (ULA),a                     ; 11    @ 28608

; ---------------------------------------------------------------------------------------------
; The floating bus. In every eight T-states the ULA reads a bitmap byte and its attribute, then
; the next pair, then nothing. This loop is a line and a T-state long, so it sees each in turn,
; from one T-state before the first read of line 72.

        ld bc,69
        call Delay                      ; 1826
        ld de,Samples                   ; 10
        ld c,8                          ; 7     @ 30451
Sample:
        xor a                           ; 4
        in a,(NOTHING)                  ; 11
        ld (de),a                       ; 7
        inc de                          ; 6
        ld b,13
        djnz $                          ; 171
        nop
        nop
        nop                             ; 12
        dec c                           ; 4
        jp nz,Sample                    ; 10    @ 32251

; ---------------------------------------------------------------------------------------------
; A dash in the bottom border, one T-state later on each line. The beam moves two pixels in that
; time, but the ULA takes a new border colour only every eight, so the dashes make stairs.

        ld bc,1032
        call Delay                      ; 26864
        ld d,32                         ; 7     @ 59122
Stairs:
        ld a,BLUE                       ; 7
        out (ULA),a                     ; 11
        ld a,WHITE                      ; 7
        out (ULA),a                     ; 11
        ld b,13
        djnz $                          ; 171
        nop                             ; 4
        dec d                           ; 4
        jp nz,Stairs                    ; 10

FrameDone:
        jp MainLoop

Interrupt:
        ei
        ret

; Takes 26 * BC + 32 T-states, counting the LD BC and the CALL.
Delay:
        dec bc
        ld a,b
        or c
        jr nz,Delay
        ret

; Fills the rainbow's cells with ink, and puts four bytes where the samples will find them.
Prepare:
        ld hl,$4000 + FIRST_LINE * 4
NextByte:
        ld a,l
        and %00011111
        sub FIRST_COLUMN
        cp COLUMNS
        sbc a,a                         ; $FF in those columns, and 0 in the others
        ld (hl),a
        inc l
        jr nz,NextByte
        ld l,FIRST_LINE * 4
        inc h
        bit 3,h
        jr z,NextByte

        ld a,$81
        ld ($4920),a                    ; line 73, column 0
        ld a,$3C
        ld ($4B21),a                    ; line 75, column 1
        ld hl,$3229
        ld ($5920),hl                   ; their attributes
        ret

Samples:
        ds 8

        end Start
