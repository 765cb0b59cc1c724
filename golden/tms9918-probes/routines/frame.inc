; Wait for the frame flag.
frame:  in a,(VCTRL)
        rlca
        jr nc,frame
        ret
