//! The HLE MOS and DOS. The expected values are MOS 1.2's.

use beamcheck_machines::{Access, Cycles, Region, StopReason};
use rstest::rstest;

use crate::fixture::{EINSTEIN, Fixture, lacks, missing_firmware};
use crate::machine_ext::MachineExt;

fn text(fixture: &Fixture) -> String {
    let text = fixture.screen_text();
    Vec::from_iter(text.trim_end().lines().map(str::trim_end)).join("|")
}

#[test]
fn a_program_starts_as_under_the_dos() {
    let mut fixture = EINSTEIN.start("halt");
    let registers = [0, 1, 2, 3, 4, 5, 6, 7].map(|n| fixture.signal(&format!("vdp.r{n}")));
    assert_eq!(registers, [0x02, 0xC0, 0x0E, 0xFF, 0x03, 0x76, 0x03, 0xF4]);
    assert_eq!(
        ["PC", "SP", "I"].map(|name| fixture.register(name)),
        [0x100, 0xEB18, 0xFB]
    );
    let page_zero = [
        0xC3, 0x03, 0xFA, 0xFF, 0xFF, 0xC3, 0x00, 0xEC, 0xC3, 0x22, 0xFC,
    ];
    assert_eq!(fixture.bytes(0, 11), page_zero);
    let vram = fixture.video_memory();
    assert!(
        vram[..0x1900]
            .iter()
            .chain(&vram[0x3B00..0x3B80])
            .all(|&byte| byte == 0)
    );
    assert_eq!(vram[0x2000..0x3800], [0xF0; 0x1800]);
    assert_eq!(
        vram[0x3800..0x3B00],
        Vec::from_iter((0..=255).cycle().take(768))
    );

    assert!(fixture.can_wake());
    fixture.until("Done");
    assert_eq!(
        fixture.now(),
        Cycles(4_000_004 + 19 + 4 + 141 + 4 + 14),
        "the clock's first tick"
    );
}

#[rstest]
#[case(&[], 0, 2_081)]
#[case(&["W"], 87, 2_974)]
#[case(&["Control", "W"], 0x17, 2_974)]
#[case(&["Control", "Delete"], 0x06, 2_974)]
#[case(&["Control", "1"], 0x31, 2_974)]
#[case(&["Control", "F1"], 0x81, 2_974)]
#[case(&["Shift", "1"], 0x21, 2_974)]
#[case(&["Graph", "A"], 0xE1, 2_974)]
#[case(&["Up"], 0x5E, 2_974)]
#[case(&["Enter"], 0x0D, 2_211)]
fn the_keyboard_scan_gives_one_key(#[case] keys: &[&str], #[case] code: u16, #[case] time: u64) {
    let fixture = EINSTEIN.run_holding(keys, "rst 8; db $B5");
    let values = ["A", "ZF", "BC", "DE", "HL"].map(|name| fixture.register(name));
    assert_eq!(
        values,
        [code, (code == 0).into(), code << 8 | 0xFF, 0x07FF, 0xFB46]
    );
    assert!(fixture.now().0.abs_diff(time) < time / 5);
}

#[test]
fn caps_lock_blocks_the_scan_and_toggles_case() {
    let mut fixture = EINSTEIN.start("Scan: rst 8; db $B5; Got: jr Scan");
    for (keys, code) in [(&["W"][..], b'w'), (&["W"], b'W'), (&["Shift", "W"], b'W')] {
        fixture.hold(&["CapsLock"], |fixture| fixture.run_frames(2));
        fixture.hold(keys, |fixture| fixture.until("Got"));
        assert_eq!(fixture.register("A"), u16::from(code));
    }
}

#[test]
fn a_held_key_repeats_after_160_polls_and_then_every_16() {
    let mut fixture = EINSTEIN.start("Poll: inc hl; rst 8; db $9B; jr z,Poll; Got: jr Poll");
    let polls = [(); 3].map(|()| {
        fixture.hold(&["K"], |fixture| fixture.until("Got"));
        fixture.register("HL")
    });
    assert_eq!((polls, fixture.register("A")), ([1, 161, 177], 75));
}

#[rstest]
#[case::character("ld a,'x'; rst 8; db $9E", "x")]
#[case::hex(
    "ld hl,$0A1F; rst 8; db $A9; ld a,$B2; rst 8; db $AA; ld a,3; rst 8; db $AB; rst 8; db $A8; rst 8; db $CF,'!'+128",
    "0A1F B2 03 !"
)]
#[case::new_lines(
    "rst 8; db $A7; rst 8; db $A6; rst 8; db $CF,'a'+128; rst 8; db $A7; rst 8; db $CF,'b'+128",
    "|a|b"
)]
#[case::dos_character("ld e,'q'; ld c,2; call 5; ld e,'r'; ld c,6; call 5", "qr")]
#[case::dos_string(
    "ld de,Text; ld c,9; call 5; jr Done; Text: db 'Hi',13,10,'you$no'",
    "Hi|you"
)]
fn calls_print(#[case] source: &str, #[case] expected: &str) {
    assert_eq!(text(&EINSTEIN.run(source)), expected);
}

