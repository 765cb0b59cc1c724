//! The 128K: its banks, screens, timing and AY.

use beamcheck_machines::{
    Access, BankSegment, Fault, HardwareEvent, MemoryKind, Options, PhysicalAddress, Region,
    StopReason,
};
use rstest::rstest;

use crate::fixture::{SPECTRUM, SPECTRUM128, assert_rejected, missing_firmware, with_roms};
use crate::machine_ext::MachineExt;
use crate::snapshots::compute_hash;

const FRAME: u64 = 70_908;
const LINE: u64 = 228;
/// The T-state at which a program starts.
const START: u64 = 36;

fn page(value: u8) -> String {
    format!("ld bc,$7FFD; ld a,{value}; out (c),a")
}

#[test]
fn code_starts_with_the_basic_rom_and_bank_0_unlocked() {
    let mut fixture = SPECTRUM128.start("");
    let names = [
        "paging.bank",
        "paging.screen",
        "paging.rom",
        "paging.locked",
        "ula.tstate",
    ];
    assert_eq!(names.map(|name| fixture.signal(name)), [0, 5, 1, 0, 36]);
    assert_eq!(fixture.peek(23_388), 0x10);
    fixture.run_frames(2);
    assert_eq!(fixture.frame_end().unwrap().0, 3 * FRAME - START);
    fixture.run_until(3 * FRAME - START - 20);
    assert_eq!(fixture.beam().unwrap().line, 310);
}

#[test]
fn each_bank_keeps_its_bytes_and_two_are_mirrored() {
    let write = (0..8).map(|bank| format!("{}; ld ($F000),a", page(0x10 + bank)));
    let fixture = SPECTRUM128.run(&Vec::from_iter(write).join("; "));
    for bank in 0..8 {
        let physical = fixture.translate_in_bank(bank, 0xF000).unwrap();
        assert_eq!(fixture.peek_physical(physical), Some(0x10 + bank as u8));
        assert!(fixture.list_mappings(0xF000).contains(&physical));
    }
    assert_eq!(
        [0x7000, 0xB000, 0xF000].map(|address| fixture.peek(address)),
        [0x15, 0x12, 0x17]
    );
    assert_eq!(
        [
            fixture.translate_in_bank(8, 0xF000),
            fixture.translate_in_bank(1, 0x8000)
        ],
        [None; 2]
    );
    assert_eq!(SPECTRUM.start("").translate_in_bank(0, 0xF000), None);
}

#[rstest]
#[case(0, 0xC001, 0xC001)]
#[case(2, 0x8001, 0x8001)]
#[case(5, 0x4001, 0x4001)]
#[case(4, 0xC001, 0x1_0001)]
fn a_bank_has_one_physical_address(#[case] bank: u8, #[case] canonical: u16, #[case] offset: u32) {
    let fixture = SPECTRUM128.run(&page(0x10 + bank));
    assert_eq!(
        fixture.region(0xC001, Access::Write),
        Region::Ram(canonical)
    );
    let expected = PhysicalAddress::new(MemoryKind::Ram, offset);
    assert_eq!(fixture.translate(0xC001, Access::Read), expected);
}

#[rstest]
#[case::partly_decoded(0x00FD, 3)]
#[case::even_port(0x7FFC, 3)]
#[case::line_15_high(0xFFFD, 0)]
#[case::line_1_high(0x7FFF, 0)]
fn the_paging_port_decodes_two_lines(#[case] port: u16, #[case] bank: i64) {
    let fixture = SPECTRUM128.run(&format!("ld bc,{port}; ld a,$13; out (c),a"));
    assert_eq!(fixture.signal("paging.bank"), bank);
    assert_eq!(fixture.port_changes_map(port), bank != 0);
}

#[test]
fn the_lock_ignores_later_writes() {
    let fixture = SPECTRUM128.run(&format!("{}; {}", page(0x33), page(0x0C)));
    let names = [
        "paging.bank",
        "paging.screen",
        "paging.rom",
        "paging.locked",
    ];
    assert_eq!(names.map(|name| fixture.signal(name)), [3, 5, 1, 1]);
}

#[test]
fn a_read_of_the_paging_port_latches_the_floating_bus() {
    let fixture = SPECTRUM128.run("ld bc,$7FFD; in a,(c)");
    assert_eq!(
        ["paging.bank", "paging.locked"].map(|name| fixture.signal(name)),
        [7, 1]
    );
}

