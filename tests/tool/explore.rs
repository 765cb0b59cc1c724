//! `beamcheck explore` and `[[explore]]`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use beamcheck::explore::{Exploration, Limits, RandomPlay, Report, StopReason};
use beamcheck::{Program, Session};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use serde_json::json;

use crate::project::Project;

/// The inputs of [`assemble_automaton`], in the order of its table's columns.
const INPUTS: [&[&str]; 4] = [&[], &["P"], &["O"], &["O", "P"]];

/// A Spectrum game whose next `State` is `table[State][input]`.
fn assemble_automaton(table: &[[u8; 4]]) -> Program {
    let rows = table
        .iter()
        .map(|[a, b, c, d]| format!(" db {a},{b},{c},{d}\n"));
    let source = format!(
        " org $8000\n di
Main:   ld a,$DF\n in a,($FE)\n cpl\n and 3\n ld e,a\n ld d,0
        ld a,(State)\n ld l,a\n ld h,d\n add hl,hl\n add hl,hl\n add hl,de\n ld de,Table\n add hl,de
        ld a,(hl)\n ld (State),a\n jr Main
State:  db 0
Table:\n{}",
        String::from_iter(rows)
    );
    Program::assemble("spectrum48", &source).unwrap()
}

/// The first sequence, in breadth-first order, that leads to each state of `table`.
fn search_model(table: &[[u8; 4]]) -> BTreeMap<u8, Vec<&'static [&'static str]>> {
    let (mut paths, mut queue) = (BTreeMap::from([(0, Vec::new())]), VecDeque::from([0]));
    while let Some(state) = queue.pop_front() {
        for (input, next) in INPUTS.into_iter().zip(table[usize::from(state)]) {
            let path = [paths[&state].clone(), vec![input]].concat();
            paths.entry(next).or_insert_with(|| {
                queue.push_back(next);
                path
            });
        }
    }
    paths
}

fn start_with_hazards(program: &Program) -> Session {
    let mut session = program.start();
    session.watch_hazards();
    session
}

fn run_on_threads(exploration: &Exploration, session: &Session, thread_count: usize) -> Report {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
    (pool.build().unwrap()).install(|| exploration.run(session).unwrap())
}

/// Tables in which most moves go a short way, so that some states are deep and some unreachable.
fn generate_table() -> impl Strategy<Value = Vec<[u8; 4]>> {
    prop::collection::vec([-6..4_i32, -6..4, -6..4, -6..9], 2..120).prop_map(|rows| {
        let last = rows.len() as i32 - 1;
        let rows = (0..).zip(rows);
        Vec::from_iter(rows.map(|(state, row)| row.map(|by| (state + by).clamp(0, last) as u8)))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(20), ..Default::default() })]

    /// With 1 MiB, few checkpoints fit, and most states are reached by replay.
    #[test]
    fn counts_and_shortest_sequences_equal_a_plain_model(
        table in generate_table(),
        target_index: prop::sample::Index,
        thread_count in 1..4_usize,
        memory in prop::option::of(Just(1)),
    ) {
        let (program, paths) = (assemble_automaton(&table), search_model(&table));
        let session = start_with_hazards(&program);
        let exploration = Exploration::new(&program, "Main")?.keys(["P", "O", "O+P"])?;
        let exploration = exploration.state("State")?.limits(Limits { memory, ..Limits::default() });
        let report = run_on_threads(&exploration, &session, thread_count);
        prop_assert!(report.is_complete() && report.passed());
        prop_assert_eq!(report.state_count, paths.len() as u64);
        prop_assert_eq!(Some(report.depth as usize), paths.values().map(Vec::len).max());

        let target = target_index.index(table.len()) as u8;
        let exploration = exploration.always(&format!("State != {target}"))?;
        let report = run_on_threads(&exploration, &session, thread_count);
        prop_assert_eq!(report.state_count, run_on_threads(&exploration, &session, 1).state_count);
        prop_assert_eq!(report.passed(), !paths.contains_key(&target));
        let inputs = report.witness.as_ref().map(|witness| Vec::from_iter(witness.inputs.iter().map(Vec::as_slice)));
        prop_assert_eq!(inputs.as_ref(), paths.get(&target));
    }
}

