//! Sound goldens, `sounded` and audio files, on every chip.

use std::path::Path;

use rstest::rstest;

use crate::project::Project;

const SAMPLE_RATE: f64 = 44_100.0;

/// A program that writes each `(register, value)` of `first`, then after about half a second those
/// of `second`. Returns it with its machine's options.
fn create_program(chip: &str, first: &[(u8, u8)], second: &[(u8, u8)]) -> (String, &'static str) {
    let format_writes = |writes: &[(u8, u8)]| {
        String::from_iter(writes.iter().map(|(register, value)| match chip {
            "ay" => format!(
                " ld bc,$FFFD\n ld a,{register}\n out (c),a\n ld b,$BF\n ld a,{value}\n out (c),a\n"
            ),
            "psg" => format!(" ld a,{register}\n out (2),a\n ld a,{value}\n out (3),a\n"),
            "sid" => format!(" lda #{value}\n sta $D400+{register}\n"),
            "tia" => format!(" lda #{value}\n sta $15+{register}\n"),
            _ => format!(" lda #{value}\n sta $450+{register}\n"),
        }))
    };
    let (first, second) = (format_writes(first), format_writes(second));
    let z80 = |origin, count| {
        format!(
            " org {origin}\n di\n{first} ld de,{count}\nWait: nop\n nop\n dec de\n ld a,d\n or e\n jr nz,Wait\n{second}Done: jr Done\n"
        )
    };
    let mos6502 = |count| {
        format!(
            "{first} ldy #{count}\nWait ldx #0\n- nop\n nop\n nop\n nop\n nop\n dex\n bne -\n dey\n bne Wait\n{second}Done jmp Done\n"
        )
    };
    match chip {
        "ay" => (z80("$8000", 52_000), "spectrum128"),
        "psg" => (z80("$100", 58_800), "einstein"),
        "sid" => (format!("*=$C000\n sei\n{}", mos6502(122)), "c64"),
        _ => {
            let start = " sei\n cld\n lda #7\n sta 1\n lda #$7F\n sta $3C\n ldx #$FF\n txs\n";
            let vectors = "*=$FFF8\n!byte $FF,$C7\n!word Done,Start,Done";
            (
                format!("*=$C000\nStart\n{start}{}{vectors}\n", mos6502(233)),
                "atari7800",
            )
        }
    }
}

/// Writes `program` to a file that loads with `chip`, and returns its name.
fn write_program(project: &Project, chip: &str, source: &str) -> &'static str {
    if chip != "pokey" {
        project.write("game.asm", source);
        return "game.asm";
    }
    let program = beamcheck::Program::assemble("atari7800", source).unwrap();
    let mut cartridge = vec![0; 128];
    cartridge[..10].copy_from_slice(b"\x03ATARI7800");
    // 16K of ROM, and a POKEY at $450.
    cartridge[49..55].copy_from_slice(&[0, 0, 0x40, 0, 0, 0x40]);
    cartridge[100..].copy_from_slice(b"ACTUAL CART DATA STARTS HERE");
    cartridge.extend((0xC000..=0xFFFF).map(|address| program.machine().peek(address)));
    project.write("game.a78", cartridge);
    "game.a78"
}

fn read_wav(path: &Path) -> Vec<f64> {
    let mut reader = hound::WavReader::open(path).unwrap();
    assert_eq!(
        (f64::from(reader.spec().sample_rate), reader.spec().channels),
        (SAMPLE_RATE, 1)
    );
    (reader.samples::<i16>().map(|sample| sample.unwrap().into())).collect()
}

fn slice(samples: &[f64], start_seconds: f64, end_seconds: f64) -> &[f64] {
    &samples[(start_seconds * SAMPLE_RATE) as usize..(end_seconds * SAMPLE_RATE) as usize]
}

/// From the rising zero crossings.
fn measure_pitch(samples: &[f64]) -> f64 {
    let rises = (0..)
        .zip(samples.windows(2))
        .filter(|(_, pair)| pair[0] < 0.0 && pair[1] >= 0.0);
    let times =
        Vec::from_iter(rises.map(|(index, pair)| f64::from(index) + pair[0] / (pair[0] - pair[1])));
    SAMPLE_RATE * (times.len() - 1) as f64 / (times[times.len() - 1] - times[0])
}

/// The standard deviation.
fn measure_level(samples: &[f64]) -> f64 {
    let count = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / count;
    (samples
        .iter()
        .map(|sample| (sample - mean).powi(2))
        .sum::<f64>()
        / count)
        .sqrt()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual / expected - 1.0).abs() <= tolerance,
        "{actual} is not {expected}"
    );
}

