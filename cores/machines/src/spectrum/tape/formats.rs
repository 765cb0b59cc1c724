//! `.tap` and `.tzx` files.
//! <https://github.com/chernandezba/zesarux-extras/blob/cbdbe9b2/extras/docs/zxdocs.htm>

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::block::{Bits, Block, DataBlock, Leader, Polarity, Pulse};
use crate::LoadError;
use crate::spectrum::reader::{Reader, Truncated};

/// The most blocks that a tape may play, with its loops unrolled.
const MAX_BLOCK_COUNT: usize = 1 << 18;
/// The most pulses that it may play: 100 minutes of samples at 44.1 kHz.
const MAX_PULSE_COUNT: u64 = 1 << 28;
/// The most pulses in its generalized data blocks, which are held in memory.
const MAX_GENERALIZED_PULSE_COUNT: usize = 1 << 23;

pub fn create_malformed_error(number: usize, cause: &str) -> LoadError {
    LoadError::unsupported(format!("the tape is malformed: block {number} {cause}"))
}

fn create_length_error() -> LoadError {
    LoadError::unsupported(format!(
        "the tape is too long or loops forever: the limits are {MAX_BLOCK_COUNT} blocks, \
         {MAX_PULSE_COUNT} pulses, and {MAX_GENERALIZED_PULSE_COUNT} in generalized data blocks"
    ))
}

/// The blocks that the ROM saves, each after its length.
pub fn parse_tap(file: &[u8]) -> Result<Vec<Block>, LoadError> {
    let (mut reader, mut entries) = (Reader(file), Vec::new());
    while !reader.is_empty() && entries.len() <= MAX_BLOCK_COUNT {
        let number = entries.len() + 1;
        let bytes = (reader.read_counted(2)).map_err(|_| Failure::Truncated.into_error(number))?;
        let block = Block::Data(DataBlock::standard(number, bytes));
        entries.push(Entry::with_pause(block, 1000));
    }
    unroll(&entries)
}

pub fn parse_tzx(file: &[u8]) -> Result<Vec<Block>, LoadError> {
    let Some([1, _, blocks @ ..]) = file.strip_prefix(b"ZXTape!\x1A") else {
        let cause = "the tape is malformed: it lacks the header of a .tzx file of version 1";
        return Err(LoadError::unsupported(cause));
    };
    let (mut reader, mut entries) = (Reader(blocks), Vec::new());
    let mut pulse_budget = MAX_GENERALIZED_PULSE_COUNT;
    while !reader.is_empty() && entries.len() <= MAX_BLOCK_COUNT {
        let number = entries.len() + 1;
        let entry = read_entry(&mut reader, number, &mut pulse_budget);
        entries.push(entry.map_err(|failure| failure.into_error(number))?);
    }
    unroll(&entries)
}

/// A block of a file. Offsets count entries from this one.
enum Entry {
    Signal(Vec<Block>),
    Jump(i16),
    LoopStart(u16),
    LoopEnd,
    Call(Vec<i16>),
    Return,
}

impl Entry {
    const COMMENT: Self = Self::Signal(Vec::new());

    fn with_pause(block: Block, milliseconds: u16) -> Self {
        let pause = (milliseconds > 0).then_some(Block::Pause { milliseconds });
        Self::Signal([block].into_iter().chain(pause).collect())
    }
}

