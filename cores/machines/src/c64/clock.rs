//! The frequencies that go with each video standard.

use beamcheck_cia::Mains;
use beamcheck_vic2::VideoStandard;

/// The CPU's clock, and the mains frequency that drives the CIAs' time of day.
pub const fn get_frequencies(standard: VideoStandard) -> Mains {
    let (cycles_per_second, hertz) = match standard {
        VideoStandard::Pal => (985_248, 50),
        VideoStandard::Ntsc => (1_022_727, 60),
    };
    Mains {
        hertz,
        cycles_per_second,
    }
}
