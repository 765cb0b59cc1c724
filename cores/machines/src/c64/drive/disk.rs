//! A 1541 disk: its sectors as a `.d64` file stores them, its directory, and its allocation map.
//!
//! Source: <https://github.com/barryw/vice-mcp/blob/dcbbf7cb/vice/doc/vice.texi>, "The D64 disk image format"

use alloc::format;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use super::status::Status;
use crate::LoadError;

pub const SECTOR_SIZE: usize = 256;
/// The bytes of a sector after its link.
const DATA_SIZE: usize = SECTOR_SIZE - 2;
const ENTRY_SIZE: usize = 32;
const NAME_SIZE: usize = 16;
/// Fills the rest of a name.
pub const PADDING: u8 = 0xA0;
/// The DOS allocates only these, although an image may have more.
const TRACK_COUNT: u8 = 35;
const DIRECTORY_TRACK: u8 = 18;
/// The block availability map, followed by the disk's name.
const BAM: BlockAddress = BlockAddress::new(DIRECTORY_TRACK, 0);
const DIRECTORY: BlockAddress = BlockAddress::new(DIRECTORY_TRACK, 1);
const LABEL_OFFSET: usize = 0x90;

// Bits of an entry's type.
const CLOSED: u8 = 0x80;
const LOCKED: u8 = 0x40;

pub type Sector = [u8; SECTOR_SIZE];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockAddress {
    pub track: u8,
    pub sector: u8,
}

