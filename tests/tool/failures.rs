//! The explanation of a failure, and the options that debug a test.

use std::hash::{DefaultHasher, Hasher};

use beamcheck::{Program, Session};
use rstest::rstest;

use crate::project::Project;

/// Each frame that the key P is down costs a life, in a routine two calls deep.
const GAME: &str = " org $8000
Main:   halt
        call Update
        jr Main
Update: ld a,$DF
        in a,($FE)
        rra
        call nc,Die
        ret
Die:    ld hl,Lives
        dec (hl)  ; one less
Slow:   ld b,0
        djnz $
        ret
Lives:  db 3
Score:  db 0
";

fn create_project(test: &str) -> Project {
    let project = Project::new();
    project.write("game.asm", GAME);
    let header = "machine = \"spectrum48\"\nprogram = \"game.asm\"\nsetup = [{ frames = 5 }]";
    let lists = "[steps]\nwait = [{ frames = 1 }]\nnothing = [{ expect = \"1\" }]";
    project.write(
        "scenario.toml",
        format!("{header}\n{lists}\n[[test]]\nname = \"t\"\n{test}"),
    );
    project
}

#[test]
fn a_failure_names_its_frame_its_callers_and_the_last_writes() {
    let steps = "steps = [{ frames = 2 }, { hold = [\"P\"], until = \"Slow\", expect = \"Lives + Score == 3\" }]";
    let project = create_project(steps);
    let output = (project.run("test").assert_exit_code(1))
        .assert_contains("this is in frame 8, at cycle")
        .assert_contains("(Slow), game.asm:12: `Slow: ld b,0`")
        .assert_contains(
            "(Lives): $03 -> $02 by $8012 (Die+3), game.asm:11: `dec (hl)`, in frame 8",
        )
        .assert_contains("nothing has written $8019 (Score)");
    let callers = output
        .stdout
        .lines()
        .filter_map(|line| line.split_once("called from "));
    let callers = Vec::from_iter(callers.map(|(_, caller)| caller.rsplit('`').nth(1).unwrap()));
    assert_eq!(callers, ["call nc,Die", "call Update"]);
    let (_, rest) = output.stdout.split_once("screenshot: ").unwrap();
    let screenshot = std::fs::read(project.path(rest.lines().next().unwrap())).unwrap();
    assert!(screenshot.starts_with(b"\x89PNG"));
}

#[rstest]
#[case(
    "{ poke = { Lives = 7 }, memory = { Lives = 3 } }",
    "(Lives): $03 -> $07 by the test"
)]
#[case(
    "{ wait = \"Lives == 0\", limit = 1000 }",
    "nothing has written $8018 (Lives)"
)]
#[case(
    "{ frames = 2 }, { frame = \"f\" }, { frames = 9 }",
    "this is after frame 8"
)]
#[case(
    "{ poke = { Slow = [0x32, 0, 0, 0] } }, { hold = [\"P\"], frames = 9 }",
    "this is in frame 6"
)]
#[case(
    "{ poke = { Die = 0xC9 }, expect = \"0\" }",
    "code was overwritten at $800F (Die): $21 -> $C9"
)]
fn each_kind_of_failure_is_explained(#[case] steps: &str, #[case] expected: &str) {
    let project = create_project(&format!("steps = [{steps}]"));
    project
        .run("test")
        .assert_exit_code(1)
        .assert_contains(expected);
}

#[test]
fn a_frame_over_budget_shows_its_own_profile() {
    let steps = "[{ frames = 20 }, { hold = [\"P\"], frames = 1 }, { frames = 20 }]";
    let project = create_project(&format!("budget = {{ frame = 3000 }}\nsteps = {steps}"));
    let output = project
        .run("test")
        .assert_exit_code(1)
        .assert_contains("frame 26 worked for");
    let row = output
        .stdout
        .lines()
        .find_map(|line| line.trim().strip_prefix("Update"));
    assert_eq!(
        row.unwrap().split_whitespace().next(),
        Some("1"),
        "{}",
        output.stdout
    );
}

