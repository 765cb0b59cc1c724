//! The C64.

mod calls;
mod cartridges;
mod characters;
mod editor;
mod firmware;
mod keys;
mod loading;
mod media;
mod ntsc;
mod random;
mod rom;
mod sid;
mod snapshots;
mod stalls;
mod text;
mod timing;
mod unmodelled;
mod wiring;

use crate::fixture::{C64, Fixture};
use crate::machine_ext::MachineExt;

/// A machine whose CPU has jammed with the display off, so that a run can end on any cycle.
fn idle() -> Fixture {
    let mut fixture = C64.start("lda #$0b; sta $d011; !byte 2");
    fixture.run_for(10);
    fixture
}
