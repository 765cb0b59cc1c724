; C=1 if two boxes overlap. X has nine bits, as a C64 sprite's does, and each box has its own size.
        * = $1000
Start   jmp Start
XLo = $10
XHi = $12
YPos = $14
Width = $16
Height = $18
Hit     ldx #0
        ldy #1
        jsr Before
        bcc Done
        inx
        dey
; C=1 if box X starts before box Y ends, on both axes.
Before  lda XLo,y
        clc
        adc Width,y
        pha
        lda XHi,y
        adc #0
        cmp XHi,x
        bne Decided
        pla
        cmp XLo,x
        beq Miss
        pha
Decided pla
        bcc Done
        lda YPos,y
        clc
        adc Height,y
        bcs Done
        cmp YPos,x
        bne Done
Miss    clc
Done    rts
