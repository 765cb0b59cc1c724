; Ordinary game routines, of the kinds that proofs must handle. BUG=1 seeds faults in some.
        IF NOT DEFINED BUG
BUG     equ 0
        ENDIF
        org $8000
Start:  halt

; Selection-sorts the eight Keys, smallest first.
SelectionSort:
        ld hl,Keys
        ld c,7
NextSlot:
        push hl
        ld d,h
        ld e,l
        ld a,(hl)
        ld b,c
NextKey:
        inc hl
        cp (hl)
        jr c,KeepMin
        jr z,KeepMin
        ld a,(hl)
        ld d,h
        ld e,l
KeepMin:
        djnz NextKey
        pop hl
        ld b,(hl)
        ld (hl),a
        ld a,b
        ld (de),a
        inc hl
        dec c
        IF BUG
        ld a,c                  ; The last two keys are not compared.
        dec a
        ENDIF
        jr nz,NextSlot
        ret

; HL = CRC-16/CCITT-FALSE of the six bytes of Message, one bit at a time.
BitCrc: ld hl,$FFFF
        ld de,Message
        ld c,6
BitCrcByte:
        ld a,(de)
        inc de
        xor h
        ld h,a
        ld b,8
BitCrcBit:
        add hl,hl
        jr nc,BitCrcNext
        ld a,h
        xor $10
        ld h,a
        ld a,l
        xor $21
        ld l,a
BitCrcNext:
        djnz BitCrcBit
        dec c
        jr nz,BitCrcByte
        ret

; The same, one byte at a time.
TableCrc:
        ld de,$FFFF
        ld ix,Message
        ld b,6
TableCrcByte:
        ld a,(ix+0)
        inc ix
        xor d
        ld l,a
        ld h,CrcHigh/256
        ld a,(hl)
        xor e
        ld d,a
        inc h
        ld e,(hl)
        djnz TableCrcByte
        ex de,hl
        ret

; CF=1 if two boxes overlap. X is 16 bits wide; Y, widths and heights are bytes.
Overlap:
        ld hl,(LeftA)
        ld de,(LeftB)
        ld a,(WidthA)
        call Reaches
        ret nc
        ld hl,(LeftB)
        ld de,(LeftA)
        ld a,(WidthB)
        call Reaches
        ret nc
        ld hl,TopA
        ld a,(TopB)
        call Below
        ret nc
        ld hl,TopB
        ld a,(TopA)
Below:  ld b,a                  ; CF = A < (HL) + (HL+1)
        ld a,(hl)
        inc hl
        add a,(hl)
        IF BUG = 0
        ret c
        ENDIF
        ld c,a
        ld a,b
        cp c
        ret
Reaches:                        ; CF = DE < HL + A
        ld c,a
        ld b,0
        add hl,bc
        ret c
        ex de,hl
        sbc hl,de
        ret

; D = D / E and A = D % E.
Divide8:
        xor a
        ld b,8
Divide8Bit:
        sla d
        rla
        cp e
        jr c,Divide8Next
        sub e
        inc d
Divide8Next:
        djnz Divide8Bit
        ret

; B = A / E and A = A % E, by repeated subtraction. It never returns if E is 0.
SlowDivide:
        ld b,-1
SlowDivideStep:
        inc b
        sub e
        jr nc,SlowDivideStep
        add a,e
        ret

; HL = HL / C and A = HL % C.
Divide16By8:
        xor a
        ld b,16
Divide16By8Bit:
        add hl,hl
        rla
        IF BUG = 0
        jr c,Divide16By8Fits
        ENDIF
        cp c
        jr c,Divide16By8Next
Divide16By8Fits:
        sub c
        inc l
Divide16By8Next:
        djnz Divide16By8Bit
        ret

; BC = BC / DE and HL = BC % DE.
Divide16:
        ld hl,0
        ld a,b
        ld b,16
Divide16Bit:
        sla c
        rla
        adc hl,hl
        inc c
        sbc hl,de
        jr nc,Divide16Next
        add hl,de
        dec c
Divide16Next:
        djnz Divide16Bit
        ld b,a
        ret

; A = the integer square root of HL, by subtracting odd numbers.
SquareRoot:
        ld de,1
        ld a,-1
SquareRootStep:
        inc a
        or a
        sbc hl,de
        inc de
        inc de
        jr nc,SquareRootStep
        ret

; A = the tile of the 16x12 Map under pixel (C, B).
GetTile:
        ld a,b
        and $F0
        ld e,a
        ld a,c
        rrca
        rrca
        rrca
        rrca
        and $0F
        or e
        ld e,a
        ld d,0
        ld hl,Map
        add hl,de
        ld a,(hl)
        ret

; Sets pixel (C, B) of a bitmap at $4000 with the Spectrum's layout.
Plot:   ld a,b
        and $07
        or $40
        ld h,a
        ld a,b
        rra
        rra
        rra
        and $18
        or h
        ld h,a
        ld a,b
        rla
        rla
        and $E0
        ld l,a
        ld a,c
        rra
        rra
        rra
        and $1F
        or l
        ld l,a
        ld a,c
        and 7
        ld b,a
        inc b
        ld a,1
PlotShift:
        rrca
        djnz PlotShift
        ld (hl),a
        ret

Keys:   ds 8
Message: ds 6
LeftA:  dw 0
LeftB:  dw 0
WidthA: db 0
WidthB: db 0
TopA:   db 0
HeightA: db 0
TopB:   db 0
HeightB: db 0
Map:    ds 192

        org $9000
CrcHigh:
Index   defl 0
        REPT 256
Folded  defl Index xor (Index shr 4)
        db ((Folded shl 4) xor (Folded shr 3)) and $FF
Index   defl Index + 1
        ENDM
Index   defl 0
        REPT 256
Folded  defl Index xor (Index shr 4)
        db ((Folded shl 5) xor Folded xor (BUG and (Index = 200))) and $FF
Index   defl Index + 1
        ENDM
