//! Boots files and small assembly programs.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use beamcheck_assembler::{Dialect, Request, assemble};
use beamcheck_machines::{
    BootResult, CpuKind, Fault, HardwareEvent, Image, LoadError, Machine, Model, Options,
    StopReason,
};

use crate::machine_ext::MachineExt;

/// A model, and where its test programs lie.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    name: &'static str,
    pub origin: u16,
}

pub const ATARI7800: Target = Target::new("atari7800", 0xF000);
pub const BARE_6502: Target = Target::new("6502", 0x0200);
pub const BARE_Z80: Target = Target::new("z80", 0x0100);
pub const C64: Target = Target::new("c64", 0xC000);
pub const CPM: Target = Target::new("cpm", 0x0100);
pub const EINSTEIN: Target = Target::new("einstein", 0x0100);
pub const SPECTRUM: Target = Target::new("spectrum48", 0x8000);
pub const SPECTRUM128: Target = Target::new("spectrum128", 0x8000);

impl Target {
    const fn new(name: &'static str, origin: u16) -> Self {
        Self { name, origin }
    }

    pub fn model(self) -> &'static Model {
        Model::named(self.name).unwrap()
    }

    /// The same with its programs elsewhere.
    pub fn at(self, origin: u16) -> Self {
        Self { origin, ..self }
    }

    pub fn boot(self, image: Image<'_>, options: &Options) -> Result<BootResult, LoadError> {
        (self.model().boot)(image, options)
    }

    pub fn load(self, extension: &str, bytes: &[u8]) -> Result<BootResult, LoadError> {
        self.boot(Image::File { extension, bytes }, &Options::default())
    }

    pub fn image(self, bytes: &[u8]) -> Image<'_> {
        Image::Memory {
            origin: self.origin,
            bytes,
            entry: None,
        }
    }

    /// The bytes and labels of `source`, with a label `Done` on an endless loop after it.
    ///
    /// A `;` parts its statements. A label starts with a capital, or for ACME is `-` or `+`.
    pub fn assemble(self, source: &str) -> (Vec<u8>, BTreeMap<String, i64>) {
        let line = |text: &str| {
            let is_label = text.starts_with(|c: char| c.is_uppercase() || "-+".contains(c));
            format!("{}{text}\n", if is_label { "" } else { " " })
        };
        let lines = String::from_iter(source.split([';', '\n']).map(str::trim).map(line));
        let origin = self.origin;
        let (dialect, source) = match self.model().cpu {
            CpuKind::Z80 => (
                Dialect::Pasmo,
                format!(" org {origin}\n{lines}Done: jr Done\n"),
            ),
            CpuKind::Mos6502 => (
                Dialect::Acme,
                format!(" * = {origin}\n{lines}Done jmp Done\n"),
            ),
        };
        let assembly = assemble(&Request::new(dialect, source.as_bytes())).unwrap();
        let symbols = assembly.symbols.iter();
        let symbols = symbols.map(|symbol| (symbol.name.clone(), symbol.value));
        (assembly.to_image().1, symbols.collect())
    }

    /// A machine at the first of these bytes.
    pub fn start_bytes(self, bytes: &[u8], options: &Options) -> Fixture {
        Fixture {
            machine: self.boot(self.image(bytes), options).unwrap().machine,
            model: self.model(),
            labels: BTreeMap::new(),
        }
    }

    pub fn start_with(self, source: &str, options: &Options) -> Fixture {
        let (bytes, labels) = self.assemble(source);
        Fixture {
            labels,
            ..self.start_bytes(&bytes, options)
        }
    }

    pub fn start(self, source: &str) -> Fixture {
        self.start_with(source, &Options::default())
    }

    /// Runs `source` to its end.
    pub fn run(self, source: &str) -> Fixture {
        self.run_holding(&[], source)
    }

    pub fn run_holding(self, keys: &[&str], source: &str) -> Fixture {
        let mut fixture = self.start(source);
        fixture.hold(keys, |fixture| fixture.until("Done"));
        fixture
    }
}

/// A machine, with the names of its keys and of its program's labels.
pub struct Fixture {
    machine: Box<dyn Machine>,
    model: &'static Model,
    labels: BTreeMap<String, i64>,
}

impl Fixture {
    pub fn label(&self, name: &str) -> u16 {
        self.labels[name] as u16
    }

    /// Runs until the CPU next comes to a label.
    #[track_caller]
    pub fn until(&mut self, label: &str) {
        let address = self.label(label);
        if self.cpu().pc() == address {
            self.step();
        }
        assert_eq!(
            self.run_to(address),
            StopReason::Watchpoint,
            "on the way to {label}"
        );
    }

    pub fn jump(&mut self, label: &str) {
        let address = self.label(label);
        self.set_register("PC", address);
    }

    pub fn press(&mut self, keys: &[&str], pressed: bool) {
        for key in keys {
            self.machine.set_key(self.model.key(key).unwrap(), pressed);
        }
    }

    pub fn hold(&mut self, keys: &[&str], action: impl FnOnce(&mut Self)) {
        self.press(keys, true);
        action(self);
        self.press(keys, false);
    }
}

impl Deref for Fixture {
    type Target = dyn Machine;

    fn deref(&self) -> &Self::Target {
        &*self.machine
    }
}

impl DerefMut for Fixture {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.machine
    }
}

pub fn with_roms(roms: &[(&'static str, &[u8])]) -> Options {
    Options {
        roms: Vec::from_iter(roms.iter().map(|&(name, bytes)| (name, bytes.to_vec()))),
        ..Options::default()
    }
}

#[track_caller]
pub fn assert_rejected(result: Result<BootResult, LoadError>, cause: &str) {
    let message = result.err().expect("it should be rejected").to_string();
    assert!(message.contains(cause), "{message}");
}

/// Requires that the events are reports of a feature whose text contains `expected`, or that there are none.
#[track_caller]
pub fn assert_unmodelled(hardware_events: &[HardwareEvent], expected: Option<&str>) {
    let is_expected = |hardware_event: &HardwareEvent| match (hardware_event, expected) {
        (HardwareEvent::Unmodelled { feature }, Some(text)) => feature.contains(text),
        _ => false,
    };
    let is_right =
        hardware_events.is_empty() == expected.is_none() && hardware_events.iter().all(is_expected);
    assert!(is_right, "{hardware_events:?}");
}

pub const fn lacks(interface: &'static str, function: u8) -> StopReason {
    StopReason::Fault(Fault::MissingCall {
        interface,
        function,
    })
}

pub const fn missing_firmware(address: u16) -> StopReason {
    StopReason::Fault(Fault::MissingFirmware { address })
}

pub const fn report(report: &'static str) -> StopReason {
    StopReason::Fault(Fault::FirmwareError { report })
}
