//! The 1541's DOS, emulated at the level of channels, file names and commands. No drive code runs.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::disk::{BlockAddress, Disk, FileType, SECTOR_SIZE, Sector};
use super::listing::create_listing;
use super::status::Status;
use crate::Fault;

pub const COMMAND_CHANNEL: u8 = 15;
const LOAD_CHANNEL: u8 = 0;
const SAVE_CHANNEL: u8 = 1;
/// More than a disk holds. The DOS discards further bytes.
const MAX_FILE_SIZE: usize = 0x3_0000;

/// Why an operation ends early.
enum Failure {
    /// The program can read the cause from the command channel.
    Status(Status),
    /// It needs a feature that is not modelled, as in "the program {0}".
    Unsupported(&'static str),
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self::Status(status)
    }
}

#[derive(Clone, Default, Hash)]
enum Channel {
    #[default]
    Closed,
    Reading {
        bytes: Arc<[u8]>,
        position: usize,
    },
    /// The file reaches the disk when the channel is closed.
    Writing {
        name: Vec<u8>,
        file_type: FileType,
        bytes: Vec<u8>,
    },
    /// A buffer for the block commands.
    Buffer {
        sector: Box<Sector>,
        position: u8,
    },
}

impl Channel {
    fn from_bytes(bytes: &[u8]) -> Self {
        Self::Reading {
            bytes: bytes.into(),
            position: 0,
        }
    }
}

#[derive(Clone, Hash)]
pub struct Dos {
    disk: Disk,
    channels: [Channel; 16],
}

/// `text` after any drive number and colon.
fn strip_drive(text: &[u8]) -> &[u8] {
    split_once(text, b':').map_or(text, |(_, name)| name)
}

fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let index = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..index], &text[index + 1..]))
}

fn has_wildcard(name: &[u8]) -> bool {
    name.iter().any(|byte| b"*?".contains(byte))
}

/// The decimal parameters of a block command, which follow its name.
fn parse_numbers<const COUNT: usize>(parameters: &[u8]) -> Result<[u8; COUNT], Status> {
    let fields = parameters.split(|byte| !byte.is_ascii_digit());
    let numbers = fields.filter(|digits| !digits.is_empty()).map(|digits| {
        (digits.iter()).fold(0_u8, |number, digit| {
            number.wrapping_mul(10).wrapping_add(digit - b'0')
        })
    });
    (Vec::from_iter(numbers).first_chunk().copied()).ok_or(Status::InvalidParameter)
}

impl Dos {
    pub fn new(disk: Disk, status: Status) -> Self {
        let mut dos = Self {
            disk,
            channels: Default::default(),
        };
        dos.set_status(status);
        dos
    }

    fn set_status(&mut self, status: Status) {
        let message = status.format_message() + "\r";
        self.channels[usize::from(COMMAND_CHANNEL)] = Channel::from_bytes(message.as_bytes());
    }

    /// Opens `channel` with the name `text`. On the command channel, that is a command.
    pub fn open(&mut self, channel: u8, text: &[u8]) -> Result<(), Fault> {
        // PRINT# ends a command with a RETURN.
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        let result = match channel {
            COMMAND_CHANNEL if text.is_empty() => return Ok(()),
            COMMAND_CHANNEL => self.execute(text),
            _ => {
                self.close(channel);
                self.open_file(channel, text).map(|opened| {
                    self.channels[usize::from(channel)] = opened;
                    Status::Ok
                })
            }
        };
        match result {
            Ok(status) | Err(Failure::Status(status)) => self.set_status(status),
            Err(Failure::Unsupported(action)) => return Err(Fault::UnsupportedDriveUse { action }),
        }
        Ok(())
    }

