; Write A. The call and return keep accesses at least 38 cycles (9.5 us) apart.
put:    out (VDATA),a
        ret
