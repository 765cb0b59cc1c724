//! The parts of BASIC that start and end machine code: NEW, CLR, RUN, SYS and the prompt.
//! A packed program calls them to run the BASIC line that it has unpacked.

use beamcheck_mos6502::flag;

use super::addresses::{
    CALL_MACHINE_CODE, CLEAR_VARIABLES, IDLE_LOOP, PRINT_READY, PRINT_READY_AFTER_LOAD,
    READ_COMMAND, RESET_STACK,
};
use super::call::Call;
use super::files;
use super::tables::{BASIC_VECTORS, DEFAULT_VECTORS, READY_MESSAGE};
use super::variables::{
    self as variable, BASIC_VECTORS_ADDRESS, DESCRIPTOR_STACK, END_OF_ARRAYS, END_OF_PROGRAM, FAC,
    FIRST_DESCRIPTOR, LINE_NUMBER, MESSAGE_MODE, START_OF_STRINGS, STATEMENT_POINTER, SYS_ADDRESS,
    TEXT_ADDRESS, TEXT_POINTER, VECTORS,
};
use crate::c64::basic_text::{Continuation, SysStatement, find_continuation};
use crate::c64::unmodelled::Feature;
use crate::{Fault, StopReason};

const START_OF_PROGRAM: u16 = 0x2B;
const START_OF_ARRAYS: u16 = 0x2F;
const END_OF_MEMORY: u16 = 0x37;
/// A, X, Y and P, as SYS loads and stores them.
const SAVED_REGISTERS: u16 = 0x030C;

/// Restores BASIC's six vectors.
pub fn reset_vectors(call: &mut Call<'_, '_>) {
    for (address, vector) in (BASIC_VECTORS_ADDRESS..).step_by(2).zip(BASIC_VECTORS) {
        call.write_word(address, vector);
    }
    (call.cpu.a, call.cpu.x) = (BASIC_VECTORS[0] as u8, 0xFF);
    call.set_nz(call.cpu.x);
    call.spend(175);
}

/// Initialises BASIC's variables, for the memory that the KERNAL has found.
pub fn reset_variables(call: &mut Call<'_, '_>) {
    #[rustfmt::skip]
    const WRITES: [(u16, &[u8]); 10] = [
        // Conversions between integers and floating point.
        (0x03, &[0xAA, 0xB1, 0x91, 0xB3]),
        (0x13, &[0]), (DESCRIPTOR_STACK, &[FIRST_DESCRIPTOR]), (0x18, &[0]), (0x68, &[0]),
        // The size of a descriptor, and two jumps, of which the second is USR's.
        (0x53, &[3, 0x4C]), (0x0310, &[0x4C, 0x48, 0xB2]),
        // CHRGET is all JAM, apart from its pointer. Then comes the seed of RND.
        (variable::CHRGET[0], b"\x02\x02\x02\x02\x02\x02\x02\x60\xEA\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02"),
        (0x8B, &[0x80, 0x4F, 0xC7, 0x52, 0x58]),
        (0x01FC, &[1, 1]),
    ];
    for (address, bytes) in WRITES {
        call.write_bytes(address, bytes);
    }
    call.memory.unknown.record_new_chrget();
    let [bottom, top] = [variable::MEMORY_BOTTOM, variable::MEMORY_TOP].map(|address| {
        let pointer = call.read_word(address);
        call.write_word(address, pointer);
        pointer
    });
    call.write_word(END_OF_MEMORY, top);
    call.write_word(START_OF_STRINGS, top);
    call.write(bottom, 0);
    let [low, high] = bottom.wrapping_add(1).to_le_bytes();
    call.write_bytes(START_OF_PROGRAM, &[low, high]);
    (call.cpu.a, call.cpu.x, call.cpu.y) = (0, top as u8, 0);
    call.set_nz(if low == 0 { high } else { low });
    call.set_flag(flag::C, true);
    call.use_stack(2);
    call.spend(560);
}