enum Failure {
    Truncated,
    Malformed(&'static str),
    TooLong,
    /// The kind of block.
    Unsupported(String),
}

impl From<Truncated> for Failure {
    fn from(_: Truncated) -> Self {
        Self::Truncated
    }
}

impl Failure {
    fn into_error(self, number: usize) -> LoadError {
        match self {
            Self::Truncated => create_malformed_error(number, "is truncated"),
            Self::Malformed(cause) => create_malformed_error(number, cause),
            Self::TooLong => create_length_error(),
            Self::Unsupported(kind) => LoadError::unsupported(format!(
                "block {number} of the tape is {kind}, which is not supported"
            )),
        }
    }
}

fn read_entry(
    reader: &mut Reader<'_>,
    number: usize,
    pulse_budget: &mut usize,
) -> Result<Entry, Failure> {
    let id = reader.read_u8()?;
    let reject = |name| Failure::Unsupported(format!("{name} (ID ${id:02X})"));
    Ok(match id {
        0x10 => {
            let pause = reader.read_u16()?;
            let data = DataBlock::standard(number, reader.read_counted(2)?);
            Entry::with_pause(Block::Data(data), pause)
        }
        0x11 => {
            let pilot_length = reader.read_u16()?;
            let sync_lengths = [reader.read_u16()?, reader.read_u16()?];
            let bit_lengths = [reader.read_u16()?, reader.read_u16()?];
            let leader = Some(Leader {
                pilot_length,
                pilot_count: reader.read_u16()?,
                sync_lengths,
            });
            read_data(reader, number, leader, bit_lengths)?
        }
        0x12 => {
            let (length, count) = (reader.read_u16()?, reader.read_u16()?);
            Entry::with_pause(Block::Tone { length, count }, 0)
        }
        0x13 => {
            let pulses = (0..reader.read_u8()?).map(|_| reader.read_u16().map(Pulse::toggle));
            Entry::with_pause(Block::Pulses(pulses.collect::<Result<_, _>>()?), 0)
        }
        0x14 => {
            let bit_lengths = [reader.read_u16()?, reader.read_u16()?];
            read_data(reader, number, None, bit_lengths)?
        }
        0x15 => {
            let (length, pause) = (reader.read_u16()?, reader.read_u16()?);
            let last_bit_count = reader.read_u8()?;
            let levels = Bits::new(reader.read_counted(3)?, last_bit_count);
            Entry::with_pause(Block::Samples { length, levels }, pause)
        }
        0x16 | 0x17 => return Err(reject("C64 data")),
        0x18 => return Err(reject("a CSW recording")),
        0x19 => read_generalized(&mut Reader(reader.read_counted(4)?), pulse_budget)?,
        0x20 => {
            let milliseconds = reader.read_u16()?;
            Entry::with_pause(Block::Pause { milliseconds }, 0)
        }
        0x23 => Entry::Jump(reader.read_u16()?.cast_signed()),
        0x24 => Entry::LoopStart(reader.read_u16()?),
        0x25 => Entry::LoopEnd,
        0x26 => {
            let offsets = (0..reader.read_u16()?).map(|_| reader.read_u16().map(u16::cast_signed));
            Entry::Call(offsets.collect::<Result<_, _>>()?)
        }
        0x27 => Entry::Return,
        0x28 => return Err(reject("a menu that selects a block")),
        0x2B => {
            // The next pulse makes an edge to the level that is given.
            let polarity = match Reader(reader.read_counted(4)?).read_u8()? {
                0 => Polarity::High,
                _ => Polarity::Low,
            };
            Entry::with_pause(Block::Pulses([Pulse::new(polarity, 0_u32)].into()), 0)
        }
        0x40 => return Err(reject("a snapshot")),
        _ => {
            let length = match id {
                // Groups, and texts.
                0x21 | 0x30 => reader.read_u8()?.into(),
                0x22 => 0,
                0x31 => reader.read_array::<2>()?[1].into(),
                0x32 => reader.read_u16()?.into(),
                // A stop on a 48K has no effect, since the motor stops after every pause.
                0x2A => reader.read_u32()? as usize,
                // Information on hardware, on emulation, and of any other kind.
                0x33 => 3 * usize::from(reader.read_u8()?),
                0x34 => 8,
                0x35 => reader.read_bytes(16).and_then(|_| reader.read_u32())? as usize,
                // The header of a concatenated file.
                0x5A => 9,
                _ => return Err(reject("of an unknown kind")),
            };
            reader.read_bytes(length)?;
            Entry::COMMENT
        }
    })
}

/// The fields that turbo and pure data blocks end with.
fn read_data(
    reader: &mut Reader<'_>,
    number: usize,
    leader: Option<Leader>,
    bit_lengths: [u16; 2],
) -> Result<Entry, Truncated> {
    let (last_bit_count, pause) = (reader.read_u8()?, reader.read_u16()?);
    let data = DataBlock {
        number,
        leader,
        bit_lengths,
        bits: Bits::new(reader.read_counted(3)?, last_bit_count),
    };
    Ok(Entry::with_pause(Block::Data(data), pause))
}

/// The sizes of one of a generalized data block's two streams of symbols.
struct Stream {
    entry_count: u32,
    max_pulse_count: u8,
    symbol_count: usize,
}

impl Stream {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Truncated> {
        Ok(Self {
            entry_count: reader.read_u32()?,
            max_pulse_count: reader.read_u8()?,
            symbol_count: usize::from(reader.read_u8()?.wrapping_sub(1)) + 1,
        })
    }

