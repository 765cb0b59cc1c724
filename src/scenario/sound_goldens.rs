//! Stored sounds. Each is one JSON file beside the frames' goldens, so it is replaced in one step.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use beamcheck_machines::{Cycles, SidRevision, SoundChip, SoundChipState, SoundWrite};
use beamcheck_sound::{FrameWrite, Sound};
use serde::{Deserialize, Serialize};

use super::goldens::{GoldenChange, file_stem};
use crate::{Error, Files, Result, write_atomically};

const VERSION: u32 = 1;
const EXTENSION: &str = ".sound.json";
/// A file of this many stays under the size limit of inputs.
pub(super) const MAX_WRITE_COUNT: usize = 300_000;
const CLOCK_RATES: std::ops::RangeInclusive<u32> = 500_000..=8_000_000;

/// The frame, cycle, chip, register and value.
type Row = (u32, u64, String, u8, u8);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SoundFile {
    version: u32,
    name: String,
    cycles_per_second: u32,
    cycles: u64,
    /// Only for listening: they are not compared.
    initial_registers: BTreeMap<String, Vec<u8>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    sid_is_8580: bool,
    #[serde(skip_serializing)]
    writes: Vec<Row>,
}

/// The sound goldens in one directory.
#[derive(Debug)]
pub(super) struct SoundGoldens {
    pub files: Files,
    pub directory: PathBuf,
}

impl SoundGoldens {
    fn get_path(&self, name: &str) -> PathBuf {
        self.directory.join(file_stem(name) + EXTENSION)
    }

    pub fn read(&self, name: &str) -> Result<Option<Sound>> {
        let path = self.get_path(name);
        if !self.files.exists(&path) {
            return Ok(None);
        }
        let sound = parse_sound(self.files.read_text(&path)?.text());
        sound.map(Some).map_err(|reason| {
            Error::new(format!(
                "{} is not a sound golden: {reason}",
                path.display()
            ))
        })
    }

    /// The files that are not those of the `needed` names.
    fn list_stale(&self, needed: &BTreeSet<&str>) -> Vec<PathBuf> {
        let needed = BTreeSet::from_iter(needed.iter().map(|name| file_stem(name) + EXTENSION));
        let mut paths = self
            .files
            .list(&self.directory)
            .ok()
            .flatten()
            .unwrap_or_default();
        let depth = Path::new(".").join(&self.directory).components().count() + 1;
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(EXTENSION)
                && !needed.contains(&*name)
                && Path::new(".").join(path).components().count() == depth
        });
        paths.sort();
        paths
    }

    pub fn list_stale_warnings(&self, needed: &BTreeSet<&str>) -> Vec<Error> {
        let create_warning = |path: PathBuf| {
            Error::new(format!("stale golden {}: no step names it", path.display()))
                .help("`beamcheck test --bless`, with no filter or shard, removes it")
        };
        self.list_stale(needed)
            .into_iter()
            .map(create_warning)
            .collect()
    }

    /// Stores the `new` sounds, and removes any that are not `needed`, if that is given.
    pub fn bless(
        &self,
        new: &BTreeMap<&str, &Sound>,
        needed: Option<&BTreeSet<&str>>,
    ) -> Result<Vec<GoldenChange>> {
        let mut changes = Vec::new();
        for (&name, sound) in new {
            let path = self.get_path(name);
            let describe = if path.exists() {
                GoldenChange::Changed
            } else {
                GoldenChange::Added
            };
            write_atomically(&path, format_sound(name, sound).as_bytes())?;
            changes.push(describe(name.into(), path));
        }
        for path in needed
            .map(|needed| self.list_stale(needed))
            .unwrap_or_default()
        {
            fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, &cause))?;
            changes.push(GoldenChange::Removed(
                path.file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
            ));
        }
        Ok(changes)
    }
}

/// One write to a line, so that a change can be reviewed as a diff.
fn format_sound(name: &str, sound: &Sound) -> String {
    let states = sound.list_initial_states();
    let header = SoundFile {
        version: VERSION,
        name: name.into(),
        cycles_per_second: sound.cycles_per_second,
        cycles: sound.length.0,
        sid_is_8580: states
            .iter()
            .any(|state| state.sid_revision == SidRevision::Mos8580),
        initial_registers: (states
            .into_iter()
            .map(|state| (state.chip.name().into(), state.registers)))
        .collect(),
        writes: Vec::new(),
    };
    let header = serde_json::to_string(&header).expect("a header is valid JSON");
    let rows = sound.writes.iter().map(|&FrameWrite { frame, write }| {
        let SoundWrite {
            time,
            chip,
            register,
            value,
        } = write;
        format!(
            "\n[{frame},{},\"{}\",{register},{value}]",
            time.0,
            chip.name()
        )
    });
    format!(
        "{},\"writes\":[{}\n]}}\n",
        &header[..header.len() - 1],
        Vec::from_iter(rows).join(",")
    )
}

fn parse_sound(text: &str) -> Result<Sound, String> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let Header { version } = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if version != VERSION {
        return Err(format!(
            "it has format version {version}, and this beamcheck reads {VERSION}"
        ));
    }
    let file: SoundFile = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if !CLOCK_RATES.contains(&file.cycles_per_second) {
        return Err(format!("`cycles_per_second` is not in {CLOCK_RATES:?}"));
    }
    if !file.writes.is_sorted_by_key(|row| (row.0, row.1)) {
        return Err("its writes are not in order of time".into());
    }
    let find_chip = |name: &str| {
        (SoundChip::ALL.into_iter().find(|chip| chip.name() == name))
            .ok_or_else(|| format!("there is no chip `{name}`"))
    };
    let sid_revision = if file.sid_is_8580 {
        SidRevision::Mos8580
    } else {
        SidRevision::Mos6581
    };
    let chips = file.initial_registers.into_iter().map(|(name, registers)| {
        Ok(SoundChipState {
            chip: find_chip(&name)?,
            registers,
            sid_revision,
        })
    });
    let writes = file
        .writes
        .into_iter()
        .map(|(frame, time, chip, register, value)| {
            let write = SoundWrite {
                time: Cycles(time),
                chip: find_chip(&chip)?,
                register,
                value,
            };
            Ok(FrameWrite { frame, write })
        });
    Ok(Sound {
        cycles_per_second: file.cycles_per_second,
        length: Cycles(file.cycles),
        chips: chips.collect::<Result<_, String>>()?,
        lead_time: Cycles(0),
        earlier_writes: Vec::new(),
        writes: writes.collect::<Result<_, String>>()?,
    })
}
