//! The step `sound`: comparing with a golden, and choosing what to bless.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use beamcheck_sound::Sound;

use super::goldens::file_stem;
use super::outcome::{MAX_AUDIO_SECONDS, Outcome, SoundOutcome};
use super::sound_goldens::{MAX_WRITE_COUNT, SoundGoldens};
use super::step::SoundCheck;
use crate::{Error, Hash, Result, write_atomically};

/// The outcome, and the error if it fails its test. The audio of a failure goes in `failure_directory`.
pub(super) fn compare(
    actual: Sound,
    check: &SoundCheck,
    goldens: &SoundGoldens,
    is_blessed: bool,
    failure_directory: Option<&Path>,
) -> Result<(SoundOutcome, Option<Error>)> {
    let (name, count) = (&check.name, actual.writes.len());
    if count > MAX_WRITE_COUNT {
        let message = format!(
            "the sound `{name}` has {count} writes, and a golden at most {MAX_WRITE_COUNT}"
        );
        return Err(Error::new(message).help("divide the step"));
    }
    let expected = goldens.read(name)?;
    let mismatch =
        (expected.as_ref()).and_then(|expected| actual.find_mismatch(expected, check.timing));
    let outcome = SoundOutcome {
        name: name.clone(),
        timing: check.timing,
        matches: expected.is_some() && mismatch.is_none(),
        actual: Arc::new(actual),
        expected: expected.map(Arc::new),
    };
    if outcome.matches || is_blessed {
        return Ok((outcome, None));
    }
    let error = match mismatch {
        Some(mismatch) => {
            let frame = mismatch.frame;
            Error::failed(format!(
                "the sound `{name}` differs from its golden in frame {frame} of the step"
            ))
            .note(format!("expected {}", mismatch.expected))
            .note(format!("  actual {}", mismatch.actual))
        }
        None => Error::failed(format!("the sound `{name}` has no golden")),
    };
    let notes = failure_directory.map(|directory| save_audio(&outcome, directory));
    let error = notes.into_iter().flatten().fold(error, Error::note);
    Ok((
        outcome,
        Some(error.help("if the actual sound is right, run `beamcheck test --bless`")),
    ))
}

/// Writes the expected and the actual audio, and returns a note with the path of each.
fn save_audio(outcome: &SoundOutcome, directory: &Path) -> Vec<String> {
    let to_wav = |sound: &Sound| sound.clone().truncate(MAX_AUDIO_SECONDS).to_wav();
    let actual = to_wav(&outcome.actual);
    // The hash distinguishes the tests and scenarios that use one name.
    let stem = format!(
        "{}-{:.8}",
        file_stem(&outcome.name),
        Hash::of(&actual).to_string()
    );
    let files = [
        ("expected", outcome.expected.as_deref().map(to_wav)),
        ("actual", Some(actual)),
    ];
    let save = |(role, wav): (&str, Option<Vec<u8>>)| {
        let path = directory.join(format!("{stem}.{role}.wav"));
        Some(match write_atomically(&path, &wav?) {
            Ok(()) => format!("{role} audio: {}", path.display()),
            Err(error) => error.message().into(),
        })
    };
    files.into_iter().filter_map(save).collect()
}

/// The sounds of the checks that passed which differ from their goldens. One that matches is left
/// alone, so that its file does not change with every cycle count.
pub(super) fn collect_sounds_to_bless<'a>(
    checks: impl IntoIterator<Item = &'a Outcome>,
) -> Result<BTreeMap<&'a str, &'a Sound>> {
    let passed = checks.into_iter().filter(|check| check.passed());
    let outcomes = Vec::from_iter(passed.flat_map(|check| &check.sounds));
    let mut sounds = BTreeMap::new();
    for outcome in outcomes.iter().filter(|outcome| !outcome.matches) {
        sounds
            .entry(outcome.name.as_str())
            .or_insert(&*outcome.actual);
    }
    for outcome in outcomes {
        let golden = sounds.get(outcome.name.as_str());
        if golden.is_some_and(|golden| {
            outcome
                .actual
                .find_mismatch(golden, outcome.timing)
                .is_some()
        }) {
            return Err(
                Error::new(format!("two different sounds are named `{}`", outcome.name))
                    .help("steps that use one name share its golden: rename one of them"),
            );
        }
    }
    Ok(sounds)
}
