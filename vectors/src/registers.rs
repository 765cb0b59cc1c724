//! The two CPUs, and their registers as the formats name them.

use std::fmt;

/// The processor that a case is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cpu {
    /// The Zilog Z80.
    Z80,
    /// The NMOS 6502.
    Mos6502,
}

impl std::str::FromStr for Cpu {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut cpus = [Self::Z80, Self::Mos6502].into_iter();
        (cpus.find(|cpu| cpu.to_string().eq_ignore_ascii_case(text))).ok_or("expected z80 or 6502")
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Z80 => "Z80",
            Self::Mos6502 => "6502",
        })
    }
}

macro_rules! registers {
    ($($register:ident $key:literal $max:literal,)*) => {
        /// A field of `initial` or `final`, for either CPU.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Register { $($register),* }

        impl Register {
            pub const ALL: &[Self] = &[$(Self::$register),*];

            #[inline(always)]
            #[expect(non_upper_case_globals)]
            pub fn from_key(key: &[u8]) -> Option<Self> {
                $(const $register: &[u8] = $key.as_bytes();)*
                match key { $($register => Some(Self::$register),)* _ => None }
            }

            pub fn key(self) -> &'static str {
                match self { $(Self::$register => $key),* }
            }

            #[inline]
            pub fn max(self) -> u16 {
                match self { $(Self::$register => $max),* }
            }
        }
    };
}

registers! {
    Pc "pc" 0xFFFF, Sp "sp" 0xFFFF, S "s" 0xFF, A "a" 0xFF, X "x" 0xFF, Y "y" 0xFF, P "p" 0xFF,
    F "f" 0xFF, B "b" 0xFF, C "c" 0xFF, D "d" 0xFF, E "e" 0xFF, H "h" 0xFF, L "l" 0xFF,
    Ix "ix" 0xFFFF, Iy "iy" 0xFFFF, I "i" 0xFF, R "r" 0xFF, Wz "wz" 0xFFFF, Q "q" 0xFF,
    AfAlt "af_" 0xFFFF, BcAlt "bc_" 0xFFFF, DeAlt "de_" 0xFFFF, HlAlt "hl_" 0xFFFF,
    Iff1 "iff1" 1, Iff2 "iff2" 1, Im "im" 2, Ei "ei" 1, Halted "halted" 1,
}

/// What a CPU's cases may say about a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Required,
    Optional,
    Absent,
}

impl Register {
    #[inline]
    pub fn presence(self, cpu: Cpu) -> Presence {
        use Register::*;
        match (cpu, self) {
            (Cpu::Mos6502, Pc | S | A | X | Y | P) => Presence::Required,
            (Cpu::Mos6502, _) | (Cpu::Z80, S | X | Y) => Presence::Absent,
            (Cpu::Z80, Wz | Q | P | Ei | Halted) => Presence::Optional,
            (Cpu::Z80, _) => Presence::Required,
        }
    }
}

/// The registers that a case or a core gives values for. The others read as 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Registers([Option<u16>; Register::ALL.len()]);

impl Registers {
    pub fn has(&self, register: Register) -> bool {
        self.0[register as usize].is_some()
    }

    pub fn given(&self) -> impl Iterator<Item = (Register, u16)> {
        (Register::ALL.iter().zip(&self.0))
            .filter_map(|(&register, &value)| Some((register, value?)))
    }

    pub fn word(&self, register: Register) -> u16 {
        self.0[register as usize].unwrap_or(0)
    }

    pub fn byte(&self, register: Register) -> u8 {
        self.word(register) as u8
    }

    pub fn set(&mut self, register: Register, value: impl Into<u16>) {
        self.0[register as usize] = Some(value.into());
    }

    pub fn set_all<T: Into<u16>>(&mut self, values: impl IntoIterator<Item = (Register, T)>) {
        for (register, value) in values {
            self.set(register, value);
        }
    }

    pub fn set_pair(&mut self, high: Register, low: Register, value: u16) {
        self.set_all([high, low].into_iter().zip(value.to_be_bytes()));
    }
}
