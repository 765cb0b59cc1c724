//! The linear feedback shift registers that make noise.

/// `LENGTH` bits that shift right. The feedback is bit 0 XOR bit `TAP`.
#[derive(Clone, Copy)]
pub struct Polynomial<const LENGTH: u32, const TAP: u32>(u32);

impl<const LENGTH: u32, const TAP: u32> Default for Polynomial<LENGTH, TAP> {
    fn default() -> Self {
        Self(1)
    }
}

impl<const LENGTH: u32, const TAP: u32> Polynomial<LENGTH, TAP> {
    pub fn is_high(self) -> bool {
        self.0 & 1 != 0
    }

    /// Shifts, and returns the new output.
    pub fn step(&mut self) -> bool {
        self.0 = self.0 >> 1 | ((self.0 ^ self.0 >> TAP) & 1) << (LENGTH - 1);
        self.is_high()
    }

    /// One period of its output.
    pub fn list_outputs() -> Vec<bool> {
        let mut polynomial = Self::default();
        (1..1 << LENGTH).map(|_| polynomial.step()).collect()
    }
}