/// A Spectrum game: O and P move `X` within 0..=9, and `body` runs in each pass with `X` in A.
fn create_corridor(body: &str) -> Project {
    let project = Project::new();
    let body = body.replace('|', "\n");
    let source = format!(
        " org $8000
Main:   halt
        ld a,$DF\n in a,($FE)\n ld b,a\n ld a,(Pos)
        bit 0,b\n jr nz,Left\n cp 9\n jr z,Left\n inc a
Left:   bit 1,b\n jr nz,Store\n or a\n jr z,Store\n dec a
Store:  ld (Pos),a
        {body}
        jr Main
Pos:    db 5
Spare   equ $9000\n"
    );
    project.write("game.asm", source);
    project
}

const EXPLORE: &str = "explore game.asm -m spectrum48 --step Main --keys O,P --state Pos --json";
const HEADER: &str = "machine = \"spectrum48\"\nprogram = \"game.asm\"\n";

#[rstest]
#[case("--always Pos<10", 0, json!({"states": 10, "complete": true, "inputs": null}))]
#[case("--always Pos<7", 1, json!({"complete": false, "inputs": [["P"], ["P"]]}))]
#[case("--always Pos<5", 1, json!({"states": 1, "complete": false, "inputs": []}))]
#[case("--reach Pos==4", 0, json!({"states": 2, "inputs": [["O"]]}))]
#[case("--reach Pos==10", 1, json!({"states": 10, "complete": true, "inputs": null}))]
#[case("--reach Pos==0 --always Pos<8", 1, json!({"inputs": [["P"], ["P"], ["P"]]}))]
#[case("--always Pos<10 --max-depth 5", 1, json!({"states": 10, "complete": false, "stopped": "depth-limit"}))]
#[case("--always Pos<10 --max-depth 6", 0, json!({"complete": true}))]
#[case("--always Pos<10 --max-seconds 0", 1, json!({"complete": false, "stopped": "time-limit"}))]
#[case("--always Pos<10 --max-memory 0", 1, json!({"complete": false, "stopped": "memory-limit"}))]
#[case("--always Pos<10 --random 300", 0, json!({"complete": false, "steps": 300, "inputs": null}))]
#[case("--reach Pos==10 --random 300", 1, json!({"complete": false, "inputs": null}))]
#[case("--always Pos>1 --random 3000", 1, json!({"inputs": [["O"], ["O"], ["O"], ["O"]]}))]
#[case("--always 1/(Pos-4)<9", 2, json!({"complete": false, "inputs": [["O"]]}))]
fn exit_code_and_json_say_what_was_shown(
    #[case] options: &str,
    #[case] code: i32,
    #[case] expected: serde_json::Value,
) {
    let output = create_corridor("").run(&format!("{EXPLORE} {options}"));
    let actual = output.assert_exit_code(code).json();
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&actual[field], value, "{field} in {actual}");
    }
}

#[rstest]
#[case::invariant("", "--always Pos>2", 1, "expected Pos>2")]
#[case::goal("", "--reach Pos==9", 0, "1 passed")]
#[case::rom_write("cp 2 | jr nz,Main | ld ($100),a", "--always 1", 1, "rom-write")]
#[case::timeout("cp 7 | jr z,$", "--limit 200000", 1, "was not reached within 200000")]
#[case::exit("cp 3 | ret z", "--always 1", 1, "the program ended")]
fn a_reported_sequence_replays_as_a_test(
    #[case] body: &str,
    #[case] options: &str,
    #[case] code: i32,
    #[case] message: &str,
) {
    let project = create_corridor(body);
    let result = project
        .run(&format!("{EXPLORE} {options}"))
        .assert_exit_code(code)
        .json();
    project.write(
        "scenario.toml",
        format!("{HEADER}{}", result["test"].as_str().unwrap()),
    );
    project
        .run("test")
        .assert_exit_code(code)
        .assert_contains(message);
}

/// Going left initialises the byte that position 7 reads. That must not hide the hazard of going right.
#[test]
fn hazard_detection_follows_each_sequence_separately() {
    let body =
        "cp 4 | jr nz,Other | ld (Spare),a |Other: cp 7 | jr nz,Main | ld a,(Spare) | out ($FE),a";
    let project = create_corridor(body);
    let result = project.run(EXPLORE).assert_exit_code(1).json();
    assert_eq!(result["inputs"], json!([["P"], ["P"]]));
    assert_eq!(result["hazards"][0]["kind"], "uninitialised-read");
    for option in ["--hazards off", "--allow uninitialised-read"] {
        project
            .run(&format!("{EXPLORE} {option}"))
            .assert_exit_code(0);
    }
}

#[test]
fn a_step_that_times_out_leaves_a_search_for_a_goal_incomplete() {
    let project = create_corridor("cp 7 | jr z,$");
    let run = |goal| project.run(&format!("{EXPLORE} --limit 200000 --reach Pos=={goal}"));
    run(0)
        .assert_exit_code(0)
        .assert_contains("1 step timed out");
    assert_eq!(run(9).assert_exit_code(1).json()["complete"], false);
}

