//! A `.t64` file: an archive of the programs on a tape.
//!
//! Source: <https://github.com/barryw/vice-mcp/blob/dcbbf7cb/vice/doc/vice.texi>, "The T64 tape image format"

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::LoadError;

const HEADER_SIZE: usize = 64;
const RECORD_SIZE: usize = 32;
/// More than any real archive has. It bounds the memory that overlapping records can claim.
const MAX_FILE_COUNT: usize = 1024;

#[derive(Clone)]
pub struct TapeFile {
    /// Padded with spaces.
    name: [u8; 16],
    pub origin: u16,
    pub bytes: Arc<[u8]>,
}

impl TapeFile {
    pub fn get_name(&self) -> &[u8] {
        self.name.trim_ascii_end()
    }

    /// Its contents as a `.prg` file.
    pub fn to_program(&self) -> Vec<u8> {
        [&self.origin.to_le_bytes(), &self.bytes[..]].concat()
    }
}

#[derive(Clone)]
pub struct Tape {
    pub files: Arc<[TapeFile]>,
    /// The index of the file under the head.
    pub position: usize,
    pub load_count: usize,
}

impl Tape {
    pub fn parse(file: &[u8]) -> Result<Self, LoadError> {
        if !file.starts_with(b"C64") || file.starts_with(b"C64-TAPE-RAW") {
            return Err(LoadError::unsupported("it is not a T64 tape image"));
        }
        let truncated = || LoadError::unsupported("the tape image's directory is truncated");
        let (header, rest) = file
            .split_first_chunk::<HEADER_SIZE>()
            .ok_or_else(truncated)?;
        // Some converters leave both counts at zero.
        let record_count = usize::from(u16::from_le_bytes([header[34], header[35]])).max(1);
        let records = rest
            .as_chunks::<RECORD_SIZE>()
            .0
            .get(..record_count)
            .ok_or_else(truncated)?;
        let records = Vec::from_iter(records.iter().filter(|record| record[0] != 0));
        if records.len() > MAX_FILE_COUNT {
            let cause = format!("the tape image has more than {MAX_FILE_COUNT} files");
            return Err(LoadError::unsupported(cause));
        }
        let get_offset =
            |it: &[u8; RECORD_SIZE]| u32::from_le_bytes([it[8], it[9], it[10], it[11]]) as usize;
        let parse_record = |(index, &record): (usize, &&[u8; RECORD_SIZE])| {
            let reject = |cause| {
                LoadError::unsupported(format!("file {} of the tape image {cause}", index + 1))
            };
            if record[0] != 1 {
                return Err(reject("is a snapshot or a raw block, not a program"));
            }
            let [origin, end] = [2, 4].map(|at| u16::from_le_bytes([record[at], record[at + 1]]));
            let start = get_offset(record);
            let later_offsets = records
                .iter()
                .map(|it| get_offset(it))
                .filter(|&it| it > start);
            let limit = later_offsets.min().unwrap_or(usize::MAX).min(file.len());
            let available = file.get(start..limit).unwrap_or_default();
            // One converter gave every file this end.
            let length = match end {
                0xC3C6 => available.len().min(0x1_0000),
                _ => end.wrapping_sub(origin).into(),
            };
            let bytes = available
                .get(..length)
                .ok_or_else(|| reject("is truncated"))?;
            Ok(TapeFile {
                name: core::array::from_fn(|index| match record[16 + index] {
                    0 | 0xA0 => b' ',
                    byte => byte,
                }),
                origin,
                bytes: bytes.into(),
            })
        };
        Ok(Self {
            files: records
                .iter()
                .enumerate()
                .map(parse_record)
                .collect::<Result<_, _>>()?,
            position: 0,
            load_count: 0,
        })
    }

    /// The next file whose name starts with `prefix`. At its end, the tape is rewound once.
    pub fn read_next_file(&mut self, prefix: &[u8]) -> Option<TapeFile> {
        let mut indices = (self.position..self.files.len()).chain(0..self.position);
        let index = indices.find(|&index| self.files[index].name.starts_with(prefix))?;
        (self.position, self.load_count) = (index + 1, self.load_count + 1);
        Some(self.files[index].clone())
    }
}
