//! Interprets a tape's BASIC loader without a ROM, in no time. The program starts at its first
//! `USR`, and the BASIC continues if that returns. Unsupported statements are rejected.

mod control;
mod failure;
mod files;
mod interpreter;
mod statements;

use super::firmware::Firmware;
use crate::{Fault, LoadError, StopReason};
use failure::{Failure, create_rom_required_error};
use interpreter::{Interpreter, Outcome};

/// Does what `LOAD ""` does, and leaves the machine at the code that the program calls.
pub fn run(firmware: Firmware<'_>) -> Result<(), LoadError> {
    let mut interpreter = Interpreter::new(firmware);
    match interpreter.load_program(b"") {
        Ok(true) => {}
        Ok(false) => {
            let cause = "the tape has no BASIC program in blocks of the standard speed";
            return Err(create_rom_required_error(cause));
        }
        Err(Failure::Tape(error)) => return Err(error),
        Err(_) => {
            let cause = "a file's name on the tape cannot be printed";
            return Err(create_rom_required_error(cause));
        }
    }
    match interpreter.run() {
        Ok(Outcome::Called) => Ok(()),
        Ok(_) => Err(create_rom_required_error(
            "the tape's BASIC calls no machine code",
        )),
        Err(error) => Err(error.into_load_error()),
    }
}

/// Continues after machine code has returned to BASIC. If the observer stops it between two
/// statements, the CPU stays where it has returned to.
pub fn resume(firmware: Firmware<'_>) -> Result<(), StopReason> {
    match Interpreter::new(firmware).run() {
        Ok(Outcome::Ended) => Err(StopReason::Exit(0)),
        Ok(_) => Ok(()),
        Err(error) => Err(StopReason::Fault(Fault::ReturnToBasic { line: error.line })),
    }
}
