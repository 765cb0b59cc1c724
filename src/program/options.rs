//! The options for building and booting a program.

use std::collections::BTreeSet;
use std::path::PathBuf;

use beamcheck_machines::{MODELS, Model, Options};

use super::{Dialect, MachineSetting};
use crate::{Error, Files, Result};

/// How to build and boot a program. The default suits a file that identifies its machine.
#[derive(Clone, Debug, Default)]
pub struct ProgramOptions {
    /// The machine, unless the file identifies it.
    pub machine: Option<&'static Model>,
    /// The source's assembler. Otherwise each one for the CPU is tried.
    pub dialect: Option<Dialect>,
    /// Constants that the source can test.
    pub defines: Vec<(String, i64)>,
    /// Additional directories to search for included files.
    pub include: Vec<PathBuf>,
    /// Files of symbols, and of source lines where their format has them.
    pub symbols: Vec<PathBuf>,
    /// Real firmware. A file needs no slot name if the machine has one slot.
    pub roms: Vec<(Option<String>, PathBuf)>,
    /// Values for the machine's hardware options. The others keep their defaults.
    pub settings: Vec<MachineSetting>,
    /// Where a raw binary is loaded, instead of the machine's usual address.
    pub origin: Option<u16>,
    /// The symbol or address at which to start.
    pub entry: Option<String>,
    /// A disk or tape image to attach for a program in another file.
    pub disk: Option<PathBuf>,
    /// The program to start from a disk or tape image, instead of its first.
    pub file: Option<String>,
    /// The file system for all these paths.
    pub files: Files,
}

impl ProgramOptions {
    /// The defaults for the machine with this name.
    pub fn for_machine(name: &str) -> Result<Self> {
        Ok(Self {
            machine: Some(find_model(name)?),
            ..Self::default()
        })
    }

    pub(super) fn boot_options(&self, model: &Model) -> Result<Options> {
        let mut options = Options::default();
        for setting in &self.settings {
            setting.apply(model, &mut options)?;
        }
        reject_duplicate("option", self.settings.iter().map(|setting| setting.name()))?;
        let media_options = [("disk", self.disk.is_some()), ("file", self.file.is_some())];
        if let Some((name, _)) = media_options.iter().find(|(_, is_given)| *is_given)
            && !model.extensions.contains(&"d64")
        {
            let message = format!("the option `{name}` does not apply to {}", model.name);
            return Err(Error::new(message));
        }
        if let Some(path) = &self.disk {
            options.disk = Some(self.files.read(path)?.into_owned());
        }
        options.start_file.clone_from(&self.file);
        let slots = || model.roms.iter().map(|slot| slot.name);
        let rom = |(name, path): &(Option<String>, PathBuf)| {
            let slot = match (name, model.roms) {
                (_, []) => Err(Error::new(format!("{} takes no ROM", model.name))),
                (None, [only]) => Ok(only.name),
                (None, _) => {
                    let names = slots().collect::<Vec<_>>().join(", ");
                    Err(Error::new(format!("which ROM is {}?", path.display()))
                        .help(format!("give NAME=FILE, where NAME is one of {names}")))
                }
                (Some(name), _) => (slots().find(|slot| slot.eq_ignore_ascii_case(name)))
                    .ok_or_else(|| Error::unknown("ROM", name, slots())),
            }?;
            Ok((slot, self.files.read(path)?.into_owned()))
        };
        let roms: Vec<_> = self.roms.iter().map(rom).collect::<Result<_>>()?;
        reject_duplicate("ROM", roms.iter().map(|&(slot, _)| slot))?;
        reject_duplicate(
            "constant",
            self.defines.iter().map(|(name, _)| name.as_str()),
        )?;
        Ok(Options { roms, ..options })
    }
}

/// Only one of two values for a name could be applied.
fn reject_duplicate<'a>(kind: &str, mut names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = BTreeSet::new();
    match names.find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::new(format!("the {kind} `{name}` is given twice"))),
        None => Ok(()),
    }
}

/// One of [`ProgramOptions::defines`], if `name` can be a symbol.
#[doc(hidden)]
pub fn define(name: &str, value: i64) -> Result<(String, i64)> {
    let name = name.trim();
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_';
    if !name.starts_with(is_letter) || !name.chars().all(|c| is_letter(c) || c.is_ascii_digit()) {
        return Err(Error::new(format!(
            "`{name}` cannot be the name of a symbol"
        )));
    }
    Ok((name.into(), value))
}

/// The machine with this name, or an error that lists the choices.
pub fn find_model(name: &str) -> Result<&'static Model> {
    Model::named(name.trim())
        .ok_or_else(|| Error::unknown("machine", name, MODELS.iter().map(|model| model.name)))
}
