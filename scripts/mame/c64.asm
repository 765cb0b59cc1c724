; A substitute for the C64's KERNAL: the start state, and an interrupt that only acknowledges.

GO      = $02

        * = $E000
reset   sei
        cld
        ldx #$F6
        txs
        lda #$E7
        sta $01
        lda #$2F
        sta $00
        ldx #0
-       lda #0
        cpx #2
        bcc +
        sta $00,x
+       sta $0200,x
        sta $0300,x
        lda #' '
        !for page, 0, 3 { sta $0400 + 256 * page,x }
        lda #14
        !for page, 0, 3 { sta $D800 + 256 * page,x }
        inx
        bne -
        ldx #$2E
-       lda video,x
        sta $D000,x
        dex
        bpl -
        lda #<service
        sta $0314
        lda #>service
        sta $0315
        lda #$17
        sta $DD00
        lda #$3F
        sta $DD02
        lda #$7F
        sta $DC00
        lda #$FF
        sta $DC02
        lda #$25
        sta $DC04
        lda #$40
        sta $DC05

-       lda GO
        beq -
        dec GO
-       bit $D011               ; a program starts on line 0
        bpl -
-       bit $D011
        bmi -
        lda #$11
        sta $DC0E
        lda #$81
        sta $DC0D
        lda #0
        tax
        tay
        cli
        jmp ENTRY

video   !fill 17, 0
        !byte $9B, $37, 0, 0, 0, $08, 0, $14, $0F, 0, 0, 0, 0, 0, 0
        !byte 14, 6, 1, 2, 3, 4, 0, 1, 2, 3, 4, 5, 6, 7, 12

        * = $EA31
service ldx #28
-       dex
        bne -
        jmp acknowledge

        * = $EA7E
acknowledge
        lda $DC0D
        pla
        tay
        pla
        tax
        pla
return  rti

        * = $FF48
irq     pha
        txa
        pha
        tya
        pha
        tsx
        lda $0104,x
        and #$10
-       bne -
        jmp ($0314)

        * = $FFFA
        !word return, reset, irq
