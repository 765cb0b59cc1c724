//! Explains a check's errors, and saves their screenshots.

use std::path::Path;

use super::goldens::file_stem;
use super::outcome::{Figure, Outcome};
use crate::trace::Explanation;
use crate::{Hash, Session, write_atomically};

/// Each explanation replays the run, and later errors often follow from the first.
const MAX_EXPLAINED_COUNT: usize = 3;

/// Explains the errors of `outcome`, which occurred in `session`. Screenshots go in `directory`.
pub(super) fn explain_errors(outcome: &mut Outcome, session: &Session, directory: Option<&Path>) {
    for slot in outcome.errors.iter_mut().take(MAX_EXPLAINED_COUNT) {
        let Explanation { error, screenshot } = session.explain(slot.clone());
        *slot = error;
        let Some(screenshot) = screenshot else {
            continue;
        };
        let png = screenshot.png();
        if let Some(directory) = directory {
            // The hash distinguishes the scenarios that use one name.
            let hash = Hash::of(&png).to_string();
            let path = directory.join(format!("{}-{hash:.8}.png", file_stem(&outcome.name)));
            *slot = slot.clone().note(match write_atomically(&path, &png) {
                Ok(()) => format!("screenshot: {}", path.display()),
                Err(error) => error.message().into(),
            });
        }
        if outcome.figures.iter().all(|figure| figure.png != png) {
            let caption = "the screen at the failure".into();
            outcome.figures.push(Figure { caption, png });
        }
    }
}