#[test]
fn a_test_can_be_traced_watched_and_recorded() {
    let project = create_project(
        "steps = [{ hold = [\"P\"], frames = 2 }]\n[[test]]\nname = \"tt\"\nsteps = [{ frames = 1 }]",
    );
    (project.run("test --trace").assert_exit_code(2)).assert_contains("2 are selected");
    let output = project
        .run("test -f t --trace=t.log --watchpoint Lives:2 --record t.png")
        .assert_exit_code(0);
    let writes = Vec::from_iter(
        output
            .stdout
            .lines()
            .filter_map(|line| Some(line.split_once(" by $8012")?.0)),
    );
    assert_eq!(
        writes,
        ["$8018 (Lives): $03 -> $02", "$8018 (Lives): $02 -> $01"]
    );
    let trace = project.read("t.log");
    let decrements = trace.lines().filter(|line| line.contains("DEC (HL)"));
    let stores = Vec::from_iter(decrements.filter_map(|line| line.rsplit(' ').next()));
    assert_eq!(stores, ["[8018]=02", "[8018]=01"]);
    assert_eq!(
        trace.matches("CALL Update").count(),
        2,
        "`setup` is not traced"
    );
    let decoder = png::Decoder::new(std::io::Cursor::new(
        std::fs::read(project.path("t.png")).unwrap(),
    ));
    assert_eq!(
        decoder
            .read_info()
            .unwrap()
            .info()
            .animation_control
            .unwrap()
            .num_frames,
        4
    );
}

#[rstest]
#[case(
    "always = \"Lives > 0\"\nsteps = [{ hold = [\"P\"], frames = 2 }]",
    0,
    "1 passed"
)]
#[case(
    "always = \"Lives > 0\"\nsteps = [{ frames = 1 }, { hold = [\"P\"], frames = 9 }]",
    1,
    "this is in frame 9"
)]
#[case(
    "always = \"Lives < 9\"\nsteps = [{ poke = { Lives = 9 } }, { poke = { Lives = 1 } }]",
    1,
    "Lives is 9"
)]
#[case(
    "always = \"Lives > {n}\"\ncases = [{ n = 3 }]\nsteps = [{ frames = 1 }]",
    1,
    "expected Lives > 3"
)]
#[case(
    "steps = [{ hold = [\"P\"], frames = 1, always = \"PC != #Slow\" }]",
    1,
    "after every instruction"
)]
#[case(
    "steps = [{ frames = 1, always = \"Lives == 3\" }, { hold = [\"P\"], frames = 1 }]",
    0,
    "1 passed"
)]
#[case(
    "steps = [{ hold = [\"P\"], frames = 1, always = \"Lives[Lives - 3] != 0\" }]",
    0,
    "1 passed"
)]
#[case(
    "steps = [{ hold = [\"P\"], wait = \"Lives == 2\", always = \"Lives == 3\" }]",
    1,
    "Lives is 2"
)]
#[case("steps = [{ always = \"Lives == 3\" }]", 2, "`always` needs one of")]
#[case("always = []\nsteps = [{ frames = 1 }]", 2, "checks nothing")]
#[case(
    "steps = [{ use = \"wait\", times = 2, hold = [\"P\"] }, { frames = 1, expect = \"Lives == 1\" }]",
    0,
    "1 passed"
)]
#[case(
    "steps = [{ use = \"wait\", hold = [\"P\"], always = \"Lives == 3\" }]",
    1,
    "Lives is 2"
)]
#[case(
    "steps = [{ use = \"nothing\", hold = [\"P\"] }]",
    2,
    "no step of this `use` runs"
)]
#[case(
    "steps = [{ let = { old = \"Lives\" } }, { hold = [\"P\"], frames = 1, expect = \"Lives == old - 1\" }]",
    0,
    "1 passed"
)]
#[case(
    "steps = [{ let = { old = \"Lives\" } }, { hold = [\"P\"], frames = 1, expect = \"Lives == old\" }]",
    1,
    "old is 3"
)]
#[case(
    "steps = [{ let = { a1 = \"Lives\", a2 = \"a1 * 2\" } }, { let = { a1 = \"a1 + a2\" } }, { poke = { Score = \"a1\" }, memory = { Score = 9 } }]",
    0,
    "1 passed"
)]
#[case(
    "steps = [{ expect = \"old == 3\" }, { let = { old = \"Lives\" } }]",
    2,
    "`old`"
)]
#[case(
    "steps = [{ let = { old = \"Lives\" }, frames = 1 }]",
    2,
    "would be evaluated after it"
)]
#[case("steps = [{ let = { Lives = \"1\" } }]", 2, "already a symbol")]
#[case(
    "steps = [{ let = { lives = \"Lives + 1\" } }, { expect = \"lives == 4 && Lives == 3\" }]",
    0,
    "1 passed"
)]
#[case(
    "steps = [{ let = { old = \"byte($C000)\" } }]",
    1,
    "nothing has written"
)]
#[case("steps = [{ screenshot = \"goldens/a\" }]", 2, "among the goldens")]
#[case(
    "cases = [{ n = 1 }, { n = 2 }]\nsteps = [{ frames = \"{n}\", screenshot = \"a\" }]",
    2,
    "two checks write"
)]
fn always_let_and_use_apply_to_their_steps(
    #[case] test: &str,
    #[case] code: i32,
    #[case] expected: &str,
) {
    create_project(test)
        .run("test")
        .assert_exit_code(code)
        .assert_contains(expected);
}

