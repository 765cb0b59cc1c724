//! What holds for every model.

use beamcheck_machines::{Cpu, CpuKind, Cycles, Image, MODELS, Model, StopReason};
use rstest::rstest;

use crate::fixture::{
    ATARI7800, BARE_6502, BARE_Z80, C64, CPM, EINSTEIN, SPECTRUM, SPECTRUM128, Target,
};
use crate::machine_ext::MachineExt;

#[test]
fn each_has_its_name_and_clock() {
    let clocks = Vec::from_iter(
        MODELS
            .iter()
            .map(|model| (model.name, model.cycles_per_second)),
    );
    let expected = [
        ("z80", 4_000_000),
        ("6502", 1_000_000),
        ("cpm", 4_000_000),
        ("einstein", 4_000_000),
        ("spectrum48", 3_500_000),
        ("spectrum128", 3_546_900),
        ("c64", 985_248),
        ("atari7800", 1_789_773),
    ];
    assert_eq!(clocks, expected);
    assert_eq!(Model::named("C64").unwrap().name, "c64");
    assert!(Model::named("c128").is_none());
    assert_eq!(CPM.model().extensions, ["com"]);
}

#[test]
fn keys_have_different_names_in_any_case() {
    for model in MODELS {
        let keys = Vec::from_iter(
            model
                .keys
                .iter()
                .map(|name| model.key(&name.to_lowercase()).unwrap()),
        );
        for (index, key) in keys.iter().enumerate() {
            assert!(!keys[..index].contains(key), "{}", model.keys[index]);
        }
        assert_eq!(model.key("Any"), None);
    }
}

#[rstest]
#[case("bin", b"\x0B\x08\x0A\0\x9E2061\0\0\0", &["c64"])]
#[case("prg", b"\x01\x08\x0B\x08\x0A\0\x9E2061\0\0\0", &["c64"])]
#[case("bin", b"\x01ATARI7800", &["atari7800"])]
#[case("prg", b"\x01\x08\x60", &[])]
#[case("prg", b"", &[])]
fn a_sys_line_or_a_header_shows_the_machine(
    #[case] extension: &str,
    #[case] bytes: &[u8],
    #[case] names: &[&str],
) {
    let models = MODELS
        .iter()
        .filter(|model| (model.recognises)(Image::File { extension, bytes }));
    assert_eq!(Vec::from_iter(models.map(|model| model.name)), names);
}

#[rstest]
fn a_machine_is_plain_data(
    #[values(
        BARE_Z80,
        BARE_6502,
        CPM,
        EINSTEIN,
        SPECTRUM,
        SPECTRUM128,
        C64,
        ATARI7800
    )]
    target: Target,
) {
    let mut fixture = target.start("nop; nop");
    let (first, copy) = (fixture.cpu(), fixture.clone_boxed());
    assert_eq!(
        (first.kind(), first.pc()),
        (target.model().cpu, target.origin)
    );
    assert_eq!(
        (fixture.run(Cycles(0), None), fixture.now()),
        (StopReason::Time, Cycles(0))
    );

    let (nop, ram, foreign) = match first.kind() {
        CpuKind::Z80 => (4, 0x9000, Cpu::Mos6502(Default::default())),
        CpuKind::Mos6502 => (2, 0x2000, Cpu::Z80(Default::default())),
    };
    fixture.run_for(nop);
    fixture.poke(ram, 0x5A);
    fixture.set_cpu(foreign);
    assert_eq!(
        (fixture.now(), fixture.cpu().pc(), fixture.peek(ram)),
        (Cycles(nop), target.origin + 1, 0x5A)
    );
    assert_eq!(
        (copy.now(), copy.cpu(), copy.peek(ram)),
        (Cycles(0), first, 0)
    );
    fixture.set_cpu(first);
    assert_eq!(fixture.cpu(), first);
}

#[rstest]
#[case(EINSTEIN, (284, 294), (13, 51, 256, 192), 16)]
#[case(SPECTRUM, (352, 296), (48, 48, 256, 192), 16)]
#[case(SPECTRUM128, (352, 296), (48, 48, 256, 192), 16)]
#[case(C64, (384, 272), (32, 35, 320, 200), 16)]
#[case(ATARI7800, (372, 242), (25, 0, 320, 242), 256)]
fn the_display_lies_inside_its_border(
    #[case] target: Target,
    #[case] size: (usize, usize),
    #[case] display: (usize, usize, usize, usize),
    #[case] colours: usize,
) {
    let mut fixture = target.start("");
    fixture.run_frames(3);
    let picture = fixture.framebuffer().unwrap();
    let area = picture.display;
    assert_eq!((picture.width, picture.pixels.len() / picture.width), size);
    assert_eq!((area.x, area.y, area.width, area.height), display);
    assert_eq!((picture.palette.len(), fixture.frames()), (colours, 3));
}

#[test]
fn cycles_add_subtract_and_print_as_numbers() {
    let mut time = Cycles(7) + Cycles(5);
    time += Cycles(30);
    assert_eq!(format!("{:>4}", time - Cycles(3)), "  39");
}
