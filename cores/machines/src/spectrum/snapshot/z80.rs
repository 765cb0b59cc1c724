//! `.z80` files, of versions 1 to 3.
//! <https://github.com/chernandezba/zesarux-extras/blob/cbdbe9b2/extras/docs/z80format.htm>

use alloc::format;
use alloc::vec::Vec;

use beamcheck_ay::Ay;
use beamcheck_ula::Variant;
use beamcheck_z80::Z80;

use super::file::{
    SnapshotFile, create_malformed_error, create_wrong_model_error, decode_interrupt_mode, word,
};
use crate::LoadError;
use crate::spectrum::board::Peripherals;
use crate::spectrum::memory::{PAGE_SIZE, Page, Paging, RAM};
use crate::spectrum::reader::Reader;

/// 30 bytes of registers. In version 1 RAM follows; later ones have PC = 0 there, and go on with a
/// second header and numbered pages.
pub fn parse(file: &[u8]) -> Result<SnapshotFile, LoadError> {
    let mut reader = Reader(file);
    let header = reader.read_bytes(30)?;
    // Some early files have 255 here to mean 1.
    let bits = if header[12] == 0xFF { 1 } else { header[12] };
    let cpu = Z80 {
        a: header[0],
        f: header[1],
        bc: word(header, 2),
        hl: word(header, 4),
        pc: word(header, 6),
        sp: word(header, 8),
        i: header[10],
        r: header[11] & 0x7F | bits << 7,
        de: word(header, 13),
        bc_alt: word(header, 15),
        de_alt: word(header, 17),
        hl_alt: word(header, 19),
        af_alt: word(header, 21).swap_bytes(),
        iy: word(header, 23),
        ix: word(header, 25),
        iff1: header[27] != 0,
        iff2: header[28] != 0,
        im: decode_interrupt_mode(header[29], header[27] != 0)?,
        ..Z80::default()
    };
    if bits & 0x10 != 0 && cpu.pc != 0 {
        return Err(create_wrong_model_error("SamRam"));
    }
    // A byte of 255 here was never set.
    let settings = if header[29] == 0xFF { 0 } else { header[29] };
    if settings & 0x08 != 0 {
        return Err(LoadError::unsupported(
            "this snapshot asks for interrupts at twice the usual rate, which is not modelled",
        ));
    }
    let mut snapshot = SnapshotFile::new(Variant::Spectrum48, cpu, bits >> 1 & 7);
    snapshot.is_issue_2 = settings & 0x04 != 0;
    if cpu.pc == 0 {
        read_second_header(&mut snapshot, reader.read_counted(2)?)?;
        read_pages(&mut snapshot, reader)?;
        return snapshot.require_all_ram();
    }
    let pages = Page::list_ram(Variant::Spectrum48);
    let length = pages.len() * PAGE_SIZE;
    let ram = if bits & 0x20 == 0 {
        reader.read_bytes(length)?.to_vec()
    } else {
        let end_marker = [0x00, 0xED, 0xED, 0x00];
        decompress(
            reader.0.strip_suffix(&end_marker).unwrap_or(reader.0),
            length,
        )?
    };
    for (&page, bytes) in pages.iter().zip(ram.chunks(PAGE_SIZE)) {
        snapshot.set_page(page, bytes.into());
    }
    Ok(snapshot)
}

fn read_second_header(snapshot: &mut SnapshotFile, header: &[u8]) -> Result<(), LoadError> {
    let is_version_3 = match header.len() {
        23 => false,
        54 | 55 => true,
        _ => {
            let cause = "it is not a .z80 file of version 1, 2 or 3";
            return Err(create_malformed_error(cause));
        }
    };
    let (variant, has_interface_1) = decode_machine(header, is_version_3)?;
    let is_128k = variant == Variant::Spectrum128;
    (snapshot.variant, snapshot.cpu.pc) = (variant, word(header, 0));
    snapshot.t_state = is_version_3.then(|| decode_t_state(variant, word(header, 23), header[25]));
    snapshot.has_interface_rom_paged = has_interface_1 && header[4] == 0xFF;
    if is_128k {
        snapshot.paging = Paging::new(header[3]);
    }
    let (has_ay, has_fuller_box) = (header[5] & 0x44 == 0x04, header[5] & 0x44 == 0x44);
    let ay = Ay::with_registers(Reader(&header[7..]).read_array()?, header[6]);
    snapshot.peripherals = Peripherals {
        ay: (is_128k || has_ay).then_some(ay),
        has_fuller_box,
        has_interface_1,
    };
    Ok(())
}

