; Append A to the results.
store:  ld (ix+0),a
        inc ix
        ret
