//! The hashes and images that are stored beside a scenario.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::step::FrameCheck;
use crate::{Crop, Error, Files, Frame, Hash, Program, Result, write_atomically};

const VERSION: u32 = 1;
const INDEX: &str = "hashes.json";

/// A frame's hash, and everything besides the program that it depends on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Golden {
    /// The SHA-256 of the palette indices.
    pub sha256: Hash,
    /// The name of its image, in the same directory.
    pub png: String,
    /// The machine.
    pub machine: String,
    /// The part of the framebuffer that was captured.
    pub crop: Crop,
    /// The areas that count as palette index 0: x, y, width and height.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mask: Vec<[usize; 4]>,
    /// The hash of each real ROM. There are none with the HLE firmware.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub firmware: BTreeMap<String, Hash>,
    /// The other emulators, with their versions, that drew the same pixels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub witnesses: Vec<String>,
    /// Why no other emulator has confirmed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unwitnessed: Option<String>,
}

impl Golden {
    pub(super) fn new(frame: &Frame, check: &FrameCheck, program: &Program) -> Self {
        let roms = program.boot_options().roms.iter();
        Self {
            sha256: frame.sha256(),
            png: format!("{}.png", file_stem(&check.name)),
            machine: program.model().name.into(),
            crop: check.crop,
            mask: check.mask.clone(),
            firmware: roms
                .map(|(name, bytes)| ((*name).into(), Hash::of(bytes)))
                .collect(),
            witnesses: Vec::new(),
            unwitnessed: None,
        }
    }

    /// Describes each capture setting in which `actual` differs from this golden.
    pub(super) fn differences(&self, actual: &Self) -> Vec<String> {
        let conditions = |golden: &Self| {
            let roms = golden.firmware.iter();
            let roms: Vec<_> = roms
                .map(|(name, hash)| format!("{name} {:.8}", hash.to_string()))
                .collect();
            [
                format!("the machine `{}`", golden.machine),
                format!("the crop `{:?}`", golden.crop).to_lowercase(),
                match &golden.mask[..] {
                    [] => "no mask".into(),
                    mask => format!("the mask {mask:?}"),
                },
                match &roms[..] {
                    [] => "the HLE firmware".into(),
                    _ => format!("real firmware ({})", roms.join(", ")),
                },
            ]
        };
        (conditions(self).into_iter().zip(conditions(actual)))
            .filter(|(stored, actual)| stored != actual)
            .map(|(stored, actual)| {
                format!("the golden was made with {stored}, and this frame with {actual}")
            })
            .collect()
    }
}

/// A name that is safe on every file system, and differs whenever `name` does.
pub(super) fn file_stem(name: &str) -> String {
    let stem = sanitize_name(name);
    // Windows takes these as devices, whatever follows the first dot. No other stem has a `+`.
    match stem.split('.').next().unwrap_or_default().as_bytes() {
        b"con" | b"prn" | b"aux" | b"nul" => format!("+{stem}"),
        [b'c', b'o', b'm', digit] | [b'l', b'p', b't', digit] if digit.is_ascii_digit() => {
            format!("+{stem}")
        }
        _ => stem,
    }
}

fn sanitize_name(name: &str) -> String {
    let is_safe = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
    let safe = name.chars().take(60).map(|c| c.to_ascii_lowercase());
    let safe: String = safe.map(|c| if is_safe(c) { c } else { '-' }).collect();
    if safe == name && !name.is_empty() {
        return safe;
    }
    format!(
        "{}.{:.8}",
        safe.trim_matches('-'),
        Hash::of(name.as_bytes()).to_string()
    )
    .trim_start_matches('.')
    .into()
}

/// A change that blessing made to the golden with this name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GoldenChange {
    /// It is new, and its image is here.
    Added(String, PathBuf),
    /// It has another hash, and its image is here.
    Changed(String, PathBuf),
    /// No step refers to it.
    Removed(String),
}

impl fmt::Display for GoldenChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Added(name, path) => write!(formatter, "added `{name}`: {}", path.display()),
            Self::Changed(name, path) => write!(formatter, "changed `{name}`: {}", path.display()),
            Self::Removed(name) => write!(formatter, "removed `{name}`, which no step names"),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Index {
    version: u32,
    frames: BTreeMap<String, Golden>,
}

/// One scenario's goldens.
#[derive(Debug)]
pub(super) struct Goldens {
    files: Files,
    directory: PathBuf,
    frames: BTreeMap<String, Golden>,
}

