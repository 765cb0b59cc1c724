//! Input errors.

use std::{fmt, io};

/// A position in a file's text, after any decompression. Both numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FilePosition {
    /// The line.
    pub line: u64,
    /// The byte within the line.
    pub column: u64,
}

impl FilePosition {
    pub(crate) const START: Self = Self { line: 1, column: 1 };

    /// Where `text` ends, if it starts here.
    pub(crate) fn after(self, text: &[u8]) -> Self {
        match memchr::memrchr(b'\n', text) {
            None => Self {
                line: self.line,
                column: self.column + text.len() as u64,
            },
            Some(last) => Self {
                line: self.line + memchr::memchr_iter(b'\n', text).count() as u64,
                column: (text.len() - last) as u64,
            },
        }
    }
}

impl fmt::Display for FilePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// Input that cannot be run. A case that runs and differs is a [`Failure`](crate::Failure).
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or directory cannot be read or decompressed.
    #[error("cannot read {file}: {cause}")]
    Unreadable {
        /// Its name.
        file: String,
        /// The error from the system or the decompressor.
        cause: io::Error,
    },
    /// A file's text is not a list of vectors.
    #[error("{file}:{position}: {message}")]
    Malformed {
        /// Its name.
        file: String,
        /// The position of the error.
        position: FilePosition,
        /// The description of the error.
        message: String,
    },
    /// A file or directory holds nothing to check.
    #[error("no vectors in {0}")]
    Empty(String),
    /// The [`Filter`](crate::Filter) excludes every case.
    #[error("the filters select no case")]
    NothingSelected,
    /// The command of an [`ExternalCore`](crate::ExternalCore) cannot be started.
    #[error("cannot run {program}: {cause}")]
    Core {
        /// Its first word.
        program: String,
        /// The error from the system.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn unreadable(file: &str, cause: io::Error) -> Self {
        Self::Unreadable {
            file: file.to_owned(),
            cause,
        }
    }

    pub(crate) fn malformed(
        file: &str,
        position: FilePosition,
        message: impl Into<String>,
    ) -> Self {
        Self::Malformed {
            file: file.to_owned(),
            position,
            message: message.into(),
        }
    }
}