#[test]
fn a_screenshot_is_a_whole_frame_and_takes_no_time() {
    let steps = "{ cycles = 999, let = { time = \"cycles\" } }, { screenshot = \"shots/a\", expect = \"cycles == time\" }";
    let project = create_project(&format!("steps = [{steps}]"));
    project.run("test").assert_exit_code(0);
    project
        .run("run game.asm -m spectrum48 --frames 7 --screenshot b.png")
        .assert_exit_code(0);
    let [actual, expected] =
        ["shots/a.png", "b.png"].map(|name| std::fs::read(project.path(name)).unwrap());
    assert!(actual == expected);
}

fn hash_state(session: &Session) -> (u64, u64) {
    let mut hasher = DefaultHasher::new();
    session.machine().hash_state(&mut hasher);
    (session.now().0, hasher.finish())
}

#[rstest]
#[case("einstein", "einstein-sprite-collision/collision.asm", "MainLoop")]
#[case("spectrum48", "spectrum-game-engine/engine.asm", "MainLoop")]
#[case("c64", "c64-player-death/player-death.asm", "MainLoop")]
#[case("atari7800", "atari7800-tile-collision/maze.asm", "MainLoop")]
fn a_replay_and_a_checkpoint_repeat_the_run(
    #[case] machine: &str,
    #[case] path: &str,
    #[case] label: &str,
) -> beamcheck::Result<()> {
    let program = Program::open(machine, format!("golden/{path}"))?;
    let play = |session: &mut Session, seed| {
        let (mut random, keys) = (fastrand::Rng::with_seed(seed), program.model().keys);
        (0..30).try_for_each(|_| {
            session.hold(
                &[keys[random.usize(..keys.len())]],
                |session| match random.u8(..3) {
                    // Some keys leave the main loop.
                    0 => session.until(label).or(Ok(())),
                    1 => session.cycles(random.u64(..20_000)),
                    _ => session.frames(1),
                },
            )
        })
    };
    let mut session = program.start();
    session.watch_hazards();
    session.set_limit(beamcheck::Cycles(200_000))?;
    play(&mut session, 1)?;
    let checkpoint = session.save();
    play(&mut session, 2)?;
    let (expected, recording) = (hash_state(&session), session.to_recording().unwrap());

    let (mut replay, mut playback) = recording.replay();
    assert!(playback.run_to(&mut replay, recording.end()));
    playback.apply_due_inputs(&mut replay);
    assert_eq!(hash_state(&replay), expected);

    session.restore(&checkpoint);
    play(&mut session, 2)?;
    assert_eq!(hash_state(&session), expected);
    Ok(())
}
