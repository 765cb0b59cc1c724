//! Other people's test programs and vectors, as named tests. Each module lists its own.

mod assemblers;
mod atari7800;
mod bank_toolchains;
mod banked_monitors;
mod c64;
mod einstein;
#[path = "../support/encodings.rs"]
mod encodings;
mod explore;
mod external_data;
mod hazards;
mod ir_cores;
mod listings;
#[cfg(all(unix, feature = "cli"))]
mod play;
#[cfg(all(unix, feature = "cli"))]
#[path = "../support/play_server.rs"]
mod play_server;
mod spectrum;
mod toolchains;
mod vectors;
mod vice;
mod z80_calls;

fn main() {
    let arguments = libtest_mimic::Arguments::from_args();
    let mut trials = Vec::new();
    // One line for each module, in alphabetical order.
    trials.extend(assemblers::trials());
    trials.extend(atari7800::trials());
    trials.extend(bank_toolchains::trials());
    trials.extend(banked_monitors::trials());
    trials.extend(c64::trials());
    trials.extend(einstein::trials());
    trials.extend(explore::trials());
    trials.extend(hazards::trials());
    trials.extend(listings::trials());
    #[cfg(all(unix, feature = "cli"))]
    trials.extend(play::trials());
    trials.extend(spectrum::trials());
    trials.extend(toolchains::trials());
    trials.extend(vectors::trials());
    trials.extend(vice::trials());
    libtest_mimic::run(&arguments, trials).exit();
}
