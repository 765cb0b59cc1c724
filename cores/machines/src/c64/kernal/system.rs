//! The jiffy clock, the default interrupt handlers, and the calls that reset things.

use beamcheck_mos6502::{Mos6502, flag};

use super::addresses::{
    DEFAULT_DECODER, LEAVE_NMI, SCAN_AND_LEAVE_IRQ, TEST_STOP_FOR_NMI, WAIT_FOR_FRAME_START,
    WARM_START,
};
use super::call::{Call, Step};
use super::tables::{DEFAULT_VECTORS, DEFAULT_VECTORS_ADDRESS};
use super::variables::{
    self as variable, INPUT_DEVICE, IS_PAL, KEYBOARD_DEVICE, OUTPUT_DEVICE, RS232_INTERRUPTS,
    SCREEN_DEVICE, VECTORS,
};
use super::{keys, lines, reset};
use crate::Fault;
use crate::c64::board::Board;

/// Three bytes, highest first.
const JIFFIES: u16 = 0xA0;
const JIFFIES_PER_DAY: u32 = 24 * 60 * 60 * 60;
const TAPE_MOTOR_INTERLOCK: u16 = 0xC0;
const PROCESSOR_PORT: u16 = 1;

fn load_jiffies(call: &mut Call<'_, '_>) -> u32 {
    let [high, middle, low] = [0, 1, 2].map(|index| call.read(JIFFIES + index));
    u32::from_be_bytes([0, high, middle, low])
}

/// UDTIM.
pub fn count_jiffy(call: &mut Call<'_, '_>) {
    call.spend(30);
    for address in (JIFFIES..JIFFIES + 3).rev() {
        if call.increment(address) != 0 {
            break;
        }
        call.spend(6);
    }
    let jiffies = load_jiffies(call);
    // V is that of a signed 24-bit comparison with the limit.
    let [signed, limit] = [jiffies, JIFFIES_PER_DAY + 1].map(|value| (value << 8) as i32);
    call.set_flag(flag::V, signed.checked_sub(limit).is_none());
    if jiffies > JIFFIES_PER_DAY {
        call.write_bytes(JIFFIES, &[0; 3]);
        call.spend(8);
    }
    keys::sample_stop_row(call);
}

/// RDTIM, which also stores what it has read.
pub fn read_jiffies(call: &mut Call<'_, '_>) {
    [call.cpu.a, call.cpu.x, call.cpu.y, _] = load_jiffies(call).to_le_bytes();
    call.set_nz(call.cpu.y);
    call.spend(11);
    set_jiffies(call);
}

/// SETTIM.
pub fn set_jiffies(call: &mut Call<'_, '_>) {
    call.write_bytes(JIFFIES, &[call.cpu.y, call.cpu.x, call.cpu.a]);
    call.run_atomically();
    call.spend(19);
}

/// The part of the IRQ handler that runs the tape motor while a key of the recorder is down.
pub fn control_tape_motor(call: &mut Call<'_, '_>) {
    const KEYS_UP: u8 = 0x10;
    const MOTOR_OFF: u8 = 0x20;
    let port = call.read(PROCESSOR_PORT);
    if port & KEYS_UP != 0 {
        call.write(TAPE_MOTOR_INTERLOCK, 0);
        call.write(PROCESSOR_PORT, port | MOTOR_OFF);
        call.spend(23);
    } else if call.read(TAPE_MOTOR_INTERLOCK) == 0 {
        call.write(PROCESSOR_PORT, port & (MOTOR_OFF - 1));
        call.spend(21);
    } else {
        call.spend(14);
    }
    call.jump_to(SCAN_AND_LEAVE_IRQ);
}

/// The default NMI handler, once it has saved the registers.
pub fn handle_nmi(call: &mut Call<'_, '_>) {
    const CARTRIDGE_NMI_VECTOR: u16 = 0x8002;
    call.write(0xDD0D, 0x7F);
    call.cpu.y = call.read(0xDD0D);
    call.spend(13);
    if call.cpu.y >= 0x80 {
        return leave_nmi(call);
    }
    call.run_subroutine(reset::find_cartridge);
    if call.has_flag(flag::Z) {
        let handler = call.read_word(CARTRIDGE_NMI_VECTOR);
        call.spend(7);
        return call.jump_to(handler);
    }
    call.spend(2);
    call.run_subroutine(keys::sample_stop_row);
    call.jump_to(TEST_STOP_FOR_NMI);
}

