//! POKEY in a cartridge: its addresses, its clock and its IRQ.

use beamcheck_machines::{Access, Machine, Region};
use rstest::rstest;

use super::cartridges::{a78, insert};
use crate::fixture::{ATARI7800, assert_unmodelled};
use crate::machine_ext::MachineExt;
use crate::snapshots::compute_hash;

/// Header fields of version 4.
const AUDIO: usize = 67;
const INTERRUPTS: usize = 69;

/// Boots a 16K cartridge, whose header of version 4 has these bytes, with `source` at `$F000`. The
/// IRQ handler is its label `Irq`, if it has one.
fn start(fields: &[(usize, u8)], source: &str) -> Box<dyn Machine> {
    let source = format!("lda #7; sta 1; cld; ldx #$ff; txs; {source}");
    let (code, labels) = ATARI7800.assemble(&source);
    let mut file = a78(0, 16);
    file[0] = 4;
    for &(index, value) in fields {
        file[index] = value;
    }
    let rom = &mut file[128..];
    rom[0x3000..][..code.len()].copy_from_slice(&code);
    let handler = labels.get("Irq").map_or(0, |&address| address as u16);
    rom[0x3FFC..].copy_from_slice([0xF000, handler].map(u16::to_le_bytes).as_flattened());
    insert(&file)
}

/// The last address of each range is a mirror or the base, and the next is outside it.
#[rstest]
#[case(1, 0x0440, 0x0440)]
#[case(2, 0x0450, 0x0450)]
#[case(4, 0x0800, 0x0FF0)]
#[case(5, 0x4000, 0x7FF0)]
fn the_header_chooses_the_addresses(#[case] audio: u8, #[case] base: u16, #[case] last: u16) {
    let source = format!(
        "lda {last}+10; sta $80; lda #3; sta {last}+15; nop; nop; lda {base}+10; sta $81; sta {base}"
    );
    let mut machine = start(&[(AUDIO, audio)], &source);
    assert_unmodelled(&machine.hardware_events(200), None);
    // Eight ticks after initialisation ends, seven zeros have been shifted in.
    assert_eq!(machine.bytes(0x80, 2), [0xFF, 0x01]);
    assert_eq!(machine.signal("pokey.audf1"), 0x01);
    assert_eq!(machine.region(last + 15, Access::Read), Region::Device);
    for address in [base - 1, last + 16] {
        assert_eq!(machine.region(address, Access::Read), Region::Unmapped);
    }
}

#[test]
fn two_chips_are_independent_and_hashed() {
    let mut machine = start(&[(AUDIO, 3)], "nop");
    let before = compute_hash(&*machine);
    machine.poke(0x0441, 0xA8);
    assert_ne!(compute_hash(&*machine), before);
    let values = ["pokey.audc1", "pokey2.audc1"].map(|name| machine.signal(name));
    assert_eq!(values, [0, 0xA8]);
}

/// Timers 1 and 2 as one with a period of 1,000 ticks. The handler counts in `$80`.
const TIMER_PROGRAM: &str = "lda #$50; sta $458; lda #<993; sta $450; lda #>993; sta $452; sta $459
    lda #2; sta $45e; cli
    Wait jmp Wait
    Irq inc $80; lda #0; sta $45e; lda #2; sta $45e; rti";

#[rstest]
#[case::version_4(&[(AUDIO, 2), (INTERRUPTS, 1)], 100)]
#[case::version_3(&[(0, 3), (54, 0x40), (62, 2)], 100)]
#[case::not_connected(&[(AUDIO, 2)], 0)]
#[case::only_the_other_chip_connected(&[(AUDIO, 3), (INTERRUPTS, 2)], 0)]
fn a_timer_interrupts_if_the_header_connects_it(
    #[case] fields: &[(usize, u8)],
    #[case] count: u8,
    #[values(0x60, 0x40)] maria_control: u8,
) {
    let source = format!("lda #$18; sta $2c; lda #{maria_control}; sta $3c; {TIMER_PROGRAM}");
    let mut machine = start(fields, &source);
    // The chip's clock runs while MARIA halts the CPU.
    machine.run_until(100_500);
    assert_eq!(machine.peek(0x80), count);
}

/// Timer 1 expires 8 ticks plus its divisor after the write to STIMER. Each INY takes two
/// cycles, and an instruction polls the level of its last cycle but one.
#[rstest]
#[case(20, 15)]
#[case(21, 15)]
#[case(22, 16)]
fn irq_falls_in_the_cycle_of_the_expiry(#[case] divisor: u8, #[case] instruction_count: u8) {
    let source = format!(
        "lda #$40; sta $458; lda #{divisor}; sta $450; sta $459; lda #1; sta $45e; cli; ldy #0
        sta $459; {} Irq sty $80; Wait jmp Wait",
        "iny;".repeat(40)
    );
    let mut machine = start(&[(AUDIO, 2), (INTERRUPTS, 1)], &source);
    machine.run_until(300);
    assert_eq!(machine.peek(0x80), instruction_count);
}

#[rstest]
#[case::potentiometer("lda $450", Some("potentiometer"))]
#[case::serial_output("lda #1; sta $45d", Some("serial port"))]
#[case::dummy_reads_of_a_clearing_loop("lda #0; ldx #15; Loop sta $450,x; dex; bpl Loop", None)]
fn a_port_that_is_not_connected_is_reported(#[case] source: &str, #[case] feature: Option<&str>) {
    let mut machine = start(&[(AUDIO, 2)], source);
    assert_unmodelled(&machine.hardware_events(500), feature);
}