    /// The pulses of each symbol. An empty stream has no table.
    fn read_symbols(&self, reader: &mut Reader<'_>) -> Result<Vec<Vec<Pulse>>, Truncated> {
        use Polarity::{High, Keep, Low, Toggle};
        let read_symbol = |_| {
            let mut polarity = [Toggle, Keep, Low, High][usize::from(reader.read_u8()? & 3)];
            let (lengths, _) =
                (reader.read_bytes(2 * usize::from(self.max_pulse_count))?).as_chunks();
            let lengths = lengths.iter().map(|&bytes| u16::from_le_bytes(bytes));
            let to_pulse = |length| Pulse::new(core::mem::replace(&mut polarity, Toggle), length);
            Ok(lengths
                .take_while(|&length| length != 0)
                .map(to_pulse)
                .collect())
        };
        let count = if self.entry_count == 0 {
            0
        } else {
            self.symbol_count
        };
        (0..count).map(read_symbol).collect()
    }
}

/// A run-length encoded stream of pilot symbols, and a bit-packed stream of data symbols.
/// <https://github.com/speccytools/libspectrum/blob/e4a2d6e1/tzx_read.c>
fn read_generalized(reader: &mut Reader<'_>, pulse_budget: &mut usize) -> Result<Entry, Failure> {
    let pause = reader.read_u16()?;
    let (pilot, data) = (Stream::read(reader)?, Stream::read(reader)?);
    let mut pulses = Vec::new();
    let mut emit = |symbols: &[Vec<Pulse>], index: usize| {
        let symbol = (symbols.get(index)).ok_or(Failure::Malformed("uses an undefined symbol"))?;
        *pulse_budget = (pulse_budget.checked_sub(symbol.len().max(1))).ok_or(Failure::TooLong)?;
        pulses.extend_from_slice(symbol);
        Ok::<_, Failure>(())
    };
    let symbols = pilot.read_symbols(reader)?;
    for _ in 0..pilot.entry_count {
        let index = reader.read_u8()?.into();
        (0..reader.read_u16()?).try_for_each(|_| emit(&symbols, index))?;
    }
    let symbols = data.read_symbols(reader)?;
    let width = data.symbol_count.next_power_of_two().ilog2();
    let bits = Bits::new(
        &reader.0[..reader.0.len().min(MAX_GENERALIZED_PULSE_COUNT)],
        8,
    );
    for position in 0..data.entry_count {
        let append_bit =
            |index, bit| Some(index << 1 | usize::from(bits.get(position * width + bit)?));
        emit(
            &symbols,
            (0..width).try_fold(0, append_bit).ok_or(Truncated)?,
        )?;
    }
    Ok(Entry::with_pause(Block::Pulses(pulses.into()), pause))
}

/// The blocks in the order in which they play.
fn unroll(entries: &[Entry]) -> Result<Vec<Block>, LoadError> {
    let (mut blocks, mut pulse_count, mut index) = (Vec::new(), 0, 0);
    // The first entry of the loop, and how many more times it runs.
    let mut repeat = (0, 0_u16);
    // The entries at which returns continue. The last is the next.
    let mut continuations = Vec::new();
    for _ in 0..MAX_BLOCK_COUNT {
        let Some(entry) = entries.get(index) else {
            return Ok(blocks);
        };
        let resolve = |offset: i16| {
            (index.checked_add_signed(offset.into()))
                .filter(|&target| target <= entries.len())
                .ok_or_else(|| create_malformed_error(index + 1, "jumps out of the tape"))
        };
        let mut next = index + 1;
        match entry {
            Entry::Signal(signal) => {
                pulse_count += signal.iter().map(Block::estimate_pulse_count).sum::<u64>();
                blocks.extend_from_slice(signal);
            }
            Entry::Jump(offset) => next = resolve(*offset)?,
            Entry::LoopStart(count) => repeat = (next, count.saturating_sub(1)),
            Entry::LoopEnd if repeat.1 > 0 => (next, repeat.1) = (repeat.0, repeat.1 - 1),
            Entry::LoopEnd => {}
            Entry::Call(_) if !continuations.is_empty() => {
                return Err(create_malformed_error(index + 1, "is a call within a call"));
            }
            Entry::Call(offsets) => {
                continuations = vec![next];
                for &offset in offsets.iter().rev() {
                    continuations.push(resolve(offset)?);
                }
                next = continuations.pop().unwrap_or(next);
            }
            Entry::Return => next = continuations.pop().unwrap_or(next),
        }
        if pulse_count > MAX_PULSE_COUNT {
            break;
        }
        index = next;
    }
    Err(create_length_error())
}