/// Continues [`handle_nmi`] with the result of STOP.
pub fn finish_restore_key(call: &mut Call<'_, '_>) {
    if call.has_flag(flag::Z) {
        return call.fail_at(WARM_START);
    }
    call.spend(3);
    leave_nmi(call);
}

fn leave_nmi(call: &mut Call<'_, '_>) {
    const RS232_HANDLER: u16 = 0xFE72;
    const RS232_SOURCES: u8 = 0x13;
    let enabled = call.read(RS232_INTERRUPTS);
    if enabled & call.cpu.y & RS232_SOURCES != 0 {
        return call.fail_at(RS232_HANDLER);
    }
    call.spend(35);
    call.defer(Step::Store(0xDD0D, enabled));
    call.jump_to(LEAVE_NMI);
}

/// The default BRK handler, which is also the warm start.
pub fn handle_break(call: &mut Call<'_, '_>) {
    match find_break_address(call.cpu.s, call.memory.board) {
        Some(address) => call.memory.board.fail(Fault::UnhandledBreak { address }),
        None => call.fail_at(WARM_START),
    }
}

/// The address of the BRK that the real ROM's default handler is serving, if it has called the
/// routine that the CPU is in.
pub fn find_unhandled_break(cpu: &Mos6502, board: &Board) -> Option<u16> {
    let caller = peek_stack_word(cpu.s, 1, board);
    let is_in_handler = cpu.pc >= 0xE000 && (WARM_START..WARM_START + 9).contains(&caller);
    find_break_address(cpu.s.wrapping_add(2), board).filter(|_| is_in_handler)
}

/// The address of the BRK whose frame lies on the stack, under the saved A, X and Y.
fn find_break_address(stack_pointer: u8, board: &Board) -> Option<u16> {
    let [flags, _] = peek_stack_word(stack_pointer, 4, board).to_le_bytes();
    let address = peek_stack_word(stack_pointer, 5, board).wrapping_sub(2);
    // The warm start has made the ROMs visible by now, so the BRK may lie under one.
    let is_break = board.peek(address) == 0 || board.map.peek_ram(address) == 0;
    (flags & flag::B != 0 && is_break).then_some(address)
}

fn peek_stack_word(stack_pointer: u8, offset: u8, board: &Board) -> u16 {
    let peek = |offset| board.peek(0x100 | u16::from(stack_pointer.wrapping_add(offset)));
    u16::from_le_bytes([peek(offset), peek(offset + 1)])
}

/// IOBASE.
pub fn get_io_base(call: &mut Call<'_, '_>) {
    [call.cpu.x, call.cpu.y] = 0xDC00_u16.to_le_bytes();
    call.set_nz(call.cpu.y);
    call.spend(10);
}

/// RESTOR. It also writes the vectors to the RAM under their table.
pub fn reset_vectors(call: &mut Call<'_, '_>) {
    [call.cpu.x, call.cpu.y] = DEFAULT_VECTORS_ADDRESS.to_le_bytes();
    call.set_flag(flag::C, false);
    call.spend(6);
    access_vectors(call);
}

/// VECTOR: copies the vectors to the table at X and Y if C is set, and otherwise from it.
pub fn access_vectors(call: &mut Call<'_, '_>) {
    const TABLE_POINTER: u16 = 0xC3;
    let table = u16::from_le_bytes([call.cpu.x, call.cpu.y]);
    let source = if call.has_flag(flag::C) {
        VECTORS
    } else {
        table
    };
    call.write_word(TABLE_POINTER, table);
    call.spend(8);
    for offset in (0..2 * DEFAULT_VECTORS.len() as u16).rev() {
        call.cpu.a = call.read(source.wrapping_add(offset));
        call.spend(if source == VECTORS { 23 } else { 27 });
        call.defer(Step::Store(table.wrapping_add(offset), call.cpu.a));
        call.defer(Step::Store(VECTORS + offset, call.cpu.a));
    }
    call.cpu.y = 0xFF;
    call.set_nz(call.cpu.y);
    call.spend(5);
}