fn record(chip: &str, first: &[(u8, u8)], second: &[(u8, u8)], options: &str) -> Vec<f64> {
    let (project, (source, machine)) = (Project::new(), create_program(chip, first, second));
    let file = write_program(&project, chip, &source);
    let arguments = format!("run {file} -m {machine} --frames 66 --audio out.wav{options}");
    project.run(&arguments).assert_exit_code(0);
    read_wav(&project.path("out.wav"))
}

const AY_NOTE: &[(u8, u8)] = &[(0, 250), (1, 0), (7, 0x7E), (8, 15)];
const SID_NOTE: &[(u8, u8)] = &[(24, 15), (0, 0x45), (1, 0x1D), (5, 0), (6, 0xF0), (4, 0x11)];
const TIA_NOTE: &[(u8, u8)] = &[(0, 4), (2, 29), (4, 15)];
const POKEY_NOTE: &[(u8, u8)] = &[(15, 3), (8, 0), (0, 71), (1, 0xAF)];

/// The pitches are those of each chip's data sheet, and the ratio is that of the two volumes.
#[rstest]
#[case("ay", AY_NOTE, (8, 13), 1_773_450.0 / 16.0 / 250.0, 0.5, "")]
#[case("psg", AY_NOTE, (8, 11), 2e6 / 16.0 / 250.0, 0.25, "")]
#[case("sid", SID_NOTE, (6, 0x50), 7493.0 * 985_248.0 / 16_777_216.0, 1.0 / 3.0, "")]
#[case("sid", SID_NOTE, (24, 5), 7493.0 * 1_022_727.0 / 16_777_216.0, 1.0 / 3.0, " --sid 8580 --video ntsc")]
#[case("tia", TIA_NOTE, (4, 5), 1_789_773.0 / 57.0 / 30.0 / 2.0, 1.0 / 3.0, "")]
#[case("tia", &[(0, 12), (2, 9), (4, 15)], (4, 3), 1_789_773.0 / 57.0 / 10.0 / 6.0, 0.2, "")]
#[case("pokey", POKEY_NOTE, (1, 0xA5), 1_789_773.0 / 28.0 / 72.0 / 2.0, 1.0 / 3.0, "")]
#[case("pokey", &[(15, 3), (8, 0x50), (0, 0), (2, 8), (3, 0xAF)], (3, 0xA3), 1_789_773.0 / 2055.0 / 2.0, 0.2, "")]
fn a_note_has_its_pitch_and_follows_its_volume(
    #[case] chip: &str,
    #[case] note: &[(u8, u8)],
    #[case] quieter: (u8, u8),
    #[case] hertz: f64,
    #[case] ratio: f64,
    #[case] options: &str,
) {
    let samples = record(chip, note, &[quieter], options);
    let (loud, quiet) = (slice(&samples, 0.15, 0.4), slice(&samples, 0.7, 1.0));
    assert_near(measure_pitch(loud), hertz, 0.005);
    assert_near(measure_level(quiet) / measure_level(loud), ratio, 0.02);
}

#[test]
fn the_sid_attacks_and_releases_at_the_rates_of_its_data_sheet() {
    // An attack of 250 ms, and a release of 300 ms.
    let samples = record(
        "sid",
        &[SID_NOTE, &[(5, 0x90), (6, 0xF8)]].concat(),
        &[(4, 0x10)],
        " --sid 8580",
    );
    let measure = |seconds: f64| measure_level(slice(&samples, seconds - 0.008, seconds + 0.008));
    let full_level = measure(0.4);
    assert_near(measure(0.0625) / full_level, 0.25, 0.06);
    assert_near(measure(0.1875) / full_level, 0.75, 0.04);
    assert!(measure(0.55) < 0.7 * full_level && measure(0.55) > 0.1 * full_level);
    assert!(measure(0.9) < 0.002 * full_level);
}

#[test]
fn the_ay_envelope_falls_3_db_in_each_step() {
    // Each of the 16 steps takes 16 x 6250 cycles of 2 MHz: 50 ms.
    let envelope = [(8, 16), (11, 0x6A), (12, 0x18), (13, 0)];
    let samples = record("psg", &[AY_NOTE, &envelope].concat(), &[], "");
    let measure =
        |step: f64| measure_level(slice(&samples, 0.05 * step + 0.02, 0.05 * step + 0.048));
    assert_near(measure(4.0) / measure(2.0), 0.5, 0.03);
    assert_near(measure(8.0) / measure(2.0), 0.125, 0.03);
    assert!(measure(18.0) < 0.001 * measure(2.0));
}