/// Each pass takes 3 cycles, and changes nothing else.
#[test]
fn the_time_is_part_of_the_state_only_if_a_check_reads_it() {
    let program = Program::assemble("6502", "* = $1000\nMain jmp Main").unwrap();
    let exploration = Exploration::new(&program, "Main").unwrap();
    let report = exploration.run(&program.start()).unwrap();
    assert!(
        report.is_complete() && report.state_count <= 2,
        "{}",
        report.summary()
    );
    let report = exploration
        .always("cycles < 30")
        .unwrap()
        .run(&program.start())
        .unwrap();
    assert_eq!(report.witness.unwrap().inputs.len(), 10);
}

#[test]
fn a_check_of_pixels_sees_its_own_sequence() {
    let project = create_corridor("and 7 | out ($FE),a");
    let command =
        "explore game.asm -m spectrum48 --keys O,P --state Pos --json --reach pixel(-8,8)==2";
    let result = project.run(command).assert_exit_code(0).json();
    assert_eq!(result["inputs"], json!([["O"], ["O"], ["O"]]));
}

#[test]
fn random_play_depends_on_the_seed_alone() {
    // Each state has one input that advances, and the others return to the start.
    let table = Vec::from_iter((0..=30).map(|state: u8| {
        std::array::from_fn(|input| {
            if input == usize::from(state * 7 / 3 % 4) {
                30.min(state + 1)
            } else {
                0
            }
        })
    }));
    let program = assemble_automaton(&table);
    let play = |seed, thread_count| {
        let exploration = Exploration::new(&program, "Main")?
            .keys(["P", "O", "O+P"])?
            .reach("State == 12")?;
        let exploration = exploration.random(RandomPlay {
            step_count: 200_000,
            seed,
        })?;
        let report = run_on_threads(&exploration, &program.start(), thread_count);
        assert_eq!(report.stop_reason, StopReason::Found);
        Ok::<_, beamcheck::Error>((
            report.step_count,
            report.state_count,
            report.witness.unwrap().inputs,
        ))
    };
    let (first, second) = (play(1, 1).unwrap(), play(2, 1).unwrap());
    assert_eq!(first, play(1, 3).unwrap());
    assert_ne!(first.0, second.0);
    assert_eq!(
        first.2,
        search_model(&table)[&12],
        "shrinking leaves the shortest sequence"
    );
}

/// Every pass writes to ROM, and position 1 overwrites the JR that ends a pass.
#[test]
fn random_play_goes_past_a_hazard_to_a_crash() {
    let body = "ld ($100),a | cp 1 | jr nz,Last | ld hl,$76F3 | ld (Last),hl |Last:";
    let project = create_corridor(body);
    let output = project
        .run("explore game.asm -m spectrum48 --keys O,P --random 3000")
        .assert_exit_code(1);
    (output
        .assert_contains("rom-write")
        .assert_contains("halt-forever"))
    .assert_contains("`ld (Last),hl`");
    let output = project
        .run("explore game.asm -m spectrum48 --keys P --random 300")
        .assert_exit_code(1);
    output
        .assert_contains("rom-write")
        .assert_not_contains("halt-forever");
}

#[test]
fn shards_play_different_seeds() {
    let project = create_corridor("");
    let get_seed = |options: &str| {
        project
            .run(&format!("{EXPLORE} --random 10 {options}"))
            .json()["seed"]
            .clone()
    };
    let seeds = ["--shard 1/2", "--shard 2/2", "--seed 1 --shard 1/2"].map(get_seed);
    assert_eq!(seeds, [0, 1, 2]);
    (project
        .run(&format!("{EXPLORE} --shard 1/2"))
        .assert_exit_code(2))
    .assert_contains("need `--random`");
}

