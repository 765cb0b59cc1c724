//! CPU access to the registers.

use crate::matrix::{GRAPHICS_READS, IDLE_ADDRESS};
use crate::registers::{
    CONTROL, CONTROL_2, FIRST_COLOUR, INTERRUPT_FLAGS, INTERRUPT_MASK, LAST_COLOUR, LIGHT_PEN_X,
    LIGHT_PEN_Y, POINTERS, RASTER, SPRITE_GRAPHICS_COLLISIONS, SPRITE_SPRITE_COLLISIONS,
    SPRITE_Y_EXPAND,
};
use crate::{Clock, Invalidated, Revision, Vic2, VideoMemory};

impl Vic2 {
    /// Reads a register in the cycle `time`. The address repeats every 64 bytes.
    pub fn read(&mut self, time: Clock, address: u8, memory: &VideoMemory<'_>) -> u8 {
        if let Some(value) = self.read_without_catch_up(time, address) {
            return value;
        }
        self.run_to(time, memory);
        let value = self.peek(address);
        match usize::from(address & 0x3F) {
            SPRITE_SPRITE_COLLISIONS => self.state.renderer.sprites.with_sprites.clear(time),
            SPRITE_GRAPHICS_COLLISIONS => self.state.renderer.sprites.with_graphics.clear(time),
            _ => {}
        }
        self.state
            .dma
            .record_bus_access(self.state.standard, time, value);
        value
    }

    /// Does a [`read`](Self::read) without catching up, unless the register needs that.
    /// `time` must be before [`next_stall`](Self::next_stall).
    #[inline]
    pub fn read_without_catch_up(&mut self, time: Clock, address: u8) -> Option<u8> {
        let value = self.predict_register(time, usize::from(address & 0x3F))?;
        self.state
            .dma
            .record_bus_access(self.state.standard, time, value);
        Some(value)
    }

    /// What a register reads now, with no side effect.
    pub fn peek(&self, address: u8) -> u8 {
        let register = usize::from(address & 0x3F);
        self.predict_register(self.state.now, register)
            .unwrap_or(match register {
                LIGHT_PEN_X => self.state.light_pen.x,
                LIGHT_PEN_Y => self.state.light_pen.y,
                INTERRUPT_FLAGS => self.state.interrupts.read_flags(),
                SPRITE_SPRITE_COLLISIONS => self.state.renderer.sprites.with_sprites.sprites,
                _ => self.state.renderer.sprites.with_graphics.sprites,
            })
    }

    /// The value of a register that depends only on the time and on what was written.
    #[inline]
    fn predict_register(&self, time: Clock, register: usize) -> Option<u8> {
        let written = self.state.registers.0[register];
        Some(match register {
            RASTER => self.standard().raster(time) as u8,
            CONTROL => written & 0x7F | (self.standard().raster(time) >> 1) as u8 & 0x80,
            LIGHT_PEN_X | LIGHT_PEN_Y | INTERRUPT_FLAGS => return None,
            SPRITE_SPRITE_COLLISIONS | SPRITE_GRAPHICS_COLLISIONS => return None,
            CONTROL_2 => written | 0xC0,
            POINTERS => written | 0x01,
            INTERRUPT_MASK | FIRST_COLOUR..=LAST_COLOUR => written | 0xF0,
            ..FIRST_COLOUR => written,
            _ => 0xFF,
        })
    }

    /// Writes a register in the cycle `time`.
    pub fn write(
        &mut self,
        time: Clock,
        address: u8,
        value: u8,
        memory: &VideoMemory<'_>,
    ) -> Invalidated {
        self.run_to(time, memory);
        let register = usize::from(address & 0x3F);
        let old = core::mem::replace(&mut self.state.registers.0[register], value);
        self.state
            .dma
            .record_bus_access(self.state.standard, time, value);
        match register {
            SPRITE_Y_EXPAND => self
                .state
                .dma
                .set_y_expand(value, self.state.standard.position(time).1),
            INTERRUPT_FLAGS => self.state.interrupts.acknowledge(value, time),
            INTERRUPT_MASK => self.state.interrupts.set_mask(value, time),
            _ if self.state.revision == Revision::Hmos => {
                self.state.renderer.handle_hmos_write(register, old, value);
            }
            _ => self.state.renderer.handle_write(register, old, value),
        }
        Invalidated::from_register(register)
    }

    /// The line of the raster interrupt.
    pub fn raster_compare(&self) -> u16 {
        self.state.registers.raster_compare()
    }

    /// The byte that the chip read in the first half of the latest cycle. It stays on the bus,
    /// and the CPU reads it at unmapped addresses.
    /// Source: <https://github.com/libsidplayfp/VICE-testprogs/tree/221c7752/VICII/phi1timing>
    pub fn floating_bus(&self, memory: &VideoMemory<'_>) -> u8 {
        let (line, cycle) = self.standard().position(self.state.now);
        memory.read(match (cycle, self.standard().find_dma_slot(cycle)) {
            (_, Some((sprite, false))) => self.state.registers.sprite_pointer_address(sprite),
            // The refresh counter counts down five a line, from $FF at the top of the frame.
            (11..=15, _) => IDLE_ADDRESS - (usize::from(line) * 5 + cycle - 11) % 256,
            _ if GRAPHICS_READS.contains(&cycle) => {
                return self.state.matrix.bits[cycle - GRAPHICS_READS.start];
            }
            _ => IDLE_ADDRESS,
        })
    }
}