/// 600 edges, 13 x `delay` + 52 T-states apart, after `padding` NOPs.
fn create_beep(delay: u8, padding: u8) -> String {
    format!(
        " org $8000\n di\n ds {padding},0\n ld de,600\n ld c,0\nEdge: ld a,c\n xor 16\n ld c,a\n out (254),a\n \
         ld b,{delay}\nWait: djnz Wait\n dec de\n ld a,d\n or e\n jp nz,Edge\nDone: jr Done\n"
    )
}

#[test]
fn the_beeper_has_its_pitch_and_length() {
    let project = Project::new();
    project.write("game.asm", create_beep(200, 0));
    project
        .run("run game.asm -m spectrum48 --frames 50 --audio out.wav")
        .assert_exit_code(0);
    let samples = read_wav(&project.path("out.wav"));
    assert_near(
        samples.len() as f64 / SAMPLE_RATE,
        50.0 * 69_888.0 / 3.5e6,
        0.02,
    );
    assert_near(
        measure_pitch(slice(&samples, 0.1, 0.4)),
        3.5e6 / 2.0 / 2652.0,
        0.005,
    );
    // 600 edges take 455 ms.
    let measure = |seconds| measure_level(slice(&samples, seconds, seconds + 0.02));
    assert_near(measure(0.42), measure(0.1), 0.02);
    assert!(measure(0.55) < 0.001 * measure(0.1));
}

fn write_scenario(project: &Project, machine: &str, file: &str, steps: &str) {
    let test = format!("[[test]]\nname = 't'\nsteps = [{steps}]");
    project.write(
        "scenario.toml",
        format!("machine = '{machine}'\nprogram = '{file}'\n{test}"),
    );
}

#[rstest]
#[case(
    "ay",
    AY_NOTE,
    8,
    "AY voice A volume (register 8)",
    "ay.sounded1",
    "ay.sounded2 || beeper.sounded"
)]
#[case(
    "psg",
    AY_NOTE,
    8,
    "PSG voice A volume (register 8)",
    "psg.sounded1",
    "psg.sounded3"
)]
#[case(
    "sid",
    SID_NOTE,
    4,
    "SID voice 1 control (register 4)",
    "sid.sounded1",
    "sid.sounded3"
)]
#[case(
    "tia",
    TIA_NOTE,
    4,
    "TIA voice 0 AUDV (register 4)",
    "tia.sounded0",
    "tia.sounded1"
)]
#[case(
    "pokey",
    POKEY_NOTE,
    1,
    "POKEY voice 1 AUDC (register 1)",
    "pokey.sounded1",
    "pokey.sounded2 || tia.sounded0"
)]
fn a_golden_detects_a_changed_write_on_every_chip(
    #[case] chip: &str,
    #[case] note: &[(u8, u8)],
    #[case] register: u8,
    #[case] description: &str,
    #[case] voice: &str,
    #[case] other_voices: &str,
) {
    let (project, (source, machine)) =
        (Project::new(), create_program(chip, note, &[(register, 0)]));
    let file = write_program(&project, chip, &source);
    let steps = format!(
        "{{ frames = 10, expect = '{voice} && !({other_voices})' }}, {{ frames = 40, sound = 'note' }},
         {{ expect = '{voice}' }}, {{ frames = 5, expect = '!{voice}' }}"
    )
    .replace('\n', " ");
    write_scenario(&project, machine, file, &steps);
    project
        .run("test")
        .assert_exit_code(1)
        .assert_contains("the sound `note` has no golden");
    project
        .run("test --bless")
        .assert_exit_code(0)
        .assert_contains("added `note`");
    project.run("test").assert_exit_code(0);
    write_program(
        &project,
        chip,
        &create_program(chip, note, &[(register, 1)]).0,
    );
    (project.run("test").assert_exit_code(1))
        .assert_contains(&format!("expected $00 to {description} in frame "))
        .assert_contains(&format!("actual $01 to {description} in frame "));
}

#[test]
fn exact_cycles_are_compared_only_on_request() {
    let project = Project::new();
    let steps = "{ frames = 30, sound = 'beep' }";
    write_scenario(&project, "spectrum48", "game.asm", steps);
    project.write("game.asm", create_beep(200, 0));
    project.run("test --bless").assert_exit_code(0);
    let golden = project.read("goldens/beep.sound.json");

    project.write("game.asm", create_beep(200, 30));
    project
        .run("test --bless")
        .assert_exit_code(0)
        .assert_not_contains("golden");
    assert_eq!(project.read("goldens/beep.sound.json"), golden);
    project.write("game.asm", create_beep(212, 0));
    (project.run("test --report report").assert_exit_code(1))
        .assert_contains("expected the beeper at 659.")
        .assert_contains("actual audio: ");
    let report = project.read("report/index.html");
    assert_eq!(
        [
            report.matches("<audio").count(),
            report.matches("<svg").count()
        ],
        [2, 2]
    );

    write_scenario(
        &project,
        "spectrum48",
        "game.asm",
        &steps.replace('}', ", sound_timing = 'cycles' }"),
    );
    project.write("game.asm", create_beep(200, 0));
    project.run("test").assert_exit_code(0);
    project.write("game.asm", create_beep(200, 1));
    project
        .run("test")
        .assert_exit_code(1)
        .assert_contains("of the step");
}