#[test]
fn a_scenario_explores_from_its_steps_and_reports_images() {
    let project = create_corridor("");
    let table = "setup = [{ until = \"Main\" }]
[[explore]]
name = \"<near>\"
steps = [{ poke = { Pos = 1 }, let = { start = \"Pos\" } }]
step = \"Main\"
keys = [\"O\", \"P\"]
state = \"Pos\"
always = \"Pos < start + 3\"\n";
    project.write("scenario.toml", format!("{HEADER}{table}"));
    (project.run("test --report out").assert_exit_code(1))
        .assert_contains("fails after 3 steps, and no fewer")
        .assert_contains("only if states with equal `Pos` behave alike")
        .assert_contains("$03 -> $04 by");
    let page = project.read("out/index.html");
    assert!(page.contains("&lt;near&gt;") && !page.contains("<near>"));
    assert!(page.contains("alt=\"the sequence") && page.contains("Pos 0..=4 down"));

    let result = project
        .run("explore scenario.toml --name <near> --json")
        .assert_exit_code(1)
        .json();
    project.write(
        "scenario.toml",
        format!("{HEADER}{table}{}", result["test"].as_str().unwrap()),
    );
    (project.run("test -f sequence").assert_exit_code(1)).assert_contains("Pos is 4");
}

/// The hero's four corners are outside the walls.
const IS_FREE: &str =
    "all(i in 0..4, Map[(HeroY + i / 2 * 7) / 8 * 40 + (HeroX + i % 2 * 3) / 4] != #WALL)";

/// The positions from which the hero's box overlaps no wall, found in the map alone.
fn list_free_positions(session: &Session) -> BTreeSet<(usize, usize)> {
    let map = session.peek_bytes("Map", 40 * 24).unwrap();
    let is_free = |(x, y): (usize, usize)| {
        [(0, 0), (3, 0), (0, 7), (3, 7)]
            .iter()
            .all(|(right, down)| map[(y + down) / 8 * 40 + (x + right) / 4] != b'#')
    };
    let (mut found, mut stack) = (BTreeSet::new(), vec![(76, 88)]);
    while let Some((x, y)) = stack.pop() {
        if is_free((x, y)) && found.insert((x, y)) {
            stack.extend([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]);
        }
    }
    found
}

#[test]
fn only_one_probe_lets_the_7800_hero_into_a_wall() -> beamcheck::Result<()> {
    let program = Program::open("atari7800", "golden/atari7800-tile-collision/maze.asm")?;
    let limits = Limits {
        time: Some(Duration::from_secs(3600)),
        ..Limits::default()
    };
    let exploration =
        Exploration::new(&program, "MainLoop")?.keys(["Left", "Right", "Up", "Down"])?;
    let exploration = exploration
        .state("HeroX")?
        .state("HeroY")?
        .always(IS_FREE)?
        .limits(limits);
    let mut session = program.start();
    session.until("MainLoop")?;
    let (report, free) = (exploration.run(&session)?, list_free_positions(&session));
    assert!(report.is_complete() && report.passed());
    assert_eq!(report.state_count, free.len() as u64);

    session.poke("OneProbe", &[1])?;
    let inputs = exploration.run(&session)?.witness.unwrap().inputs;
    for keys in &inputs {
        session.expect(IS_FREE)?;
        session.hold(keys, |session| session.until("MainLoop"))?;
    }
    assert!(session.expect(IS_FREE).is_err());
    // The first probe is at the top or the left of the leading edge. No nearer move passes it into a wall.
    let map = session.peek_bytes("Map", 40 * 24)?;
    let moves = free.iter().flat_map(|&(x, y)| {
        [
            ((x + 1, y), (x + 4, y)),
            ((x - 1, y), (x - 1, y)),
            ((x, y + 1), (x, y + 8)),
            ((x, y - 1), (x, y - 1)),
        ]
    });
    let faults = moves.filter(|(to, (x, y))| !free.contains(to) && map[y / 8 * 40 + x / 4] != b'#');
    let min_distance = faults
        .map(|((x, y), _)| x.abs_diff(76) + y.abs_diff(88))
        .min();
    assert_eq!(Some(inputs.len()), min_distance);
    Ok(())
}

#[rstest]
#[case("keys = []", "`step` is missing")]
#[case("step = \"Mian\"", "did you mean `Main`")]
#[case("step = \"Main\"\nkeys = [\"O+Fir\"]", "unknown key `Fir`")]
#[case("step = \"Main\"\nkeys = [\"O+\"]", "unknown key ``")]
#[case("step = \"Main\"\nalways = []", "this list is empty")]
#[case("step = \"Main\"\nseed = 1", "`seed` needs `random`")]
#[case("step = \"Main\"\nrandom = 0", "checks nothing")]
#[case("step = \"Main\"\nmax_depth = -1", "cannot be negative")]
fn a_bad_table_is_rejected(#[case] fields: &str, #[case] message: &str) {
    let project = create_corridor("");
    project.write(
        "scenario.toml",
        format!("{HEADER}[[explore]]\nname = \"e\"\n{fields}"),
    );
    project
        .run("test")
        .assert_exit_code(2)
        .assert_contains(message);
}
