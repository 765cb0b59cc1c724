//! A cartridge's POKEYs: their addresses, and the IRQ line that they may share.

use alloc::vec::Vec;
use core::hash::Hasher;
use core::ops::RangeInclusive;

use beamcheck_pokey::{self as pokey, Pokey};

use super::header::PokeyWiring;
use super::riot::Tick;
use crate::Access;

#[derive(Clone)]
pub struct Socket {
    pub chip: Pokey,
    pub wiring: PokeyWiring,
    /// ROM at the same addresses answers the reads.
    is_write_only: bool,
}

#[derive(Clone)]
pub struct Pokeys {
    sockets: Vec<Socket>,
    /// When IRQ will fall, until the board has recorded that.
    pub next_irq: Option<Tick>,
}

impl Pokeys {
    pub fn new(wirings: &[PokeyWiring], rom_range: &RangeInclusive<u16>) -> Self {
        let sockets = wirings.iter().map(|wiring| Socket {
            chip: Pokey::default(),
            wiring: wiring.clone(),
            is_write_only: rom_range.contains(wiring.addresses.end()),
        });
        Self {
            sockets: sockets.collect(),
            next_irq: None,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Socket> {
        self.sockets.iter()
    }

    /// The first address above those at which a chip answers reads.
    pub fn find_read_end(&self) -> u16 {
        let readable = self.iter().filter(|socket| !socket.is_write_only);
        let ends = readable.map(|socket| socket.wiring.addresses.end() + 1);
        ends.max().unwrap_or(0)
    }

    /// The index of the chip that an access to `address` reaches.
    #[inline]
    pub fn find(&self, address: u16, access: Access) -> Option<usize> {
        self.iter().position(|socket| {
            socket.wiring.addresses.contains(&address)
                && (access == Access::Write || !socket.is_write_only)
        })
    }

    /// `None` if the register is not modelled.
    pub fn read(&mut self, index: usize, time: Tick, address: u16) -> Option<u8> {
        (self.sockets[index].chip).read(pokey::Tick(time.0), address as u8)
    }

    /// A register that is not modelled gives `$FF`.
    pub fn peek(&self, index: usize, time: Tick, address: u16) -> u8 {
        let mut chip = self.sockets[index].chip.clone();
        (chip.read(pokey::Tick(time.0), address as u8)).unwrap_or(0xFF)
    }

    /// Returns whether IRQ is low afterwards, if this chip is connected to it.
    pub fn write(&mut self, index: usize, time: Tick, address: u16, value: u8) -> Option<bool> {
        let (socket, time) = (&mut self.sockets[index], pokey::Tick(time.0));
        socket.chip.write(time, address as u8, value);
        if !socket.wiring.drives_irq {
            return None;
        }
        let (mut is_low, mut next_fall) = (false, None);
        for Socket { chip, .. } in (self.sockets.iter_mut()).filter(|it| it.wiring.drives_irq) {
            chip.run_to(time);
            is_low |= chip.has_interrupt();
            next_fall = chip
                .find_next_interrupt()
                .into_iter()
                .chain(next_fall)
                .min();
        }
        self.next_irq = next_fall.filter(|_| !is_low).map(|fall| Tick(fall.0));
        Some(is_low)
    }

    /// Hashes the state at `time`, without that time.
    pub fn hash_state(&self, time: Tick, hasher: &mut impl Hasher) {
        for socket in self.iter() {
            socket.chip.hash_state(pokey::Tick(time.0), hasher);
        }
    }
}
