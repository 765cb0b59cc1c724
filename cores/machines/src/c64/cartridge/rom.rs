//! A cartridge's ROM or flash memory. Clones and snapshots share each block until it is written.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

pub const BLOCK_SIZE: usize = 0x2000;
pub const ERASED: u8 = 0xFF;

pub type Block = [u8; BLOCK_SIZE];

#[derive(Clone)]
pub struct Rom {
    /// At most 128.
    blocks: Arc<Vec<Arc<Block>>>,
    /// A bit for each block that the program has written.
    modified_blocks: u128,
}

impl Rom {
    pub fn new(block_count: usize) -> Self {
        // Blocks are shared until they are written.
        let erased_block = Arc::new([ERASED; _]);
        Self {
            blocks: Arc::new(vec![erased_block; block_count]),
            modified_blocks: 0,
        }
    }

    pub fn count_blocks(&self) -> usize {
        self.blocks.len()
    }

    pub fn get_block(&self, index: usize) -> &Arc<Block> {
        &self.blocks[index]
    }

    pub fn get_byte(&self, offset: usize) -> Option<u8> {
        Some(self.blocks.get(offset / BLOCK_SIZE)?[offset % BLOCK_SIZE])
    }

    /// A block whose initial contents are being set.
    pub fn initialise_block(&mut self, index: usize) -> &mut Block {
        Arc::make_mut(&mut Arc::make_mut(&mut self.blocks)[index])
    }

    /// A block that the program writes.
    pub fn modify_block(&mut self, index: usize) -> &mut Block {
        self.modified_blocks |= 1 << index;
        self.initialise_block(index)
    }
}

/// Covers only the modified blocks, because the others are constant.
impl Hash for Rom {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let blocks = self.blocks.iter().enumerate();
        (blocks.filter(|(index, _)| self.modified_blocks >> index & 1 != 0))
            .for_each(|block| block.hash(hasher));
    }
}
