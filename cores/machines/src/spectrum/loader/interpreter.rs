//! The loop over a program's statements, and its calls of machine code.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::failure::{Failure, StatementError};
use crate::Fault;
use crate::spectrum::basic::Lexeme::{self, Name, Number, Text, Token};
use crate::spectrum::basic::{
    self, CLEAR, CLS, Environment, INK, LET, LOAD, OVER, PAUSE, PRINT, RANDOMIZE, RUN, Statement,
    USR,
};
use crate::spectrum::firmware::variables::{FRAMES, PROGRAM};
use crate::spectrum::firmware::{Firmware, PAUSE_1, Stream, UserCall};
use crate::spectrum::firmware_state::BasicState;

/// The typed command, `LOAD ""` and Enter.
const COMMAND_LENGTH: u16 = 4;
/// Bounds the work between two calls of machine code. A statement costs its line's length, or more
/// if it draws.
const MAX_COST: usize = 4_000_000;

#[derive(PartialEq, Eq)]
pub enum Outcome {
    /// The next statement can run.
    Continued,
    /// The CPU is at the first instruction of some machine code.
    Called,
    Ended,
}

pub struct Interpreter<'a> {
    pub firmware: Firmware<'a>,
    pub state: BasicState,
}

impl Environment for Interpreter<'_> {
    fn get_variable(&self, name: &[u8]) -> Option<f64> {
        let bits = self.state.variables.get(&name.to_ascii_lowercase())?;
        Some(f64::from_bits(*bits))
    }

    fn peek(&self, address: u16) -> Option<u8> {
        (self.firmware.has_real_value(address)).then(|| self.firmware.get(address))
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(mut firmware: Firmware<'a>) -> Self {
        let state = core::mem::take(&mut firmware.hle().basic);
        Self { firmware, state }
    }

    pub fn apply(
        &mut self,
        action: impl FnOnce(&mut Firmware<'a>) -> Result<(), Fault>,
    ) -> Result<(), Failure> {
        Ok(self.firmware.run_untimed(action)?)
    }

    /// Executes statements until one calls machine code, the program ends or the observer stops it.
    pub fn run(mut self) -> Result<Outcome, StatementError> {
        let outcome = self.run_programs();
        self.firmware.hle().basic = self.state;
        outcome
    }

    fn run_programs(&mut self) -> Result<Outcome, StatementError> {
        loop {
            let program = self.state.program.clone();
            let statements = basic::parse(&program);
            while Arc::ptr_eq(&program, &self.state.program) {
                // The statement that made a call is completed only if another follows it.
                if self.state.next_statement >= statements.len() && !self.state.has_unread_operands
                {
                    return Ok(Outcome::Ended);
                }
                let index = self.state.next_statement - usize::from(self.state.is_in_call);
                let statement = &statements[index];
                self.state.next_statement = index + 1;
                let outcome =
                    self.step(statement, &statements)
                        .map_err(|failure| StatementError {
                            failure,
                            line: statement.line,
                            keyword: match statement.lexemes[0] {
                                Token(keyword) => Some(keyword),
                                _ => None,
                            },
                        })?;
                if outcome != Outcome::Continued || self.firmware.observer.wants_stop() {
                    return Ok(outcome);
                }
            }
        }
    }

    fn step(
        &mut self,
        statement: &Statement<'_>,
        program: &[Statement<'_>],
    ) -> Result<Outcome, Failure> {
        if core::mem::take(&mut self.state.is_in_call) {
            return self
                .complete_call(&statement.lexemes)
                .map(|()| Outcome::Continued);
        }
        let is_intact = |offset| {
            self.firmware.get(PROGRAM.wrapping_add(offset as u16)) == self.state.program[offset]
        };
        if !statement.code.clone().all(is_intact) {
            return Err(Failure::Cause("is overwritten before it runs".into()));
        }
        self.state.cost += match statement.lexemes[0] {
            Token(PRINT | CLS | CLEAR | RUN | LOAD) => 1000 + 100 * statement.code.len(),
            _ => statement.code.len(),
        };
        if self.state.cost > MAX_COST {
            return Err(Failure::Cause("is in a loop that runs for too long".into()));
        }
        if let Some(outcome) = self.execute_control(statement, program)? {
            return Ok(outcome);
        }
        let (target, operands) = match statement.lexemes[..] {
            [Token(LET), Name(_), Token(b'='), ..] => statement.lexemes.split_at(3),
            _ => statement.lexemes.split_at(1),
        };
        let operands = basic::reduce(operands, self);
        let rounded = Vec::from_iter(operands.iter().map(|lexeme| lexeme.round()));
        match (target, &rounded[..]) {
            (
                &[Token(keyword @ (RANDOMIZE | PRINT | LET | INK..=OVER)), ..],
                &[Token(USR), Number(entry), ref tail @ ..],
            ) => {
                match keyword {
                    PRINT => self.apply(|firmware| firmware.open(Stream::UPPER))?,
                    INK..=OVER => self.apply(|firmware| firmware.open(Stream::SYSTEM_UPPER))?,
                    _ => {}
                }
                // BASIC makes the call before it reads the rest, which may be machine code.
                self.call(entry, entry, (INK..=OVER).contains(&keyword));
                self.state.has_unread_operands = !tail.is_empty();
                return Ok(Outcome::Called);
            }
            ([Token(PAUSE)], [Number(0)]) => {
                self.call(PAUSE_1, 0, false);
                return Ok(Outcome::Called);
            }
            ([Token(PAUSE)], &[Number(frame_count)]) => {
                let frames = self.firmware.word(FRAMES);
                self.firmware
                    .set_word(FRAMES, frames.wrapping_add(frame_count));
            }
            (&[_, Name(name), _], _) => self.assign(name, &operands)?,
            ([Token(PRINT)], _) => self.print(&operands)?,
            ([Token(LOAD)], &[Text(name), ref destination @ ..]) => self.load(name, destination)?,
            (&[Token(keyword)], operands) => self.execute_command(keyword, operands)?,
            _ => return Err(Failure::Unsupported),
        }
        Ok(Outcome::Continued)
    }

    pub fn assign(&mut self, name: &[u8], value: &[Lexeme<'_>]) -> Result<(), Failure> {
        let value = match value {
            [value] => value.to_value(),
            _ => None,
        };
        let bits = value.ok_or(Failure::Unsupported)?.to_bits();
        self.state.variables.insert(name.to_ascii_lowercase(), bits);
        Ok(())
    }

    fn call(&mut self, entry: u16, bc: u16, is_colour: bool) {
        self.firmware.call_user(UserCall {
            entry,
            basic_length: self.state.length.wrapping_add(COMMAND_LENGTH),
            subroutine_depth: self.state.return_positions.len() as u16,
            is_colour,
        });
        self.firmware.machine.cpu.bc = bc;
        (self.state.is_in_call, self.state.cost) = (true, 0);
    }

    /// Gives the statement with these `lexemes` the result of its `USR`, which is in BC.
    fn complete_call(&mut self, lexemes: &[Lexeme<'_>]) -> Result<(), Failure> {
        let result = [Number(self.firmware.machine.cpu.bc)];
        // The time that BASIC takes is not modelled, so no budget may span it.
        self.firmware.machine.board.tape.state.untimed_load_count += 1;
        match *lexemes {
            _ if self.state.has_unread_operands => Err(Failure::Unsupported),
            [Token(PAUSE), ..] => Ok(()),
            [Token(PRINT), ..] => self.print(&result),
            [Token(LET), Name(name), ..] => self.assign(name, &result),
            [Token(keyword), ..] => self.execute_command(keyword, &result),
            _ => Err(Failure::Unsupported),
        }
    }
}