/// Corrects the link at the start of each line.
pub fn link_lines(call: &mut Call<'_, '_>) {
    let mut line = call.read_word(START_OF_PROGRAM);
    call.require_binary_mode();
    call.spend(30);
    while call.read(line.wrapping_add(1)) != 0 {
        let is_end = |&offset: &u16| call.read(line.wrapping_add(offset)) == 0;
        let next_line = (5..0xFF)
            .find(is_end)
            .and_then(|end| line.checked_add(end + 1));
        let Some(next_line) = next_line else {
            return call.wait_forever("the end of a BASIC line that is too long");
        };
        call.write_word(line, next_line);
        call.spend(6 + 10 * u32::from(next_line - line));
        call.set_flag(flag::V, line < 0x8000 && next_line >= 0x8000);
        (line, call.cpu.x) = (next_line, next_line as u8);
    }
    call.write_word(TEXT_ADDRESS, line);
    call.cpu.y = 1;
    call.set_result(0);
    call.set_flag(flag::C, false);
}

/// NEW.
pub fn erase_program(call: &mut Call<'_, '_>) {
    let start = call.read_word(START_OF_PROGRAM);
    call.write_word(start, 0);
    call.write_word(END_OF_PROGRAM, start.wrapping_add(2));
    call.spend(38);
    restart_program(call);
}

/// Points CHRGET at the zero before the first line.
pub fn rewind_text_pointer(call: &mut Call<'_, '_>) {
    call.require_binary_mode();
    let start = call.read_word(START_OF_PROGRAM);
    let pointer = start.wrapping_sub(1);
    call.write_word(TEXT_POINTER, pointer);
    call.has_sys_line = true;
    call.set_result((pointer >> 8) as u8);
    call.set_flag(flag::C, start != 0);
    call.set_flag(flag::V, start == 0x8000);
    call.spend(24);
}

/// RUN. Z is set if no line number follows it.
pub fn run_program(call: &mut Call<'_, '_>) {
    const RUN_FROM_LINE: u16 = 0xA87D;
    if !call.has_flag(flag::Z) {
        return call.fail_at(RUN_FROM_LINE);
    }
    call.cpu.a = 0;
    call.nest(1, |call| call.run_subroutine(files::set_message_mode));
    call.spend(17);
    restart_program(call);
}

pub fn restart_program(call: &mut Call<'_, '_>) {
    call.run_subroutine(rewind_text_pointer);
    call.set_result(0);
    call.spend(4);
    call.jump_to(CLEAR_VARIABLES);
}

/// CLR, which does nothing unless Z is set.
pub fn clear_if_statement_ends(call: &mut Call<'_, '_>) {
    match call.has_flag(flag::Z) {
        true => call.jump_to(CLEAR_VARIABLES),
        false => call.spend(9),
    }
}

/// CLR, after it has called CLALL.
pub fn clear_variables(call: &mut Call<'_, '_>) {
    const DATA_POINTER: u16 = 0x41;
    let [start, end, top] =
        [START_OF_PROGRAM, END_OF_PROGRAM, END_OF_MEMORY].map(|at| call.read_word(at));
    call.write_word(START_OF_STRINGS, top);
    call.write_word(START_OF_ARRAYS, end);
    call.write_word(END_OF_ARRAYS, end);
    call.write_word(DATA_POINTER, start.wrapping_sub(1));
    call.write(DESCRIPTOR_STACK, FIRST_DESCRIPTOR);
    call.write(STATEMENT_POINTER + 1, 0);
    call.write(0x10, 0);
    call.set_flag(flag::C, start & 0xFF != 0);
    call.set_flag(flag::V, start & 0xFF == 0x80);
    call.use_stack(2);
    call.spend(72);
    call.jump_to(RESET_STACK);
}

/// The end of SYS, which saves the registers for BASIC to read.
pub fn return_from_sys(call: &mut Call<'_, '_>) {
    let cpu = call.cpu;
    call.write_bytes(
        SAVED_REGISTERS,
        &[cpu.a, cpu.x, cpu.y, cpu.p | flag::B | flag::U],
    );
    call.spend(29);
}

/// Whether those of BASIC's vectors that have these `indices` have their default values.
fn has_default_vectors(call: &mut Call<'_, '_>, indices: [u16; 2]) -> bool {
    indices.into_iter().all(|index| {
        call.read_word(BASIC_VECTORS_ADDRESS + 2 * index) == BASIC_VECTORS[usize::from(index)]
    })
}

