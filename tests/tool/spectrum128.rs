//! Labels, checks and hazards in the 128K Spectrum's banks.

use beamcheck::{Cycles, Program, ProgramOptions, Result, Session};
use rstest::rstest;

use crate::project::Project;

/// Banks 1 and 3 each have a routine and a variable at the same addresses.
const BANKED: &str = "        device zxspectrum128
        org $8000
Start:  ld a,$11
        call Enter
        ld a,$13
        call Enter
        ld a,$15
        out ($FD),a
        ld ($D800),a
Hang:   jr Hang
Enter:  out ($FD),a
        jp $C000
        page 1
        org $C000
First:  ld hl,FirstCount
        inc (hl)
        ret
FirstCount: db 10
        page 3
        org $C000
Second: ld hl,SecondCount
        dec (hl)
        ret
SecondCount: db 30
";

fn start(source: &str) -> Result<Session> {
    let mut session = Program::assemble_with(source, &ProgramOptions::default())?.start();
    session.set_limit(Cycles(100_000))?;
    Ok(session)
}

#[test]
fn a_label_is_in_its_page() -> Result<()> {
    let mut session = start(BANKED)?;
    assert_eq!(session.program().model().name, "spectrum128");
    session.until("Second")?;
    assert_eq!(session.peek("SecondCount")?, 30);
    let results = [
        session.peek("FirstCount").map(drop),
        session.poke("FirstCount", &[0]),
    ];
    for result in results {
        assert!(
            result
                .unwrap_err()
                .message()
                .contains("its bank is not mapped")
        );
    }
    // Both time out, although the byte and the PC at those addresses match.
    assert!(session.wait("FirstCount == 30").is_err());
    assert!(session.until("First").is_err());
    Ok(())
}

#[rstest]
#[case::paged_in("byte($C005) == 30", 0x8015)]
#[case::mirror("byte($5800) == $15", 0x8011)]
fn wait_sees_a_byte_change_through_paging(#[case] condition: &str, #[case] pc: u16) -> Result<()> {
    let mut session = start(BANKED)?;
    session.wait(condition)?;
    assert_eq!(session.register("PC")?, pc);
    Ok(())
}

#[test]
fn a_snapshots_sld_file_gives_the_pages() {
    let project = Project::new();
    let mut file = vec![0; 131_103];
    // Bank 2 pages in bank 1 and then bank 3, and calls each. Both hold a RET.
    let code = [
        0x3E, 0x11, 0xD3, 0xFD, 0xCD, 0, 0xC0, 0x3E, 0x13, 0xD3, 0xFD, 0xCD, 0, 0xC0, 0x76,
    ];
    file[0x401B..][..code.len()].copy_from_slice(&code);
    (file[24], file[49_180], file[49_181]) = (0x90, 0x80, 0x10);
    (file[49_183], file[49_183 + 0x4000]) = (0xC9, 0xC9);
    project.write("game.sna", file);
    project.write(
        "game.sld",
        "|SLD.data.version|1\n\
         game.asm|1||0|-1|-1|Z|pages.size:16384,pages.count:8,slots.count:4,slots.adr:0,16384,32768,49152\n\
         game.asm|5||0|1|49152|L|,First,\n\
         game.asm|9||0|3|49152|L|,Second,\n",
    );
    let output = project.run("run game.sna --symbols game.sld --until Second --json");
    assert_eq!(output.assert_exit_code(0).json()["registers"]["a"], 0x13);
}

#[rstest]
#[case::same_bank(0x11, false)]
#[case::other_bank(0x13, true)]
#[case::mirror_of_the_program(0x12, false)]
fn each_bank_is_initialised_separately(#[case] paging: u8, #[case] has_hazard: bool) {
    let project = Project::new();
    project.write(
        "game.asm",
        format!(
            " org $8000\n ld a,$11\n out ($FD),a\n ld ($C000),a\n ld a,{paging}\n out ($FD),a\n \
             ld a,($C000)\n or a\nHang: jr z,Hang\n jr Hang\n"
        ),
    );
    let output = project.run("run game.asm -m spectrum128 --frames 1");
    match has_hazard {
        true => output.assert_contains("uninitialised-read"),
        false => output.assert_exit_code(0).assert_not_contains("warning"),
    };
}

#[rstest]
#[case::loaded("ld a,$13", false)]
#[case::empty("ld a,$14", true)]
fn a_jump_into_an_empty_bank_is_a_runaway(#[case] selection: &str, #[case] has_hazard: bool) {
    let project = Project::new();
    project.write("game.asm", BANKED.replace("ld a,$13", selection));
    let output = project.run("run game.asm --cycles 500");
    match has_hazard {
        true => output.assert_contains("runaway"),
        false => output.assert_exit_code(0).assert_not_contains("warning"),
    };
}

#[rstest]
fn a_step_rejects_a_label_whose_bank_is_paged_out(
    #[values("poke = { FirstCount = 1 }", "expect = 'FirstCount == 30'")] field: &str,
) {
    let project = Project::new();
    project.write("game.asm", BANKED);
    let steps = format!("steps = [{{ until = 'Second' }}, {{ {field} }}]");
    project.write(
        "scenario.toml",
        format!("program = 'game.asm'\n[[test]]\nname = 'a'\n{steps}"),
    );
    project
        .run("test")
        .assert_contains("its bank is not mapped");
}
