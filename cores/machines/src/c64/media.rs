//! The disk or tape image that is attached, and the choice of a program on it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::drive::{Disk, FileType};
use super::tape::{Tape, TapeFile};
use crate::LoadError;

#[derive(Default)]
pub struct Media {
    pub disk: Option<Disk>,
    pub tape: Option<Tape>,
}

/// A program on an image.
pub struct StoredProgram {
    /// In PETSCII.
    pub name: Vec<u8>,
    /// As in a `.prg` file.
    pub bytes: Vec<u8>,
}

/// A file's name in lower-case ASCII, whichever case its letters have in PETSCII.
fn decode_name(name: &[u8]) -> String {
    let decode = |&byte: &u8| match byte {
        b' '..=b'~' => byte.to_ascii_lowercase().into(),
        0xC1..=0xDA => (byte - 0x60).into(),
        _ => '?',
    };
    name.iter().map(decode).collect()
}

/// The index of the first of `names` that is `requested`, or starts with what precedes a final `*`.
fn find_name(names: &[String], requested: Option<&str>) -> Result<usize, LoadError> {
    if names.is_empty() {
        return Err(LoadError::unsupported("the image has no program file"));
    }
    let requested = requested.unwrap_or("*");
    let pattern = requested.to_ascii_lowercase();
    let is_match = |name: &String| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name.trim_end() == pattern.trim_end(),
    };
    names.iter().position(is_match).ok_or_else(|| {
        let names = names.join("\", \"");
        LoadError::unsupported(format!(
            "the image has no program \"{requested}\"; it has \"{names}\""
        ))
    })
}

impl Media {
    pub fn from_disk(file: &[u8]) -> Result<Self, LoadError> {
        Ok(Self {
            disk: Some(Disk::parse(file)?),
            tape: None,
        })
    }

    /// The files are also on a disk, if they fit, because the tape serves only LOAD.
    pub fn from_tape(file: &[u8]) -> Result<Self, LoadError> {
        let (tape, mut disk) = (Tape::parse(file)?, Disk::format(b"TAPE", *b"00"));
        // Of several files with one name, the disk has the first.
        let is_copied = tape.files.iter().all(|file| {
            disk.find_entry(file.get_name()).is_some()
                || (disk.write_file(file.get_name(), FileType::Program, &file.to_program())).is_ok()
        });
        disk.mark_unmodified();
        Ok(Self {
            disk: is_copied.then_some(disk),
            tape: Some(tape),
        })
    }

    /// Either kind of image. A disk's has no signature.
    pub fn from_any(file: &[u8]) -> Result<Self, LoadError> {
        match file.starts_with(b"C64") {
            true => Self::from_tape(file),
            false => Self::from_disk(file),
        }
    }

    /// Reads the program `name`, or else the first.
    pub fn read_program(&mut self, name: Option<&str>) -> Result<StoredProgram, LoadError> {
        if let Some(tape) = &mut self.tape {
            let names = tape.files.iter().map(TapeFile::get_name).map(decode_name);
            tape.position = find_name(&Vec::from_iter(names), name)? + 1;
            let file = &tape.files[tape.position - 1];
            return Ok(StoredProgram {
                name: file.get_name().into(),
                bytes: file.to_program(),
            });
        }
        let disk = self.disk.as_ref().ok_or(LoadError::Empty)?;
        let entries = Vec::from_iter(disk.list_programs());
        let names = Vec::from_iter(entries.iter().map(|entry| decode_name(entry.get_name())));
        let index = find_name(&names, name)?;
        let bytes = disk.read_file(&entries[index]).map_err(|status| {
            let (name, message) = (&names[index], status.format_message());
            LoadError::unsupported(format!("the file \"{name}\" is damaged: {message}"))
        })?;
        Ok(StoredProgram {
            name: entries[index].get_name().into(),
            bytes,
        })
    }
}
