//! The names of voices and registers.

use std::fmt;

use beamcheck_machines::{SoundChip, SoundChipState};

/// One voice of one chip. It displays as `SID voice 3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Voice {
    /// Its chip.
    pub chip: SoundChip,
    /// Counted from 0.
    pub index: usize,
}

/// Every voice of `chips`, in order.
pub fn list_voices(chips: &[SoundChipState]) -> Vec<Voice> {
    let list = |&SoundChipState { chip, .. }| {
        (0..count_voices(chip)).map(move |index| Voice { chip, index })
    };
    chips.iter().flat_map(list).collect()
}

pub(crate) fn count_voices(chip: SoundChip) -> usize {
    match chip {
        SoundChip::Beeper => 1,
        SoundChip::Tia => 2,
        SoundChip::Sid | SoundChip::Ay | SoundChip::Psg => 3,
        SoundChip::Pokey | SoundChip::Pokey2 => 4,
    }
}

impl Voice {
    /// As the chip's registers number it.
    fn number(self) -> usize {
        self.index + usize::from(self.chip != SoundChip::Tia)
    }

    /// The variable that says whether it has sounded, such as `sid.sounded3`.
    pub fn to_variable_name(self) -> String {
        match self.chip {
            SoundChip::Beeper => "beeper.sounded".into(),
            chip => format!("{}.sounded{}", chip.name(), self.number()),
        }
    }
}

impl fmt::Display for Voice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chip = self.chip.name().to_ascii_uppercase();
        match self.chip {
            SoundChip::Beeper => formatter.write_str("the beeper"),
            SoundChip::Ay | SoundChip::Psg => {
                write!(formatter, "{chip} voice {}", ['A', 'B', 'C'][self.index])
            }
            _ => write!(formatter, "{chip} voice {}", self.number()),
        }
    }
}

/// Such as `SID voice 3 control (register 18)`.
pub(crate) fn describe_register(chip: SoundChip, register: u8) -> String {
    const SID_VOICE: [&str; 7] = [
        "frequency low",
        "frequency high",
        "pulse width low",
        "pulse width high",
        "control",
        "attack and decay",
        "sustain and release",
    ];
    const SID_FILTER: [&str; 4] = [
        "cutoff low",
        "cutoff high",
        "resonance and routing",
        "mode and volume",
    ];
    const AY_ENVELOPE: [&str; 3] = [
        "envelope period low",
        "envelope period high",
        "envelope shape",
    ];
    use SoundChip::*;
    let number = usize::from(register);
    let (voice_index, name) = match (chip, number) {
        (Beeper, _) => return "the beeper".into(),
        (Sid, ..21) => (Some(number / 7), SID_VOICE[number % 7]),
        (Sid, ..25) => (None, SID_FILTER[number - 21]),
        (Ay | Psg, ..6) => (Some(number / 2), ["period low", "period high"][number % 2]),
        (Ay | Psg, 6) => (None, "noise period"),
        (Ay | Psg, 7) => (None, "mixer"),
        (Ay | Psg, ..11) => (Some(number - 8), "volume"),
        (Ay | Psg, ..14) => (None, AY_ENVELOPE[number - 11]),
        (Tia, ..6) => (Some(number % 2), ["AUDC", "AUDF", "AUDV"][number / 2]),
        (Pokey | Pokey2, ..8) => (Some(number / 2), ["AUDF", "AUDC"][number % 2]),
        (Pokey | Pokey2, 8) => (None, "AUDCTL"),
        (Pokey | Pokey2, 9) => (None, "STIMER"),
        (Pokey | Pokey2, 15) => (None, "SKCTL"),
        _ => (None, "unused"),
    };
    let owner = voice_index.map_or_else(
        || chip.name().to_ascii_uppercase(),
        |index| Voice { chip, index }.to_string(),
    );
    format!("{owner} {name} (register {register})")
}
