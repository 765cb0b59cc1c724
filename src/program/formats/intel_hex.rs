//! Intel HEX, which SDCC's linker writes.

use ihex::Record;

use crate::{Error, Result, TextFile};

pub const EXTENSIONS: &[&str] = &["ihx", "hex"];
/// The value of the gaps between records, as SDCC's `makebin` fills them.
const FILL: u8 = 0xFF;

/// The bytes from the lowest address in a file to the highest.
pub struct HexImage {
    pub origin: u16,
    pub bytes: Vec<u8>,
    pub entry: Option<u16>,
}

pub fn parse(file: &TextFile) -> Result<HexImage> {
    let (mut memory, mut entry) = (vec![None; 0x1_0000], None);
    let rows = (1..).zip(file.text().lines().map(str::trim));
    for (line, row) in rows.filter(|(_, row)| !row.is_empty()) {
        let reject = |cause: &str| {
            Error::new(format!("invalid Intel HEX record: {cause}")).at(file.line(line))
        };
        let beyond_64k = || {
            reject("it has an address above $FFFF")
                .help("for a banked program, load the cartridge or tape that is built from it")
        };
        match Record::from_record_string(row).map_err(|cause| reject(&cause.to_string()))? {
            Record::Data { offset, value } => {
                let cells = memory[offset.into()..].get_mut(..value.len());
                for (cell, byte) in cells.ok_or_else(beyond_64k)?.iter_mut().zip(value) {
                    if cell.replace(byte).is_some_and(|earlier| earlier != byte) {
                        return Err(reject("it overlaps an earlier one with other bytes"));
                    }
                }
            }
            Record::ExtendedSegmentAddress(0) | Record::ExtendedLinearAddress(0) => {}
            Record::StartSegmentAddress { cs: 0, ip } => entry = Some(ip),
            Record::StartLinearAddress(address @ ..=0xFFFF) => entry = Some(address as u16),
            Record::EndOfFile => {
                let start = memory.iter().position(Option::is_some).unwrap_or(0);
                let end = (memory.iter().rposition(Option::is_some)).map_or(0, |last| last + 1);
                let bytes = memory[start..end].iter().map(|cell| cell.unwrap_or(FILL));
                return Ok(HexImage {
                    origin: start as u16,
                    bytes: bytes.collect(),
                    entry,
                });
            }
            _ => return Err(beyond_64k()),
        }
    }
    let path = file.path().display();
    Err(Error::new(format!(
        "{path} ends without Intel HEX's end-of-file record"
    )))
}
