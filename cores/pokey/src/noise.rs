//! The 17-bit or 9-bit linear feedback shift register that RANDOM reads.

const LONG_LENGTH: u32 = 17;
const SHORT_LENGTH: u32 = 9;
/// The feedback is bit 0 XOR this bit, at either length.
const TAP: u32 = 5;
const SHORT_MASK: u32 = (1 << SHORT_LENGTH) - 1;
/// After this many ticks in one mode, no bit depends on the previous mode except through feedback.
const SETTLING_TICKS: u64 = LONG_LENGTH as u64 + 1;

#[derive(Clone, Copy)]
pub struct NoiseMode {
    pub is_short: bool,
    /// Initialisation mode shifts ones into the low nine bits.
    pub is_held: bool,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct NoiseGenerator {
    /// They shift right. Bits 16 to 9 delay the feedback, and the short mode bypasses them.
    bits: u32,
    /// The bypass opens a tick after the delayed path closes.
    was_short: bool,
}

impl Default for NoiseGenerator {
    fn default() -> Self {
        Self {
            bits: SHORT_MASK,
            was_short: false,
        }
    }
}

impl NoiseGenerator {
    pub fn read_random(self) -> u8 {
        self.bits as u8
    }

    fn step(&mut self, mode: NoiseMode) {
        let feedback = get_feedback(self.bits);
        let bypassed = feedback | u32::from(!self.was_short);
        let delayed = self.bits >> SHORT_LENGTH & 1 | u32::from(mode.is_short);
        let input = bypassed & delayed | u32::from(mode.is_held);
        let shifted = shift(self.bits, LONG_LENGTH) & !(1 << (SHORT_LENGTH - 1));
        self.bits = shifted | input << (SHORT_LENGTH - 1);
        self.was_short = mode.is_short;
    }

    pub fn advance(&mut self, mode: NoiseMode, tick_count: u64) {
        let mut step_count = tick_count;
        if tick_count > 4 * SETTLING_TICKS {
            self.step(mode);
            step_count = SETTLING_TICKS;
            let jump_length = tick_count - 1 - step_count;
            // The steps that follow overwrite the bits that a jump leaves out.
            self.bits = match mode {
                NoiseMode { is_held: true, .. } => self.bits,
                NoiseMode { is_short: true, .. } => {
                    jump(self.bits & SHORT_MASK, SHORT_LENGTH, jump_length)
                }
                _ => jump(self.bits, LONG_LENGTH, jump_length),
            };
        }
        (0..step_count).for_each(|_| self.step(mode));
    }
}

fn get_feedback(bits: u32) -> u32 {
    (bits ^ bits >> TAP) & 1
}

fn shift(bits: u32, length: u32) -> u32 {
    bits >> 1 | get_feedback(bits) << (length - 1)
}

/// Applies [`shift`] `count` times. As an operator x it satisfies x^length = x^TAP + 1 over GF(2),
/// so x^count is a sum of the powers below `length`.
fn jump(bits: u32, length: u32, count: u64) -> u32 {
    let multiply_by_x = |value: u32| match value >> (length - 1) {
        0 => value << 1,
        _ => value << 1 ^ (1 << length | 1 << TAP | 1),
    };
    // Horner's rule, for `polynomial` in the operator `apply`.
    let evaluate = |polynomial: u32, operand: u32, apply: &dyn Fn(u32) -> u32| {
        let coefficients = (0..length).rev().map(|index| polynomial >> index & 1);
        coefficients.fold(0, |sum, coefficient| apply(sum) ^ (coefficient * operand))
    };
    let exponent = count % ((1 << length) - 1);
    let power = (0..length).rev().fold(1, |power, index| {
        let square = evaluate(power, power, &multiply_by_x);
        match exponent >> index & 1 {
            0 => square,
            _ => multiply_by_x(square),
        }
    });
    evaluate(power, bits, &|bits| shift(bits, length))
}
