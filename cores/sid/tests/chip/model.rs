//! A per-cycle model of the chip without combined waveforms, with a delay line for each pipeline.

#[derive(Clone, Copy, Default)]
pub struct Voice {
    registers: [u8; 7],
    phase: u32,
    is_pulse_high: bool,
    noise: u32,
    /// The rises of the noise clock, the latest in bit 0.
    noise_clocks: u8,
    test_cycles: u32,
    is_attacking: bool,
    was_attacking: bool,
    is_counting: bool,
    rate_counter: u32,
    has_matched: bool,
    divider: u8,
    divisor: u8,
    has_divider_matched: bool,
    /// The level in the latest four cycles, the latest first.
    levels: [u8; 4],
}

impl Voice {
    fn has(&self, control_bit: u8) -> bool {
        self.registers[4] >> control_bit & 1 != 0
    }

    fn get_word(&self, register: usize) -> u32 {
        u16::from_le_bytes([self.registers[register], self.registers[register + 1]]).into()
    }

    fn write(&mut self, register: usize, value: u8) {
        let (was_open, was_testing) = (self.has(0), self.has(3));
        self.registers[register] = value;
        if self.has(0) != was_open {
            self.is_attacking = self.has(0);
            self.is_counting |= self.has(0);
        }
        if was_testing && !self.has(3) {
            self.noise = self.noise << 1 | (1 ^ self.noise >> 17) & 1;
        }
        if was_testing != self.has(3) {
            (self.noise_clocks, self.test_cycles) = (0, 0);
        }
    }

    fn clock_envelope(&mut self) {
        let [.., attack_decay, sustain_release] = self.registers;
        self.levels = [
            self.levels[0],
            self.levels[0],
            self.levels[1],
            self.levels[2],
        ];
        let mut steps = core::mem::take(&mut self.has_divider_matched);
        if self.has_matched && self.is_counting {
            steps = self.was_attacking || self.divisor == 1;
            self.divider = (self.divider + 1) % self.divisor * u8::from(!steps);
            self.has_divider_matched = !steps && self.divider == 0;
        }
        let level = self.levels[0];
        let sustains = self.has(0) && level == sustain_release / 16 * 17;
        if steps && (self.is_attacking || !sustains) {
            let level = level.wrapping_add(if self.is_attacking { 1 } else { 255 });
            self.levels[0] = level;
            self.is_attacking &= level != 255;
            self.is_counting = level != 0;
            let thresholds = [255, 93, 54, 26, 14, 6, 0];
            if let Some(index) = thresholds.iter().position(|&it| it == level) {
                self.divisor = [1, 2, 4, 8, 16, 30, 1][index];
            }
        }
        let rate = match (self.was_attacking, self.has(0)) {
            (true, _) => attack_decay / 16,
            (_, true) => attack_decay % 16,
            _ => sustain_release % 16,
        };
        self.was_attacking = self.is_attacking;
        self.rate_counter = (self.rate_counter + 1) % 0x7FFF;
        self.has_matched = self.rate_counter == [9, 32, 63, 95][usize::from(rate)];
        self.rate_counter *= u32::from(!self.has_matched);
    }

    /// Returns whether the top bit rises.
    fn clock_oscillator(&mut self) -> bool {
        let before = self.phase;
        self.is_pulse_high = self.has(3) || before >> 12 >= self.get_word(2) % 0x1000;
        self.phase = (before + self.get_word(0)) % (1 << 24) * u32::from(!self.has(3));
        let risen = self.phase & !before;
        self.noise_clocks = self.noise_clocks << 1 | (risen >> 19 & 1) as u8;
        if self.noise_clocks & 4 != 0 {
            self.noise = self.noise << 1 | (self.noise >> 22 ^ self.noise >> 17) & 1;
        }
        self.test_cycles += u32::from(self.has(3));
        if self.test_cycles >= 35_000 {
            self.noise = u32::MAX;
        }
        risen >> 23 != 0
    }
}

/// A 6581.
pub struct Model([Voice; 3]);

impl Model {
    pub fn new() -> Self {
        let voice = Voice {
            phase: 0x55_5555,
            noise: !1,
            divisor: 1,
            has_matched: true,
            ..Voice::default()
        };
        Self([voice; 3])
    }

    pub fn write(&mut self, address: u8, value: u8) {
        self.0[usize::from(address / 7)].write(usize::from(address % 7), value);
    }

    pub fn clock(&mut self) {
        self.0.iter_mut().for_each(Voice::clock_envelope);
        let risen = self.0.each_mut().map(Voice::clock_oscillator);
        let syncs = [0, 1, 2].map(|index| self.0[index].has(1) && risen[(index + 2) % 3]);
        for (index, voice) in self.0.iter_mut().enumerate() {
            voice.phase *= u32::from(!syncs[index] || syncs[(index + 2) % 3]);
        }
    }

    /// The waveform, if one is selected, and the envelope.
    pub fn get_output(&self, index: usize) -> (Option<u16>, u8) {
        let (voice, source) = (self.0[index], self.0[(index + 2) % 3]);
        let inverted = (voice.phase >> 23 == 1) ^ (voice.has(2) && source.phase >> 23 == 0);
        let taps = [0, 2, 5, 9, 11, 14, 18, 20].into_iter().zip(4..);
        let waveforms = [
            (if inverted { !voice.phase } else { voice.phase }) >> 11 & 0xFFE,
            voice.phase >> 12,
            0xFFF * u32::from(voice.is_pulse_high),
            taps.map(|(tap, line)| (voice.noise >> tap & 1) << line)
                .sum(),
        ];
        let selected = (4..8).zip(waveforms).find(|&(bit, _)| voice.has(bit));
        (selected.map(|(_, lines)| lines as u16), voice.levels[3])
    }
}
