//! The page, and the commands that it sends.
//!
//! The page decides when each frame runs, so the recording does not depend on any clock. The reply to a
//! command is a line of JSON, followed by the framebuffer's palette indices and the sound of any
//! frames played, as 16-bit little-endian samples.

use std::sync::{Mutex, PoisonError};

use beamcheck::sound::SAMPLE_RATE;
use beamcheck::{Crop, Result};
use serde::{Deserialize, Serialize};

use super::game::Game;
use super::http::{Request, Response};
use crate::cli::print::outputln;

const PAGE: &str = concat!(
    include_str!("page.html"),
    "<script type=\"module\">\n",
    include_str!("page.js"),
    "</script>\n"
);

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "lowercase")]
enum Command {
    Describe,
    Play {
        keys: Vec<String>,
        count: u8,
    },
    Rewind {
        count: u16,
    },
    Golden,
    Save,
    /// Only requests the text of the recording.
    Show,
}

#[derive(Serialize)]
struct Description {
    name: String,
    machine: &'static str,
    keys: &'static [&'static str],
    palette: &'static [[u8; 3]],
    frame_milliseconds: f64,
    sample_rate: u32,
}

#[derive(Default, Serialize)]
struct Reply {
    width: usize,
    height: usize,
    frame: u64,
    recorded_frames: usize,
    /// Why the program has stopped.
    error: Option<String>,
    description: Option<Description>,
    test: Option<String>,
    saved: Option<String>,
}

pub fn respond(request: &Request, game: &Mutex<Game>) -> Response {
    let (content_type, body) = match (request.method.as_str(), request.path.as_str()) {
        ("GET", "/") => ("text/html; charset=utf-8", PAGE.into()),
        ("POST", "/command") => {
            let game = &mut game.lock().unwrap_or_else(PoisonError::into_inner);
            let result = (serde_json::from_slice(&request.body).map_err(|cause| cause.to_string()))
                .and_then(|command| execute(command, game).map_err(|error| error.message().into()));
            match result {
                Ok(body) => ("application/octet-stream", body),
                Err(message) => return Response::from_text("400 Bad Request", &message),
            }
        }
        _ => return Response::from_text("404 Not Found", "there is no such page"),
    };
    Response {
        status: "200 OK",
        content_type,
        body,
    }
}

fn execute(command: Command, game: &mut Game) -> Result<Vec<u8>> {
    let (mut reply, mut samples) = (Reply::default(), Vec::new());
    let needs_test = !matches!(command, Command::Play { .. } | Command::Rewind { .. });
    match command {
        Command::Describe => reply.description = Some(describe(game)?),
        Command::Play { keys, count } => samples = game.play(keys, count.into())?,
        Command::Rewind { count } => game.rewind(count.into()),
        Command::Golden => game.add_golden()?,
        Command::Save => {
            let path = game.save()?.display().to_string();
            outputln!("Saved {path}");
            reply.saved = Some(path);
        }
        Command::Show => {}
    }
    let frame = game.session().capture_framebuffer(Crop::Full)?;
    reply = Reply {
        width: frame.width(),
        height: frame.height(),
        frame: game.session().machine().frames(),
        recorded_frames: game.frame_count(),
        error: game.error().map(ToString::to_string),
        test: needs_test.then(|| game.format_test()),
        ..reply
    };
    let line = serde_json::to_vec(&reply).expect("a reply is plain data");
    let sound = Vec::from_iter(samples.into_iter().flat_map(i16::to_le_bytes));
    Ok([&line, &b"\n"[..], frame.pixels(), &sound].concat())
}

fn describe(game: &Game) -> Result<Description> {
    let program = game.session().program();
    // Play starts at the end of a frame.
    let machine = game.start_session().machine();
    let frame_cycles = (machine.frame_end().unwrap_or_default() - machine.now()).0;
    Ok(Description {
        name: program
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        machine: program.model().name,
        keys: program.model().keys,
        sample_rate: SAMPLE_RATE,
        palette: program.require_display()?.palette,
        frame_milliseconds: 1e3 * frame_cycles as f64 / f64::from(program.cycles_per_second()),
    })
}
