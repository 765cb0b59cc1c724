//! The HLE firmware's two ROMs: filled with JAM, except for tables, short paths and delay code.

use alloc::vec::Vec;

use super::addresses::*;
use super::messages;
use super::tables::{JMP, JMP_INDIRECT, JUMP_TABLE, TABLES};

const JAM: u8 = 0x02;
const JSR: u8 = 0x20;
const NOP: u8 = 0xEA;
const PHA: u8 = 0x48;
const PLA: u8 = 0x68;
const RTS: u8 = 0x60;

#[rustfmt::skip]
const CODE: &[(u16, &[u8])] = &[
    // Programs count the cycles of the interrupt paths, and leave their handlers with the same stack.
    // IRQ and BRK: 29 cycles to the handler.
    (0xFF48, SAVE_REGISTERS),
    (0xFF4D, &[
        0xA9, 0x10,                   // lda #$10
        0xBA,                         // tsx
        0x3D, 0x04, 0x01,             // and $0104,x
        0xF0, 0x27,                   // beq $FF7C
        JMP_INDIRECT, 0x16, 0x03,
    ]),
    (0xFF7C, &[JMP_INDIRECT, 0x14, 0x03]),
    (0xEA31, &[JSR, 0xEA, 0xFF]),
    (SCAN_AND_LEAVE_IRQ, &[JSR, 0x87, 0xEA]),
    (0xEA7E, &[0xAD, 0x0D, 0xDC]),    // lda $DC0D
    (0xEA81, LEAVE_HANDLER),
    // NMI: 7 cycles to the handler.
    (0xFE43, &[0x78, JMP_INDIRECT, 0x18, 0x03]), // sei
    (0xFE47, SAVE_REGISTERS),
    (LEAVE_NMI, LEAVE_HANDLER),
    // GETIN's last instruction, which programs use as a handler that does nothing.
    (0xF156, &[RTS]),
    // Reset. Cartridges jump back into it after each step.
    (0xFCE2, &[
        0x78, 0xD8, 0xA2, 0xFF, 0x9A, // sei, cld, ldx #$FF, txs
        JSR, 0x02, 0xFD, 0xD0, 0x03,  // bne past the jump
        JMP_INDIRECT, 0x00, 0x80,
        0x8E, 0x16, 0xD0,             // stx $D016
        JSR, 0x84, 0xFF, JSR, 0x87, 0xFF, JSR, 0x8A, 0xFF, JSR, 0x81, 0xFF,
        0x58, JMP_INDIRECT, 0x00, 0xA0, // cli
    ]),

    // These reach the vectors, so that a program's hooks run. The JAM after each continues the call.
    // BASIC calls CHROUT three subroutines deep.
    (PRINT_NEXT_CHARACTER, &[JSR, 0x04, 0xF1, JAM, JSR, 0x08, 0xF1, RTS, JSR, 0xD2, 0xFF, RTS]),
    (CLOSE_CHANNELS_FOR_STOP, &[0x08, JSR, 0xCC, 0xFF, 0x28]), // php ... plp
    (TEST_STOP_FOR_NMI, &[JSR, 0xE1, 0xFF]),
    (JUMP_TO_KEY_DECODER, &[JMP_INDIRECT, 0x8F, 0x02]),
    (WAIT_FOR_FRAME_START, &[0xAE, 0x12, 0xD0, 0xD0, 0xFB]),   // ldx $D012, bne back
    (PRINT_READY, &[JSR, 0x1E, 0xAB]),
    (READ_COMMAND, &[JSR, 0xCF, 0xFF]),
    (IDLE_LOOP, &[JMP, IDLE_LOOP as u8, 0xE4]),
    (PRINT_MESSAGE, &[
        0xB9, MESSAGES as u8, 0xEF,   // lda MESSAGES,y
        0xF0, 0x06,                   // beq to the end
        JSR, 0xD2, 0xFF,
        0xC8, 0xD0, 0xF5, RTS,        // iny, bne back
    ]),
    (PRINT_MESSAGE_AND_NAME, &[
        JSR, PRINT_MESSAGE as u8, 0xEE,
        0xA0, 0x00,                   // ldy #0
        0xB1, 0xBB,                   // lda (name),y
        JSR, 0xD2, 0xFF,
        0xC8, 0xC4, 0xB7,             // iny, cpy length
        0xD0, 0xF6, RTS,              // bne back
    ]),
    (PRINT_SEARCHING, &[JSR, PRINT_MESSAGE_AND_NAME as u8, 0xEE]),
    (PRINT_SAVING, &[JSR, PRINT_MESSAGE_AND_NAME as u8, 0xEE]),
    (PRINT_LOADING, &[JSR, PRINT_MESSAGE as u8, 0xEE]),
    (TEST_STOP_FOR_LOAD, &[JSR, 0xE1, 0xFF]),
    (TEST_STOP_FOR_SAVE, &[JSR, 0xE1, 0xFF]),
    (REPORT_ERROR, &[PHA, JSR, 0xCC, 0xFF]),
    (PRINT_ERROR, &[JSR, PRINT_MESSAGE as u8, 0xEE, PLA, PHA, 0x09, b'0', JSR, 0xD2, 0xFF]), // ora
    (LEAVE_WITH_ERROR, &[PLA, 0x38, RTS]),                     // sec
    (MESSAGES, messages::TEXTS),
    (READ_LINE, &[0x98, PHA, 0x8A, PHA]),                      // tya, txa
    (ECHO_KEY, &[JSR, 0x16, 0xE7]),
    (WAIT_FOR_KEY, &[
        0xA5, 0xC6,                   // lda $C6
        0x8D, 0x92, 0x02, 0x85, 0xCC, // sta $0292, sta $CC
        0xF0, 0xF7,                   // beq back
    ]),
    (LEAVE_LINE_INPUT, &[PLA, 0xAA, PLA, 0xA8]),               // tax, tay

    // BASIC. CLR moves its return address to the top of the stack.
    (CLEAR_VARIABLES, &[JSR, 0xE7, 0xFF]),
    (RESET_STACK, &[
        PLA, 0xA8, PLA,               // tay
        0xA2, 0xFA, 0x9A,             // ldx #$FA, txs
        PHA, 0x98, PHA,               // tya
        0xA9, 0x00, RTS,              // lda #0
    ]),
    (CALL_MACHINE_CODE, &[JSR, (AFTER_SYS - 3) as u8, 0xE1]),
    (AFTER_SYS - 6, &[JMP_INDIRECT, 0x14, 0x00, JSR, (AFTER_SYS - 6) as u8, 0xE1]),
    (LOAD_FOR_BASIC, &[JSR, 0xD5, 0xFF]),
    (PRINT_READY_AFTER_LOAD, &[
        JSR, 0x1E, 0xAB, JSR, 0x59, 0xA6, JSR, 0x33, 0xA5, JMP_INDIRECT, 0x02, 0x03,
    ]),

    (AFTER_PUSHES - MAX_STACK_BYTES, &[PHA; MAX_STACK_BYTES as usize]),
    (AFTER_PULLS - MAX_STACK_BYTES, &[PLA; MAX_STACK_BYTES as usize]),
    (AFTER_NOPS - NOP_COUNT, &[NOP; NOP_COUNT as usize]),
    (ODD_DELAY, &[JMP, (ODD_DELAY + 3) as u8, 0xE4]),
    (RETURN, &[RTS]),
];

/// pha, txa, pha, tya, pha.
const SAVE_REGISTERS: &[u8] = &[PHA, 0x8A, PHA, 0x98, PHA];
/// pla, tay, pla, tax, pla, rti.
const LEAVE_HANDLER: &[u8] = &[PLA, 0xA8, PLA, 0xAA, PLA, 0x40];

/// The ROMs at $A000 and $E000.
pub fn create_roms() -> [Vec<u8>; 2] {
    let mut roms = [(); 2].map(|()| alloc::vec![JAM; 0x2000]);
    let mut store = |address: u16, bytes: &[u8]| {
        let rom = &mut roms[usize::from(address >= 0xE000)];
        rom[usize::from(address) % 0x2000..][..bytes.len()].copy_from_slice(bytes);
    };
    for &(address, bytes) in CODE.iter().chain(&TABLES) {
        store(address, bytes);
    }
    for (address, opcode, operand) in JUMP_TABLE {
        let [low, high] = operand.to_le_bytes();
        store(address, &[opcode, low, high]);
    }
    roms
}