/// The model, and whether it has an Interface 1.
fn decode_machine(header: &[u8], is_version_3: bool) -> Result<(Variant, bool), LoadError> {
    let is_modified = header[5] & 0x80 != 0;
    // Version 3 inserted number 3.
    let number = header[2].saturating_add(u8::from(!is_version_3 && matches!(header[2], 3 | 4)));
    Err(create_wrong_model_error(match number {
        0 | 1 | 3 if is_modified => "Spectrum 16K",
        _ if is_version_3 && header[28] == 0xFF => "Multiface",
        1 | 5 if header[4] == 0xFF && word(header, 0) < RAM => {
            "Spectrum with Interface 1's ROM paged in"
        }
        0 | 1 => return Ok((Variant::Spectrum48, number == 1)),
        4 | 5 | 12 => return Ok((Variant::Spectrum128, number == 5)),
        2 => "SamRam",
        3 | 6 => "Spectrum with an MGT disk interface",
        7 | 8 if !is_modified => "Spectrum +3",
        7 | 8 | 13 => "Spectrum +2A",
        9 => "Pentagon 128K",
        10 => "Scorpion 256K",
        11 => "Didaktik Kompakt",
        14 | 15 | 128 => "Timex Sinclair",
        _ => {
            let cause = format!("there is no machine number {number}");
            return Err(create_malformed_error(&cause));
        }
    }))
}

/// One counter runs down through each quarter of the frame, and the other is 3 in the first quarter.
fn decode_t_state(variant: Variant, countdown: u16, quarter: u8) -> i32 {
    let quarter_end = ((i32::from(quarter) + 1) % 4 + 1) * (variant.frame_length() / 4);
    (quarter_end - 1 - i32::from(countdown)).rem_euclid(variant.frame_length())
}

fn read_pages(snapshot: &mut SnapshotFile, mut reader: Reader<'_>) -> Result<(), LoadError> {
    const UNCOMPRESSED: u16 = 0xFFFF;
    while !reader.is_empty() {
        let (length, number) = (reader.read_u16()?, reader.read_u8()?);
        let bytes = match length {
            UNCOMPRESSED => reader.read_bytes(PAGE_SIZE)?.to_vec(),
            _ => decompress(reader.read_bytes(length.into())?, PAGE_SIZE)?,
        };
        let page = match (snapshot.variant, number) {
            (_, 0) => Page::BasicRom,
            (Variant::Spectrum48, 4) => Page::Bank2,
            (Variant::Spectrum48, 5) => Page::Bank0,
            (Variant::Spectrum48, 8) => Page::Bank5,
            (Variant::Spectrum128, 2) => Page::EditorRom,
            (Variant::Spectrum128, 3..=10) => Page::BANKS[usize::from(number - 3)],
            // Other numbers are the ROMs of interfaces, which are paged out.
            _ => continue,
        };
        snapshot.set_page(page, bytes);
    }
    Ok(())
}

/// Decodes the run-length encoding `ED ED count byte`.
fn decompress(mut compressed: &[u8], length: usize) -> Result<Vec<u8>, LoadError> {
    let mut bytes = Vec::with_capacity(length);
    while bytes.len() <= length {
        compressed = match *compressed {
            [0xED, 0xED, count, byte, ref rest @ ..] => {
                bytes.resize(bytes.len() + usize::from(count), byte);
                rest
            }
            [byte, ref rest @ ..] => {
                bytes.push(byte);
                rest
            }
            [] if bytes.len() == length => return Ok(bytes),
            [] => break,
        };
    }
    Err(create_malformed_error(
        "its compressed RAM has the wrong length",
    ))
}
