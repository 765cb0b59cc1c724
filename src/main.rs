//! The `beamcheck` command.

mod cli;

fn main() -> std::process::ExitCode {
    beamcheck::program::confine_assembler();
    cli::main()
}