#[rstest]
#[case::nothing("2", "abc|d*fg|hi")]
#[case::right("4", "abc|de*g|hi")]
#[case::left_over_the_edge("8,8,4", "abc|*efg|hi")]
#[case::down("10", "abc|defg|h*")]
#[case::up_to_the_top("11,11", "a*c|defg|hi")]
#[case::clear("12", "*")]
#[case::erase_to_line_end("$15", "abc|d*|hi")]
#[case::erase_to_screen_end("$16", "abc|d*")]
#[case::erase_line("$18", "abc|*|hi")]
#[case::place("$1D,4,2", "abc|defg|hi  *")]
#[case::home("$1E", "*bc|defg|hi")]
#[case::scroll("$1D,39,23,4,$1E", "*efg|hi")]
fn control_codes_move_and_erase(#[case] codes: &str, #[case] expected: &str) {
    let source = format!("rst 8; db $CF,'abc',13,10,'defg',13,10,'hi',11,8,{codes},'*'+128");
    assert_eq!(text(&EINSTEIN.run(&source)), expected);
}

#[test]
fn characters_are_six_pixels_apart_and_scroll_with_their_colours() {
    let fixture = EINSTEIN.run("ld a,$61; ld ($FB38),a; rst 8; db $CF,10,'TT',$1D,0,23,10+128");
    let vram = fixture.video_memory();
    assert_eq!(
        vram[0x3800], 32,
        "the second row of patterns is now shown first"
    );
    assert_eq!(
        [
            vram[0x100],
            vram[0x101],
            vram[0x108],
            vram[0x109],
            vram[0x200]
        ],
        [0x7D, 0x10, 0xF0, 0x40, 0]
    );
    assert_eq!(
        [vram[0x2100], vram[0x210F], vram[0x2110]],
        [0x61, 0x61, 0xF0]
    );
}

#[test]
fn calls_reach_video_memory() {
    let fixture = EINSTEIN.run(
        "ld bc,$1234; ld a,$5A; rst 8; db $C3; ld a,$5B; out (8),a
        ld bc,$1235; rst 8; db $C2; ld bc,$1237; rst 8; db $C1; out (8),a; ds 8",
    );
    assert_eq!(
        fixture.video_memory()[0x1234..0x1238],
        [0x5A, 0x5B, 0, 0x5B]
    );
}

#[rstest]
#[case::wait("rst 8; db $9C", "X", 88, "")]
#[case::dos_input("ld c,1; call 5", "X", 88, "X")]
#[case::dos_direct("Poll: ld c,6; ld e,255; call 5; or a; jr z,Poll", "X", 88, "")]
#[case::dos_status("Poll: ld c,11; call 5; or a; jr z,Poll", "X", 255, "")]
#[case::dos_line(
    "ld de,Line; ld c,10; call 5; ld a,(Line+1); jr Done; Line: db 9; ds 10",
    "AAB\n",
    3,
    "AAB"
)]
#[case::dos_full_line(
    "ld de,Line; ld c,10; call 5; ld a,(Line+3); jr Done; Line: db 2; ds 3",
    "ABC",
    66,
    "AB"
)]
fn calls_wait_for_keys(
    #[case] source: &str,
    #[case] typed: &str,
    #[case] a: u16,
    #[case] shown: &str,
) {
    let mut fixture = EINSTEIN.start(source);
    fixture.run_frames(60);
    assert_ne!(fixture.cpu().pc(), fixture.label("Done"));
    for key in typed.split_inclusive(|_| true) {
        let key = if key == "\n" { "Enter" } else { key };
        fixture.hold(&[key], |fixture| fixture.run_frames(4));
        fixture.run_frames(6);
    }
    assert_eq!(fixture.cpu().pc(), fixture.label("Done"));
    assert_eq!((fixture.register("A"), text(&fixture).as_str()), (a, shown));
}

