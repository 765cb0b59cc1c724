//! Reads the little-endian fields of a snapshot or a tape.

/// The data ended before a field did.
pub struct Truncated;

/// The bytes that are not yet read.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn read_bytes(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        self.0.split_off(..length).ok_or(Truncated)
    }

    pub fn read_array<const LENGTH: usize>(&mut self) -> Result<[u8; LENGTH], Truncated> {
        self.read_bytes(LENGTH)?.try_into().map_err(|_| Truncated)
    }

    pub fn read_u8(&mut self) -> Result<u8, Truncated> {
        self.read_array().map(u8::from_le_bytes)
    }

    pub fn read_u16(&mut self) -> Result<u16, Truncated> {
        self.read_array().map(u16::from_le_bytes)
    }

    pub fn read_u32(&mut self) -> Result<u32, Truncated> {
        self.read_array().map(u32::from_le_bytes)
    }

    /// Reads a length of `width` bytes, and then that many bytes.
    pub fn read_counted(&mut self, width: usize) -> Result<&'a [u8], Truncated> {
        let digits = self.read_bytes(width)?.iter();
        let length = digits.rfold(0, |length, &byte| length << 8 | usize::from(byte));
        self.read_bytes(length)
    }
}
