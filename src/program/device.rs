//! The machine that a sjasmplus source names with `DEVICE`.

use std::path::Path;

use beamcheck_assembler::Segment;
use beamcheck_machines::{BankSegment, Model};

use crate::{Error, Result};

/// The device that has one page of 64K, and so suits any machine.
const GENERIC_DEVICE: &str = "NOSLOT64K";
/// The device whose four pages of 16K each have a fixed address, and the machines that it suits.
const FLAT_DEVICE: (&str, [&str; 3]) = ("ZXSPECTRUM48", ["spectrum48", "spectrum128", "z80"]);
/// The device whose pages are a machine's RAM banks, and that machine.
const BANKED_DEVICE: (&str, &str) = ("ZXSPECTRUM128", "spectrum128");

/// An origin, and the bytes from there on.
type FlatImage = (u16, Vec<u8>);

#[derive(PartialEq, Eq)]
pub(super) struct Device {
    /// In upper case.
    pub name: String,
    /// The output, if the source's pages are known.
    pub segments: Vec<Segment>,
}

impl Device {
    /// The machine that it selects, if any.
    pub fn model(&self) -> Option<&'static Model> {
        match self.has_banks() {
            true => Model::named(BANKED_DEVICE.1),
            false => Model::named(FLAT_DEVICE.1[0]).filter(|_| self.name == FLAT_DEVICE.0),
        }
    }

    pub fn has_banks(&self) -> bool {
        self.name == BANKED_DEVICE.0
    }

    /// Separates the output that is in the power-on memory map, as an origin and an image, from the
    /// rest. `None` if there is no rest.
    pub fn split_banks(&self) -> Option<(FlatImage, Vec<BankSegment>)> {
        let (mut mapped, mut banked) = (beamcheck_assembler::Assembly::default(), Vec::new());
        for segment in self.segments.iter().filter(|_| self.has_banks()) {
            match (segment.load_address / 0x4000, segment.bank) {
                (0, _) | (_, None) | (1, Some(5)) | (2, Some(2)) | (3, Some(0)) => {
                    mapped.segments.push(segment.clone());
                }
                (_, Some(bank)) => banked.push(BankSegment {
                    bank,
                    address: segment.load_address,
                    bytes: segment.bytes.clone(),
                }),
            }
        }
        (!banked.is_empty()).then(|| (mapped.to_image(), banked))
    }

    /// Rejects a source whose memory is not that of `model`, or of any machine if there is none.
    pub fn check(&self, path: &Path, model: Option<&Model>) -> Result<()> {
        let (path, name) = (path.display(), self.name.as_str());
        let page_size = match name {
            "NONE" => return Ok(()),
            GENERIC_DEVICE => 0x1_0000,
            _ if self.has_banks() && model.is_none_or(|model| model.name == BANKED_DEVICE.1) => {
                return Ok(());
            }
            _ if name == FLAT_DEVICE.0
                && model.is_none_or(|model| FLAT_DEVICE.1.contains(&model.name)) =>
            {
                0x4000
            }
            _ => {
                let machine = model.map_or("a machine that beamcheck emulates", |model| model.name);
                let message = format!("{path} is for `DEVICE {name}`, which is not {machine}");
                return Err(Error::new(message).note(format!(
                    "`{}` is spectrum48, `{}` is spectrum128, and `{GENERIC_DEVICE}` or no device suits any Z80 machine",
                    FLAT_DEVICE.0, BANKED_DEVICE.0
                )));
            }
        };
        let is_paged =
            |&(bank, address): &(u16, u16)| u32::from(bank) != u32::from(address) / page_size;
        let get_bank = |segment: &Segment| Some((segment.bank?, segment.load_address));
        match self.segments.iter().filter_map(get_bank).find(is_paged) {
            Some((bank, address)) => Err(Error::new(format!(
                "{path} puts page {bank} at ${address:04X}, and `DEVICE {name}` has no memory banks"
            ))),
            None => Ok(()),
        }
    }
}
