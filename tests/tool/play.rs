//! The server of `beamcheck play`. tests/suites/play.rs drives its page.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use rstest::rstest;
use serde_json::{Value, json};

use crate::play_server::PlayServer;
use crate::project::Project;

const PROGRAM: &[&str] = &["border.asm", "-m", "spectrum48"];

/// Sends `request`, with the server's own values for `HOST` and `TOKEN`. Returns the status and the body.
fn send_request(server: &PlayServer, request: &str, body: &str) -> (u16, String) {
    let (host, token) = server.url["http://".len()..]
        .split_once("/?token=")
        .unwrap();
    assert!(host.starts_with("127.0.0.1:") && token.len() == 32);
    let head = request
        .replace("HOST", host)
        .replace("TOKEN", token)
        .replace('\n', "\r\n");
    let mut stream = TcpStream::connect(host).unwrap();
    let length = body.len();
    stream
        .write_all(format!("{head}\r\nContent-Length: {length}\r\n\r\n{body}").as_bytes())
        .unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.into())
}

fn send_command(server: &PlayServer, command: Value) -> Value {
    let request = "POST /command?token=TOKEN HTTP/1.1\nHost: HOST\nOrigin: http://HOST";
    let (status, body) = send_request(server, request, &command.to_string());
    assert_eq!(status, 200, "{body}");
    serde_json::from_str(body.split('\n').next().unwrap()).unwrap()
}

fn play(server: &PlayServer, keys: &[&str], count: u8) -> Value {
    send_command(
        server,
        json!({ "command": "play", "keys": keys, "count": count }),
    )
}

#[test]
fn requests_without_the_token_or_from_another_origin_are_rejected() {
    let project = Project::with_steps("{ frames = 1 }");
    let server = PlayServer::start(&project.path(""), PROGRAM);
    let command = r#"{"command": "play", "keys": [], "count": 1}"#;
    for (request, expected) in [
        ("GET /?token=TOKEN HTTP/1.1\nHost: HOST", 200),
        ("GET / HTTP/1.1\nHost: HOST", 403),
        ("POST /command HTTP/1.1\nHost: HOST", 403),
        ("POST /command?token= HTTP/1.1\nHost: HOST", 403),
        ("POST /command?token=TOKEN0 HTTP/1.1\nHost: HOST", 403),
        (
            "POST /command?token=TOKEN HTTP/1.1\nHost: HOST\nOrigin: http://other.invalid",
            403,
        ),
        (
            "POST /command?token=TOKEN HTTP/1.1\nHost: HOST\norigin: null",
            403,
        ),
        (
            "POST /command?token=TOKEN HTTP/1.1\nHost: other.invalid\nOrigin: http://other.invalid",
            403,
        ),
        ("POST /command?token=TOKEN HTTP/1.1", 403),
        ("GET /command?token=TOKEN HTTP/1.1\nHost: HOST", 404),
        ("GET /border.asm?token=TOKEN HTTP/1.1\nHost: HOST", 404),
        (
            "POST /command?token=TOKEN HTTP/1.1\nHost: HOST\nContent-Length: 99999999999",
            400,
        ),
        ("POST /command?token=TOKEN", 400),
    ] {
        assert_eq!(
            send_request(&server, request, command).0,
            expected,
            "{request}"
        );
    }
    let request = "POST /command?token=TOKEN HTTP/1.1\nHost: HOST";
    let unknown_key = command.replace("[]", "[\"Nothing\"]");
    for body in (0..command.len())
        .map(|length| &command[..length])
        .chain([&*unknown_key])
    {
        assert_eq!(send_request(&server, request, body).0, 400, "{body}");
    }
    assert_eq!(
        play(&server, &[], 1)["recorded_frames"],
        1,
        "no rejected request has played a frame"
    );
    assert_ne!(
        PlayServer::start(&project.path(""), PROGRAM).url[22..],
        server.url[22..]
    );
}

#[test]
fn a_rewound_recording_replays_and_overwrites_nothing() {
    let project = Project::with_steps("{ frames = 1 }");
    project.write("recording-1.toml", "mine");
    let server = PlayServer::start(&project.path(""), PROGRAM);
    play(&server, &[], 90);
    play(&server, &["B"], 130);
    send_command(&server, json!({ "command": "rewind", "count": 25 }));
    send_command(&server, json!({ "command": "golden" }));
    play(&server, &["B"], 2);
    send_command(&server, json!({ "command": "golden" }));
    assert_eq!(
        send_command(&server, json!({ "command": "save" }))["saved"],
        "recording-2.toml"
    );
    assert_eq!(project.read("recording-1.toml"), "mine");
    let text = project.read("recording-2.toml");
    assert!(
        text.contains("frames = 104") && text.matches("sha256").count() == 2,
        "{text}"
    );
    project.run("test recording-2.toml").assert_exit_code(0);
    project.write(
        "recording-2.toml",
        text.replace("frames = 104", "frames = 103"),
    );
    project.run("test recording-2.toml").assert_exit_code(1);
}

#[rstest]
#[case(&[], 3)]
#[case(&["--name", "count 4"], 29)]
#[case(&["--name", "count 4", "--step", "3"], 9)]
fn play_starts_at_a_step_of_a_test(#[case] options: &[&str], #[case] frame_number: u64) {
    let project = Project::with_tests(
        "setup = [{ frames = 2 }, { frame = \"first\" }]
[steps]
press = [{ hold = [\"B\"], frames = \"{count}\" }]
[[test]]
name = \"count {count}\"
cases = [{ count = 1, more = 1 }, { count = 4, more = 2 }]
steps = [{ use = \"press\" }, { frames = \"{more}\" }, { frames = 20 }]",
    );
    project.run("test --bless").assert_exit_code(0);
    let server = PlayServer::start(&project.path(""), &[&["scenario.toml"], options].concat());
    assert_eq!(
        send_command(&server, json!({ "command": "show" }))["frame"],
        frame_number
    );
    send_command(&server, json!({ "command": "golden" }));
    send_command(&server, json!({ "command": "save" }));
    project.run("test recording-1.toml").assert_exit_code(0);
}

#[test]
fn a_program_that_stops_can_be_rewound() {
    let project = Project::new();
    project.write(
        "quit.asm",
        " org $8000\nLoop: halt\n ld a,$7F\n in a,($FE)\n rra\n jr c,Loop\n ret",
    );
    let server = PlayServer::start(&project.path(""), &["quit.asm", "-m", "spectrum48"]);
    play(&server, &[], 3);
    let reply = play(&server, &["Space"], 9);
    assert!(
        reply["error"]
            .as_str()
            .unwrap()
            .contains("the program ended")
            && reply["recorded_frames"] == 4
    );
    send_command(&server, json!({ "command": "rewind", "count": 2 }));
    let reply = play(&server, &[], 9);
    assert!(reply["error"].is_null() && reply["recorded_frames"] == 11);
}

#[rstest]
#[case("play border.asm -m z80", "has no display")]
#[case("play border.asm -m spectrum48 --name t", "needs a scenario")]
#[case("play scenario.toml -m c64", "says how to build")]
#[case("play scenario.toml --name u", "unknown test")]
#[case("play scenario.toml --name t --step 3", "from 1 to 2")]
#[case("play scenario.toml --name t --step 0", "from 1 to 2")]
fn bad_arguments_are_rejected(#[case] command: &str, #[case] message: &str) {
    let project = Project::with_steps("{ frames = 1 }");
    project
        .run(command)
        .assert_exit_code(2)
        .assert_contains(message);
}
