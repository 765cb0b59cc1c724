; A substitute for the 7800's BIOS: it turns MARIA on and starts the cartridge in vertical blanking.

INPTCTRL = $01
MSTAT    = $28
CTRL     = $3C
RAM      = $2300

        * = $F000
reset   sei
        cld
        lda #$02
        sta INPTCTRL
        lda #$60
        sta CTRL
        ldx #end - leave
-       lda leave,x
        sta RAM,x
        dex
        bpl -
-       bit MSTAT
        bmi -
-       bit MSTAT
        bpl -
        jmp RAM

; This runs from RAM, because the cartridge takes the BIOS's place.
leave   lda #$06
        sta INPTCTRL
        jmp ($FFFC)
end     rti

        * = $FFFA
        !word end, reset, end
