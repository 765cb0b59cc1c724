//! The AY's registers and ports.

use beamcheck_ay::{Ay, Port};
use rstest::rstest;

#[test]
fn registers_drop_the_bits_that_they_lack() {
    let expected = [
        0xFF, 0x0F, 0xFF, 0x0F, 0xFF, 0x0F, 0x1F, 0xFF, 0x1F, 0x1F, 0x1F, 0xFF, 0xFF, 0x0F, 0xFF,
        0xFF,
    ];
    let mut ay = Ay::with_registers([0xFF; 16], 0);
    assert_eq!(ay.registers(), expected);
    for (number, value) in (0..).zip(expected) {
        ay.select(number);
        assert_eq!(ay.read(|_| 0xFF), Some(value));
    }
}

#[test]
fn a_number_above_15_deselects_the_chip() {
    let mut ay = Ay::with_registers([1; 16], 0x10);
    ay.write(2);
    assert_eq!((ay.registers(), ay.read(|_| 0)), ([1; 16], None));
}

#[rstest]
#[case::a_input(0x80, 14, 0x3C)]
#[case::a_output(0x40, 14, 0x0C)]
#[case::b_input(0x40, 15, 0x99)]
#[case::b_output(0x80, 15, 0x09)]
fn a_port_reads_as_its_pins(#[case] mixer: u8, #[case] number: u8, #[case] expected: u8) {
    let mut registers = [0x0F; 16];
    registers[7] = mixer;
    let get_input = |port| if port == Port::A { 0x3C } else { 0x99 };
    let ay = Ay::with_registers(registers, number);
    assert_eq!(ay.read(get_input), Some(expected));
}
