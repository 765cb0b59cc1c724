//! The 16-bit slots between which one instruction moves taint.

use std::ops::Range;

use beamcheck_machines::RegisterId;

/// The slots below this are the registers, by [`RegisterId::index`], padded to whole SIMD vectors.
pub const REGISTER_COUNT: usize = RegisterId::MAX_COUNT.next_multiple_of(8);
/// Sources: the instruction's own bytes.
pub const CODE: Range<usize> = REGISTER_COUNT..REGISTER_COUNT + 4;
/// Sources: the bytes of its data reads, in order.
pub const READS: Range<usize> = CODE.end..CODE.end + 3;
/// Targets: the bytes of its data writes, in order.
pub const WRITES: Range<usize> = READS.end..READS.end + 3;
/// A target and then a source: the result of its [`Gate`](super::summary::Gate).
pub const GATE: usize = WRITES.end;
/// Targets: the addresses of its data reads. Each taints the byte, if that read is made.
pub const READ_ADDRESSES: Range<usize> = GATE + 1..GATE + 4;
/// A sink: the next PC.
pub const BRANCH: usize = READ_ADDRESSES.end;
/// A sink: the address of a data access.
pub const ADDRESS: usize = BRANCH + 1;
/// A sink: a byte written to a port.
pub const OUTPUT: usize = ADDRESS + 1;

/// A mask of bits for each slot.
pub type Masks = [u16; OUTPUT + 1];

/// Consecutive bits of a slot.
#[derive(Clone, Copy)]
pub struct Field {
    pub slot: usize,
    pub shift: u8,
    pub width: u8,
}

impl Field {
    /// The low byte of `slot`.
    pub fn byte(slot: usize) -> Self {
        let (shift, width) = (0, 8);
        Self { slot, shift, width }
    }

    pub fn mask(self) -> u16 {
        beamcheck_ir::get_mask(self.width) << self.shift
    }
}
