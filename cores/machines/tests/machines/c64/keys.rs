//! The keyboard and joysticks, and the HLE firmware's scan of them.

use rstest::rstest;

use crate::fixture::{C64, Fixture};
use crate::machine_ext::MachineExt;
use crate::random::Lcg;

/// The sixteen lines of both ports are joined by the held keys, and a low spreads along them.
#[test]
fn any_keys_join_the_lines_of_both_ports() {
    let (mut fixture, rng) = (C64.start(""), &mut Lcg(64));
    fixture.write(0xDC02, &[0xFF, 0xFF]);
    for _ in 0..400 {
        let held = Vec::from_iter((0..rng.below(14)).map(|_| rng.below(74)));
        let mut low = 1_u16 << rng.below(16);
        fixture.write(0xDC00, &(!low).to_le_bytes());
        for _ in 0..16 {
            for &key in &held {
                let (lines, is_low) = match key {
                    ..64 => (1 << (key / 8) | 0x100 << (key % 8), false),
                    64..69 => (1 << (key - 64), true),
                    _ => (0x100 << (key - 69), true),
                };
                low |= if is_low || low & lines != 0 { lines } else { 0 };
            }
        }
        let names = Vec::from_iter(held.iter().map(|&key| C64.model().keys[key]));
        fixture.hold(&names, |fixture| {
            assert_eq!(fixture.word(0xDC00), !low, "{names:?}")
        });
    }
}

fn start_scanning() -> Fixture {
    let mut fixture = C64.start("sei; Scan jsr $ff9f; jmp Scan; Get jsr $ffe4");
    fixture.until("Scan");
    fixture
}

fn tap(fixture: &mut Fixture, keys: &[&str]) {
    fixture.hold(keys, |fixture| fixture.until("Scan"));
    fixture.until("Scan");
}

fn get(fixture: &mut Fixture) -> u8 {
    fixture.jump("Get");
    fixture.until("Done");
    fixture.jump("Scan");
    fixture.register("A") as u8
}

#[rstest]
#[case::letters("A B M Z", b"ABMZ", b"\xC1\xC2\xCD\xDA")]
#[case::digits("1 2 3 4 5 6 7 8 9 0", b"1234567890", b"!\"#$%&'()0")]
#[case::punctuation(", . / : ; =", b",./:;=", b"<>?[]=")]
#[case::functions("F1 F3 F5 F7", &[133, 134, 135, 136], &[137, 138, 139, 140])]
#[case::editing(
    "Delete Enter CursorRight CursorDown Home Space Stop",
    &[20, 13, 29, 17, 19, 32, 3],
    &[148, 141, 157, 145, 147, 160, 131]
)]
fn keys_are_buffered_as_petscii(#[case] keys: &str, #[case] plain: &[u8], #[case] shifted: &[u8]) {
    let mut fixture = start_scanning();
    for (shift, codes) in [(&[][..], plain), (&["Shift"], shifted)] {
        keys.split(' ')
            .for_each(|key| tap(&mut fixture, &[shift, &[key]].concat()));
        let got = Vec::from_iter((0..=codes.len()).map(|_| get(&mut fixture)));
        assert_eq!(got, [codes, &[0]].concat());
    }
}

#[test]
fn key_buffer_capacity_is_ten() {
    let mut fixture = start_scanning();
    fixture.poke(0x0281, 0x5A);
    "QWERTYUIOPA"
        .split_inclusive(|_| true)
        .for_each(|key| tap(&mut fixture, &[key]));
    assert_eq!(
        (fixture.peek(0xC6), fixture.bytes(0x0277, 11)),
        (10, b"QWERTYUIOP\x5A".into())
    );
    assert_eq!(
        (get(&mut fixture), fixture.bytes(0x0277, 11)),
        (b'Q', b"WERTYUIOP\x5A\x5A".into())
    );
}