/// IOINIT.
pub fn reset_devices(call: &mut Call<'_, '_>) {
    #[rustfmt::skip]
    const WRITES: [(u16, u8); 14] = [
        (0xDC0D, 0x7F), (0xDC0E, 0x08), (0xDC0F, 0x08), (0xDC00, 0x7F), (0xDC02, 0xFF), (0xDC03, 0x00),
        (0xDD0D, 0x7F), (0xDD0E, 0x08), (0xDD0F, 0x08), (0xDD00, 0x07), (0xDD02, 0x3F), (0xDD03, 0x00),
        (0xD418, 0x00), (PROCESSOR_PORT, 0xE7),
    ];
    for (address, value) in WRITES {
        call.write(address, value);
    }
    call.write(0, 0x2F);
    call.cpu.x = 0xFF;
    call.spend(76);
    start_jiffy_timer(call);
}

/// Makes timer A of the first CIA interrupt 60 times a second, and pulls the serial clock low.
pub fn start_jiffy_timer(call: &mut Call<'_, '_>) {
    const SERIAL_CLOCK: u8 = 0x10;
    let period: u16 = if call.read(IS_PAL) != 0 {
        0x4025
    } else {
        0x4295
    };
    call.write_word(0xDC04, period);
    let control = call.read(0xDC0E) & 0x80 | 0x11;
    let port = call.update(0xDD00, |port| port | SERIAL_CLOCK);
    call.set_result(port);
    call.spend(40);
    call.defer(Step::Store(0xDC0E, control));
    call.defer(Step::Store(0xDC0D, 0x81));
    call.spend(19);
}

/// CINT, up to its wait for raster line 0 or 256.
pub fn reset_screen(call: &mut Call<'_, '_>) {
    call.run_subroutine(reset_editor);
    call.jump_to(WAIT_FOR_FRAME_START);
}

/// Resets the VIC-II and the editor's variables, and clears the screen.
pub fn reset_editor(call: &mut Call<'_, '_>) {
    const LIGHT_BLUE: u8 = 14;
    const CONTROLS: [u8; 10] = [0x9B, 0x37, 0, 0, 0, 0x08, 0, 0x14, 0x0F, 0];
    const COLOURS: [u8; 15] = [LIGHT_BLUE, 6, 1, 2, 3, 4, 0, 1, 2, 3, 4, 5, 6, 7, 12];
    #[rustfmt::skip]
    const WRITES: [(u16, u8); 6] = [
        (INPUT_DEVICE, KEYBOARD_DEVICE), (OUTPUT_DEVICE, SCREEN_DEVICE),
        (variable::BLINK_PHASE, 0), (variable::CHARSET_LOCK, 0),
        (variable::KEY_BUFFER_CAPACITY, 10), (variable::REPEAT_DELAY, 10),
    ];
    call.write_bytes(
        0xD000,
        &[&[0; 0x11][..], &CONTROLS, &[0; 5], &COLOURS].concat(),
    );
    for (address, value) in WRITES {
        call.write(address, value);
    }
    call.write_word(variable::KEY_DECODER, DEFAULT_DECODER);
    call.cpu.a = LIGHT_BLUE;
    call.spend(713);
    clear_with_colour(call);
}

/// The end of [`reset_editor`], which programs call with a text colour in A.
pub fn clear_with_colour(call: &mut Call<'_, '_>) {
    call.write(variable::TEXT_COLOUR, call.cpu.a);
    call.write(variable::REPEAT_COUNTDOWN, 4);
    call.write_bytes(variable::CURSOR_OFF, &[12, 12]);
    call.spend(22);
    lines::clear_screen(call);
}

/// The rest of CINT. Only a PAL chip has reached raster line 311 since the flag was cleared.
pub fn detect_video_standard(call: &mut Call<'_, '_>) {
    let has_reached_line = call.read(0xD019) & 1;
    call.write(IS_PAL, has_reached_line);
    // The row after the cursor's, as the clearing left it.
    call.cpu.x = 1;
    call.spend(13);
    start_jiffy_timer(call);
}
