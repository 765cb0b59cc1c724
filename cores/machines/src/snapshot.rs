//! Saved machine state.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::Any;

/// The unit in which a compressed memory is compared with its base.
const BLOCK_SIZE: usize = 32;
/// Equal memory is skipped this many bytes at a time.
const PAGE_SIZE: usize = 1024;

/// A machine's state at one time, without ROMs, framebuffers or caches.
pub struct Snapshot(Box<dyn SavedState>);

/// The memories of a snapshot, against which later ones are [compressed](Snapshot::compress).
#[derive(Clone)]
pub struct SnapshotBase(Vec<Arc<MemoryCopy>>);

/// What one model's snapshot holds.
pub(crate) trait SavedState: Any + Send + Sync {
    /// Calls `visit` with each of its memories, always in the same order.
    fn visit_memories(&mut self, visit: &mut dyn FnMut(&mut SavedMemory)) {
        let _ = visit;
    }
}

impl Snapshot {
    pub(crate) fn new(state: Box<impl SavedState>) -> Self {
        Self(state)
    }

    /// Panics if it was taken of another model.
    pub(crate) fn state<State: Any>(&self) -> &State {
        let state: &dyn Any = &*self.0;
        (state.downcast_ref()).expect("the snapshot is of this machine's model")
    }

    /// Keeps only its memories.
    pub fn into_base(mut self) -> SnapshotBase {
        let mut copies = Vec::new();
        (self.0).visit_memories(&mut |memory| copies.push(memory.copy.clone()));
        SnapshotBase(copies)
    }

    /// Shares the memory that equals that of `base`, which is of the same machine. Returns about
    /// how many bytes are then its own.
    pub fn compress(&mut self, base: &SnapshotBase) -> usize {
        let (mut size, mut copies) = (size_of_val(&*self.0), base.0.iter());
        self.0.visit_memories(&mut |memory| {
            size += copies.next().map_or(0, |copy| memory.compress(copy));
        });
        size
    }
}

/// A copy of a large memory. `memcpy` is ten times slower on AMD processors between addresses
/// that are almost equal modulo 4K, as two adjacent allocations of 64K are, so the copy is offset.
struct MemoryCopy {
    buffer: Vec<u8>,
    padding: usize,
}

impl MemoryCopy {
    fn bytes(&self) -> &[u8] {
        &self.buffer[self.padding..]
    }
}

/// A saved memory: a copy, which may be shared, and the blocks that differ from it.
pub(crate) struct SavedMemory {
    copy: Arc<MemoryCopy>,
    changes: Vec<(u32, [u8; BLOCK_SIZE])>,
}

impl SavedMemory {
    pub fn new(source: &[u8]) -> Self {
        const PERIOD: usize = 256;
        let mut buffer = Vec::<u8>::with_capacity(PERIOD + source.len());
        let distance = source.as_ptr().addr().wrapping_sub(buffer.as_ptr().addr());
        let padding = distance.wrapping_add(PERIOD / 2) % PERIOD;
        buffer.resize(padding, 0);
        buffer.extend_from_slice(source);
        Self {
            copy: Arc::new(MemoryCopy { buffer, padding }),
            changes: Vec::new(),
        }
    }

    pub fn restore(&self, target: &mut [u8]) {
        target.copy_from_slice(self.copy.bytes());
        let (blocks, _) = target.as_chunks_mut();
        for &(index, block) in &self.changes {
            blocks[index as usize] = block;
        }
    }

    /// Replaces its own copy with `base`, if that is possible. Returns the bytes that it then owns.
    fn compress(&mut self, base: &Arc<MemoryCopy>) -> usize {
        let (bytes, base_bytes) = (self.copy.bytes(), base.bytes());
        let is_comparable = bytes.len() == base_bytes.len() && bytes.len() % BLOCK_SIZE == 0;
        if !is_comparable {
            return bytes.len();
        }
        if self.changes.is_empty() {
            let pages = bytes.chunks(PAGE_SIZE).zip(base_bytes.chunks(PAGE_SIZE));
            for (page_index, (page, base_page)) in pages.enumerate() {
                if page != base_page {
                    let indices = (page_index * PAGE_SIZE / BLOCK_SIZE) as u32..;
                    let blocks = page.as_chunks().0.iter().zip(base_page.as_chunks().0);
                    let changes = indices.zip(blocks).filter(|(_, (new, old))| new != old);
                    (self.changes).extend(changes.map(|(index, (&block, _))| (index, block)));
                }
            }
            self.changes.shrink_to_fit();
            self.copy = base.clone();
        }
        size_of_val(&self.changes[..])
    }
}