impl Goldens {
    /// Those of `scenario.toml` are in `goldens`, and those of `NAME.toml` in `NAME.goldens`.
    pub fn read(files: Files, scenario: &Path) -> Result<Self> {
        let directory = match scenario.file_stem() {
            Some(stem) if stem == "scenario" => scenario.with_file_name("goldens"),
            _ => scenario.with_extension("goldens"),
        };
        let index = directory.join(INDEX);
        let frames = if files.exists(&index) {
            read_index(files, &index)?
        } else {
            BTreeMap::new()
        };
        Ok(Self {
            files,
            directory,
            frames,
        })
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn get(&self, name: &str) -> Option<&Golden> {
        self.frames.get(name)
    }

    /// The image of a golden, if one with its hash is there.
    pub fn read_image(&self, name: &str, palette: &'static [[u8; 3]]) -> Option<Frame> {
        (self.read_image_at(name, &self.image_path(name), palette))
            .or_else(|| self.read_image_at(name, &self.pending_path(name), palette))
            .or_else(|| self.read_image_at(name, &self.find_reserved_path(name)?, palette))
    }

    fn read_image_at(&self, name: &str, path: &Path, palette: &'static [[u8; 3]]) -> Option<Frame> {
        let hash = self.get(name)?.sha256;
        Frame::decode(&self.files.read(path).ok()?, palette).filter(|frame| frame.sha256() == hash)
    }

    /// Moves each pending image that has its golden's hash to its final path, and removes any other.
    fn commit_pending_images<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<()> {
        for name in names {
            let (pending, path) = (self.pending_path(name), self.image_path(name));
            match self.read_image_at(name, &pending, &[]) {
                Some(_) => fs::rename(&pending, &path),
                None if pending.exists() => fs::remove_file(&pending),
                None => Ok(()),
            }
            .map_err(|cause| Error::io("write", &path, &cause))?;
        }
        Ok(())
    }

    fn image_path(&self, name: &str) -> PathBuf {
        self.directory.join(format!("{}.png", file_stem(name)))
    }

    /// Where a golden with a device's name had its image before it was escaped. Windows cannot have such a file.
    fn find_reserved_path(&self, name: &str) -> Option<PathBuf> {
        let stem = sanitize_name(name);
        let is_reserved = !cfg!(windows) && stem != file_stem(name);
        is_reserved.then(|| self.directory.join(format!("{stem}.png")))
    }

    /// The temporary path of a new image, until the index has its hash.
    fn pending_path(&self, name: &str) -> PathBuf {
        self.image_path(name).with_extension("png.new")
    }

    /// A warning for each golden that is not `needed`.
    pub fn list_stale_warnings(&self, needed: &BTreeSet<&str>) -> Vec<Error> {
        let stale = self
            .frames
            .keys()
            .filter(|name| !needed.contains(name.as_str()));
        let warning = |name| {
            let index = self.directory.join(INDEX);
            Error::new(format!(
                "stale golden `{name}` in {}: no step names it",
                index.display()
            ))
            .help("`beamcheck test --bless`, with no filter or shard, removes it")
        };
        stale.map(warning).collect()
    }

    /// Stores `new` goldens with their images, and drops any that are not `needed`, if that is given.
    ///
    /// If the process is killed at any point, every hash in the index has its image: new images are written
    /// under other names, then the index is replaced in one step, and only then do old images go.
    pub fn bless(
        scenario: &Path,
        new: &BTreeMap<&str, (&Golden, &[u8])>,
        needed: Option<&BTreeSet<&str>>,
    ) -> Result<Vec<GoldenChange>> {
        // Shards may bless at once, so each one reads the index again while it holds the lock.
        let lock = open_lock_file(scenario).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(|cause| Error::io("lock", scenario, &cause))?;
        let mut goldens = Self::read(Files::Disk, scenario)?;
        let before = goldens.frames.clone();
        // An earlier blessing may have been killed.
        goldens.commit_pending_images(before.keys().map(String::as_str))?;
        let mut golden_changes = Vec::new();
        for (&name, &(golden, png)) in new {
            let (mut golden, path) = (golden.clone(), goldens.image_path(name));
            match before.get(name) {
                Some(old) if old.sha256 == golden.sha256 => {
                    golden.witnesses = old.witnesses.clone();
                    golden.unwitnessed = old.unwitnessed.clone();
                }
                Some(_) => golden_changes.push(GoldenChange::Changed(name.into(), path)),
                None => golden_changes.push(GoldenChange::Added(name.into(), path)),
            }
            goldens.frames.insert(name.into(), golden);
            if goldens
                .read_image_at(name, &goldens.image_path(name), &[])
                .is_none()
            {
                write_atomically(&goldens.pending_path(name), png)?;
            }
        }
        let is_stale = |name: &String| needed.is_some_and(|needed| !needed.contains(name.as_str()));
        goldens.frames.retain(|name, _| !is_stale(name));
        if goldens.frames != before {
            goldens.write_index()?;
        }
        goldens.commit_pending_images(new.keys().copied())?;
        // A missing image is not an error.
        for name in before
            .keys()
            .filter(|name| is_stale(name) || new.contains_key(name.as_str()))
        {
            _ = goldens.find_reserved_path(name).map(fs::remove_file);
        }
        for name in before.into_keys().filter(is_stale) {
            _ = fs::remove_file(goldens.image_path(&name));
            golden_changes.push(GoldenChange::Removed(name));
        }
        Ok(golden_changes)
    }

    fn write_index(&self) -> Result<()> {
        let index = Index {
            version: VERSION,
            frames: self.frames.clone(),
        };
        let text = serde_json::to_string_pretty(&index).expect("an index is valid JSON") + "\n";
        write_atomically(&self.directory.join(INDEX), text.as_bytes())
    }
}

/// On Windows a lock on the scenario itself would stop other processes from reading it.
fn open_lock_file(scenario: &Path) -> std::io::Result<File> {
    if !cfg!(windows) {
        return File::open(scenario);
    }
    let hash = Hash::of(scenario.canonicalize()?.as_os_str().as_encoded_bytes());
    let path = std::env::temp_dir().join(format!("beamcheck-{hash}.lock"));
    (File::options().create(true).truncate(false).write(true)).open(path)
}

fn read_index(files: Files, path: &Path) -> Result<BTreeMap<String, Golden>> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let file = files.read_text(path)?;
    let to_error = |cause: serde_json::Error| {
        Error::new(format!("{} is malformed: {cause}", path.display()))
            .at(file.line(cause.line()))
            .help("restore it from version control, or delete it and bless again")
    };
    let Header { version } = serde_json::from_str(file.text()).map_err(to_error)?;
    if version != VERSION {
        let path = path.display();
        return Err(Error::new(format!(
            "{path} is in format version {version}, and this beamcheck reads version {VERSION}"
        )));
    }
    Ok(serde_json::from_str::<Index>(file.text())
        .map_err(to_error)?
        .frames)
}
