//! One sprite's shift register.

/// A run of a sprite's pixels as two planes, the first pixel in the top bits.
/// 00 is transparent, 10 the sprite's own colour, and 01 and 11 the shared ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Pixels {
    pub high: u64,
    pub low: u64,
}

/// More dots than the longest run: 24 doubled, after the rest of a held pixel.
const MAX_RUN_DOTS: usize = 56;

impl Pixels {
    #[inline(always)]
    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self {
            high: change(self.high),
            low: change(self.low),
        }
    }

    /// The same run after one pixel of `first`.
    #[inline(always)]
    fn after(self, first: Self) -> Self {
        Self {
            high: first.high | self.high >> 1,
            low: first.low | self.low >> 1,
        }
    }

    #[inline(always)]
    pub fn opaque(self) -> u64 {
        self.high | self.low
    }
}

/// Doubles each of the top 32 bits.
#[inline(always)]
fn double_bits(plane: u64) -> u64 {
    let mut bits = plane >> 32;
    bits = (bits | bits << 16) & 0x0000_FFFF_0000_FFFF;
    bits = (bits | bits << 8) & 0x00FF_00FF_00FF_00FF;
    bits = (bits | bits << 4) & 0x0F0F_0F0F_0F0F_0F0F;
    bits = (bits | bits << 2) & 0x3333_3333_3333_3333;
    bits = (bits | bits << 1) & 0x5555_5555_5555_5555;
    bits * 3
}

/// Reads bits as multicolour pairs.
#[inline(always)]
fn pairs(bits: u64) -> Pixels {
    let (high, low) = (bits >> 1, bits);
    Pixels { high, low }.map(|plane| (plane & 0x5555_5555_5555_5555) * 3)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SpriteShifter {
    /// What is left to show, from the top bit down.
    bits: u32,
    /// The latest pixel.
    last_pixel: Pixels,
    /// Whether the next dot is the second of a doubled bit.
    pub mid_bit: bool,
    /// Whether the next bit is the second of a multicolour pair.
    pub mid_pair: bool,
}

impl SpriteShifter {
    #[inline]
    pub fn loaded(bits: u32) -> Self {
        Self {
            bits,
            ..Self::default()
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bits == 0 && self.last_pixel.opaque() == 0
    }

    /// The latest pixel, `count` times: the output while DMA halts the shifter.
    #[inline]
    pub fn repeat(&self, count: usize) -> Pixels {
        self.last_pixel
            .map(|bit| (bit as i64 >> (count - 1)) as u64)
    }

    /// Shifts for `count` dots, at least one.
    #[inline]
    pub fn shift(&mut self, count: usize, multicolour: bool, x_expand: bool) -> Pixels {
        let count = count.min(MAX_RUN_DOTS);
        let bits = u64::from(self.bits) << 32;
        let mut pixels = match (multicolour, self.mid_pair) {
            (false, _) => Pixels { high: bits, low: 0 },
            (true, false) => pairs(bits),
            (true, true) => pairs(bits << 1).after(self.last_pixel),
        };
        if x_expand {
            pixels = pixels.map(double_bits);
        }
        if self.mid_bit {
            pixels = pixels.after(self.last_pixel);
        }

        let new_dots = count - usize::from(self.mid_bit);
        let shifts = if x_expand {
            new_dots.div_ceil(2)
        } else {
            new_dots
        };
        self.bits = (bits << shifts >> 32) as u32;
        self.last_pixel = pixels.map(|plane| plane << (count - 1) & 1 << 63);
        self.mid_bit = x_expand && new_dots % 2 == 1;
        self.mid_pair ^= multicolour && shifts % 2 == 1;
        pixels.map(|plane| plane & !(u64::MAX >> count))
    }
}
