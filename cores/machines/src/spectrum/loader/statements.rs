//! The statements that change the screen, memory and the ports.

use alloc::format;

use super::failure::Failure;
use super::interpreter::Interpreter;
use crate::spectrum::basic::Lexeme::{self, Number, Text, Token};
use crate::spectrum::basic::{AT, BORDER, CLEAR, CLS, INK, OUT, OVER, POKE, RANDOMIZE, TAB};
use crate::spectrum::firmware::variables::{BANKM, FRAMES, PROGRAM, RAMTOP, SEED};
use crate::spectrum::firmware::{self, Attribute, Stream};
use crate::spectrum::memory::{PAGED_RAM, Paging};

/// What BASIC needs between its program and RAMTOP.
const MIN_FREE_MEMORY: u16 = 150;
const PAGING_PORT: u16 = 0x7FFD;

// Control codes.
const COMMA: u8 = 6;
pub const ENTER: u8 = 13;
const FIRST_COLOUR: u8 = 16;
const AT_CODE: u8 = 22;
const TAB_CODE: u8 = 23;

impl Interpreter<'_> {
    /// Executes a statement whose `operands` are integers.
    pub fn execute_command(&mut self, keyword: u8, operands: &[Lexeme<'_>]) -> Result<(), Failure> {
        match (keyword, operands) {
            (INK..=OVER, &[Number(value @ ..256)]) => {
                use Attribute::{Bright, Flash, Ink, Inverse, Over, Paper};
                let attribute =
                    [Ink, Paper, Flash, Bright, Inverse, Over][usize::from(keyword - INK)];
                self.apply(|firmware| firmware.set_permanent(attribute, value as u8))?;
            }
            (BORDER, &[Number(value @ ..8)]) => self.firmware.set_border(value as u8),
            (CLS, []) => self.apply(|firmware| firmware.clear_screen())?,
            (CLEAR, []) => {
                self.state.variables.clear();
                self.state.loops.clear();
                self.state.return_positions.clear();
                self.state.data_position = (0, 0);
                self.execute_command(CLS, &[])?;
            }
            (CLEAR, &[Number(top @ firmware::MIN_RAMTOP..)])
                if top - PROGRAM >= self.state.length.saturating_add(MIN_FREE_MEMORY) =>
            {
                self.firmware.set_word(RAMTOP, top);
                self.execute_command(CLEAR, &[])?;
            }
            (RANDOMIZE, [] | [Number(0)]) => {
                self.firmware.set_word(SEED, self.firmware.word(FRAMES))
            }
            (RANDOMIZE, &[Number(seed)]) => self.firmware.set_word(SEED, seed),
            (POKE, &[Number(address), Token(b','), Number(value @ ..256)]) => {
                self.firmware.set(address, value as u8);
                self.check_overwrite(address..=address)?;
                if address == BANKM && self.firmware.machine.board.is_128k() {
                    self.switch_bank(value as u8)?;
                }
            }
            (OUT, &[Number(port), Token(b','), Number(value @ ..256)]) => {
                let is_paging = self.firmware.machine.board.is_128k() && Paging::decodes_port(port);
                if is_paging && value as u8 != self.firmware.get(BANKM) {
                    let cause =
                        "pages memory without a POKE to BANKM (23388), so 128 BASIC would undo it";
                    return Err(Failure::Cause(cause.into()));
                }
                self.firmware.write_port(port, value as u8);
            }
            _ => return Err(Failure::Unsupported),
        }
        Ok(())
    }

    /// 128 BASIC writes BANKM to the paging register whenever it switches ROMs.
    fn switch_bank(&mut self, value: u8) -> Result<(), Failure> {
        let (old, new) = (
            self.firmware.machine.board.memory.paging(),
            Paging::new(value),
        );
        let loses_stack = new.bank() != old.bank() && self.firmware.word(RAMTOP) > PAGED_RAM;
        if loses_stack || new.is_locked() || !new.has_basic_rom() {
            return Err(Failure::Cause(
                "pages out the ROM or the stack that BASIC is using".into(),
            ));
        }
        self.firmware.write_port(PAGING_PORT, value);
        Ok(())
    }

    pub fn print_bytes(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.apply(|firmware| {
            bytes
                .iter()
                .for_each(|&byte| firmware.schedule_print(byte, 0));
            Ok(())
        })
    }

    pub fn print(&mut self, mut items: &[Lexeme<'_>]) -> Result<(), Failure> {
        self.apply(|firmware| firmware.open(Stream::UPPER))?;
        let ends_line = !matches!(items.last(), Some(Token(b';' | b',' | b'\'')));
        loop {
            let (bytes, rest): (&[u8], _) = match *items {
                [] => return self.print_bytes(if ends_line { &[ENTER] } else { &[] }),
                [Token(b';'), ref rest @ ..] => (&[], rest),
                [Token(b','), ref rest @ ..] => (&[COMMA], rest),
                [Token(b'\''), ref rest @ ..] => (&[ENTER], rest),
                // Two quotes in a string stand for one.
                [Text(text), Text(_), ..] => (&[text, b"\""].concat(), &items[1..]),
                [Text(text), ref rest @ ..] => (text, rest),
                [Number(number), ref rest @ ..] => (&format!("{number}").into_bytes(), rest),
                [
                    Token(AT),
                    Number(row @ ..256),
                    Token(b','),
                    Number(column @ ..256),
                    ref rest @ ..,
                ] => (&[AT_CODE, row as u8, column as u8], rest),
                [Token(TAB), Number(column), ref rest @ ..] => {
                    (&[TAB_CODE, column as u8, (column >> 8) as u8], rest)
                }
                [
                    Token(keyword @ INK..=OVER),
                    Number(value @ ..256),
                    ref rest @ ..,
                ] => (&[keyword - INK + FIRST_COLOUR, value as u8], rest),
                [Token(b'#'), Number(stream @ ..16), ref rest @ ..] => {
                    self.apply(|firmware| firmware.open(Stream(stream as u8)))?;
                    (&[], rest)
                }
                _ => return Err(Failure::Unsupported),
            };
            self.print_bytes(bytes)?;
            items = rest;
        }
    }
}