#[rstest]
#[case(&[], 64, 0)]
#[case(&["Delete"], 0, 0)]
#[case(&["W", "Q"], 62, 0)]
#[case(&["Shift"], 64, 1)]
#[case(&["RightShift", "W"], 9, 1)]
#[case(&["Commodore", "W"], 9, 2)]
#[case(&["Control", "W"], 9, 4)]
#[case(&["Control", "Commodore", "Shift", "RightShift"], 64, 7)]
fn scan_stores_key_and_modifiers(#[case] keys: &[&str], #[case] number: u8, #[case] modifiers: u8) {
    let fixture = C64.run_holding(keys, "lda #$ff; sta $dc00; jsr $ea87");
    assert_eq!(
        [0xC5, 0xCB, 0x028D].map(|at| fixture.peek(at)),
        [number, number, modifiers]
    );
    assert_eq!(
        fixture.peek(0xDC00) & 0x80,
        0,
        "it leaves the line of RUN/STOP low"
    );
}

#[rstest]
#[case(&[], "jsr $ffe4", 0, [0x26, 0x6E])]
#[case(&["A"], "jsr $ffe4", 0x41, [0x20, 0x68])]
#[case(&["Shift", "A"], "jsr $ffe4", 0xC1, [0xA0, 0xE8])]
#[case(&["Stop"], "jsr $ffe1", 0, [0x27, 0x6F])]
#[case(&["Q"], "jsr $ffe1", 0xBF, [0x25, 0x6D])]
fn getin_and_stop_leave_the_flags_of_the_rom(
    #[case] keys: &[&str],
    #[case] call: &str,
    #[case] a: u16,
    #[case] after: [u16; 2],
) {
    for (before, after) in [0x24, 0xEF].into_iter().zip(after) {
        let fixture = C64.run_holding(
            keys,
            &format!("jsr $ff9f; jsr $ffea; lda #{before}; pha; plp; {call}"),
        );
        assert_eq!(["A", "P"].map(|name| fixture.register(name)), [a, after]);
    }
}

fn start_nmi_counter(setup: &str) -> Fixture {
    C64.run(&format!(
        "lda #<Count; sta $0318; lda #>Count; sta $0319; {setup}; jmp Done; Count inc $02; rti"
    ))
}

#[test]
fn restore_gives_one_nmi_for_each_press() {
    let mut fixture = start_nmi_counter("");
    let changes = [
        ("Restore", true),
        ("Restore", true),
        ("Restore", false),
        ("A", true),
        ("Restore", true),
    ];
    let counts = changes.map(|(key, pressed)| {
        fixture.press(&[key], pressed);
        fixture.run_for(100);
        fixture.peek(2)
    });
    assert_eq!(counts, [1, 1, 1, 1, 2]);
}

#[test]
fn restore_is_lost_while_the_second_cia_holds_nmi_low() {
    let mut fixture =
        start_nmi_counter("lda #0; sta $dd05; lda #$81; sta $dd0d; lda #$19; sta $dd0e");
    fixture.run_for(1000);
    fixture.hold(&["Restore"], |fixture| fixture.run_for(1000));
    assert_eq!(fixture.peek(2), 1);
}

#[test]
fn the_first_joysticks_button_triggers_the_light_pen() {
    let mut fixture = C64.run("sei; lda #8; sta $d01a; - lda $d012; cmp #30; bne -");
    fixture.hold(&["Up1"], |fixture| fixture.run_for(63));
    assert_eq!(fixture.peek(0xD019) & 0x88, 0);
    fixture.hold(&["Fire1"], |fixture| fixture.run_for(63));
    assert_eq!(
        (fixture.peek(0xD014), fixture.peek(0xD019) & 0x88),
        (31, 0x88)
    );
}

#[test]
fn chrin_reads_a_line_that_was_edited_after_a_prompt() {
    let mut fixture =
        C64.start("lda #'?'; jsr $ffd2; ldx #0; - jsr $ffcf; sta $2000,x; inx; cmp #13; bne -");
    fixture.write(0x0277, b"AX\x14B\r");
    fixture.poke(0xC6, 5);
    fixture.until("Done");
    assert_eq!(fixture.bytes(0x2000, fixture.register("X").into()), b"AB\r");
}
