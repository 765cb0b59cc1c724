//! The flags, their mask and IRQ.

use beamcheck_cia::{Cia, Clock, Revision};
use rstest::rstest;

use crate::{
    CONTROL_A, CONTROL_B, INTERRUPTS, MAINS, create_loaded, create_with_writes, find_irq_time,
    sample_register,
};

#[test]
fn irq_follows_the_flag_by_a_cycle() {
    let mut cia = create_loaded(3, 0, &[(9, INTERRUPTS, 0x81), (10, CONTROL_A, 0x09)]);
    assert_eq!(
        sample_register(&mut cia, INTERRUPTS, 14..18),
        [0, 0x01, 0x81, 0x81]
    );
    assert_eq!(find_irq_time(&mut cia), Some(16));
    assert_eq!(cia.read(Clock(2001), INTERRUPTS), 0x81);
    assert_eq!(cia.interrupt_since(), None);
    assert_eq!(sample_register(&mut cia, INTERRUPTS, 2002..2004), [0x80, 0]);
}

#[rstest]
#[case(14, 0x00, Some(16))]
#[case(15, 0x01, None)]
fn a_read_as_the_flag_rises_loses_the_interrupt(
    #[case] time: u64,
    #[case] flags: u8,
    #[case] irq: Option<u64>,
) {
    let mut cia = create_loaded(3, 0, &[(9, INTERRUPTS, 0x81), (10, CONTROL_A, 0x09)]);
    assert_eq!(
        (cia.read(Clock(time), INTERRUPTS), find_irq_time(&mut cia)),
        (flags, irq)
    );
}

#[test]
fn timer_b_sets_no_flag_in_cycle_after_read() {
    let mut cia = create_loaded(0, 3, &[(9, INTERRUPTS, 0x82), (10, CONTROL_B, 0x09)]);
    cia.read(Clock(14), INTERRUPTS);
    assert_eq!(
        (find_irq_time(&mut cia), cia.peek(INTERRUPTS)),
        (Some(16), 0x80)
    );
}

#[rstest]
#[case::enabled_later(&[(30, INTERRUPTS, 0x81)], Some(32))]
#[case::another_enabled(&[(30, INTERRUPTS, 0x9E)], None)]
#[case::disabled_in_time(&[(11, INTERRUPTS, 0x81), (14, INTERRUPTS, 0x01)], None)]
#[case::disabled_too_late(&[(11, INTERRUPTS, 0x81), (15, INTERRUPTS, 0x01)], Some(16))]
#[case::withdrawn(&[(14, INTERRUPTS, 0x81), (15, INTERRUPTS, 0x01)], None)]
fn mask_gates_irq(#[case] writes: &[(u64, u8, u8)], #[case] irq: Option<u64>) {
    let mut cia = create_loaded(3, 0, &[&[(10, CONTROL_A, 0x09)], writes].concat());
    assert_eq!(find_irq_time(&mut cia), irq);
}

#[test]
fn bit_7_of_a_mask_write_selects_set_or_clear() {
    let cia = create_with_writes(&[
        (1, INTERRUPTS, 0xFD),
        (5, INTERRUPTS, 0x82),
        (9, INTERRUPTS, 0x09),
    ]);
    assert_eq!(cia.interrupt_mask(), 0x16);
}

#[test]
fn bit_7_still_shows_for_a_cycle_after_a_read_has_lost_the_interrupt() {
    let mut cia = create_loaded(3, 0, &[(9, INTERRUPTS, 0x81), (10, CONTROL_A, 0x09)]);
    cia.read(Clock(15), INTERRUPTS);
    assert_eq!(sample_register(&mut cia, INTERRUPTS, 16..18), [0x80, 0]);
}

/// An 8521 whose timer B underflows once, in cycle 15.
fn create_8521() -> Cia {
    let mut cia = Cia::new(Revision::Mos8521, MAINS);
    let writes = [
        (3, 6, 3),
        (4, 7, 0),
        (9, INTERRUPTS, 0x82),
        (10, CONTROL_B, 0x09),
    ];
    for (time, register, value) in writes {
        cia.write(Clock(time), register, value);
    }
    cia
}

#[rstest]
#[case::in_the_cycle_of_the_flag(13, 15)]
#[case::a_cycle_later_after_a_read(14, 16)]
fn an_8521_interrupts_and_keeps_the_timer_b_flag(#[case] read_time: u64, #[case] irq: u64) {
    let mut cia = create_8521();
    cia.read(Clock(read_time), INTERRUPTS);
    assert_eq!(
        (find_irq_time(&mut cia), cia.peek(INTERRUPTS)),
        (Some(irq), 0x82)
    );
}

#[test]
fn an_8521_clears_its_flags_a_cycle_after_a_read() {
    let mut cia = create_8521();
    assert_eq!(cia.read(Clock(15), INTERRUPTS), 0x82);
    assert_eq!(sample_register(&mut cia, INTERRUPTS, 16..18), [0x82, 0]);
}

#[test]
fn two_reads_of_an_8521_see_bit_7_and_lose_the_interrupt() {
    let mut cia = create_8521();
    assert_eq!(
        [14, 15].map(|it| cia.read(Clock(it), INTERRUPTS)),
        [0, 0x82]
    );
    assert_eq!(find_irq_time(&mut cia), None);
}
