; The scene of the sprite probes. SIZE is the low two bits of register 1,
; and HALF is half of a sprite's side.

VDATA   equ $08
VCTRL   equ $09

        org $0100
        di
        ld sp,$8000
        in a,(VCTRL)            ; reset the address latch
        ld hl,regs
        call setregs
        call noise
        ld de,$3800
        ld bc,768
        ld l,$00
        call fill
        ld de,$0000
        ld bc,8
        ld hl,grid
        call copy
        ld de,$2000
        ld bc,1
        ld l,$10
        call fill
        ld de,$2800
        ld bc,64
        ld hl,shapes
        call copy
        ld de,$1e80
        ld bc,84
        ld hl,sprites
        call copy
        ld a,$c0+SIZE           ; display on
        ld c,$81
        call setreg
stop:   jr stop

regs:   db $00,$80+SIZE,$0e,$80,$00,$3d,$05,$04 ; display off
grid:   db $aa,$00,$80,$00,$80,$00,$80,$00
shapes: db $ff,$81,$bd,$a1,$b9,$a1,$a1,$ff
        db $fe,$c1,$e1,$f1,$f9,$fd,$bf,$ff
        db $ff,$81,$99,$bd,$bd,$99,$81,$7f
        db $ff,$f1,$e1,$c1,$83,$87,$8f,$fe
        db $f0,$f0,$f0,$f0,$0f,$0f,$0f,$0f
        db $ff,$ff,$ff,$ff,$33,$33,$33,$33
        db $f0,$f0,$f0,$f0,$0f,$0f,$0f,$0f
        db $00,$00,$00,$00,$ff,$ff,$ff,$ff
sprites:                                ; Y, X, name, colour
        db 255-HALF,60,0,$0f            ; off the top
        db 255,120,1,$0b                ; Y=255 starts on line 0
        db 257-2*HALF,180,2,$09         ; two lines left on the screen
        db 255-HALF,32-HALF,3,$87       ; top left corner, early clock
        db 33,32-HALF,0,$83             ; off the left, early clock
        db 33,256-HALF,1,$0d            ; off the right
        db 33+HALF,255,2,$0f            ; only its first column is on the screen
        db 35,140,7,$8a                 ; early clock in mid-screen
        db 70,60,4,$08                  ; priority: front
        db 73,63,0,$0f                  ; middle
        db 75,66,5,$02                  ; back
        db 110,100,0,$00                ; colour 0 hides nothing
        db 112,103,4,$7b                ; bits 4-6 of the colour byte are ignored
        db 110,0,0,$8f                  ; wholly off the left
        db 191-HALF,40,0,$09            ; off the bottom
        db 190,100,0,$0f                ; only its first line shows
        db 191-HALF,256-HALF,3,$07      ; bottom right corner
        db 209,160,0,$0f                ; Y=209 is not a terminator
        db 148,200,6,$0e                ; still drawn
        db 208,0,0,$0f                  ; terminator
        db 80,180,0,$0f                 ; must not appear

        include "routines/ports.inc"
        include "routines/put.inc"
        include "routines/copy.inc"
        include "routines/fill.inc"
        include "routines/noise.inc"
