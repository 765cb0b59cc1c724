//! End-to-end tests of the library and the command.

mod assemblers;
mod banks;
mod c64;
mod commands;
#[path = "../support/encodings.rs"]
mod encodings;
mod explore;
mod external_cores;
mod failures;
mod false_passes;
mod goldens;
mod hazards;
mod malformed_input;
mod manual;
mod outputs;
mod play;
#[path = "../support/play_server.rs"]
mod play_server;
mod profiling;
mod programs;
mod project;
mod prove;
mod reports;
mod scenarios;
mod session;
mod sound;
mod spectrum128;
mod toolchain_files;
mod z80_machines;
