//! The text that is displayed.
//!
//! The text comes from memory as it is now, so a check need not wait for the beam. So do the video
//! registers, except those that the program changes during a frame, as a raster split does. Their
//! writes are replayed on a second VIC-II, which shows how each cell would be drawn.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use beamcheck_vic2::{Clock, Revision, TEXT_SAMPLE_CYCLE, TextLine, Vic2, VideoStandard};

use super::charset;
use super::map::MemoryMap;

const COLUMNS: usize = 40;
const ROWS: usize = 25;
const SPRITE_ENABLE: usize = 0x15;
/// The index under which the video bank is logged, after the VIC-II's registers.
const BANK: usize = 0x2F;
/// Changes that lie closer together than this count as one, such as an AND and then an ORA.
const MIN_SPLIT_CYCLES: u64 = 2 * VideoStandard::Pal.line_cycles();

type Registers = [u8; BANK + 1];

/// The groups of bits in a register that affect text independently.
const fn get_fields(register: usize) -> &'static [u8] {
    match register {
        0x11 => &[0x60, 0x10, 0x08, 0x07],
        0x16 => &[0x10, 0x08, 0x07],
        0x18 => &[0xF0, 0x0E],
        // Interrupts, collisions and the border's colour.
        0x12..=0x14 | 0x19 | 0x1A | 0x1E..=0x20 => &[],
        _ => &[0xFF],
    }
}

#[derive(Clone, Copy)]
struct Change {
    time: u64,
    register: u8,
    /// The bits that it inverted.
    bits: u8,
}

/// A [`Change`] in four bytes. A frame can have thousands, and each snapshot copies them.
#[derive(Clone, Copy)]
struct PackedChange {
    /// The low 16 bits of the time.
    time: u16,
    register: u8,
    bits: u8,
}

impl PackedChange {
    /// `latest_time` must be less than 65,536 cycles after the change.
    #[inline]
    fn unpack(self, latest_time: u64) -> Change {
        Change {
            time: latest_time - u64::from((latest_time as u16).wrapping_sub(self.time)),
            register: self.register,
            bits: self.bits,
        }
    }
}

/// The video registers, and their changes in the frame up to `latest_time`.
pub struct VideoLog {
    standard: VideoStandard,
    registers: Registers,
    changes: VecDeque<PackedChange>,
    /// The time of the latest change.
    latest_time: u64,
}

/// Copies whole slices, whereas `VecDeque::clone` copies one element at a time.
impl Clone for VideoLog {
    fn clone(&self) -> Self {
        let (front, back) = self.changes.as_slices();
        Self {
            changes: [front, back].concat().into(),
            ..*self
        }
    }
}

impl VideoLog {
    pub fn new(standard: VideoStandard) -> Self {
        Self {
            standard,
            registers: [0; _],
            changes: VecDeque::new(),
            latest_time: 0,
        }
    }

    pub fn hash_relative(&self, now: u64, hasher: &mut impl Hasher) {
        (self.registers, self.list_recent_changes(now).count()).hash(hasher);
        for change in self.list_recent_changes(now) {
            (now - change.time, change.register, change.bits).hash(hasher);
        }
    }

    /// The changes less than one frame before `now`.
    fn list_recent_changes(&self, now: u64) -> impl DoubleEndedIterator<Item = Change> + Clone {
        let changes = (self.changes.iter()).map(|change| change.unpack(self.latest_time));
        changes.filter(move |change| change.time + self.standard.frame_cycles() > now)
    }

    /// Records a write to the VIC-II, whose registers repeat every 64 bytes.
    #[inline]
    pub fn record_register(&mut self, time: u64, address: u8, value: u8) {
        if let register @ ..BANK = usize::from(address & 0x3F) {
            self.record(time, register, value);
        }
    }

    pub fn record_bank(&mut self, time: u64, bank: usize) {
        self.record(time, BANK, bank as u8);
    }

    #[inline]
    fn record(&mut self, time: u64, register: usize, value: u8) {
        if get_fields(register).is_empty() || self.registers[register] == value {
            return;
        }
        let previous_time = core::mem::replace(&mut self.latest_time, time);
        let frame_cycles = self.standard.frame_cycles();
        let is_old =
            |change: &PackedChange| change.unpack(previous_time).time + frame_cycles <= time;
        while self.changes.front().is_some_and(is_old) {
            self.changes.pop_front();
        }
        self.changes.push_back(PackedChange {
            time: time as u16,
            register: register as u8,
            bits: core::mem::replace(&mut self.registers[register], value) ^ value,
        });
    }

    /// The changes in the frame up to `now` to the fields that change more than once in it.
    fn find_splits(&self, now: u64) -> Vec<Change> {
        let recent = self.list_recent_changes(now);
        let is_split = |register: usize, field: u8| {
            let mut times = (recent.clone())
                .filter(|it| usize::from(it.register) == register && it.bits & field != 0)
                .map(|change| change.time);
            let first_and_last = times.next().zip(times.next_back());
            first_and_last.is_some_and(|(first, last)| last - first >= MIN_SPLIT_CYCLES)
        };
        let masks: Registers = core::array::from_fn(|register| {
            let fields = get_fields(register).iter();
            fields.filter(|&&field| is_split(register, field)).sum()
        });
        let mask = |change: Change| Change {
            bits: change.bits & masks[usize::from(change.register)],
            ..change
        };
        Vec::from_iter(recent.clone().map(mask).filter(|change| change.bits != 0))
    }

