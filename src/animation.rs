//! A run's frames as an animated PNG.

use std::path::Path;

use beamcheck_machines::Cycles;

use crate::session::{Recording, check_maximum};
use crate::{Crop, Error, Frame, Result, Session, write_atomically};

/// The maximum number of frames in a recording.
const MAX_RECORDED_FRAMES: u64 = 30_000;

/// An animated PNG that plays at the machine's own speed.
#[derive(Clone, Debug)]
pub struct Animation(Vec<u8>);

impl Animation {
    /// Runs for `count` frames, and records each one.
    pub fn record(session: &mut Session, count: u64, crop: Crop) -> Result<Self> {
        Self::encode(session, count, crop, &mut |session| session.frames(1))
    }

    /// The frames of `recording` from `start`, or its last `max_count`, and the two that show its
    /// final state.
    pub fn replay(recording: &Recording, start: Cycles, max_count: Option<u64>) -> Result<Self> {
        let (mut session, mut playback) = recording.replay();
        let end_frame = recording.frame_count() + 2;
        playback.run_to(&mut session, start);
        while max_count.is_some_and(|count| session.machine().frames() + count < end_frame)
            && playback.run_frame(&mut session)
        {}
        let count = end_frame.saturating_sub(session.machine().frames()).max(1);
        Self::encode(&mut session, count, Crop::Full, &mut |session| {
            // A program that has stopped shows its last frame.
            playback.run_frame(session);
            Ok(())
        })
    }

    fn encode(
        session: &mut Session,
        count: u64,
        crop: Crop,
        run_frame: &mut dyn FnMut(&mut Session) -> Result<()>,
    ) -> Result<Self> {
        const TICKS_PER_SECOND: u16 = 50_000;
        check_maximum(count, MAX_RECORDED_FRAMES, "recorded frames")?;
        let to_error = |cause: png::EncodingError| Error::new(format!("cannot record: {cause}"));
        let clock = u64::from(session.program().cycles_per_second());
        let mut bytes = Vec::new();
        let mut encoder = session.capture_framebuffer(crop)?.encoder(&mut bytes);
        encoder.set_animated(count as u32, 0).map_err(to_error)?;
        let mut writer = encoder.write_header().map_err(to_error)?;
        let mut previous: Option<Frame> = None;
        for _ in 0..count {
            let start = session.now();
            run_frame(session)?;
            let frame = session.capture_framebuffer(crop)?;
            let ticks = (session.now() - start).0 * u64::from(TICKS_PER_SECOND) / clock;
            // Only the rows that have changed are stored, and at least one.
            let width = frame.width();
            let row = |y: usize| y * width..(y + 1) * width;
            let mut changed = (0..frame.height()).filter(|&y| {
                previous
                    .as_ref()
                    .is_none_or(|old| old.pixels()[row(y)] != frame.pixels()[row(y)])
            });
            let top = changed.next().unwrap_or(0);
            let end = changed.next_back().unwrap_or(top) + 1;
            (writer.reset_frame_position())
                .and_then(|()| writer.set_frame_dimension(width as u32, (end - top) as u32))
                .and_then(|()| writer.set_frame_position(0, top as u32))
                .and_then(|()| writer.set_frame_delay(ticks as u16, TICKS_PER_SECOND))
                .and_then(|()| writer.write_image_data(&frame.pixels()[top * width..end * width]))
                .map_err(to_error)?;
            previous = Some(frame);
        }
        writer.finish().map_err(to_error)?;
        Ok(Self(bytes))
    }

    /// The file's bytes.
    pub fn into_png(self) -> Vec<u8> {
        self.0
    }

    /// Writes it to a file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.0)
    }
}
