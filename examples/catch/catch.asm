; Catch, for the ZX Spectrum 48K. O and P move the bat; three misses end the game.
; Assemble with: pasmo --tapbas catch.asm catch.tap

BAT_WIDTH       equ 4
BAT_ROW         equ 22
TOP_ROW         equ 2

                org 32768

                include "screen.asm"

Start:          call ClearScreen
                call ShowScore

MainLoop:       halt
                ld c,SKY                ; Rub both out, move them, and draw them again.
                ld d,SKY
                call Draw
                call MoveBat
                call DropBall
                ld c,BAT
                ld d,BALL
                call Draw
                ld a,(Lives)
                or a
                jr nz,MainLoop

                print GameOverText
GameOver:       halt
                jr GameOver

; Draws the bat in colour C and the ball in colour D.
Draw:           ld a,(BatX)
                ld l,BAT_ROW
                call CellAddress
                ld b,BAT_WIDTH
DrawBat:        ld (hl),c
                inc hl
                djnz DrawBat
                ld hl,(BallY)
                ld a,h
                call CellAddress
                ld (hl),d
                ret

MoveBat:        ld a,$DF                ; The half-row P, O, I, U, Y.
                in a,($FE)
                ld hl,BatX
                rra
                jr nc,MoveRight
                rra
                ret c
                ld a,(hl)
                or a
                ret z
                dec (hl)
                ret
MoveRight:      ld a,(hl)
                cp 32-BAT_WIDTH
                ret z
                inc (hl)
                ret

; The ball falls a row in every fourth frame.
DropBall:       ld hl,Ticks
                inc (hl)
                ld a,(hl)
                and 3
                ret nz
                ld hl,BallY
                inc (hl)
                ld a,(hl)
                cp BAT_ROW
                ret nz
                ld (hl),TOP_ROW
                ld a,(BallX)
                call IsOverBat
                call Judge
                ld a,(BallX)            ; The next one falls 11 columns along.
                add a,11
                and 31
                ld (BallX),a
                jp ShowScore

; Sets the carry if column A is over the bat.
IsOverBat:      ld hl,BatX
                sub (hl)
                cp BAT_WIDTH
                ret

; A point if the carry is set, and otherwise a life.
Judge:          jr c,AddPoint
                ld hl,Lives
                dec (hl)
                ret

; The score is two decimal digits, and stops at 99.
AddPoint:       ld a,(Score)
                add a,1
                daa
                ret c
                ld (Score),a
                ret

ShowScore:      print ScoreText
                ld a,(Score)
                rrca
                rrca
                rrca
                rrca
                call PrintDigit
                ld a,(Score)
                call PrintDigit
                print LivesText
                ld a,(Lives)
                jp PrintDigit

ScoreText:      db AT,0,1,"SCORE ",END_OF_TEXT
LivesText:      db AT,0,24,"LIVES ",END_OF_TEXT
GameOverText:   db AT,1,11,"GAME OVER",END_OF_TEXT

BatX:           db 14
BallY:          db TOP_ROW
BallX:          db 15
Ticks:          db 0
Score:          db 0
Lives:          db 3

                end Start
