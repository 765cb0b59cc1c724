; An implementation of EasyAPI, the driver through which programs write to an EasyFlash.
; A program copies it to any page of RAM and calls Init, so it has no absolute address of its own.
; To rebuild it: acme -f plain -o easy_api.bin easy_api.asm

BANK_REGISTER = $de00
CONTROL       = $de02
ULTIMAX       = $85
ROM_16K       = $07
POINTER       = $4b
ALTERNATE     = $d0             ; A pointer's mode: ROML and then ROMH of each bank
HIGH_ONLY     = $d4

        * = 0
        !byte $65, $61, $70, $69
        !text "BEAMCHECK 29F040"

; Installs the jump table. Returns the device in A, the manufacturer in X and the bank count in Y.
Init    php
        sei
        lda #$60
        sta Table
        jsr Table               ; Leaves this page's number on the stack
        tsx
        ldy $0100,x
        lda POINTER
        pha
        lda POINTER + 1
        pha
        sty POINTER + 1
        lda #Resident
        sta POINTER
        ldy #ResidentEnd - Resident - 1
-       lda (POINTER),y
        sta Table,y
        dey
        bpl -
        ldy POINTER + 1
        iny                     ; The entry points are all in the second page
        tya
        ldy #7 * 3
-       sta Table + 2,y
        dey
        dey
        dey
        bpl -
        pla
        sta POINTER + 1
        pla
        sta POINTER
        plp
        lda #$a4
        ldx #$01
        ldy #64
        clc
        rts

; This part runs in the cartridge's RAM, which stays mapped in Ultimax mode.
Resident
!pseudopc $df80 {
Table   jmp WriteFlash
        jmp EraseSector
        jmp SetBank
        jmp GetBank
        jmp SetPointer
        jmp SetLength
        jmp ReadNext
        jmp WriteNext
        !fill 6, $60            ; SetSlot and GetSlot, for a cartridge with one slot

; Saves the arguments, points Load at X and Y, and returns in Y the page of that chip's commands.
Select  sta SavedA
        stx SavedX
        sty SavedY
        stx Load + 1
        tya
        and #$bf
        sta Load + 2
        ldy #$85
        cmp #$a0
        bcc +
        ldy #$e5
+       rts

; Sends the command A to the chip whose page is Y.
Command pha
        ldx #$55
        lda #$aa
        jsr Store
        dey
        dey
        dey
        tax
        lda #$55
        jsr Store
        iny
        iny
        iny
        tax
        pla
; Writes A to the flash chip at X and Y.
Store   stx Target + 1
        sty Target + 2
        ldx #ULTIMAX
        stx CONTROL
Target  sta $ffff
        ldx #ROM_16K
        stx CONTROL
        rts

Load    lda $ffff
        rts

Bank    !byte 0
Variables
}
ResidentEnd

Mode     = Variables
Address  = Variables + 1
Length   = Variables + 3
SavedA   = Variables + 6
SavedX   = Variables + 7
SavedY   = Variables + 8
Expected = Variables + 9
Previous = Variables + 10
OuterX   = Variables + 11
OuterY   = Variables + 12

        !fill $100 - *, $ff

; Writes A to the address in X and Y. Sets C on failure.
WriteFlash
        php
        sei
        sta Expected
        jsr Select
        lda Bank
        sta BANK_REGISTER
        lda #$a0
        jsr Command
        tya
        and #$e0
        ora Load + 2
        tay
        ldx SavedX
        lda SavedA
        jsr Store
        bne Wait                ; Always

; Erases the eight banks from A on, in the chip at page Y. Sets C on failure.
EraseSector
        php
        sei
        sta BANK_REGISTER
        jsr Select
        lda #$ff
        sta Expected
        lda #$80
        jsr Command
        lda #$30
        jsr Command
Wait    jsr Load                ; A bit toggles until the chip has finished
        sta Previous
        jsr Load
        cmp Previous
        bne Wait
        eor Expected
        ldx Bank
        stx BANK_REGISTER
        plp
        cmp #1
        ldx SavedX
        ldy SavedY
        lda SavedA
        rts

SetBank sta Bank
        sta BANK_REGISTER
        rts

GetBank lda Bank
        rts

SetPointer
        sta Mode
        stx Address
        sty Address + 1
        rts

SetLength
        stx Length
        sty Length + 1
        sta Length + 2
        rts

; Writes A at the pointer, and advances it.
WriteNext
        stx OuterX
        sty OuterY
        ldx Address
        ldy Address + 1
        jsr Table
        bcc Advance
        bcs Advance

; Reads A at the pointer, and advances it. Sets C instead once the length is used up.
ReadNext
        lda Length
        bne Low
        lda Length + 1
        bne Middle
        lda Length + 2
        bne High
        sec
        rts
High    dec Length + 2
Middle  dec Length + 1
Low     dec Length
        stx OuterX
        sty OuterY
        ldx Address
        ldy Address + 1
        jsr Select
        lda Bank
        sta BANK_REGISTER
        jsr Load
        clc
Advance php
        pha
        inc Address
        bne Return
        inc Address + 1
        lda Address + 1
        and #$1f
        bne Return
        ldx Mode
        lda Address + 1
        cmp #$a0
        bne NextBank
        cpx #ALTERNATE
        beq Return
NextBank
        lda #$80
        cpx #HIGH_ONLY
        bne +
        lda #$a0
+       sta Address + 1
        inc Bank
Return  ldx OuterX
        ldy OuterY
        pla
        plp
        ora #0
        rts
