//! The registers and I/O ports of General Instrument's AY-3-8910 and AY-3-8912 sound chips.
//!
//! A machine latches a register number with [`Ay::select`], and then calls [`Ay::write`] or
//! [`Ay::read`]. The AY-3-8912 is the same chip without pins for port B.
//! <https://github.com/chernandezba/zesarux-extras/blob/cbdbe9b2/extras/docs/zxdocs.htm>
//!
//! ```
//! use beamcheck_ay::Ay;
//!
//! let mut ay = Ay::default();
//! ay.select(1); // the coarse period of channel A has four bits
//! ay.write(0xFF);
//! assert_eq!(ay.read(|_| 0xFF), Some(0x0F));
//! ```
#![no_std]

/// The width of each register, in bits.
const WIDTHS: [u8; 16] = [8, 4, 8, 4, 8, 4, 5, 8, 5, 5, 5, 8, 8, 4, 8, 8];
/// Its top two bits make ports A and B outputs.
const MIXER: usize = 7;
const PORT_A: usize = 14;
const PORT_B: usize = 15;

/// One of the two 8-bit I/O ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    /// Register 14.
    A,
    /// Register 15.
    B,
}

/// The chip. The default is its state after a reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ay {
    registers: [u8; 16],
    selected: u8,
}

impl Ay {
    /// A chip to which `registers` have been written, and which has `selected` latched.
    pub fn with_registers(registers: [u8; 16], selected: u8) -> Self {
        let mut ay = Self::default();
        for (number, value) in (0..).zip(registers) {
            ay.select(number);
            ay.write(value);
        }
        ay.select(selected);
        ay
    }

    /// The registers, without the bits that they lack.
    pub fn registers(&self) -> [u8; 16] {
        self.registers
    }

    /// The last number latched.
    pub fn selected(&self) -> u8 {
        self.selected
    }

    /// Latches a register's `number`. One above 15 deselects the chip.
    pub fn select(&mut self, number: u8) {
        self.selected = number;
    }

    /// Writes the selected register, if there is one.
    pub fn write(&mut self, value: u8) {
        let number = usize::from(self.selected);
        if let Some(register) = self.registers.get_mut(number) {
            *register = value & u8::MAX >> (8 - WIDTHS[number]);
        }
    }

    /// Reads the selected register, or returns `None` if the chip does not drive the bus.
    ///
    /// A port reads as its pins, which either side can pull low. `get_input` returns the levels that
    /// the machine puts on them.
    /// <https://github.com/fuse-emulator/fuse/blob/3b51cf56/peripherals/sound/ay.c>
    pub fn read(&self, get_input: impl FnOnce(Port) -> u8) -> Option<u8> {
        let port = match usize::from(self.selected) {
            PORT_A => Port::A,
            PORT_B => Port::B,
            number => return self.registers.get(number).copied(),
        };
        Some(self.get_output(port) & get_input(port))
    }

    /// The levels that the chip puts on `port`. An input is pulled high.
    pub fn get_output(&self, port: Port) -> u8 {
        let (number, output_bit) = match port {
            Port::A => (PORT_A, 0x40),
            Port::B => (PORT_B, 0x80),
        };
        match self.registers[MIXER] & output_bit {
            0 => 0xFF,
            _ => self.registers[number],
        }
    }
}