impl BlockAddress {
    pub const fn new(track: u8, sector: u8) -> Self {
        Self { track, sector }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FileType {
    Deleted,
    Sequential,
    Program,
    User,
    Relative,
}

/// A copy of a directory entry.
#[derive(Clone, Copy)]
pub struct Entry {
    block: BlockAddress,
    offset: usize,
    bytes: [u8; ENTRY_SIZE],
}

impl Entry {
    pub fn get_type(&self) -> FileType {
        match self.bytes[2] & 7 {
            1 => FileType::Sequential,
            2 => FileType::Program,
            3 => FileType::User,
            4 => FileType::Relative,
            _ => FileType::Deleted,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.bytes[2] & CLOSED != 0
    }

    pub fn is_locked(&self) -> bool {
        self.bytes[2] & LOCKED != 0
    }

    fn get_start(&self) -> BlockAddress {
        BlockAddress::new(self.bytes[3], self.bytes[4])
    }

    pub fn get_name(&self) -> &[u8] {
        let mut parts = self.bytes[5..][..NAME_SIZE].split(|&byte| byte == PADDING);
        parts.next().unwrap_or_default()
    }

    fn set_name(&mut self, name: &[u8]) {
        self.bytes[5..][..NAME_SIZE].copy_from_slice(&pad_name(name));
    }

    pub fn count_blocks(&self) -> u16 {
        u16::from_le_bytes([self.bytes[30], self.bytes[31]])
    }

    /// In `pattern`, `?` matches any character and `*` the rest of the name.
    pub fn matches(&self, pattern: &[u8]) -> bool {
        let (mut name, pattern) = (self.get_name().iter(), pattern.iter().take(NAME_SIZE));
        for &expected in pattern {
            if expected == b'*' {
                return true;
            }
            if !name
                .next()
                .is_some_and(|&it| it == expected || expected == b'?')
            {
                return false;
            }
        }
        name.next().is_none()
    }
}

fn pad_name(name: &[u8]) -> [u8; NAME_SIZE] {
    core::array::from_fn(|index| *name.get(index).unwrap_or(&PADDING))
}

fn count_sectors(track: u8) -> u8 {
    match track {
        ..=17 => 21,
        18..=24 => 19,
        25..=30 => 18,
        _ => 17,
    }
}

fn count_sectors_before(track: u8) -> usize {
    (1..track)
        .map(|track| usize::from(count_sectors(track)))
        .sum()
}

fn list_blocks(track: u8) -> impl Iterator<Item = BlockAddress> {
    (0..count_sectors(track)).map(move |sector| BlockAddress::new(track, sector))
}

/// Clones and snapshots share the sectors until one is written.
#[derive(Clone)]
pub struct Disk {
    sectors: Arc<Vec<Sector>>,
    /// For each sector, the result of reading it when the image was made. It may be empty.
    error_codes: Arc<[u8]>,
    is_modified: bool,
}

impl Hash for Disk {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let sectors = self.is_modified.then(|| self.sectors.as_flattened());
        sectors.hash(hasher);
    }
}

impl Disk {
    pub fn parse(file: &[u8]) -> Result<Self, LoadError> {
        let sector_counts = [35, 40, 42].map(|track| count_sectors_before(track + 1));
        let has_size = |&count: &usize| {
            [0, count]
                .map(|it| count * SECTOR_SIZE + it)
                .contains(&file.len())
        };
        let Some(sector_count) = sector_counts.into_iter().find(has_size) else {
            return Err(LoadError::unsupported(format!(
                "the disk image has {} bytes; one of 35 tracks has 174848, and one of 40 has 196608",
                file.len()
            )));
        };
        let (sectors, error_codes) = file.split_at(sector_count * SECTOR_SIZE);
        Ok(Self {
            sectors: Arc::new(sectors.as_chunks().0.into()),
            error_codes: error_codes.into(),
            is_modified: false,
        })
    }

    /// A newly formatted disk.
    pub fn format(name: &[u8], id: [u8; 2]) -> Self {
        let mut disk = Self {
            sectors: Arc::new(vec![[0; _]; count_sectors_before(TRACK_COUNT + 1)]),
            error_codes: Arc::default(),
            is_modified: true,
        };
        for block in (1..=TRACK_COUNT).flat_map(list_blocks) {
            disk.set_free(block, ![BAM, DIRECTORY].contains(&block));
        }
        let label = [
            &pad_name(name)[..],
            &[PADDING; 2],
            &id,
            b"\xA02A",
            &[PADDING; 4],
        ]
        .concat();
        let bam = disk.modify(BAM);
        bam[..3].copy_from_slice(&[DIRECTORY.track, DIRECTORY.sector, b'A']);
        bam[LABEL_OFFSET..][..label.len()].copy_from_slice(&label);
        disk.modify(DIRECTORY)[1] = 0xFF;
        disk
    }

    /// Makes the present contents the initial ones, which the hash leaves out.
    pub fn mark_unmodified(&mut self) {
        self.is_modified = false;
    }

    fn find_index(&self, block: BlockAddress) -> Result<usize, Status> {
        let index = count_sectors_before(block.track) + usize::from(block.sector);
        let is_valid = block.track > 0 && block.sector < count_sectors(block.track);
        (is_valid && index < self.sectors.len())
            .then_some(index)
            .ok_or(Status::IllegalBlock(block.track, block.sector))
    }

    pub fn read_sector(&self, block: BlockAddress) -> Result<&Sector, Status> {
        let index = self.find_index(block)?;
        match self.error_codes.get(index) {
            Some(code @ (2..=5 | 9 | 11)) => {
                Err(Status::ReadError(code + 18, block.track, block.sector))
            }
            _ => Ok(&self.sectors[index]),
        }
    }

    pub fn write_sector(&mut self, block: BlockAddress, sector: &Sector) -> Result<(), Status> {
        self.find_index(block)?;
        *self.modify(block) = *sector;
        Ok(())
    }

    /// `block` must be valid.
    fn modify(&mut self, block: BlockAddress) -> &mut Sector {
        self.is_modified = true;
        let index = count_sectors_before(block.track) + usize::from(block.sector);
        &mut Arc::make_mut(&mut self.sectors)[index]
    }

    fn get_bam(&self) -> &Sector {
        &self.sectors[count_sectors_before(BAM.track)]
    }

    /// The disk's name, two bytes of padding, its ID, one more, and its format.
    pub fn get_label(&self) -> &[u8] {
        &self.get_bam()[LABEL_OFFSET..][..NAME_SIZE + 7]
    }

    /// The linked blocks from `start` on, and the error that ends them early, if any.
    fn follow_chain(&self, start: BlockAddress) -> (Vec<(BlockAddress, &Sector)>, Option<Status>) {
        let (mut chain, mut block) = (Vec::new(), start);
        loop {
            let sector = match self.read_sector(block) {
                Err(status) => return (chain, Some(status)),
                // A real drive follows a circular chain forever.
                Ok(_) if chain.iter().any(|&(earlier, _)| earlier == block) => {
                    return (chain, Some(Status::IllegalBlock(block.track, block.sector)));
                }
                Ok(sector) => sector,
            };
            chain.push((block, sector));
            block = BlockAddress::new(sector[0], sector[1]);
            if block.track == 0 {
                return (chain, None);
            }
        }
    }

    /// Every slot of the directory, used or not.
    fn list_slots(&self) -> impl Iterator<Item = Entry> {
        (self.follow_chain(DIRECTORY).0.into_iter()).flat_map(|(block, sector)| {
            let slots = sector.as_chunks().0.iter().enumerate();
            slots.map(move |(index, &bytes)| Entry {
                block,
                offset: index * ENTRY_SIZE,
                bytes,
            })
        })
    }

    pub fn list_entries(&self) -> impl Iterator<Item = Entry> {
        self.list_slots().filter(|entry| entry.bytes[2] != 0)
    }

    pub fn find_entry(&self, pattern: &[u8]) -> Option<Entry> {
        self.list_entries().find(|entry| entry.matches(pattern))
    }

    pub fn list_programs(&self) -> impl Iterator<Item = Entry> {
        (self.list_entries())
            .filter(|entry| entry.get_type() == FileType::Program && entry.is_closed())
    }

    pub fn read_file(&self, entry: &Entry) -> Result<Vec<u8>, Status> {
        self.read_chain(entry.get_start())
    }

    /// The BAM and the directory, read as a file.
    pub fn read_raw_directory(&self) -> Result<Vec<u8>, Status> {
        self.read_chain(BAM)
    }

    fn read_chain(&self, start: BlockAddress) -> Result<Vec<u8>, Status> {
        let (chain, error) = self.follow_chain(start);
        // In place of a link, the last block has the offset of its last byte.
        let parts = chain.into_iter().map(|(_, sector)| match sector {
            [0, last, ..] => &sector[2..=usize::from(*last).max(1)],
            _ => &sector[2..],
        });
        error.map_or_else(|| Ok(Vec::from_iter(parts).concat()), Err)
    }

    /// The offset in the BAM of the track's count of free blocks, and the byte and bit of `block`.
    fn locate_in_bam(block: BlockAddress) -> (usize, usize, u8) {
        let offset = 4 * usize::from(block.track);
        (
            offset,
            offset + 1 + usize::from(block.sector / 8),
            1 << (block.sector % 8),
        )
    }

    fn is_free(&self, block: BlockAddress) -> bool {
        let (_, offset, bit) = Self::locate_in_bam(block);
        self.get_bam()[offset] & bit != 0
    }

    fn set_free(&mut self, block: BlockAddress, is_free: bool) {
        if block.track <= TRACK_COUNT && self.is_free(block) != is_free {
            let ((count_offset, offset, bit), bam) = (Self::locate_in_bam(block), self.modify(BAM));
            bam[offset] ^= bit;
            bam[count_offset] = bam[count_offset].wrapping_add_signed(if is_free { 1 } else { -1 });
        }
    }

    fn list_file_tracks() -> impl Iterator<Item = u8> {
        (1..DIRECTORY_TRACK)
            .rev()
            .chain(DIRECTORY_TRACK + 1..=TRACK_COUNT)
    }

    pub fn count_free_blocks(&self) -> u16 {
        let counts = Self::list_file_tracks().map(|track| self.get_bam()[4 * usize::from(track)]);
        counts.map(u16::from).sum()
    }

    fn store_entry(&mut self, entry: &Entry) {
        self.modify(entry.block)[entry.offset + 2..][..ENTRY_SIZE - 2]
            .copy_from_slice(&entry.bytes[2..]);
    }

    /// An unused slot, for which the directory grows if necessary.
    fn allocate_slot(&mut self) -> Result<Entry, Status> {
        if let Some(slot) = self.list_slots().find(|slot| slot.bytes[2] == 0) {
            return Ok(slot);
        }
        let last = self.list_slots().last().ok_or(Status::DiskFull)?;
        let block = (list_blocks(DIRECTORY_TRACK).skip(2))
            .find(|&block| self.is_free(block))
            .ok_or(Status::DiskFull)?;
        self.set_free(block, false);
        self.modify(last.block)[..2].copy_from_slice(&[block.track, block.sector]);
        *self.modify(block) = core::array::from_fn(|index| if index == 1 { 0xFF } else { 0 });
        Ok(Entry {
            block,
            offset: 0,
            bytes: [0; _],
        })
    }

    /// Writes a file, in place of any that has this name. The DOS makes an empty file one RETURN.
    pub fn write_file(
        &mut self,
        name: &[u8],
        file_type: FileType,
        bytes: &[u8],
    ) -> Result<(), Status> {
        let bytes = if bytes.is_empty() { b"\r" } else { bytes };
        let mut disk = self.clone();
        let mut entry = match self.find_entry(name) {
            Some(entry) => {
                disk.delete(entry);
                entry
            }
            None => disk.allocate_slot()?,
        };
        let block_count = bytes.len().div_ceil(DATA_SIZE);
        let free_blocks = Self::list_file_tracks()
            .flat_map(list_blocks)
            .filter(|&it| disk.is_free(it));
        let blocks = Vec::from_iter(free_blocks.take(block_count));
        if blocks.len() < block_count {
            return Err(Status::DiskFull);
        }
        for (index, data) in bytes.chunks(DATA_SIZE).enumerate() {
            let link = (blocks.get(index + 1))
                .map_or([0, data.len() as u8 + 1], |it| [it.track, it.sector]);
            disk.set_free(blocks[index], false);
            disk.modify(blocks[index])[..2 + data.len()].copy_from_slice(&[&link, data].concat());
        }
        entry.bytes = [0; _];
        entry.bytes[2..5].copy_from_slice(&[
            CLOSED | file_type as u8,
            blocks[0].track,
            blocks[0].sector,
        ]);
        entry.set_name(name);
        entry.bytes[30..].copy_from_slice(&(block_count as u16).to_le_bytes());
        disk.store_entry(&entry);
        *self = disk;
        Ok(())
    }

    pub fn delete(&mut self, mut entry: Entry) {
        let chain = self.follow_chain(entry.get_start()).0;
        for block in Vec::from_iter(chain.into_iter().map(|(block, _)| block)) {
            self.set_free(block, true);
        }
        entry.bytes[2] = 0;
        self.store_entry(&entry);
    }

    pub fn rename(&mut self, mut entry: Entry, name: &[u8]) {
        entry.set_name(name);
        self.store_entry(&entry);
    }
}