#[rstest]
fn the_odd_banks_are_contended(
    #[values(0, 1, 2, 3, 4, 5, 6, 7)] bank: u8,
    #[values("ld a,(hl)", "ld (hl),a")] instruction: &str,
) {
    // The access comes four T-states into the instruction, at the first contended one.
    let source = format!(
        "di; {}; ld hl,$F000; ld a,(hl); ld a,(hl); halt; {instruction}",
        page(0x10 + bank)
    );
    let mut fixture = SPECTRUM128.start(&source);
    fixture.run_until(14_357 - START);
    assert_eq!(fixture.signal("ula.tstate"), 14_357);
    fixture.change(|cpu| cpu.halted = false);
    assert_eq!(fixture.step(), if bank % 2 == 1 { 13 } else { 7 });
    assert_eq!(fixture.is_slow_address(0xF000), bank % 2 == 1);
}

#[test]
fn the_screen_switches_where_the_beam_is() {
    let source = format!(
        "di; {}; ld hl,$D800; ld de,$D801; ld bc,767; ld (hl),$10; ldir; {}; halt; Flip: {}",
        page(0x17),
        page(0x10),
        page(0x18)
    );
    let mut fixture = SPECTRUM128.start(&source);
    fixture.run_until(FRAME + 14_361 + 100 * LINE - 90 - START);
    fixture.change(|cpu| cpu.halted = false);
    fixture.run_frames(1);
    let colours = [(0, 0), (255, 99), (0, 100), (255, 191)].map(|(x, y)| fixture.pixel(x, y));
    assert_eq!(colours, [7, 7, 2, 2]);
}

#[rstest]
#[case::shadow(0x1F, 2)]
#[case::mirror(0x15, 2)]
#[case::hidden(0x17, 7)]
fn a_write_behind_the_beam_shows_in_the_next_frame(#[case] paging: u8, #[case] expected: u8) {
    let source = format!(
        "di; {}; ld a,$38; ld ($D800),a; halt; ld a,$10; ld ($D800),a",
        page(paging)
    );
    let mut fixture = SPECTRUM128.start(&source);
    fixture.run_until(10_000);
    // One run must cover the beam's fetch and the write.
    let pc = fixture.z80().pc;
    fixture.write(
        0x9000,
        &[
            0x0E,
            3,
            0x10,
            0xFE,
            0x0D,
            0x20,
            0xFB,
            0xC3,
            pc as u8,
            (pc >> 8) as u8,
        ],
    );
    fixture.change(|cpu| (cpu.pc, cpu.bc, cpu.halted) = (0x9000, 0, false));
    let colours = [(); 2].map(|()| {
        fixture.run_frames(1);
        fixture.pixel(0, 0)
    });
    assert_eq!(colours, [7, expected]);
}

#[test]
fn text_is_read_from_the_displayed_screen() {
    let print = "ld a,2; call $1601; ld a,'Q'; rst 16; di";
    assert_eq!(
        SPECTRUM128.run(&format!("{print}; {}", page(0x00))).rows(),
        "0:Q"
    );
    assert_eq!(
        SPECTRUM128.run(&format!("{print}; {}", page(0x18))).rows(),
        ""
    );
}

#[rstest]
#[case(0x11, true)]
#[case(0x14, false)]
fn paging_a_contended_bank_under_i_is_snow(#[case] paging: u8, #[case] has_snow: bool) {
    let mut fixture = SPECTRUM128.start(&format!("di; ld a,$FE; ld i,a; {}", page(paging)));
    let expected = Vec::from_iter(has_snow.then_some(HardwareEvent::Snow { i: 0xFE }));
    assert_eq!(fixture.hardware_events(FRAME), expected);
}

#[rstest]
#[case::masked(1, 0x0F)]
#[case::whole(11, 0xFF)]
#[case::port_a(14, 0xBF)]
fn the_ay_reads_back(#[case] number: u8, #[case] expected: u8) {
    let fixture = SPECTRUM128.run(&format!(
        "ld bc,$FFFD; ld a,{number}; out (c),a; ld b,$BF; ld a,$FF; out (c),a; ld b,$FF; in a,(c)"
    ));
    assert_eq!(
        (fixture.z80().a, fixture.signal("ay.selected")),
        (expected, number.into())
    );
}

