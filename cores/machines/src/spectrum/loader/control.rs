//! The statements that choose the next statement, and `READ`.

use alloc::vec::Vec;

use super::failure::Failure;
use super::interpreter::{Interpreter, Outcome};
use crate::spectrum::basic::Lexeme::{self, Name, Number, Token};
use crate::spectrum::basic::{
    self, CLEAR, DATA, Environment, FOR, GO_SUB, GO_TO, IF, NEXT, READ, RESTORE, RETURN, RUN, STEP,
    STOP, Statement, THEN, TO,
};
use crate::spectrum::firmware_state::Loop;

/// The index of the first statement in or after `line`.
pub fn find_line(program: &[Statement<'_>], line: u16) -> usize {
    let index = program.iter().position(|statement| statement.line >= line);
    index.unwrap_or(program.len())
}

fn get_value(lexeme: Lexeme<'_>) -> Result<f64, Failure> {
    lexeme.to_value().ok_or(Failure::Unsupported)
}

fn is_beyond(value: f64, limit: f64, step: f64) -> bool {
    if step < 0.0 {
        value < limit
    } else {
        value > limit
    }
}

impl Interpreter<'_> {
    /// Returns `None` if `statement` is of another kind.
    pub fn execute_control(
        &mut self,
        statement: &Statement<'_>,
        program: &[Statement<'_>],
    ) -> Result<Option<Outcome>, Failure> {
        let next = self.state.next_statement;
        match statement.lexemes[..] {
            [Token(STOP)] => return Ok(Some(Outcome::Ended)),
            [Token(DATA), ..] => {}
            [
                Token(keyword @ (GO_TO | GO_SUB | RUN | RESTORE)),
                ref operand @ ..,
            ] => {
                let line = match basic::reduce(operand, self)[..] {
                    [] if matches!(keyword, RUN | RESTORE) => 0,
                    [value] if let Number(line) = value.round() => line,
                    _ => return Err(Failure::Unsupported),
                };
                let target = find_line(program, line);
                match keyword {
                    GO_SUB => self.state.return_positions.push(next),
                    RUN => self.execute_command(CLEAR, &[])?,
                    RESTORE => self.state.data_position = (target, 0),
                    _ => {}
                }
                if keyword != RESTORE {
                    self.state.next_statement = target;
                }
                self.state.cost += target;
            }
            [Token(RETURN)] => {
                self.state.next_statement = self
                    .state
                    .return_positions
                    .pop()
                    .ok_or(Failure::Unsupported)?;
            }
            [Token(IF), ref condition @ .., Token(THEN)] => {
                let [value] = basic::reduce(condition, self)[..] else {
                    return Err(Failure::Unsupported);
                };
                if get_value(value)? == 0.0 {
                    let rest = program[next..].iter();
                    self.state.next_statement += rest
                        .take_while(|other| other.code == statement.code)
                        .count();
                }
            }
            [Token(FOR), Name(name), Token(b'='), ref range @ ..] => {
                self.start_loop(name, range)?
            }
            [Token(NEXT), Name(name)] => {
                let found = self
                    .state
                    .loops
                    .get(&name.to_ascii_lowercase())
                    .zip(self.get_variable(name));
                let (&Loop { limit, step, body }, value) = found.ok_or(Failure::Unsupported)?;
                let [limit, step] = [limit, step].map(f64::from_bits);
                self.assign(name, &[Lexeme::from_value(value + step)])?;
                if !is_beyond(value + step, limit, step) {
                    self.state.next_statement = body;
                }
            }
            [Token(READ), ref names @ ..] => {
                for name in names.split(|&lexeme| lexeme == Token(b',')) {
                    let ([Name(name)], Some(value)) = (name, self.read_data(program)) else {
                        return Err(Failure::Unsupported);
                    };
                    self.assign(name, &value)?;
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(Outcome::Continued))
    }

    /// A loop that would not run at all is unsupported.
    fn start_loop(&mut self, name: &[u8], range: &[Lexeme<'_>]) -> Result<(), Failure> {
        let (start, limit, step) = match basic::reduce(range, self)[..] {
            [start, Token(TO), limit] => (start, get_value(limit)?, 1.0),
            [start, Token(TO), limit, Token(STEP), step] => {
                (start, get_value(limit)?, get_value(step)?)
            }
            _ => return Err(Failure::Unsupported),
        };
        if is_beyond(get_value(start)?, limit, step) {
            return Err(Failure::Unsupported);
        }
        let (limit, step, body) = (limit.to_bits(), step.to_bits(), self.state.next_statement);
        self.state
            .loops
            .insert(name.to_ascii_lowercase(), Loop { limit, step, body });
        self.assign(name, &[start])
    }

    /// The next item of the `DATA` statements.
    fn read_data<'a>(&mut self, program: &[Statement<'a>]) -> Option<Vec<Lexeme<'a>>> {
        loop {
            let (index, item_index) = self.state.data_position;
            self.state.cost += 1;
            if let [Token(DATA), ref items @ ..] = program.get(index)?.lexemes[..]
                && let Some(item) = items.split(|&lexeme| lexeme == Token(b',')).nth(item_index)
            {
                self.state.data_position.1 += 1;
                self.state.cost += item_index + item.len();
                return Some(basic::reduce(item, self));
            }
            self.state.data_position = (index + 1, 0);
        }
    }
}
