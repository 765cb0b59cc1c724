//! A game that is played frame by frame, and recorded as the steps of a test.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use beamcheck::scenario::TestPrefix;
use beamcheck::session::MAX_FRAMES;
use beamcheck::sound::Synthesizer;
use beamcheck::{Crop, Error, Hash, Result, Session};
use toml::Value;

/// A rewind replays from the last copy of the session before its target.
const COPY_INTERVAL: usize = 100;
const MAX_COPY_COUNT: usize = 128;

/// One frame of the recording.
#[derive(Clone, PartialEq)]
struct PlayedFrame {
    keys: Vec<String>,
    /// Its hash, if it is a golden frame, which is a step of its own.
    golden: Option<Hash>,
}

impl PlayedFrame {
    fn is_same_step(&self, other: &Self) -> bool {
        self == other && self.golden.is_none()
    }
}

pub struct Game {
    /// The test up to the first recorded frame.
    start: TestPrefix,
    /// Where recordings are saved.
    directory: PathBuf,
    session: Session,
    frames: Vec<PlayedFrame>,
    /// Recent sessions, each with the number of frames that it has played.
    copies: VecDeque<(usize, Session)>,
    /// Why the last frame did not finish. Only a rewind can follow it.
    error: Option<Error>,
    /// `None` until a frame is played after the start or a rewind.
    synthesizer: Option<Synthesizer>,
}

impl Game {
    pub fn new(mut start: TestPrefix, directory: PathBuf) -> Result<Self> {
        start.session.program().require_display()?;
        start.session.set_exit_allowed(false);
        // From the end of a frame, a `frame` step takes exactly one more.
        if !start.session.at_frame_end() {
            start.session.frames(1)?;
            start.steps.push("{ frames = 1 }".into());
        }
        Ok(Self {
            session: start.session.clone(),
            start,
            directory,
            frames: Vec::new(),
            copies: VecDeque::new(),
            error: None,
            synthesizer: None,
        })
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn start_session(&self) -> &Session {
        &self.start.session
    }

    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    /// Plays `count` frames with `keys` held, unless the program stops first, and returns their sound.
    pub fn play(&mut self, keys: Vec<String>, count: usize) -> Result<Vec<i16>> {
        let program = self.session.program();
        (keys.iter()).try_for_each(|name| program.key(name).map(drop))?;
        if self.frames.len() + count > MAX_FRAMES as usize {
            return Err(Error::new(format!(
                "a recording has at most {MAX_FRAMES} frames"
            )));
        }
        let frame = PlayedFrame { keys, golden: None };
        let mut synthesizer =
            (self.synthesizer.take()).unwrap_or_else(|| self.create_synthesizer());
        let mut samples = Vec::new();
        for _ in 0..count {
            self.play_frame(frame.clone());
            synthesizer.run(
                self.session.take_sound_writes(),
                self.session.now(),
                &mut samples,
            );
        }
        self.synthesizer = Some(synthesizer);
        Ok(samples)
    }

    fn create_synthesizer(&mut self) -> Synthesizer {
        // The registers already have the writes of any frames that were replayed.
        self.session.take_sound_writes();
        let (chips, program) = (
            self.session.machine().list_sound_chips(),
            self.session.program(),
        );
        Synthesizer::new(&chips, program.cycles_per_second(), self.session.now())
    }

    /// Keys change exactly as they do between the steps of a test, so that it repeats every cycle.
    fn play_frame(&mut self, frame: PlayedFrame) {
        if self.error.is_some() {
            return;
        }
        let continues_step = (self.frames.last()).is_some_and(|last| last.is_same_step(&frame));
        let result = match continues_step {
            true => Ok(()),
            false => self.session.replace_held_keys(&frame.keys),
        };
        let result = result.and_then(|()| self.session.frames(1));
        self.error = result.err().map(|error| self.session.explain(error).error);
        self.frames.push(frame);
        if self.error.is_none() && self.frames.len().is_multiple_of(COPY_INTERVAL) {
            (self.copies).push_back((self.frames.len(), self.session.clone()));
            (self.copies).drain(..self.copies.len().saturating_sub(MAX_COPY_COUNT));
        }
    }

    /// Removes the last `count` frames from the recording.
    pub fn rewind(&mut self, count: usize) {
        let target = self.frames.len().saturating_sub(count);
        self.frames.truncate(target);
        self.copies.retain(|&(length, _)| length <= target);
        let copy = self.copies.back().cloned();
        let (length, session) = copy.unwrap_or_else(|| (0, self.start.session.clone()));
        (self.session, self.error, self.synthesizer) = (session, None, None);
        for frame in self.frames.split_off(length) {
            self.play_frame(frame);
        }
    }

    /// Makes the last frame a golden frame. If none has been played, that is one without keys.
    pub fn add_golden(&mut self) -> Result<()> {
        if self.error.is_some() {
            return Err(Error::new(
                "the last frame did not finish, so it cannot be a golden",
            ));
        }
        let keys = (self.frames.last()).map_or(Vec::new(), |last| last.keys.clone());
        self.rewind(1);
        let mut preview = self.session.clone_without_monitors();
        preview.replace_held_keys(&keys)?;
        let golden = Some(preview.frame(Crop::Full)?.sha256());
        self.play_frame(PlayedFrame { keys, golden });
        Ok(())
    }

    /// The `[[test]]` table of the recording.
    pub fn format_test(&self) -> String {
        let mut steps = self.start.steps.clone();
        let mut frame_number = self.start.session.machine().frames();
        for run in self.frames.chunk_by(PlayedFrame::is_same_step) {
            frame_number += run.len() as u64;
            let hold = match &run[0].keys[..] {
                [] => String::new(),
                keys => format!("hold = {}, ", Value::from(keys.to_vec())),
            };
            steps.push(match run[0].golden {
                Some(hash) => {
                    format!("{{ {hold}frame = \"frame-{frame_number}\", sha256 = \"{hash}\" }}")
                }
                None => format!("{{ {hold}frames = {} }}", run.len()),
            });
        }
        let steps = String::from_iter(steps.iter().map(|step| format!("  {step},\n")));
        let (cases, allow) = (
            self.start.cases.as_deref().unwrap_or_default(),
            self.format_allow(),
        );
        format!("[[test]]\nname = \"recorded play\"\n{cases}{allow}steps = [\n{steps}]\n")
    }

    fn format_allow(&self) -> String {
        let mut hazards = self.session.hazards();
        hazards.retain(|hazard| !hazard.is_allowed(&self.start.allowed));
        let entries =
            (hazards.iter()).flat_map(|hazard| hazard.format_allowances(self.session.program()));
        match Vec::from_iter(BTreeSet::from_iter(entries)) {
            entries if entries.is_empty() => String::new(),
            entries => format!(
                "# Play raised these hazards. Remove each entry to see its cause.\nallow = {}\n",
                Value::from(entries)
            ),
        }
    }

    /// Writes the recording as a scenario, under the first name that no file has.
    pub fn save(&self) -> Result<PathBuf> {
        if self.frames.is_empty() {
            return Err(Error::new("no frame has been played"));
        }
        let text = format!("{}\n{}", self.start.header, self.format_test());
        let mut number = 0;
        loop {
            number += 1;
            let path = self.directory.join(format!("recording-{number}.toml"));
            match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
                Ok(()) => return Ok(path),
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(Error::io("write", &path, &cause)),
            }
        }
    }
}
