//! The ROM's error reports, and `RST 8`, which makes one.

use super::context::Firmware;
use super::rom::ERROR_1;
use super::variables::{ERR_SP, RAMTOP};
use crate::{Fault, StopReason};

/// Appendix B of the manual, by the byte after `RST 8`.
#[rustfmt::skip]
const REPORTS: [&str; 27] = [
    "1 NEXT without FOR", "2 Variable not found", "3 Subscript wrong", "4 Out of memory",
    "5 Out of screen", "6 Number too big", "7 RETURN without GOSUB", "8 End of file",
    "9 STOP statement", "A Invalid argument", "B Integer out of range", "C Nonsense in BASIC",
    "D BREAK - CONT repeats", "E Out of DATA", "F Invalid file name", "G No room for line",
    "H STOP in INPUT", "I FOR without NEXT", "J Invalid I/O device", "K Invalid colour",
    "L BREAK into program", "M RAMTOP no good", "N Statement lost", "O Invalid stream",
    "P FN without DEF", "Q Parameter error", "R Tape loading error",
];
/// The code of "0 OK".
const OK: u8 = 0xFF;

pub const OUT_OF_MEMORY: Fault = create_report(3);
pub const OUT_OF_SCREEN: Fault = create_report(4);
pub const OUT_OF_RANGE: Fault = create_report(10);
pub const BREAK: Fault = create_report(12);
pub const INVALID_COLOUR: Fault = create_report(19);
pub const INVALID_STREAM: Fault = create_report(23);

const fn create_report(code: usize) -> Fault {
    Fault::FirmwareError {
        report: REPORTS[code],
    }
}

impl Firmware<'_> {
    /// ERROR-1, which ends the program unless that has its own handler.
    pub(super) fn report_error(&self) -> StopReason {
        let has_handler = self.word(RAMTOP).wrapping_sub(self.word(ERR_SP)) != 3;
        match self.get(self.word(self.machine.cpu.sp)) {
            OK if !has_handler => StopReason::Exit(0),
            code if !has_handler && usize::from(code) < REPORTS.len() => {
                StopReason::Fault(create_report(code.into()))
            }
            _ => StopReason::Fault(Fault::MissingFirmware { address: ERROR_1 }),
        }
    }
}
