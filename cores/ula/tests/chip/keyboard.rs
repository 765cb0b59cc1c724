//! What the ULA's port reads.

use beamcheck_ula::{Tick, Ula, Variant};
use rstest::rstest;

#[test]
fn the_high_byte_selects_half_rows() {
    let mut ula = Ula::new(Variant::Spectrum48, 0);
    ula.keyboard.set(2, 0, true);
    ula.keyboard.set(5, 1, true);
    let read = |ula: &Ula| [0xFBFE, 0xDFFE, 0xDBFE, 0x24FE].map(|port| ula.input(port, None));
    assert_eq!(read(&ula), [0xBE, 0xBD, 0xBC, 0xBF]);
    ula.keyboard.set(2, 0, false);
    assert_eq!(read(&ula), [0xBF, 0xBD, 0xBD, 0xBF]);
}

#[test]
fn pressed_keys_cause_ghosting() {
    let mut ula = Ula::new(Variant::Spectrum48, 0);
    ula.keyboard.set(0, 0, true);
    for step in 0..4 {
        ula.keyboard.set(4 - step, step, true);
        ula.keyboard.set(4 - step, step + 1, true);
        assert_eq!(ula.input(0xFEFE, None) & 0x1F, 0x1F << (step + 2) & 0x1F);
    }
}

#[rstest]
#[case(0x08, 0xBF, false, true)]
#[case(0x10, 0xFF, true, false)]
fn bit_6_follows_the_speaker(
    #[case] written: u8,
    #[case] read: u8,
    #[case] speaker: bool,
    #[case] mic: bool,
) {
    let mut ula = Ula::new(Variant::Spectrum48, 0);
    ula.output(Tick(0), written);
    assert_eq!(
        (ula.input(0xFE, None), ula.speaker(), ula.mic()),
        (read, speaker, mic)
    );
}

#[test]
fn a_key_is_released_alone() {
    let mut ula = Ula::new(Variant::Spectrum48, 0);
    (0..5).for_each(|column| ula.keyboard.set(0, column, true));
    ula.keyboard.set(0, 3, false);
    assert_eq!(ula.input(0xFEFE, None), 0xA8);
}

#[test]
fn two_keys_can_pull_one_data_line_low() {
    let mut ula = Ula::new(Variant::Spectrum48, 0);
    (0..2).for_each(|row| ula.keyboard.set(row, 2, true));
    assert_eq!(ula.input(0xFCFE, None), 0xBB);
}
