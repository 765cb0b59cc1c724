//! The chip's registers, frame timing and accessors.

mod access;
mod state;
mod store;

use alloc::boxed::Box;

use crate::layout::{Layout, usage};
use crate::ports::{Ports, VramTiming};
use crate::renderer::Renderer;
use crate::rows::{CachedBlock, RowDependencies};
use crate::slots::Schedule;
use crate::sprites::{SpriteState, Sprites};
use crate::timing::Position;
use crate::{Clock, DroppedSprite, Foreground, LINE, VRAM_SIZE, Variant, Vram, status};

/// A video display processor and its memory.
#[derive(Clone, Debug)]
pub struct Vdp {
    variant: Variant,
    registers: [u8; 8],
    layout: Layout,
    usage: [u8; VRAM_SIZE / usage::BLOCK],
    row_dependencies: RowDependencies,
    cached_block: CachedBlock,
    schedule: Schedule,
    ports: Ports,
    frames: u64,
    frame_start: Clock,
    frame_end: Clock,
    sprites: Sprites,
    renderer: Renderer,
    vram: Vram,
}

/// The state of a [`Vdp`] and its VRAM, without its framebuffer or caches.
#[derive(Clone, Debug)]
pub struct VdpState {
    registers: [u8; 8],
    ports: Ports,
    frames: u64,
    frame_start: Clock,
    frame_end: Clock,
    sprites: SpriteState,
    vram: Box<[u8]>,
}

impl Vdp {
    /// A chip at the start of a frame, with its registers and memory zero.
    pub fn new(variant: Variant, timing: VramTiming) -> Self {
        let layout = Layout::new(variant, [0; 8]);
        let mut vdp = Self {
            variant,
            registers: [0; 8],
            layout,
            usage: layout.usage(),
            row_dependencies: RowDependencies::new(),
            cached_block: CachedBlock::NONE,
            schedule: Schedule::of(layout.mode),
            ports: Ports::new(timing),
            frames: 0,
            frame_start: Clock(0),
            frame_end: Clock((variant.lines() * LINE).into()),
            sprites: Sprites::new(variant.first_line()),
            renderer: Renderer::new(variant),
            vram: [0; VRAM_SIZE],
        };
        vdp.sprites.rebuild_index(&vdp.layout, &vdp.vram);
        vdp
    }

    /// Sets the register that the low three bits of `number` select, without using the ports.
    pub fn set_register(&mut self, now: Clock, number: u8, value: u8) {
        let number = usize::from(number & 7);
        if self.registers[number] == value {
            return;
        }
        let position = self.sync_to(now);
        self.render_to(position);
        self.renderer.invalidate(position);
        self.registers[number] = value;
        self.layout = Layout::new(self.variant, self.registers);
        if number == 7 {
            self.renderer.colour_table.set_backdrop(value & 0x0F);
            return;
        }
        (self.row_dependencies, self.cached_block) = (RowDependencies::new(), CachedBlock::NONE);
        (self.usage, self.schedule) = (self.layout.usage(), Schedule::of(self.layout.mode));
        if matches!(number, 1 | 5 | 6) {
            self.sprites.rebuild_index(&self.layout, &self.vram);
        }
    }

    /// Writes the memory without using the ports. The address wraps.
    pub fn load(&mut self, now: Clock, address: u16, bytes: &[u8]) {
        let position = self.sync_to(now);
        for (address, &value) in (usize::from(address)..).zip(bytes) {
            self.store(position, address % VRAM_SIZE, value);
        }
    }

    /// Updates the framebuffer, the status and VRAM to `now`.
    pub fn run_to(&mut self, now: Clock) {
        let position = self.sync_to(now);
        self.render_to(position);
    }

    /// Removes and returns one of the sprites that lost a visible pixel to the four-sprite limit.
    pub fn take_dropped_sprite(&mut self) -> Option<DroppedSprite> {
        self.sprites.take_dropped()
    }

    /// Whether the interrupt output is active, as of the last [`run_to`](Self::run_to).
    pub fn interrupt(&self) -> bool {
        self.registers[1] & 0x20 != 0 && self.status() & status::FRAME != 0
    }

    /// The first time after `now` at which the frame flag has just been set.
    pub fn next_frame_flag(&self, now: Clock) -> Clock {
        let length = self.frame_end.0 - self.frame_start.0;
        let first = u64::from(self.sprites.frame_flag_position());
        Clock(first + (now.0 + length - first) / length * length)
    }

    /// The [`status`] register as of the last [`run_to`](Self::run_to), with no side effect.
    pub fn status(&self) -> u8 {
        self.sprites.status
    }

    /// Registers 0 to 7.
    pub fn registers(&self) -> [u8; 8] {
        self.registers
    }

    /// The address of the next access.
    pub fn address(&self) -> u16 {
        self.ports.address
    }

    /// The memory.
    pub fn vram(&self) -> &[u8; VRAM_SIZE] {
        &self.vram
    }

    /// The framebuffer: palette indices, in rows of [`WIDTH`](crate::WIDTH).
    pub fn pixels(&self) -> &[u8] {
        self.renderer.pixels()
    }

    /// The monochrome foreground of the current registers and VRAM, independent of the beam position.
    pub fn foreground(&self) -> Foreground {
        Foreground::new(&self.layout, &self.vram)
    }

    /// A row of the name table, from 0 to 23, with the patterns of the current registers and VRAM.
    pub fn read_name_row(&self, row: usize) -> crate::NameRow<'_> {
        crate::NameRow::new(&self.layout, &self.vram, row)
    }

    /// Stops updating the framebuffer. The status stays exact.
    pub fn disable_rendering(&mut self) {
        self.renderer.is_enabled = false;
    }

    /// Whether the framebuffer is updated.
    #[inline]
    pub fn is_rendering(&self) -> bool {
        self.renderer.is_enabled
    }

    /// How many frames have ended.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// When the frame in progress ends.
    pub fn frame_end(&self) -> Clock {
        self.frame_end
    }

    #[inline(always)]
    fn enter_frame(&mut self, now: Clock) -> Position {
        while now >= self.frame_end {
            self.end_frame();
        }
        self.position(now)
    }

    #[inline(always)]
    fn position(&self, now: Clock) -> Position {
        (now.0 - self.frame_start.0) as Position
    }

    #[cold]
    fn end_frame(&mut self) {
        let length = self.position(self.frame_end);
        self.render_to(length);
        self.sprites.start_frame();
        self.renderer.start_frame();
        self.cached_block.unread_until = 0;
        self.frames += 1;
        self.frame_start = self.frame_end;
        self.frame_end.0 += u64::from(length);
    }

    #[inline(never)]
    fn render_to(&mut self, position: Position) {
        self.sprites.run_to(position, &self.layout, &self.vram);
        self.renderer
            .run_to(position, &self.layout, &self.vram, &self.sprites.rows);
    }
}
