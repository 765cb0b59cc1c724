//! `.szx` files: a header, then chunks that each have an identifier and a length.
//! <https://github.com/speccytools/libspectrum/blob/e4a2d6e1/szx.c>

use alloc::format;
use alloc::vec::Vec;

use beamcheck_ay::Ay;
use beamcheck_ula::Variant;
use beamcheck_z80::Z80;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::file::{
    SnapshotFile, create_malformed_error, create_wrong_model_error, decode_interrupt_mode, word,
};
use crate::LoadError;
use crate::spectrum::memory::{PAGE_SIZE, Page, Paging};
use crate::spectrum::reader::Reader;

/// The chunks that record an emulator's settings, or a device that a program cannot read.
const IGNORED_CHUNKS: [&[u8; 4]; 6] = [b"CRTR", b"JOY\0", b"AMXM", b"ZXPR", b"DRUM", b"COVX"];

pub fn parse(file: &[u8]) -> Result<SnapshotFile, LoadError> {
    let mut reader = Reader(file);
    let [b'Z', b'X', b'S', b'T', 1, minor_version, machine, flags] = reader.read_array()? else {
        return Err(create_malformed_error("it is not a .szx file of version 1"));
    };
    let variant = decode_machine(machine)?;
    let mut snapshot = SnapshotFile::new(variant, Z80::default(), 0);
    snapshot.has_late_timing = flags & 1 != 0;
    let mut has_special_registers = false;
    while !reader.is_empty() {
        let id = reader.read_array::<4>()?;
        let mut chunk = Reader(reader.read_counted(4)?);
        match &id {
            b"Z80R" => read_cpu(&mut snapshot, chunk.read_bytes(37)?, minor_version)?,
            b"SPCR" => {
                let [border, paging, _, latch] = chunk.read_array()?;
                snapshot.latch = latch & 0x18 | border & 7;
                if variant == Variant::Spectrum128 {
                    snapshot.paging = Paging::new(paging);
                }
                has_special_registers = true;
            }
            b"RAMP" => {
                let (flags, bank) = (chunk.read_u16()?, chunk.read_u8()?);
                let page = Page::BANKS.get(usize::from(bank));
                if let Some(&page) = page.filter(|page| Page::list_ram(variant).contains(page)) {
                    snapshot.set_page(page, expand(chunk.0, flags, PAGE_SIZE)?);
                }
            }
            b"ROM\0" => {
                let (flags, _) = (chunk.read_u16()?, chunk.read_u32()?);
                let pages: &[_] = match variant {
                    Variant::Spectrum48 => &[Page::BasicRom],
                    Variant::Spectrum128 => &[Page::EditorRom, Page::BasicRom],
                };
                let bytes = expand(chunk.0, flags, pages.len() * PAGE_SIZE)?;
                for (&page, bytes) in pages.iter().zip(bytes.chunks(PAGE_SIZE)) {
                    snapshot.set_page(page, bytes.into());
                }
            }
            b"AY\0\0" => {
                let [flags, selected] = chunk.read_array()?;
                let ay = Ay::with_registers(chunk.read_array()?, selected);
                snapshot.peripherals.has_fuller_box = flags & 1 != 0;
                snapshot.peripherals.ay =
                    (variant == Variant::Spectrum128 || flags & 2 != 0).then_some(ay);
            }
            b"KEYB" => snapshot.is_issue_2 = chunk.read_u32()? & 1 != 0,
            _ if IGNORED_CHUNKS.contains(&&id) => {}
            _ => return Err(create_unsupported_chunk_error(&id)),
        }
    }
    if snapshot.t_state.is_none() || !has_special_registers {
        return Err(create_malformed_error("it lacks a Z80R or SPCR chunk"));
    }
    snapshot.require_all_ram()
}

fn decode_machine(number: u8) -> Result<Variant, LoadError> {
    Err(create_wrong_model_error(match number {
        0 => "Spectrum 16K",
        1 => return Ok(Variant::Spectrum48),
        2 | 3 => return Ok(Variant::Spectrum128),
        4 => "Spectrum +2A",
        5 | 6 => "Spectrum +3",
        7 | 13 | 14 => "Pentagon",
        8 | 9 | 12 => "Timex Sinclair",
        10 => "Scorpion 256K",
        11 => "Spectrum SE",
        15 => "NTSC Spectrum 48K",
        16 => "Spectrum 128Ke",
        _ => {
            let cause = format!("there is no machine number {number}");
            return Err(create_malformed_error(&cause));
        }
    }))
}

fn create_unsupported_chunk_error(id: &[u8; 4]) -> LoadError {
    let device = match id {
        b"IF1\0" | b"MDRV" => "an Interface 1",
        b"IF2R" => "an Interface 2 cartridge",
        b"MFCE" => "a Multiface",
        b"TAPE" => "a tape in its deck",
        b"PLTT" => "a ULAplus palette",
        b"B128" | b"BDSK" | b"PLSD" | b"PDSK" | b"OPUS" | b"ODSK" => "a disk interface",
        b"DIDE" | b"DIRP" | b"DMMC" | b"DMRP" => "a DivIDE or DivMMC",
        _ => "a device",
    };
    let name = id.split(|&byte| byte == 0).next().unwrap_or(id);
    LoadError::unsupported(format!(
        "this snapshot has {device} (chunk {}), which is not modelled",
        name.escape_ascii()
    ))
}

fn read_cpu(snapshot: &mut SnapshotFile, bytes: &[u8], minor_version: u8) -> Result<(), LoadError> {
    let flags = if minor_version >= 1 { bytes[34] } else { 0 };
    let halted = flags & 2 != 0;
    snapshot.cpu = Z80 {
        f: bytes[0],
        a: bytes[1],
        bc: word(bytes, 2),
        de: word(bytes, 4),
        hl: word(bytes, 6),
        af_alt: word(bytes, 8),
        bc_alt: word(bytes, 10),
        de_alt: word(bytes, 12),
        hl_alt: word(bytes, 14),
        ix: word(bytes, 16),
        iy: word(bytes, 18),
        sp: word(bytes, 20),
        // The file has the address of the HALT.
        pc: word(bytes, 22).wrapping_add(halted.into()),
        i: bytes[24],
        r: bytes[25],
        iff1: bytes[26] != 0,
        iff2: bytes[27] != 0,
        im: decode_interrupt_mode(bytes[28], bytes[26] != 0)?,
        after_ei: flags & 1 != 0,
        halted,
        q: if flags & 4 == 0 { 0 } else { bytes[0] },
        wz: if minor_version >= 4 {
            word(bytes, 35)
        } else {
            0
        },
        ..Z80::default()
    };
    let t_state = Reader(&bytes[29..]).read_u32()? % snapshot.variant.frame_length() as u32;
    snapshot.t_state = Some(t_state.cast_signed());
    Ok(())
}

/// Memory of `length` bytes, which is zlib-compressed if bit 0 of `flags` is set.
fn expand(data: &[u8], flags: u16, length: usize) -> Result<Vec<u8>, LoadError> {
    let bytes = match flags & 1 {
        0 => Some(data.into()),
        _ => decompress_to_vec_zlib_with_limit(data, length).ok(),
    };
    (bytes.filter(|bytes| bytes.len() == length)).ok_or_else(|| {
        create_malformed_error("a page of memory is corrupt or has the wrong length")
    })
}
