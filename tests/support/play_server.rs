//! Starts `beamcheck play` for one test.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// A process that is killed when this is dropped.
pub struct ChildGuard(pub Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct PlayServer {
    /// The address that it printed, with the token.
    pub url: String,
    _process: ChildGuard,
}

impl PlayServer {
    pub fn start(directory: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_beamcheck"));
        command
            .args(["play", "--no-open"])
            .args(arguments)
            .current_dir(directory);
        let mut process = ChildGuard(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(process.0.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        Self {
            url: line
                .trim()
                .strip_prefix("Playing at ")
                .expect("it prints its address")
                .into(),
            _process: process,
        }
    }
}