    /// The registers from each time on, for one frame that starts at time 0. As in the
    /// framebuffer, the part after the beam is from the previous frame.
    fn build_timeline(&self, now: u64) -> Vec<(u64, Registers)> {
        let frame_start = now - now % self.standard.frame_cycles();
        let splits = self.find_splits(now);
        let (previous, current) =
            splits.split_at(splits.partition_point(|it| it.time <= frame_start));
        let (mut timeline, mut registers) = (Vec::new(), self.registers);
        for (changes, start, offset) in [
            (current, 0, 0),
            (previous, now - frame_start, self.standard.frame_cycles()),
        ] {
            let first = timeline.len();
            for change in changes.iter().rev() {
                timeline.push((change.time + offset - frame_start, registers));
                registers[usize::from(change.register)] ^= change.bits;
            }
            timeline.push((start, registers));
            timeline[first..].reverse();
        }
        timeline
    }
}

/// A VIC-II that draws one frame from a timeline.
struct Replay<'a> {
    vic: Box<Vic2>,
    map: &'a MemoryMap,
    timeline: &'a [(u64, Registers)],
    registers: Registers,
    has_sprites: bool,
}

impl<'a> Replay<'a> {
    fn new(
        standard: VideoStandard,
        map: &'a MemoryMap,
        timeline: &'a [(u64, Registers)],
        has_sprites: bool,
    ) -> Self {
        Self {
            vic: Box::new(Vic2::new(standard, Revision::default())),
            map,
            timeline,
            registers: [0; _],
            has_sprites,
        }
    }

    fn run_to(&mut self, end: u64) {
        while let Some((&(time, registers), rest)) = self.timeline.split_first()
            && time <= end
        {
            let memory = self.map.get_video_memory(self.registers[BANK].into(), 0xFF);
            self.vic.run_to(Clock(time), &memory);
            for register in (0..BANK).filter(|&it| self.has_sprites || it != SPRITE_ENABLE) {
                if registers[register] != self.registers[register] {
                    (self.vic).write(Clock(time), register as u8, registers[register], &memory);
                }
            }
            (self.timeline, self.registers) = (rest, registers);
        }
        let memory = self.map.get_video_memory(self.registers[BANK].into(), 0xFF);
        self.vic.run_to(Clock(end), &memory);
    }
}

/// Pixel counts of one cell.
#[derive(Clone, Copy, Default)]
struct Coverage {
    character: Option<char>,
    /// Neither under the border nor changed by a sprite.
    exposed: u32,
    /// Not of the background colour, and not under the border.
    ink: u32,
    exposed_ink: u32,
}

impl Coverage {
    /// Its character, if more than half of the cell and of its ink can be seen.
    fn get_visible_character(self) -> char {
        let is_visible = self.exposed > 32 && 2 * self.exposed_ink > self.ink;
        self.character.filter(|_| is_visible).unwrap_or(' ')
    }
}

/// The cells that show a character, read as the screen codes of the character ROM.
pub fn read_screen_text(log: &VideoLog, map: &MemoryMap, now: u64) -> String {
    let timeline = log.build_timeline(now);
    let [mut plain, mut with_sprites] =
        [false, true].map(|it| Replay::new(log.standard, map, &timeline, it));
    let mut cells = vec![[Coverage::default(); COLUMNS]; ROWS];
    let line_cycles = log.standard.line_cycles();
    for line_start in (0..log.standard.frame_cycles()).step_by(line_cycles as usize) {
        plain.run_to(line_start + TEXT_SAMPLE_CYCLE);
        let Some(text) = plain.vic.sample_text_line() else {
            continue;
        };
        let pixels = [&mut plain, &mut with_sprites].map(|replay| {
            replay.run_to(line_start + line_cycles);
            replay
                .vic
                .get_line_pixels(log.standard.position(Clock(line_start + 1)).0)
        });
        let row = &mut cells[(text.first_cell / COLUMNS).min(ROWS - 1)];
        add_coverage(row, &text, pixels);
    }
    let format_row = |row: [Coverage; COLUMNS]| {
        let characters = row.into_iter().map(Coverage::get_visible_character);
        characters.chain(['\n'])
    };
    cells.into_iter().flat_map(format_row).collect()
}

fn add_coverage(row: &mut [Coverage], text: &TextLine, [plain, with_sprites]: [&[u8]; 2]) {
    let is_lower_case = text.character_base == 0x1800;
    for (coverage, cell) in row.iter_mut().zip(&text.cells) {
        for x in cell.uncovered.clone() {
            let (is_ink, is_exposed) = (plain[x] != cell.background, plain[x] == with_sprites[x]);
            coverage.exposed += u32::from(is_exposed);
            coverage.ink += u32::from(is_ink);
            coverage.exposed_ink += u32::from(is_ink && is_exposed);
        }
        // A line at the edge of a split may be drawn from the wrong character set.
        if coverage.character.is_none() || text.glyph_row <= 4 {
            coverage.character = Some(charset::decode_screen_code(cell.code, is_lower_case));
        }
    }
}
