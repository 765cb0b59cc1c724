device zxspectrum48
A1 org $8000 : ex af,af' ; é
 db ';"'
 org $+2
 savesna "a", A1
