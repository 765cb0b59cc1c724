//! A program that depends on something that the model lacks is reported, and no other.

use beamcheck_machines::HardwareEvent;
use rstest::rstest;

use crate::fixture::C64;
use crate::machine_ext::MachineExt;

const HANDLER: &str = "lda #<Irq; sta $0314; lda #>Irq; sta $0315";
const SCROLL: &str = "ldx #24; ldy #0; clc; jsr $fff0; lda #13; jsr $ffd2; jmp Done";

fn get_features(source: &str) -> Vec<&'static str> {
    let hardware_events = C64.start(source).hardware_events(100_000).into_iter();
    Vec::from_iter(hardware_events.map(|hardware_event| match hardware_event {
        HardwareEvent::Unmodelled { feature } => feature,
        other => panic!("{other:?}"),
    }))
}

#[rstest]
#[case("sed; jsr $ffd2", "decimal mode")]
#[case("ldx #25; clc; jsr $fff0", "cursor position")]
#[case("inc $68; ldx #1; jsr $bdcd", "$68 overwritten")]
#[case(
    "lda #0; ldy #$30; ldx #0; - inc $3000,x; beq -; inx; bne -; jsr $ab1e",
    "unterminated"
)]
#[case("inc $0318; lda #13; sta $0277; inc $c6; rts", "prompt")]
#[case(&format!("{HANDLER}; {SCROLL}; Irq inc $ac; jmp $ea31"), "an interrupt changes")]
fn unmodelled_feature_use_is_reported(#[case] source: &str, #[case] expected: &str) {
    let features = get_features(source);
    assert!(
        matches!(features[..], [it] if it.contains(expected)),
        "{features:?}"
    );
}

#[rstest]
#[case::combined_waveforms("lda #$30; sta $d412; lda $d41b")]
#[case::a_handler_with_its_own_variables(&format!("{HANDLER}; {SCROLL}; Irq inc $fb; jmp $ea31"))]
fn ordinary_use_is_not_reported(#[case] source: &str) {
    assert_eq!(get_features(source), [""; 0]);
}

#[test]
fn repeated_use_is_reported_once_a_frame() {
    assert_eq!(get_features("- sed; lda #0; jsr $ffd2; jmp -").len(), 6);
}
