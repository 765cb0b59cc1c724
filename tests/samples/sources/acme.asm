*=$801
!ct pet
!zone Z
.l lda #%..##...1 ; é
- bne -
!text "a;"
