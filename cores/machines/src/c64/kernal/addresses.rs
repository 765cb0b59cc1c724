//! The addresses of code in the HLE ROMs.

// The HLE firmware's own code lies where the ROM has its messages, so no program jumps into it.
pub const MAX_STACK_BYTES: u16 = 24;
pub const AFTER_PUSHES: u16 = 0xE45F + MAX_STACK_BYTES;
pub const AFTER_PULLS: u16 = AFTER_PUSHES + 1 + MAX_STACK_BYTES;
pub const ODD_DELAY: u16 = AFTER_PULLS + 1;
pub const RETURN: u16 = ODD_DELAY + 4;
pub const NOP_COUNT: u16 = 64;
pub const AFTER_NOPS: u16 = 0xF0BD + NOP_COUNT;
/// The JAMs that end a delay.
pub const RESUME_TRAPS: [u16; 4] = [AFTER_PUSHES, AFTER_PULLS, ODD_DELAY + 3, AFTER_NOPS];

pub fn is_delay_code(address: u16) -> bool {
    (AFTER_PUSHES - MAX_STACK_BYTES..RETURN).contains(&address)
        || (AFTER_NOPS - NOP_COUNT..=AFTER_NOPS).contains(&address)
}

// Code that a routine jumps to when it needs the CPU: see `image::CODE`.
pub const PRINT_NEXT_CHARACTER: u16 = 0xF100;
pub const CLOSE_CHANNELS_FOR_STOP: u16 = 0xF10C;
pub const TEST_STOP_FOR_NMI: u16 = 0xF112;
pub const JUMP_TO_KEY_DECODER: u16 = 0xF116;
pub const WAIT_FOR_FRAME_START: u16 = 0xF119;
pub const PRINT_READY: u16 = 0xE498;
pub const READ_COMMAND: u16 = PRINT_READY + 3;
pub const IDLE_LOOP: u16 = 0xE4A7;

// More of it lies where the ROM has the inner parts of its RS-232 driver.
pub const PRINT_MESSAGE: u16 = 0xEEC0;
pub const PRINT_MESSAGE_AND_NAME: u16 = 0xEED0;
pub const PRINT_SEARCHING: u16 = 0xEEE0;
pub const PRINT_SAVING: u16 = 0xEEE4;
pub const PRINT_LOADING: u16 = 0xEEE8;
pub const TEST_STOP_FOR_LOAD: u16 = PRINT_LOADING + 3;
pub const TEST_STOP_FOR_SAVE: u16 = 0xEEF0;
pub const REPORT_ERROR: u16 = 0xEEF4;
pub const PRINT_ERROR: u16 = 0xEEF9;
pub const LEAVE_WITH_ERROR: u16 = PRINT_ERROR + 10;
pub const READ_LINE: u16 = 0xEF08;
pub const ECHO_KEY: u16 = 0xEF10;
pub const WAIT_FOR_KEY: u16 = ECHO_KEY + 3;
pub const LEAVE_LINE_INPUT: u16 = 0xEF20;
pub const MESSAGES: u16 = 0xEF30;

// These have the same purpose in the ROM.
pub const CLEAR_VARIABLES: u16 = 0xA660;
pub const RESET_STACK: u16 = 0xA67E;
pub const CALL_MACHINE_CODE: u16 = AFTER_STATEMENT - 3;
pub const LOAD_FOR_BASIC: u16 = 0xE175;
pub const PRINT_READY_AFTER_LOAD: u16 = 0xE1AF;
pub const LOAD_FROM_TAPE: u16 = 0xF539;
pub const FINISH_LOAD: u16 = 0xF5A9;
pub const FILE_NOT_FOUND: u16 = 0xF704;
/// Where SYS returns to.
pub const AFTER_SYS: u16 = 0xE147;
/// Where each BASIC statement returns to.
pub const AFTER_STATEMENT: u16 = 0xA7EA;
pub const CONTROL_TAPE_MOTOR: u16 = 0xEA61;
pub const SCAN_AND_LEAVE_IRQ: u16 = 0xEA7B;
pub const LEAVE_NMI: u16 = 0xFEBC;
pub const WARM_START: u16 = 0xFE66;
pub const DEFAULT_DECODER: u16 = 0xEB48;
