//! `LOAD`.

use alloc::format;
use core::ops::RangeInclusive;

use super::control::find_line;
use super::failure::Failure;
use super::interpreter::Interpreter;
use super::statements::ENTER;
use crate::LoadError;
use crate::load::check_fit;
use crate::spectrum::basic::Lexeme::{self, Number, Token};
use crate::spectrum::basic::{self, CODE, SCREEN};
use crate::spectrum::firmware::Stream;
use crate::spectrum::firmware::variables::{CONTROL_FLOW, PROGRAM, RAMTOP, SCR_CT};
use crate::spectrum::firmware_state::BasicState;
use crate::spectrum::memory::RAM;
use crate::spectrum::tape::{File, Kind, NAME_LENGTH};

const SCREEN_LENGTH: u16 = 6912;

impl Interpreter<'_> {
    pub fn load(&mut self, name: &[u8], destination: &[Lexeme<'_>]) -> Result<(), Failure> {
        // The ROM's loader ends with EI.
        let cpu = &mut self.firmware.machine.cpu;
        (cpu.iff1, cpu.iff2) = (true, true);
        match *destination {
            [] if self.load_program(name)? => Ok(()),
            [] => Err(LoadError::unsupported(
                "the tape ends before the program that its BASIC loads",
            )
            .into()),
            [Token(SCREEN)] => self.load_code(name, Some(RAM), SCREEN_LENGTH),
            [Token(CODE)] => self.load_code(name, None, 0),
            [Token(CODE), Number(origin)] => self.load_code(name, Some(origin), 0),
            [Token(CODE), Number(origin), Token(b','), Number(length)] => {
                self.load_code(name, Some(origin), length)
            }
            _ => Err(Failure::Unsupported),
        }
    }

    /// Replaces the program with the next that has this `name`. Returns whether there is one.
    pub fn load_program(&mut self, name: &[u8]) -> Result<bool, Failure> {
        let Some(File {
            kind: Kind::Program { start, length },
            bytes,
            ..
        }) = self.find_file(name, |kind| matches!(kind, Kind::Program { .. }))?
        else {
            return Ok(false);
        };
        // Machine code may be hidden in a REM, or among the variables.
        self.store(PROGRAM, &bytes)?;
        // A loader saved without LINE has 32768 or more here. Its user would type RUN.
        let lacks_autostart = start >= 0x8000;
        if lacks_autostart {
            self.apply(|firmware| firmware.clear_screen())?;
        }
        let program = &bytes[..bytes.len().min(length.into())];
        self.state = BasicState {
            program: program.into(),
            length: bytes.len() as u16,
            next_statement: find_line(
                &basic::parse(program),
                if lacks_autostart { 0 } else { start },
            ),
            cost: self.state.cost,
            ..BasicState::default()
        };
        Ok(true)
    }

    fn store(&mut self, origin: u16, bytes: &[u8]) -> Result<RangeInclusive<u16>, LoadError> {
        let range = check_fit(origin, bytes, RAM..=u16::MAX)?;
        (range.clone().zip(bytes)).for_each(|(address, &byte)| self.firmware.set(address, byte));
        self.firmware.machine.record_load(range.clone());
        Ok(range)
    }

    /// Reads the tape up to a file that satisfies `has_kind` and has this `name`, or any name if that
    /// is empty. Like the ROM, it prints the name of each file that it reads.
    fn find_file(
        &mut self,
        name: &[u8],
        has_kind: fn(Kind) -> bool,
    ) -> Result<Option<File>, Failure> {
        let mut padded_name = name.to_vec();
        padded_name.resize(NAME_LENGTH, b' ');
        while let Some(file) = self.firmware.machine.board.tape.next_file()? {
            self.apply(|firmware| {
                firmware.restore_border();
                firmware.set(SCR_CT, 3);
                firmware.open(Stream::SYSTEM_UPPER)
            })?;
            let Some(label) = file.kind.label() else {
                continue;
            };
            self.print_bytes(&[&[ENTER], label.as_bytes(), b": ", &file.name].concat())?;
            if has_kind(file.kind) && (name.is_empty() || padded_name == file.name) {
                self.print_bytes(&[ENTER])?;
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    /// `LOAD name CODE address, max_length`. A `max_length` of 0 allows any.
    fn load_code(
        &mut self,
        name: &[u8],
        address: Option<u16>,
        max_length: u16,
    ) -> Result<(), Failure> {
        let file = self.find_file(name, |kind| matches!(kind, Kind::Code { .. }))?;
        let Some(File {
            kind: Kind::Code { origin },
            bytes,
            ..
        }) = file
        else {
            let name = name.escape_ascii();
            let cause = format!("the tape ends before the code that its BASIC loads as \"{name}\"");
            return Err(LoadError::unsupported(cause).into());
        };
        if max_length != 0 && bytes.len() > max_length.into() {
            let length = bytes.len();
            let cause = format!(
                "the tape's BASIC loads at most {max_length} bytes, and the file has {length}"
            );
            return Err(LoadError::unsupported(cause).into());
        }
        // The ROM takes an address of 0 to mean the file's own.
        let origin = address.filter(|&address| address != 0).unwrap_or(origin);
        let range = self.store(origin, &bytes)?;
        self.check_overwrite(range)
    }

    /// Rejects a write that would change the real interpreter's control flow.
    pub fn check_overwrite(&mut self, written: RangeInclusive<u16>) -> Result<(), Failure> {
        /// The bytes below RAMTOP that BASIC has on its stack during any statement.
        const STACK_LENGTH: u16 = 6;
        let ramtop = self.firmware.word(RAMTOP);
        let stack = ramtop.saturating_sub(STACK_LENGTH)..ramtop.saturating_sub(1);
        let mut in_use = CONTROL_FLOW.iter().cloned().chain([stack]).flatten();
        match in_use.find(|address| written.contains(address)) {
            Some(address) => Err(Failure::Cause(format!(
                "overwrites ${address:04X}, which BASIC is using"
            ))),
            None => Ok(()),
        }
    }
}
