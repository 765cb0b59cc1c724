//! The system variables that the HLE firmware keeps, by their names in the Spectrum's manual.

use core::ops::Range;

/// Two records of four bytes, one for each key that is being debounced.
pub const KSTATE: u16 = 0x5C00;
pub const LAST_K: u16 = 0x5C08;
pub const REPDEL: u16 = 0x5C09;
pub const REPPER: u16 = 0x5C0A;
/// A control code that awaits its operands, and the first of two.
pub const TVDATA: u16 = 0x5C0E;
/// For each stream from -3 up, one more than its channel's offset from CHANS.
pub const STRMS: u16 = 0x5C10;
/// 256 less than the address of the font.
pub const CHARS: u16 = 0x5C36;
pub const RASP: u16 = 0x5C38;
/// IY points here.
pub const ERR_NR: u16 = 0x5C3A;
pub const FLAGS: u16 = 0x5C3B;
pub const TV_FLAG: u16 = 0x5C3C;
pub const ERR_SP: u16 = 0x5C3D;
pub const MODE: u16 = 0x5C41;
pub const BORDCR: u16 = 0x5C48;
pub const CHANS: u16 = 0x5C4F;
/// The address of the open channel's record.
pub const CURCHL: u16 = 0x5C51;
pub const PROG: u16 = 0x5C53;
/// The ends of the calculator's stack.
pub const STKBOT: u16 = 0x5C63;
pub const STKEND: u16 = 0x5C65;
pub const MEM: u16 = 0x5C68;
pub const FLAGS2: u16 = 0x5C6A;
/// The number of rows in the lower screen.
pub const DF_SZ: u16 = 0x5C6B;
pub const SEED: u16 = 0x5C76;
pub const FRAMES: u16 = 0x5C78;
pub const UDG: u16 = 0x5C7B;
pub const COORDS: u16 = 0x5C7D;
pub const P_POSN: u16 = 0x5C7F;
pub const PR_CC: u16 = 0x5C80;
pub const ECHO_E: u16 = 0x5C82;
/// The address of the upper screen's print position. The lower screen's follows.
pub const DF_CC: u16 = 0x5C84;
/// 33 less the column, and 24 less the row, of the upper screen. The lower screen's follow.
pub const S_POSN: u16 = 0x5C88;
/// One more than the number of scrolls before the ROM asks "scroll?".
pub const SCR_CT: u16 = 0x5C8C;
/// The permanent colours. MASK_P follows.
pub const ATTR_P: u16 = 0x5C8D;
pub const ATTR_T: u16 = 0x5C8F;
pub const MASK_T: u16 = 0x5C90;
pub const P_FLAG: u16 = 0x5C91;
pub const MEMBOT: u16 = 0x5C92;
pub const RAMTOP: u16 = 0x5CB2;
pub const P_RAMT: u16 = 0x5CB4;

/// The interpreter's and the editor's position variables. The HLE firmware emulates neither.
pub const INTERPRETER_STATE: &[Range<u16>] = &[
    // NEWPPC, NSPPC, PPC and SUBPPC.
    0x5C42..BORDCR,
    // VARS and DEST.
    0x5C4B..CHANS,
    // NXTLIN, DATADD, E_LINE, K_CUR, CH_ADD, X_PTR, WORKSP, STKBOT and STKEND.
    0x5C55..0x5C67,
    // FLAGX, STRLEN and T_ADDR.
    0x5C71..0x5C76,
];
/// The code and the variables of 128 BASIC, but for BANKM.
pub const EDITOR_STATE: &[Range<u16>] = &[PRINTER_BUFFER..BANKM, BANKM + 1..KSTATE];
/// BREG, and the calculator's memories.
pub const CALCULATOR_STATE: &[Range<u16>] = &[0x5C67..MEM, MEMBOT..0x5CB0];
/// The variables that decide which statement BASIC runs next: NEWPPC and NSPPC; NXTLIN; CH_ADD.
pub const CONTROL_FLOW: &[Range<u16>] = &[0x5C42..0x5C45, 0x5C55..0x5C57, 0x5C5D..0x5C5F];

/// On a 128K, the last byte written to the paging register.
pub const BANKM: u16 = 0x5B5C;
pub const PRINTER_BUFFER: u16 = 0x5B00;
/// Where a BASIC program starts.
pub const PROGRAM: u16 = 0x5CCB;
/// Where the user-defined graphics start out.
pub const UDG_AREA: u16 = 0xFF58;

/// In FLAGS, on a 128K: 128 BASIC is running.
pub const IN_128_BASIC: u8 = 0x10;
/// In FLAGS: LAST_K has not been taken yet.
pub const NEW_KEY: u8 = 0x20;
/// In FLAGS: the last character printed was a space.
pub const AFTER_SPACE: u8 = 0x01;
/// In FLAGS: printing goes to the printer.
pub const PRINTER: u8 = 0x02;
/// In FLAGS: the cursor is L or C, not K.
pub const LETTER_MODE: u8 = 0x08;
// In FLAGS2.
pub const SCREEN_IN_USE: u8 = 0x01;
pub const KEYBOARD_CHANNEL: u8 = 0x10;
pub const CAPS_LOCK: u8 = 0x08;
/// In TV_FLAG: printing goes to the lower screen.
pub const LOWER_SCREEN: u8 = 0x01;
/// In TV_FLAG: the next key clears the lower screen.
pub const CLEAR_ON_KEY: u8 = 0x20;

// In P_FLAG, for the temporary colours. The permanent ones use the next bit up.
pub const OVER: u8 = 0x01;
pub const INVERSE: u8 = 0x04;
pub const CONTRASTING_INK: u8 = 0x10;
pub const CONTRASTING_PAPER: u8 = 0x40;
pub const TEMPORARY_FLAGS: u8 = OVER | INVERSE | CONTRASTING_INK | CONTRASTING_PAPER;