#[test]
fn the_hash_covers_hidden_banks_the_paging_and_the_ay() {
    let changes = [
        "",
        "ld ($F000),a",
        "ld a,$34; out (c),a",
        "ld b,$BF; out (c),a; ld b,$7F",
    ];
    let hashes = changes.map(|change| {
        let mut fixture = SPECTRUM128.start("di; halt");
        let source = format!("{}; {change}; {}; jp $8001", page(0x14), page(0x10));
        let (code, _) = SPECTRUM128.at(0x9000).assemble(&source);
        fixture.write(0x9000, &code);
        let cpu = fixture.z80();
        fixture.change(|cpu| (cpu.pc, cpu.iff1) = (0x9000, false));
        fixture.run_for(1000);
        fixture.write(0x9000, &[0; 40]);
        // Reach the same T-state, whatever the change took.
        let padding = [
            [0x3E, 0].repeat(((1100 - fixture.now().0) % 4 * 3 % 4) as usize),
            vec![0x76],
        ]
        .concat();
        fixture.write(0x9100, &padding);
        fixture.change(|cpu| (cpu.pc, cpu.halted) = (0x9100, false));
        fixture.run_until(1100);
        assert_eq!(fixture.now().0, 1100);
        fixture.write(0x9100, &[0; 8]);
        fixture.change(|state| *state = cpu);
        compute_hash(&*fixture)
    });
    assert!(hashes[1..].iter().all(|&hash| hash != hashes[0]));
}

#[test]
fn the_editor_rom_needs_real_firmware() {
    let mut fixture = SPECTRUM128.start(&page(0));
    let StopReason::Fault(Fault::MissingFeature { feature }) = fixture.finish() else {
        panic!("the interrupt should enter the editor ROM");
    };
    assert!(feature.contains("editor ROM"));
    assert_eq!(
        [0, 0x3D08].map(|address| fixture.lacks_firmware_data(address)),
        [false, true]
    );
}

#[rstest]
#[case(0x3B, None)]
#[case(0x3C, Some(0x3CFF))]
fn only_some_of_the_48ks_spare_rom_is_left(#[case] i: u8, #[case] missing: Option<u16>) {
    let mut fixture = SPECTRUM128.start(&format!("ld a,$18; ld ($FFFF),a; ld a,{i}; ld i,a; im 2"));
    assert_eq!(
        fixture.run_to(0xFFF4),
        missing.map_or(StopReason::Watchpoint, missing_firmware)
    );
    assert!(fixture.lacks_firmware_data(0x3A80));
}

#[test]
fn a_rom_file_holds_the_editor_rom_first() {
    let rom = [[0xED; 0x4000], [0xBA; 0x4000]].concat();
    let bytes = &super::files::sna_128k(0x00);
    let image = beamcheck_machines::Image::File {
        extension: "sna",
        bytes,
    };
    let machine = SPECTRUM128
        .boot(image, &with_roms(&[("basic", &rom)]))
        .unwrap()
        .machine;
    let roms = machine.list_mappings(0x1234).into_iter();
    assert!(
        roms.map(|physical| machine.peek_physical(physical))
            .eq([Some(0xBA), Some(0xED)])
    );
    assert_eq!(machine.peek(0x1234), 0xED);
    assert_rejected(
        SPECTRUM128.boot(image, &with_roms(&[("basic", &rom[..0x4000])])),
        "not 32768",
    );
}

#[test]
fn a_source_can_fill_other_banks() {
    let create_options = |bank, address| Options {
        bank_segments: vec![BankSegment {
            bank,
            address,
            bytes: vec![7, 8],
        }],
        ..Options::default()
    };
    let mut fixture = SPECTRUM128.start_with(&page(0x13), &create_options(3, 0xFFFE));
    fixture.until("Done");
    assert_eq!(fixture.word(0xFFFE), 0x0807);
    let image = SPECTRUM128.image(&[0]);
    assert_rejected(
        SPECTRUM128.boot(image, &create_options(8, 0xC000)),
        "no bank 8",
    );
    assert_rejected(
        SPECTRUM128.boot(image, &create_options(1, 0xFFFF)),
        "do not fit",
    );
}