#[test]
fn blessing_removes_stale_sounds_and_rejects_two_with_one_name() {
    let project = Project::new();
    project.write("game.asm", create_beep(200, 0));
    let run = |steps, arguments| {
        write_scenario(&project, "spectrum48", "game.asm", steps);
        project.run(arguments)
    };
    run(
        "{ frames = 5, sound = 'old', frame = 'old' }",
        "test --bless",
    )
    .assert_exit_code(0);
    run("{ frames = 5, frame = 'old' }", "test")
        .assert_exit_code(0)
        .assert_contains("stale golden");
    run("{ frames = 5, frame = 'old' }", "test --bless").assert_exit_code(0);
    assert!(
        !project.path("goldens/old.sound.json").exists()
            && project.path("goldens/old.png").exists()
    );
    run(
        "{ frames = 30, sound = 'a' }, { frames = 5, sound = 'a' }",
        "test --bless",
    )
    .assert_exit_code(2)
    .assert_contains("two different sounds are named `a`");
    assert!(!project.path("goldens/a.sound.json").exists());
}

#[test]
fn a_damaged_golden_is_an_error_and_a_resaved_one_is_not() {
    let project = Project::new();
    project.write("game.asm", create_beep(200, 0));
    write_scenario(
        &project,
        "spectrum48",
        "game.asm",
        "{ frames = 2, sound = 'beep' }",
    );
    project.run("test --bless").assert_exit_code(0);
    let golden = project.read("goldens/beep.sound.json");
    project.write(
        "goldens/beep.sound.json",
        format!("\u{FEFF}{}", golden.replace('\n', "\r\n")),
    );
    project.run("test").assert_exit_code(0);
    for (damaged, reason) in [
        (golden[..golden.len() / 2].to_owned(), "at line"),
        (
            golden.replace("\"version\":1", "\"version\":9"),
            "format version 9",
        ),
        (golden.replace("3500000", "0"), "`cycles_per_second`"),
        (
            golden.replace(",\"beeper\",", ",\"horn\","),
            "no chip `horn`",
        ),
    ] {
        project.write("goldens/beep.sound.json", damaged);
        let output = project
            .run("test")
            .assert_contains("is not a sound golden")
            .assert_contains(reason);
        assert_ne!(output.code, Some(0));
    }
}

#[rstest]
#[case("z80", "{ cycles = 5, sound = 'a' }", "has no sound")]
#[case("spectrum48", "{ sound = 'a' }", "`sound` needs one of")]
#[case(
    "spectrum48",
    "{ frames = 1, sound_timing = 'cycles' }",
    "`sound_timing` needs one of"
)]
#[case(
    "spectrum48",
    "{ wait = 'beeper.sounded' }",
    "only in a step's `expect` or `let`"
)]
#[case(
    "spectrum48",
    "{ expect = '!beeper.sounded' }",
    "no step has run the machine"
)]
fn a_sound_check_that_cannot_apply_is_an_error(
    #[case] machine: &str,
    #[case] steps: &str,
    #[case] message: &str,
) {
    let project = Project::new();
    project.write("game.asm", create_beep(200, 0));
    write_scenario(&project, machine, "game.asm", steps);
    assert_ne!(project.run("test").assert_contains(message).code, Some(0));
}

#[test]
fn the_lessons_death_sound_fails_with_voice_3_one_address_too_low() {
    let (project, lesson) = (Project::new(), Path::new("golden/c64-player-death"));
    for file in [
        "scenario.toml",
        "goldens/death.sound.json",
        "player-death.asm",
    ] {
        project.write(file, std::fs::read(lesson.join(file)).unwrap());
    }
    project.run("test --filter unchanged").assert_exit_code(0);
    let source = project.read("player-death.asm");
    project.write(
        "player-death.asm",
        source.replace("DEATH           = 14", "DEATH = 13"),
    );
    (project.run("test --filter unchanged").assert_exit_code(1))
        .assert_contains("the sound `death` differs from its golden in frame 0")
        .assert_contains("to SID voice 3");
}
