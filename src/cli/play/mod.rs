//! `beamcheck play`

mod game;
mod http;
mod protocol;

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use beamcheck::scenario::{Scenario, TestPrefix};
use beamcheck::{Error, Program, Result};

use self::game::Game;
use self::http::Server;
use super::exit_status::ExitStatus;
use super::init::generate_header;
use super::print::{diagnosticln, outputln};
use super::program;

#[derive(clap::Args)]
pub struct Arguments {
    /// A source, a binary or a scenario
    #[arg(value_name = "PROGRAM")]
    path: PathBuf,
    /// Start after the steps of this test of the scenario
    #[arg(long, value_name = "TEST")]
    name: Option<String>,
    /// Start before the test's Nth step instead
    #[arg(long, value_name = "N", requires = "name")]
    step: Option<usize>,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Only print the address, and start no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    program: program::Arguments,
}

pub fn execute(arguments: &Arguments) -> Result<ExitStatus> {
    let directory = arguments.path.with_file_name("");
    let game = Mutex::new(Game::new(load_start(arguments, &directory)?, directory)?);
    let server = Server::bind(arguments.port)?;
    outputln!("Playing at {}", server.url());
    outputln!("Ctrl+C stops.");
    if !arguments.no_open && stdout().is_terminal() {
        open_browser(&server.url());
    }
    server.serve(&|request| protocol::respond(request, &game))
}

fn load_start(arguments: &Arguments, directory: &Path) -> Result<TestPrefix> {
    let extension = arguments.path.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("toml") {
        if arguments.program != program::Arguments::default() {
            return Err(Error::new("a scenario says how to build its program")
                .help("remove the options such as `--machine`"));
        }
        let scenario = Scenario::load(&arguments.path)?;
        return scenario.run_test_prefix(arguments.name.as_deref(), arguments.step);
    }
    if arguments.name.is_some() {
        return Err(Error::new(
            "`--name` needs a scenario, which is a .toml file",
        ));
    }
    let options = arguments.program.options()?;
    let program = Program::load(&arguments.path, &options)?;
    let mut session = program.start();
    session.watch_hazards();
    Ok(TestPrefix {
        session,
        header: generate_header(&arguments.path, None, &program, &options, directory)?,
        cases: None,
        steps: Vec::new(),
        allowed: Vec::new(),
    })
}

fn open_browser(url: &str) {
    let opener = match std::env::consts::OS {
        "windows" => &["rundll32", "url.dll,FileProtocolHandler"][..],
        "macos" => &["open"],
        _ => &["xdg-open"],
    };
    let mut command = Command::new(opener[0]);
    command.args(&opener[1..]).arg(url);
    match command.stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
        Ok(mut child) => drop(std::thread::spawn(move || child.wait())),
        Err(cause) => diagnosticln!(
            "Open that address yourself: `{}` failed: {cause}",
            opener[0]
        ),
    }
}