    fn open_file(&self, channel: u8, text: &[u8]) -> Result<Channel, Failure> {
        const RELATIVE_FILE: Failure = Failure::Unsupported("opens a relative file");
        match text {
            [b'#', ..] => {
                let (sector, position) = (Box::new([0; _]), 1);
                return Ok(Channel::Buffer { sector, position });
            }
            [b'$', rest @ ..] if channel == LOAD_CHANNEL => {
                let pattern = match rest {
                    [] | [b'0'] => b"*",
                    _ => strip_drive(rest),
                };
                return Ok(Channel::from_bytes(&create_listing(&self.disk, pattern)));
            }
            [b'$', ..] => return Ok(Channel::from_bytes(&self.disk.read_raw_directory()?)),
            _ => {}
        }
        let mut fields = strip_drive(text).split(|&byte| byte == b',');
        let name = (fields.next().filter(|name| !name.is_empty())).ok_or(Status::MissingName)?;
        let (mut file_type, mut mode) = (None, b'R');
        for &letter in fields.filter_map(|field| field.first()) {
            match letter {
                b'S' => file_type = Some(FileType::Sequential),
                b'P' => file_type = Some(FileType::Program),
                b'U' => file_type = Some(FileType::User),
                b'L' => return Err(RELATIVE_FILE),
                b'R' | b'W' | b'A' | b'M' => mode = letter,
                _ => {}
            }
        }
        if let LOAD_CHANNEL | SAVE_CHANNEL = channel {
            file_type = file_type.or(Some(FileType::Program));
            mode = if channel == SAVE_CHANNEL { b'W' } else { b'R' };
        }
        let entry = match name {
            b"*" if channel == LOAD_CHANNEL => self.disk.list_programs().next(),
            _ => self.disk.find_entry(name),
        };
        if mode == b'W' {
            return match entry {
                _ if has_wildcard(name) => Err(Status::InvalidName.into()),
                Some(_) if !text.starts_with(b"@") => Err(Status::FileExists.into()),
                _ => Ok(Channel::Writing {
                    name: name.into(),
                    file_type: file_type.unwrap_or(FileType::Sequential),
                    bytes: Vec::new(),
                }),
            };
        }
        let entry = entry.ok_or(Status::FileNotFound)?;
        match entry.get_type() {
            actual if file_type.is_some_and(|it| it != actual) => Err(Status::TypeMismatch.into()),
            FileType::Relative => Err(RELATIVE_FILE),
            _ if !entry.is_closed() && mode != b'M' => Err(Status::UnclosedFile.into()),
            file_type if mode == b'A' => Ok(Channel::Writing {
                name: entry.get_name().into(),
                file_type,
                bytes: self.disk.read_file(&entry)?,
            }),
            _ => Ok(Channel::from_bytes(&self.disk.read_file(&entry)?)),
        }
    }

    /// Closing the command channel closes all the others.
    pub fn close(&mut self, channel: u8) {
        if channel == COMMAND_CHANNEL {
            return (0..COMMAND_CHANNEL).for_each(|channel| self.close(channel));
        }
        if let Channel::Writing {
            name,
            file_type,
            bytes,
        } = core::mem::take(&mut self.channels[usize::from(channel)])
            && let Err(status) = self.disk.write_file(&name, file_type, &bytes)
        {
            self.set_status(status);
        }
    }

    /// The next byte of `channel`, and whether it is the last.
    pub fn peek_byte(&self, channel: u8) -> Option<(u8, bool)> {
        match &self.channels[usize::from(channel)] {
            Channel::Reading { bytes, position } => {
                Some((*bytes.get(*position)?, position + 1 == bytes.len()))
            }
            Channel::Buffer { sector, position } => {
                Some((sector[usize::from(*position)], *position == u8::MAX))
            }
            Channel::Closed | Channel::Writing { .. } => None,
        }
    }

    pub fn read_byte(&mut self, channel: u8) -> Option<(u8, bool)> {
        let (byte, is_last) = self.peek_byte(channel)?;
        match &mut self.channels[usize::from(channel)] {
            _ if is_last && channel == COMMAND_CHANNEL => self.set_status(Status::Ok),
            Channel::Reading { position, .. } => *position += 1,
            Channel::Buffer { position, .. } => *position = position.wrapping_add(1),
            Channel::Closed | Channel::Writing { .. } => {}
        }
        Some((byte, is_last))
    }

    pub fn write_byte(&mut self, channel: u8, byte: u8) {
        match &mut self.channels[usize::from(channel)] {
            Channel::Writing { bytes, .. } if bytes.len() < MAX_FILE_SIZE => bytes.push(byte),
            Channel::Buffer { sector, position } => {
                sector[usize::from(*position)] = byte;
                *position = position.wrapping_add(1);
            }
            _ => {}
        }
    }