/// Executes the next statement, if it is SYS or ends the program.
pub fn continue_program(call: &mut Call<'_, '_>) {
    if !call.has_sys_line {
        return end_program(call);
    }
    let pointer = call.read_word(TEXT_POINTER);
    call.write_word(STATEMENT_POINTER, pointer);
    let board = &*call.memory.board;
    let is_at_end = [0, 2].map(|offset| board.peek(pointer.wrapping_add(offset))) == [0; 2];
    match find_continuation(pointer, |address| Some(board.peek(address))) {
        Continuation::Sys(statement) => execute_sys(call, statement, pointer),
        Continuation::End => {
            if !is_at_end {
                call.memory.unknown.record_skipped_statements();
            }
            end_program(call);
        }
        Continuation::Statement { token } => {
            call.fail(Fault::missing_call("the BASIC statement", token));
        }
        Continuation::SyntaxError => call.fail(Fault::FirmwareError {
            report: "?SYNTAX ERROR",
        }),
    }
}

/// `pointer` is where BASIC began to look for `statement`.
fn execute_sys(call: &mut Call<'_, '_>, statement: SysStatement, pointer: u16) {
    const EXECUTE_STATEMENT: u16 = 0xA7E1;
    if !has_default_vectors(call, [4, 5]) {
        return call.fail_at(EXECUTE_STATEMENT);
    }
    call.require_binary_mode();
    if let Some(line_number) = statement.line_number {
        call.write_word(LINE_NUMBER, line_number);
    }
    call.write_word(TEXT_POINTER, statement.end);
    call.write_word(SYS_ADDRESS, statement.entry);
    call.write_word(FAC + 3, statement.entry.swap_bytes());
    // Evaluating an integer clears these.
    for address in [
        0x0D..=0x0D,
        0x4D..=0x4D,
        0x56..=0x56,
        0x5D..=0x60,
        0x66..=0x68,
        0x6E..=0x70,
    ]
    .into_iter()
    .flatten()
    {
        call.write(address, 0);
    }
    call.memory.unknown.record_number_evaluation();
    if statement.start != pointer {
        call.memory.unknown.record_skipped_statements();
    }
    let [a, x, y, p] = [0, 1, 2, 3].map(|index| call.read(SAVED_REGISTERS + index));
    (call.cpu.a, call.cpu.x, call.cpu.y, call.cpu.p) = (a, x, y, p & !flag::B | flag::U);
    call.use_stack(13);
    // Each further digit costs a multiplication and an addition in floating point.
    call.spend(1700 + 1020 * statement.entry.checked_ilog10().unwrap_or(0));
    call.jump_to(CALL_MACHINE_CODE);
}

/// A program that has installed an interrupt handler keeps running at the prompt. Any other exits
/// after one more complete frame.
pub fn end_program(call: &mut Call<'_, '_>) {
    const READ_COMMAND_THROUGH_VECTOR: u16 = 0xA480;
    if !has_default_vectors(call, [0, 1]) {
        return call.fail_at(READ_COMMAND_THROUGH_VECTOR);
    }
    let handlers = [0, 2, 4].map(|offset| call.read_word(VECTORS + offset));
    if handlers == DEFAULT_VECTORS[..3] {
        let board = &mut *call.memory.board;
        board.state.scheduled_stop = Some((
            board.frame_end() + board.frame_cycles(),
            StopReason::Exit(0),
        ));
        return call.jump_to(IDLE_LOOP);
    }
    call.write(MESSAGE_MODE, 0x80);
    [call.cpu.a, call.cpu.y] = READY_MESSAGE.to_le_bytes();
    call.spend(200);
    call.jump_to(PRINT_READY);
}

/// CHRIN has returned a character of a line that was entered at the prompt.
pub fn reject_command(call: &mut Call<'_, '_>) {
    call.report(Feature::BasicCommand);
    call.jump_to(READ_COMMAND);
}

/// What BASIC does after the KERNAL has served a LOAD that was typed.
pub fn finish_load_command(call: &mut Call<'_, '_>) {
    call.write_bytes(END_OF_PROGRAM, &[call.cpu.x, call.cpu.y]);
    [call.cpu.a, call.cpu.y] = READY_MESSAGE.to_le_bytes();
    call.spend(60);
    call.jump_to(PRINT_READY_AFTER_LOAD);
}
