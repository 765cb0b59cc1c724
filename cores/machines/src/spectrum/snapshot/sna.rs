//! `.sna` files: 27 bytes of registers, then the 48K that is mapped. A 48K has PC on the stack. A
//! 128K's file goes on with PC, the paging register and the other banks.
//! <https://github.com/chernandezba/zesarux-extras/blob/cbdbe9b2/extras/docs/zxdocs.htm>

use alloc::format;

use beamcheck_ula::Variant;
use beamcheck_z80::Z80;

use super::file::{
    SnapshotFile, create_malformed_error, create_wrong_model_error, decode_interrupt_mode, word,
};
use crate::LoadError;
use crate::spectrum::memory::{PAGE_SIZE, Page, Paging, RAM};
use crate::spectrum::reader::Reader;

pub fn parse(file: &[u8]) -> Result<SnapshotFile, LoadError> {
    let variant = match file.len() {
        49_179 => Variant::Spectrum48,
        131_103 | 147_487 => Variant::Spectrum128,
        length => {
            let cause = format!("it has {length} bytes, not 49179, 131103 or 147487");
            return Err(create_malformed_error(&cause));
        }
    };
    let mut reader = Reader(file);
    let (header, ram) = (reader.read_bytes(27)?, reader.read_bytes(3 * PAGE_SIZE)?);
    let (sp, interrupts) = (word(header, 23), header[19] & 4 != 0);
    let cpu = Z80 {
        i: header[0],
        hl_alt: word(header, 1),
        de_alt: word(header, 3),
        bc_alt: word(header, 5),
        af_alt: word(header, 7),
        hl: word(header, 9),
        de: word(header, 11),
        bc: word(header, 13),
        iy: word(header, 15),
        ix: word(header, 17),
        iff1: interrupts,
        iff2: interrupts,
        r: header[20],
        f: header[21],
        a: header[22],
        sp,
        im: decode_interrupt_mode(header[25], interrupts)?,
        ..Z80::default()
    };
    let mut snapshot = SnapshotFile::new(variant, cpu, header[26] & 7);
    if variant == Variant::Spectrum128 {
        snapshot.cpu.pc = reader.read_u16()?;
        snapshot.paging = Paging::new(reader.read_u8()?);
        if reader.read_u8()? != 0 {
            return Err(create_wrong_model_error("Beta Disk interface (TR-DOS)"));
        }
    } else if (RAM..u16::MAX).contains(&sp) {
        (snapshot.cpu.pc, snapshot.cpu.sp) = (word(ram, usize::from(sp - RAM)), sp.wrapping_add(2));
    } else {
        let cause = "its stack, which holds PC, is in ROM";
        return Err(create_malformed_error(cause));
    }
    let top_page = Page::BANKS[usize::from(snapshot.paging.bank())];
    let mapped_pages = [Page::Bank5, Page::Bank2, top_page];
    for (page, bytes) in mapped_pages.into_iter().zip(ram.chunks(PAGE_SIZE)) {
        snapshot.set_page(page, bytes.into());
    }
    for page in Page::list_ram(variant) {
        if !mapped_pages.contains(page) {
            snapshot.set_page(*page, reader.read_bytes(PAGE_SIZE)?.into());
        }
    }
    match reader.is_empty() {
        true => Ok(snapshot),
        false => Err(create_malformed_error("it has a page too many")),
    }
}