#[rstest]
#[case("ret", StopReason::Exit(0))]
#[case("jp 0", StopReason::Exit(0))]
#[case("ld c,0; call 5", StopReason::Exit(0))]
#[case("ld c,15; call 5", lacks("BDOS function", 15))]
#[case("rst 8; db $9A", lacks("MCAL", 0x9A))]
#[case("ld a,15; rst 8; db $9E", lacks("control code", 15))]
#[case("rst $20", missing_firmware(0x38))]
#[case("call $FA0F", missing_firmware(0xFA0F))]
#[case("ld c,14; ld e,1; call 5", lacks("disk drive", 1))]
#[case("out ($24),a", missing_firmware(0x102))]
#[case::own_halt_in_reused_ram("ld hl,$FD18; ld ($F001),hl; jp $F000", StopReason::Time)]
fn exit_and_fault_are_permanent(#[case] source: &str, #[case] stop: StopReason) {
    let mut machine = EINSTEIN.start(source);
    assert_eq!(
        [9_000, 10_000].map(|end| machine.run(Cycles(end), None)),
        [stop; 2]
    );
}

#[test]
fn dos_initializes_page_zero_its_stack_and_its_memory() {
    let boot_result = EINSTEIN.load("com", &[0]).unwrap();
    assert_eq!(
        boot_result.initialized_ranges,
        [0..=0xFF, 0xEB18..=0xEB19, 0xEC00..=0xFFFF]
    );
    assert_eq!(boot_result.machine.bytes(0xEA00, 0x200), [0; 0x200]);
    let cpu = boot_result.machine.z80();
    assert!(cpu.iff1 && cpu.iff2);
}

#[rstest]
#[case::the_monitors_break(0x0038, Region::HleFirmware)]
#[case::the_bdos(0xEC00, Region::HleFirmware)]
#[case::a_variable(0xFB4A, Region::Ram(0xFB4A))]
#[case::a_programs_own_halts(0x0100, Region::Ram(0x0100))]
fn hle_region_is_limited_to_its_halt_bytes(#[case] address: u16, #[case] region: Region) {
    assert_eq!(
        EINSTEIN
            .start("halt; halt; halt")
            .region(address, Access::Read),
        region
    );
}

#[test]
fn call_in_progress_can_wake_and_be_abandoned() {
    let mut fixture = EINSTEIN.start("di; rst 8; db $9C; Other: halt");
    fixture.run_for(1000);
    assert!(fixture.z80().halted && fixture.can_wake());
    fixture.jump("Other");
    assert!(!fixture.can_wake());
}

#[rstest]
#[case::poll_in_vain(&[], 0x9B, 729)]
#[case::poll(&["A"], 0x9B, 3_700)]
#[case::wait(&["A"], 0x9C, 20_000)]
#[case::set_address(&[], 0xC1, 473)]
#[case::read(&[], 0xC2, 541)]
#[case::write(&[], 0xC3, 505)]
fn a_call_takes_about_the_mos_time(#[case] keys: &[&str], #[case] call: u8, #[case] cycles: u64) {
    let taken = EINSTEIN
        .run_holding(keys, &format!("rst 8; db {call}"))
        .now();
    assert!(taken.0.abs_diff(cycles) < cycles / 5, "{taken}");
}

/// A read is set up for reading, which moves the chip's address on at once.
#[rstest]
#[case::set_address(0xC1, 0x5234, 0x1234)]
#[case::read(0xC2, 0x1234, 0x1236)]
#[case::write(0xC3, 0x5234, 0x1235)]
#[case::read_at_the_end(0xC2, 0x3FFF, 0x0001)]
#[case::write_at_the_end(0xC3, 0x3FFF, 0x0000)]
fn a_call_leaves_the_video_address_where_the_mos_does(
    #[case] call: u8,
    #[case] bc: u16,
    #[case] address: i64,
) {
    let fixture = EINSTEIN.run(&format!("ld bc,{bc}; rst 8; db {call}; ds 8"));
    assert_eq!(fixture.signal("vdp.address"), address);
}

#[test]
fn break_blocks_the_scan() {
    let mut fixture = EINSTEIN.start("rst 8; db $B5");
    fixture.hold(&["Break"], |fixture| fixture.run_frames(2));
    assert!(fixture.z80().halted);
    fixture.until("Done");
}

#[rstest]
#[case(&["Z"], b'z')]
#[case(&["Shift", "Z"], b'Z')]
#[case(&["Shift", "Left"], b'{')]
#[case(&["Delete"], 0x19)]
#[case(&["Control", "Shift", "0"], 0x00)]
#[case(&["Graph", "F6"], 0x86)]
#[case(&["Fire", "7"], b'7')]
fn with_caps_lock_off(#[case] keys: &[&str], #[case] code: u8) {
    let mut fixture = EINSTEIN.start("rst 8; db $B5");
    fixture.hold(&["CapsLock"], |fixture| fixture.run_for(1000));
    fixture.hold(keys, |fixture| fixture.until("Done"));
    assert_eq!(fixture.z80().a, code);
}
