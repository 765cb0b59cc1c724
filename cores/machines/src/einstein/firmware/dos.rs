//! The console calls of a CP/M-like DOS. They are Z80 code that makes MCALs, so they also work with a
//! real MOS.

use beamcheck_z80::Z80;

use crate::einstein::memory::Memory;
use crate::z80_firmware::{CLOBBERED_BYTE, HALT};
use crate::{Fault, StopReason};

pub const ENTRY: u16 = 0xEC00;
pub const WARM_BOOT: u16 = 0xFA03;
/// Where function 10 goes with a control code, which the real DOS would take as an editing key.
pub const EDIT_LINE: u16 = 0xEE20;
/// Where each routine returns to.
const EPILOGUE: u16 = 0xEE00;
const BIOS_CODE: u16 = 0xFA80;
/// The length of the command line, which is empty.
pub const COMMAND_LENGTH: u16 = 0x0080;
const SELECT_DRIVE: u8 = 14;
const JP: u8 = 0xC3;
const END: u16 = 0xFB00;
const STACK: u16 = 0xEB18;

/// Each function's number and code.
#[rustfmt::skip]
const ROUTINES: [(u8, &[u8]); 9] = [
    (1, &[
        0xCF, 0x9C,       //       wait for a key
        0xCF, 0x9E, 0xC9, //       print it : ret
    ]),
    (2, &[
        0x7B,             //       ld a,e
        0xCF, 0x9E, 0xC9, //       print it : ret
    ]),
    (6, &[
        0x7B, 0x1C,       //       ld a,e : inc e
        0x28, 0x03,       //       jr z,poll
        0xCF, 0x9E, 0xC9, //       print it : ret
        0xCF, 0x9B, 0xC9, // poll: poll the keyboard : ret
    ]),
    (9, &[
        0x1A,             // next: ld a,(de)
        0xFE, b'$', 0xC8, //       cp '$' : ret z
        0xCF, 0x9E,       //       print it
        0x13, 0x18, 0xF7, //       inc de : jr next
    ]),
    (10, &[
        0x1A, 0x4F, 0x13, //       ld a,(de) : ld c,a : inc de
        0x62, 0x6B,       //       ld h,d : ld l,e
        0x06, 0x00,       //       ld b,0
        0x78, 0x12,       // next: ld a,b : ld (de),a
        0xB9, 0xC8,       //       cp c : ret z
        0xCF, 0x9C,       //       wait for a key
        0xFE, 0x0D,       //       cp 13
        0x28, 0x05,       //       jr z,echo
        0xFE, b' ',       //       cp ' '
        0xDA, EDIT_LINE as u8, (EDIT_LINE >> 8) as u8, // jp c,EDIT_LINE
        0xCF, 0x9E,       // echo: print it
        0xFE, 0x0D, 0xC8, //       cp 13 : ret z
        0x23, 0x77, 0x04, //       inc hl : ld (hl),a : inc b
        0x18, 0xE7,       //       jr next
    ]),
    (11, &[
        0xCF, 0xB5,       //       scan the keyboard
        0xC6, 0xFF, 0x9F, //       add a,255 : sbc a,a
        0xC9,             //       ret
    ]),
    // The version of the interface: CP/M 2.2.
    (12, &[
        0x3E, 0x22, 0xC9, //       ld a,$22 : ret
    ]),
    // Selecting drive 0, and asking for the selected drive. There is no other.
    (SELECT_DRIVE, &[
        0xAF, 0xC9,       //       xor a : ret
    ]),
    (25, &[
        0xAF, 0xC9,       //       xor a : ret
    ]),
];

/// The code of the entries of the BIOS's jump table that follow [`WARM_BOOT`].
#[rustfmt::skip]
const BIOS_ROUTINES: [&[u8]; 3] = [
    &[
        0xCF, 0x9B,       // CONST:  poll the keyboard
        0xC6, 0xFF, 0x9F, //         add a,255 : sbc a,a
        0xC9,             //         ret
    ],
    &[
        0xCF, 0x9C, 0xC9, // CONIN:  wait for a key : ret
    ],
    &[
        0x79,             // CONOUT: ld a,c
        0xCF, 0x9E, 0xC9, //         print it : ret
    ],
];

/// The interface returns a result in A and L, with B and H zero, and preserves no 8080 register.
#[rustfmt::skip]
const EPILOGUE_CODE: &[u8] = &[
    0x6F, 0x26, 0x00,                     // ld l,a : ld h,0
    0x11, CLOBBERED_BYTE, CLOBBERED_BYTE, // ld de,clobbered
    0xD5, 0xF1,                           // push de : pop af
    0x7D, 0x44, 0x4B, 0xC9,               // ld a,l : ld b,h : ld c,e : ret
];

fn routine_address(function: u8) -> u16 {
    ENTRY + 40 * u16::from(function)
}

/// Sets up page zero, the routines, and a stack from which RET ends the program.
pub fn install(memory: &mut Memory, cpu: &mut Z80) {
    memory.ram[ENTRY.into()..END.into()].fill(HALT);
    for (function, code) in ROUTINES {
        memory.write_bytes(routine_address(function), code);
    }
    memory.write_bytes(EPILOGUE, EPILOGUE_CODE);
    for (index, code) in (1..).zip(BIOS_ROUTINES) {
        let address = BIOS_CODE + 16 * index;
        write_jump(memory, WARM_BOOT + 3 * index, address);
        memory.write_bytes(address, code);
    }
    memory.write_bytes(COMMAND_LENGTH, &[0]);
    write_jump(memory, 0, WARM_BOOT);
    write_jump(memory, 5, ENTRY);
    cpu.sp = STACK;
    memory.write_bytes(STACK, &[0, 0]);
}

/// Dispatches a CPU that has halted at the entry to the function in C.
pub fn dispatch(cpu: &mut Z80, memory: &mut Memory) -> Result<(), StopReason> {
    match cpu.bc as u8 {
        0 => Err(StopReason::Exit(0)),
        SELECT_DRIVE if cpu.de as u8 != 0 => Err(StopReason::Fault(Fault::missing_call(
            "disk drive",
            cpu.de as u8,
        ))),
        function if ROUTINES.iter().any(|&(known, _)| known == function) => {
            cpu.sp = cpu.sp.wrapping_sub(2);
            memory.write_bytes(cpu.sp, &EPILOGUE.to_le_bytes());
            (cpu.pc, cpu.halted) = (routine_address(function), false);
            Ok(())
        }
        function => Err(StopReason::Fault(Fault::missing_call(
            "BDOS function",
            function,
        ))),
    }
}

pub fn write_jump(memory: &mut Memory, address: u16, target: u16) {
    let [low, high] = target.to_le_bytes();
    memory.write_bytes(address, &[JP, low, high]);
}
