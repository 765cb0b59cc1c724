//! Keeps output options from overwriting a user's files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use beamcheck::{Error, Files, Result};

/// What an output option writes.
#[derive(Clone, Copy)]
pub enum Format {
    Html,
    Junit,
    Lcov,
    Png,
    Trace,
    Wav,
}

impl Format {
    fn description(self) -> &'static str {
        match self {
            Self::Html => "a beamcheck report",
            Self::Junit => "JUnit XML",
            Self::Lcov => "LCOV coverage",
            Self::Png => "a PNG",
            Self::Trace => "a trace",
            Self::Wav => "a WAV file",
        }
    }

    /// Whether a file with this extension and these first bytes is an earlier output of this format.
    fn matches(self, extension: &str, prefix: &[u8]) -> bool {
        let text = String::from_utf8_lossy(prefix);
        match self {
            Self::Html => text.contains("<title>beamcheck"),
            Self::Junit => text.contains("<testsuite") || extension == "xml" && !text.contains('<'),
            Self::Lcov => text.starts_with("TN:") || matches!(extension, "info" | "lcov"),
            Self::Png => prefix.starts_with(b"\x89PNG") || matches!(extension, "png" | "apng"),
            Self::Wav => prefix.get(8..12) == Some(b"WAVE") || extension == "wav",
            Self::Trace => {
                text.trim_start().starts_with("cycle takes") || matches!(extension, "log" | "trace")
            }
        }
    }
}

/// The files that a command's options name for output.
#[derive(Default)]
pub struct OutputFiles(Vec<(&'static str, PathBuf)>);

impl OutputFiles {
    /// Adds the `path` of an `option`, if it was given. Fails if the file holds anything but `format`.
    pub fn add(&mut self, option: &'static str, path: Option<&Path>, format: Format) -> Result<()> {
        // A device such as /dev/stdout loses nothing.
        let Some(path) =
            path.filter(|path| !path.starts_with("/dev") || path.starts_with("/dev/shm"))
        else {
            return Ok(());
        };
        let resolve = |path: &Path| {
            path.canonicalize()
                .or_else(|_| std::path::absolute(path))
                .ok()
        };
        if let Some((other, _)) = self
            .0
            .iter()
            .find(|(_, other)| resolve(other) == resolve(path))
        {
            let path = path.display();
            return Err(Error::new(format!(
                "`{other}` and `{option}` both write {path}"
            )));
        }
        self.0.push((option, path.into()));
        if !path.is_file() {
            return Ok(());
        }
        let mut prefix = Vec::new();
        (File::open(path).and_then(|file| file.take(1024).read_to_end(&mut prefix)))
            .map_err(|cause| Error::io("read", path, &cause))?;
        let extension = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        if !prefix.is_empty() && !format.matches(&extension, &prefix) {
            let reason = format!("is not {}", format.description());
            return Err(describe_overwrite(option, path, &reason));
        }
        if matches!(format, Format::Png) && path.with_file_name("hashes.json").is_file() {
            return Err(describe_overwrite(option, path, "is among stored goldens"));
        }
        Ok(())
    }

    /// Fails if the command has read any of them. Call it once all inputs are loaded.
    pub fn reject_inputs(&self) -> Result<()> {
        match self
            .0
            .iter()
            .find(|(_, path)| Files::was_read_from_disk(path))
        {
            Some((option, path)) => Err(describe_overwrite(option, path, "this run reads")),
            None => Ok(()),
        }
    }
}

fn describe_overwrite(option: &str, path: &Path, reason: &str) -> Error {
    let path = path.display();
    Error::new(format!("`{option}` would overwrite {path}, which {reason}")).help(format!(
        "the value of `{option}` is where its output goes: give another path"
    ))
}
