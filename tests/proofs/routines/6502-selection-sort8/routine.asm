; Selection-sorts eight bytes, smallest first.
        * = $1000
Start   jmp Start
Keys = $20
Best = $10
Sort    ldx #7
Pass    stx Best                ; move the largest of Keys[0..=x] to Keys[x]
        txa
        tay
        lda Keys,x
Scan    dey
        bmi Swap
        cmp Keys,y
        bcs Scan
        lda Keys,y
        sty Best
        bcc Scan
Swap    pha
        ldy Best
        lda Keys,x
        sta Keys,y
        pla
        sta Keys,x
        dex
        bne Pass
        rts
