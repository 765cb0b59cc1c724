//! Reads tokenised BASIC as far as starting machine code needs: SYS, REM, END and empty statements.

pub const BASIC_START: u16 = 0x0801;

const END: u8 = 0x80;
const REM: u8 = 0x8F;
pub const SYS: u8 = 0x9E;
const PLUS: u8 = 0xAA;
const MINUS: u8 = 0xAB;
const LESS_THAN: u8 = 0xB3;

/// A statement such as `SYS 2061` or `SYS(2061)`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SysStatement {
    pub entry: u16,
    /// `None` if it is on the line where reading began.
    pub line_number: Option<u16>,
    /// The address of the colon or zero before it.
    pub start: u16,
    /// The address of whatever follows its number.
    pub end: u16,
}

/// What BASIC does next.
pub enum Continuation {
    End,
    Sys(SysStatement),
    /// It executes another statement that starts with this byte.
    Statement {
        token: u8,
    },
    SyntaxError,
}

/// A position in a program, whose bytes `peek` gives.
struct Reader<F> {
    peek: F,
    address: u16,
    line_number: Option<u16>,
    statement_start: u16,
}

impl<F: Fn(u16) -> Option<u8>> Reader<F> {
    fn new(address: u16, peek: F) -> Self {
        Self {
            peek,
            address,
            line_number: None,
            statement_start: address,
        }
    }

    fn peek_ahead(&self, offset: u16) -> Option<u8> {
        (self.peek)(self.address.checked_add(offset)?)
    }

    /// Moves on to the next byte that is not a space, and returns it.
    fn advance(&mut self) -> Option<u8> {
        loop {
            self.address = self.address.checked_add(1)?;
            match self.peek_ahead(0)? {
                b' ' => {}
                byte => return Some(byte),
            }
        }
    }

    /// Moves from the zero before a line to the last byte of its header.
    fn enter_line(&mut self) -> Option<()> {
        self.line_number = Some(u16::from_le_bytes([
            self.peek_ahead(3)?,
            self.peek_ahead(4)?,
        ]));
        self.address += 4;
        Some(())
    }

    /// Moves from a separator, where `byte` is, to the first statement that does something.
    /// RUN never follows a line's link: it only tests the high byte for the end of the program.
    fn skip_to_statement(&mut self, mut byte: u8) -> Option<Continuation> {
        loop {
            self.statement_start = self.address;
            match byte {
                0 if self.peek_ahead(2)? == 0 => {
                    return Some(Continuation::End);
                }
                0 => self.enter_line()?,
                b':' => {}
                _ => return Some(Continuation::SyntaxError),
            }
            byte = self.advance()?;
            match byte {
                0 | b':' => {}
                REM => {
                    while byte != 0 {
                        byte = self.advance()?;
                    }
                }
                END => return Some(Continuation::End),
                SYS if let Some(entry) = self.read_address() => {
                    return Some(Continuation::Sys(SysStatement {
                        entry,
                        line_number: self.line_number,
                        start: self.statement_start,
                        end: self.address,
                    }));
                }
                token => return Some(Continuation::Statement { token }),
            }
        }
    }

    /// Reads the argument of SYS, if it is a plain integer. Any word may follow, as credits do.
    fn read_address(&mut self) -> Option<u16> {
        let (mut byte, mut bracket_count) = (self.advance()?, 0);
        while byte == b'(' {
            (byte, bracket_count) = (self.advance()?, bracket_count + 1);
        }
        let mut address = None;
        while byte.is_ascii_digit() {
            let tens = address.unwrap_or(0_u16).checked_mul(10)?;
            address = Some(tens.checked_add((byte - b'0').into())?);
            // Machine code may directly follow the last digit, or nothing at all.
            byte = self.advance().unwrap_or(0);
        }
        for _ in 0..bracket_count {
            (byte == b')').then_some(())?;
            byte = self.advance().unwrap_or(0);
        }
        let end = self.address;
        let continues = match byte {
            PLUS..=LESS_THAN => true,
            b'.' | b'E' => matches!(
                self.advance(),
                Some(b'0'..=b'9' | b'E' | b'+' | b'-' | PLUS | MINUS)
            ),
            _ => false,
        };
        self.address = end;
        address.filter(|_| !continues)
    }
}

/// The first statement that does anything, if it is SYS with a plain number.
pub fn find_sys_statement(peek: impl Fn(u16) -> Option<u8>) -> Option<SysStatement> {
    // LOAD corrects the first line's link, so it is taken not to be zero.
    let peek = |address| peek(address).map(|byte| byte | u8::from(address == BASIC_START + 1));
    match Reader::new(BASIC_START - 1, peek).skip_to_statement(0)? {
        Continuation::Sys(statement) => Some(statement),
        _ => None,
    }
}

/// What BASIC does once the statement that ends at `address` has returned.
pub fn find_continuation(address: u16, peek: impl Fn(u16) -> Option<u8>) -> Continuation {
    let separator = peek(address);
    separator
        .and_then(|byte| Reader::new(address, peek).skip_to_statement(byte))
        .unwrap_or(Continuation::SyntaxError)
}
