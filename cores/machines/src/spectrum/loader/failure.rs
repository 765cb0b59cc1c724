//! Why a statement could not be interpreted.

use alloc::format;
use alloc::string::String;

use crate::spectrum::firmware::format_keyword;
use crate::{Fault, LoadError};

pub enum Failure {
    Unsupported,
    /// It is supported, but not as it is used here. The text follows "line N of the tape's BASIC".
    Cause(String),
    Tape(LoadError),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Cause(format!("fails: {fault}"))
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self::Tape(error)
    }
}

pub struct StatementError {
    pub failure: Failure,
    pub line: u16,
    /// The token that the statement starts with.
    pub keyword: Option<u8>,
}

impl StatementError {
    pub fn into_load_error(self) -> LoadError {
        let cause = match (self.failure, self.keyword.map(format_keyword)) {
            (Failure::Tape(error), _) => return error,
            (Failure::Cause(cause), _) => cause,
            (_, Some(keyword)) => {
                format!("is more than a plain loader: see its {keyword} statement")
            }
            _ => "is more than a plain loader".into(),
        };
        let line = self.line;
        create_rom_required_error(&format!("line {line} of the tape's BASIC {cause}"))
    }
}

pub fn create_rom_required_error(cause: &str) -> LoadError {
    LoadError::unsupported(format!("{cause}; give the real ROM with --rom"))
}
