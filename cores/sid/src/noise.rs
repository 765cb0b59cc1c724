//! A voice's noise register: a 23-bit linear feedback shift register.
//! Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/resid-test/noisetest.a65>

const ALL_BITS: u32 = 0x7F_FFFF;
/// The bits of the register that drive the output lines 4 to 11.
const TAPS: [u32; 8] = [0, 2, 5, 9, 11, 14, 18, 20];
const FIRST_LINE: usize = 4;
/// The feedback is bit 22 XOR bit 17, so this many shifts depend only on the present bits.
const MAX_PARALLEL_SHIFTS: u64 = 18;
/// The cycles from the clock's rise to the end of the shift.
/// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/noisewriteback>
pub(crate) const SHIFT_DELAY: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Noise {
    register: u32,
    /// The cycles until a shift in progress ends, or 0.
    until_shift: u64,
    /// The cycles until TEST has filled the register, or 0.
    until_filled: u64,
}

impl Noise {
    /// Reset fills the register as TEST does, and its release completes one shift.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/SID/oscinit>
    pub const POWER_UP: Self = Self {
        register: ALL_BITS - 1,
        until_shift: 0,
        until_filled: 0,
    };

    #[inline]
    pub fn output(&self) -> u16 {
        let lines = TAPS.into_iter().zip(FIRST_LINE..);
        lines.fold(0, |output, (tap, line)| {
            output | ((self.register >> tap & 1) as u16) << line
        })
    }

    /// Clears each tap whose line is low in `lines`.
    pub fn write_back(&mut self, lines: u16) {
        for (tap, line) in TAPS.into_iter().zip(FIRST_LINE..) {
            self.register &= !(u32::from(!lines >> line & 1) << tap);
        }
    }

    /// Whether the register is zero, which only TEST can change.
    pub fn is_locked(&self) -> bool {
        self.register == 0
    }

    /// The cycles until a shift in progress ends.
    pub fn until_shift(&self) -> Option<u64> {
        (self.until_shift > 0).then_some(self.until_shift)
    }

    /// Runs `cycles` in which the clock rose `rise_count` times. The last rise was `rise_age` cycles
    /// before the last cycle; any value from [`SHIFT_DELAY`] up has the same effect.
    #[inline]
    pub fn run(&mut self, cycles: u64, rise_count: u64, rise_age: u64) {
        let mut shift_count = rise_count + u64::from((1..=cycles).contains(&self.until_shift));
        self.until_shift = self.until_shift.saturating_sub(cycles);
        if rise_count > 0 && rise_age < SHIFT_DELAY {
            self.until_shift = SHIFT_DELAY - rise_age;
            shift_count -= 1;
        }
        while shift_count > 0 {
            let count = shift_count.min(MAX_PARALLEL_SHIFTS);
            let feedback = (self.register >> 5 ^ self.register) & 0x3_FFFF;
            self.register =
                (self.register << count | feedback >> (MAX_PARALLEL_SHIFTS - count)) & ALL_BITS;
            shift_count -= count;
        }
    }

    /// TEST holds the register in the first half of a shift, in which its cells leak towards one.
    pub fn begin_test(&mut self, fill_cycles: u64) {
        (self.until_shift, self.until_filled) = (0, fill_cycles);
    }

    #[inline]
    pub fn run_test(&mut self, cycles: u64) {
        self.until_filled = self.until_filled.saturating_sub(cycles);
        if self.until_filled == 0 {
            self.register = ALL_BITS;
        }
    }

    /// Completes the shift, with the feedback from bit 22 forced high.
    pub fn end_test(&mut self) {
        self.register = self.register << 1 & ALL_BITS | !self.register >> 17 & 1;
        self.until_filled = 0;
    }
}
