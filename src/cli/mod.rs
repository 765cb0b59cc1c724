//! The command line: a module for each command, and what they share.

mod bench;
mod console;
mod exit_status;
mod explore;
mod init;
mod instrumentation;
mod machine_options;
mod output_file;
mod play;
mod print;
mod program;
mod prove;
mod run;
mod test;
mod vectors;
mod verify;
mod watch;

use std::process::ExitCode;

use beamcheck::{ErrorKind, Result};
use clap::{CommandFactory, Parser};

use self::exit_status::ExitStatus;
use self::print::{diagnosticln, outputln};

/// Cycle-accurate tests and proofs for Z80 and 6502 programs.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0, all passed; 1, a check failed; 2, bad input."
)]
enum Command {
    /// Check this build against its built-in vectors, example programs and proofs
    Verify(verify::Arguments),
    /// Write a first, passing scenario for a program
    Init(init::Arguments),
    /// Run a program, and show its final state
    Run(run::Arguments),
    /// Run the tests and proofs in scenarios
    Test(test::Arguments),
    /// Check a routine for every value of its inputs
    Prove(prove::Arguments),
    /// Search a game's input sequences for one that breaks a rule or reaches a goal
    Explore(explore::Arguments),
    /// Play a program in the browser, and record that as a test
    Play(play::Arguments),
    /// Run instruction vectors against the built-in CPUs, or against your own
    Vectors(vectors::Arguments),
    /// Measure how fast programs are emulated on this computer
    Bench(bench::Arguments),
    /// Print a script that completes this command in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    let result = match Command::try_parse() {
        Ok(command) => execute(command),
        Err(usage_error) if usage_error.use_stderr() => usage_error.exit(),
        Err(help) => {
            print::record_stdout_result(help.print());
            Ok(ExitStatus::Passed)
        }
    };
    let result = result.and_then(|status| print::check_stdout().map(|()| status));
    let status = result.unwrap_or_else(|error| {
        diagnosticln!("{}", error.styled());
        match error.kind() {
            ErrorKind::Failed => ExitStatus::Failed,
            ErrorKind::BadInput => ExitStatus::BadInput,
        }
    });
    ExitCode::from(status as u8)
}

fn execute(command: Command) -> Result<ExitStatus> {
    match command {
        Command::Verify(arguments) => verify::execute(&arguments),
        Command::Init(arguments) => init::execute(&arguments),
        Command::Bench(arguments) => bench::execute(&arguments),
        Command::Run(arguments) => run::execute(&arguments),
        Command::Test(arguments) => test::execute(&arguments),
        Command::Prove(arguments) => prove::execute(&arguments),
        Command::Explore(arguments) => explore::execute(&arguments),
        Command::Play(arguments) => play::execute(&arguments),
        Command::Vectors(arguments) => vectors::execute(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "beamcheck", &mut script);
            outputln!("{}", String::from_utf8_lossy(&script).trim_end());
            Ok(ExitStatus::Passed)
        }
    }
}