    fn execute(&mut self, command: &[u8]) -> Result<Status, Failure> {
        let argument = split_once(command, b':').map(|(_, argument)| argument);
        let argument = (argument.filter(|it| !it.is_empty())).ok_or(Status::MissingName);
        // Only the first letter of each word counts, as in BLOCK-READ.
        let second_word = split_once(command, b'-').and_then(|(_, word)| word.first());
        match (command, second_word) {
            ([b'M', ..], Some(b'W' | b'E')) | ([b'B', ..], Some(b'E')) | ([b'&', ..], _) => {
                return Err(Failure::Unsupported(
                    "uploads code to the 1541, or starts code in it",
                ));
            }
            ([b'M', ..], Some(b'R')) => {
                return Err(Failure::Unsupported("reads the 1541's memory"));
            }
            ([b'B', ..], Some(b'P')) => {
                let [channel, offset] = parse_numbers(command)?;
                *get_buffer(&mut self.channels, channel)?.1 = offset;
            }
            ([b'B', ..], Some(b'A' | b'F' | b'R' | b'W')) => {
                return Err(Failure::Unsupported(
                    "sends a block command other than U1, U2 and B-P",
                ));
            }
            ([b'U', number, parameters @ ..], _) => {
                return self.execute_user_command(*number, parameters);
            }
            ([b'I' | b'V', ..], _) => {}
            ([b'N', ..], _) => {
                let (name, id) = split_once(argument?, b',').unwrap_or((argument?, &[]));
                let old_id = [18, 19].map(|index| self.disk.get_label()[index]);
                self.disk = Disk::format(name, *id.first_chunk().unwrap_or(&old_id));
            }
            ([b'S', ..], _) => {
                let patterns =
                    Vec::from_iter(argument?.split(|&byte| byte == b',').map(strip_drive));
                let entries = (self.disk.list_entries()).filter(|entry| {
                    !entry.is_locked() && patterns.iter().any(|it| entry.matches(it))
                });
                let entries = Vec::from_iter(entries);
                entries.iter().for_each(|&entry| self.disk.delete(entry));
                return Ok(Status::Scratched(entries.len() as u8));
            }
            ([b'R' | b'C', ..], _) => self.rename_or_copy(command[0] == b'C', argument?)?,
            _ => return Err(Status::InvalidCommand.into()),
        }
        Ok(Status::Ok)
    }

    /// `argument` is `NEW=OLD`. A copy joins several old files, which commas separate.
    fn rename_or_copy(&mut self, is_copy: bool, argument: &[u8]) -> Result<(), Status> {
        let (name, sources) = split_once(argument, b'=').ok_or(Status::InvalidParameter)?;
        if has_wildcard(name) {
            return Err(Status::InvalidParameter);
        }
        let sources = (sources.split(|&byte| byte == b',')).map(|source| {
            self.disk
                .find_entry(strip_drive(source))
                .ok_or(Status::FileNotFound)
        });
        let sources: Vec<_> = sources.collect::<Result<_, _>>()?;
        if self.disk.find_entry(name).is_some() {
            return Err(Status::FileExists);
        }
        if !is_copy {
            self.disk.rename(sources[0], name);
            return Ok(());
        }
        let parts = sources.iter().map(|entry| self.disk.read_file(entry));
        let bytes = parts.collect::<Result<Vec<_>, _>>()?.concat();
        self.disk.write_file(name, sources[0].get_type(), &bytes)
    }

    /// `U1` equals `UA`, and so on.
    fn execute_user_command(&mut self, number: u8, parameters: &[u8]) -> Result<Status, Failure> {
        match (number & 0x0F, parameters) {
            (number @ (1 | 2), _) => {
                let [channel, _, track, sector] = parse_numbers(parameters)?;
                let block = BlockAddress::new(track, sector);
                let (buffer, position) = get_buffer(&mut self.channels, channel)?;
                match number {
                    1 => (*buffer, *position) = (*self.disk.read_sector(block)?, 0),
                    _ => self.disk.write_sector(block, buffer)?,
                }
            }
            // Resetting the table of user commands, and choosing the bus's speed.
            (0, _) | (9, [b'+' | b'-', ..]) => {}
            (9 | 10, _) => {
                self.channels = Default::default();
                return Ok(Status::Version);
            }
            _ => return Err(Failure::Unsupported("starts code in the 1541")),
        }
        Ok(Status::Ok)
    }
}

fn get_buffer(
    channels: &mut [Channel],
    channel: u8,
) -> Result<(&mut [u8; SECTOR_SIZE], &mut u8), Status> {
    match channels.get_mut(usize::from(channel)) {
        Some(Channel::Buffer { sector, position }) => Ok((sector, position)),
        _ => Err(Status::NoChannel),
    }
}
