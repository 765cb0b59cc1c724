; Ordinary game routines, of the kinds that proofs must handle. BUG=1 seeds faults in some.
!ifndef BUG { BUG = 0 }
Keys = $10
Message = $18
Crc = $20
Temp = $24
Left = $30
Right = $34
Result = $38
Rest = $3C
XLo = $40
XHi = $48
YPos = $50
Width = $58
Height = $60
Score = $70
Points = $74
        * = $1000
Start   jmp Start

; Selection-sorts the eight Keys, smallest first, by moving the largest to the end.
SelectionSort
        ldx #7
--      stx Temp+1
        txa
        tay
        lda #0
-       cmp Keys,y
        bcs +
        lda Keys,y
        sty Temp+1
+       dey
        bpl -
        ldy Temp+1
        pha
        lda Keys,x
        sta Keys,y
        pla
        sta Keys,x
        dex
        bne --
        rts

; Insertion-sorts the eight Keys, smallest first.
InsertionSort
        ldx #1
--      lda Keys,x
        sta Temp
        txa
        tay
-       lda Temp
        cmp Keys-1,y
        bcs +
        lda Keys-1,y
        sta Keys,y
        dey
        bne -
+       lda Temp
        sta Keys,y
        inx
        cpx #8
        bne --
        rts

; Crc = CRC-16/CCITT-FALSE of the six bytes of Message, with tables that are not page-aligned.
TableCrc
        lda #$FF
        sta Crc
        sta Crc+1
        ldy #0
-       lda Message,y
        eor Crc+1
        tax
        lda Crc
        eor CrcHigh,x
        sta Crc+1
        lda CrcLow,x
        sta Crc
        iny
        cpy #6
        bne -
        rts

; C=1 if boxes 0 and 1 overlap. X has nine bits.
Overlap ldx #0
        ldy #1
        jsr Reaches
        bcc +
        ldx #1
        ldy #0
Reaches clc                     ; C=1 if box Y starts before box X ends, on both axes.
        lda XLo,x
        adc Width,x
        sta Temp
        lda XHi,x
!if BUG = 0 { adc #0 }
        sta Temp+1
        lda XLo,y
        cmp Temp
        lda XHi,y
        sbc Temp+1
        bcs Apart
        lda YPos,x
        adc Height,x
        bcs +
        cmp YPos,y
        bne +
Apart   clc
+       rts

; C=1 if the 8x8 box 0 overlaps any of boxes 1 to 7.
AnyHit  ldx #7
-       lda XLo
        sec
        sbc XLo,x
!if BUG {
        clc                     ; The window wraps around the screen's edge.
        adc #7
        cmp #15
} else {
        jsr IsFar
}
        bcs +
        lda YPos
        sec
        sbc YPos,x
        jsr IsFar
        bcs +
        sec
        rts
+       dex
        bne -
        clc
        rts
IsFar   bcs +
        eor #$FF
        adc #1
+       cmp #8
        rts

; Left = Left / Right and Rest = Left % Right, all 16 bits wide.
Divide16
        lda #0
        sta Rest
        sta Rest+1
        ldx #16
-       asl Left
        rol Left+1
        rol Rest
        rol Rest+1
        lda Rest
        sec
        sbc Right
        tay
        lda Rest+1
        sbc Right+1
        bcc +
        sta Rest+1
        sty Rest
        inc Left
+       dex
        bne -
        rts

; Result = the integer square root of the 16-bit Left, one bit at a time.
SquareRoot
        lda #0
        sta Result
        sta Rest
        sta Rest+1
        ldx #8
-       lda Left+1
        sec
        sbc #$40
        tay
        lda Rest
        sbc Result
        sta Temp
        lda Rest+1
        sbc #0
        bcc +
        sty Left+1
        sta Rest+1
        lda Temp
        sta Rest
+       rol Result
        !for i, 1, 2 {
        asl Left
        rol Left+1
        rol Rest
        rol Rest+1
        }
        dex
        bne -
        rts

; A (high) and Result (low) = A * X, by quarter squares and self-modification.
Multiply8
        sta SumLow+1
        sta SumHigh+1
        eor #$FF
        sta DifferenceLow+1
        sta DifferenceHigh+1
        sec
SumLow  lda SquareLow,x
DifferenceLow
        sbc OffsetSquareLow,x
        sta Result
SumHigh lda SquareHigh,x
DifferenceHigh
        sbc OffsetSquareHigh,x
        rts

; The six-digit Score += the four-digit Points, in decimal mode. It wraps.
AddScore
        sed
        clc
        lda Score
        adc Points
        sta Score
        lda Score+1
        adc Points+1
        sta Score+1
        lda Score+2
        adc #0
        sta Score+2
        cld
        rts

; Result = the 16-bit Left as five BCD digits.
ToDecimal
        sed
        lda #0
        sta Result
        sta Result+1
        sta Result+2
        ldx #16
-       asl Left
        rol Left+1
        !for i, 0, 2 {
        lda Result+i
        adc Result+i
        sta Result+i
        }
        dex
        bne -
        cld
        rts

; Moves box 0 in direction X, through a table of return addresses.
Move    lda MoveHigh,x
        pha
        lda MoveLow,x
        pha
        rts
MoveUp  dec YPos
        rts
MoveDown
        inc YPos
        rts
MoveLeft
        dec XLo
        rts
MoveRight
        inc XLo
        rts
MoveLow !byte <(MoveUp-1), <(MoveDown-1), <(MoveLeft-1), <(MoveRight-1)
MoveHigh !byte >(MoveUp-1), >(MoveDown-1), >(MoveLeft-1), >(MoveRight-1)

CrcHigh !for i, 0, 255 { !byte <(((i xor (i >> 4)) << 4) xor ((i xor (i >> 4)) >> 3)) }
CrcLow  !for i, 0, 255 { !byte <(((i xor (i >> 4)) << 5) xor i xor (i >> 4)) }
        !align 255, 0
SquareLow !for i, 0, 511 { !byte <(i*i/4) }
SquareHigh !for i, 0, 511 { !byte >(i*i/4) }
OffsetSquareLow !for i, 0, 511 { !byte <((i-255)*(i-255)/4) }
OffsetSquareHigh !for i, 0, 511 { !byte >((i-255)*(i-255)/4) }
