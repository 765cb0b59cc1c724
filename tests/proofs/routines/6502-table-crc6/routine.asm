; The CRC-16/XMODEM of six bytes, by table and bit by bit.
        * = $1000
Start   jmp Start
Message = $20
Crc = $10
ByTable lda #0
        sta Crc
        sta Crc+1
        tay
-       lda Message,y
        eor Crc+1
        tax
        lda Crc
        eor High,x
        sta Crc+1
        lda Low,x
        sta Crc
        iny
        cpy #6
        bne -
        rts
ByBit   lda #0
        sta Crc
        sta Crc+1
        tay
--      lda Message,y
        eor Crc+1
        ldx #8
-       asl Crc
        rol
        bcc +
        eor #$10
        pha
        lda Crc
        eor #$21
        sta Crc
        pla
+       dex
        bne -
        sta Crc+1
        iny
        cpy #6
        bne --
        rts
        * = $1100
Low     !for i, 0, 255 { !byte <((i XOR (i >> 4)) XOR ((i XOR (i >> 4)) << 5)) }
High    !for i, 0, 255 { !byte >(((i XOR (i >> 4)) << 5) XOR (((i XOR (i >> 4)) & 15) << 12)) }
