//! Programs and helpers for the proof tests.

use std::collections::BTreeSet;

use beamcheck::hazards::{Hazard, Kind};
use beamcheck::proof::{ProofReport, Strategy};
use beamcheck::{Cycles, Program, Proof, Result, Session};

/// A 7800 program that turns on DMA for zones of 16 lines, which all show the list at `$1900`.
pub const ATARI_DMA: &str = "sei | cld | lda #7 | sta 1 | ldx #$FF | txs | ldx #0
Zone lda #$0F | sta $1800,x | lda #$19 | sta $1801,x | lda #0 | sta $1802,x | sta $1900,x \
 | sta $1901,x | sta $1902,x | inx | inx | inx | cpx #54 | bne Zone | lda #$18 | sta $1901 \
 | sta $2C | lda #0 | sta $30 | lda #$40 | sta $3C";

/// Runs what follows for B=$12 C=$34 alone.
pub const Z80_RARELY: &str = "ld hl,$1234 | or a | sbc hl,bc | ret nz";

/// A program that runs `start_up` and then idles, with `body` at `Routine`. ` | ` separates lines.
pub fn assemble(machine: &str, start_up: &str, body: &str) -> Program {
    let source = match machine {
        "z80" | "spectrum48" | "einstein" => {
            format!(
                " org $8000\n {start_up}\nIdle: jr Idle\nRoutine: {body}\nOne: db 0\nTwo: db 0\n"
            )
        }
        _ => format!("* = $C000\nStart {start_up}\nIdle jmp Idle\nRoutine {body}\nOne !byte 0\n"),
    };
    let vectors = match machine {
        "atari7800" => "Nmi rti\n* = $FFFA\n!word Nmi, Start, Start",
        _ => "",
    };
    Program::assemble(machine, &(source.replace(" | ", "\n ") + vectors)).unwrap()
}

/// A session with hazard detection, after `cycles` of the program.
pub fn start_session(program: &Program, cycles: u64) -> Session {
    let mut session = program.start();
    session.watch_hazards();
    session.cycles(cycles).unwrap();
    session
}

pub fn prove(machine: &str, body: &str, proof: Proof) -> ProofReport {
    proof
        .cross_check(&assemble(machine, "nop", body).start())
        .unwrap()
}

pub fn for_all(inputs: &str) -> Proof {
    (inputs.split_whitespace()).fold(Proof::of("Routine"), Proof::for_all)
}

pub type Sites = BTreeSet<(Kind, u16)>;

pub fn list_sites(hazards: &[Hazard]) -> Sites {
    let is_per_frame = |kind| matches!(kind, Kind::SpriteDropped | Kind::DmaOverrun);
    let get_site = |hazard: &Hazard| match is_per_frame(hazard.kind) {
        true => (hazard.kind, 0),
        false => (hazard.kind, hazard.address),
    };
    hazards.iter().map(get_site).collect()
}

/// The minimum and maximum cycles, and the hazards, of a test's `call` with each value of A.
pub fn call_with_each_accumulator(session: &Session) -> ([Cycles; 2], Sites) {
    let (mut cycles, mut sites) = (BTreeSet::new(), Sites::new());
    for value in 0..=255 {
        let mut session = session.clone();
        session.set_register("A", value).unwrap();
        cycles.insert(session.call("Routine").unwrap());
        sites.extend(list_sites(&session.hazards()));
    }
    ([*cycles.first().unwrap(), *cycles.last().unwrap()], sites)
}

pub fn get_cycle_range(report: &ProofReport) -> [Cycles; 2] {
    let cycles = report.cycles.as_ref().unwrap();
    [cycles.min, cycles.max].map(|cycles| Cycles(cycles.cast_unsigned()))
}

pub fn prove_source(machine: &str, source: &str, proof: Proof) -> ProofReport {
    proof
        .cross_check(&Program::assemble(machine, source).unwrap().start())
        .unwrap()
}

pub fn create_z80_source(body: &str) -> String {
    format!(
        " org $8000\n halt\nRoutine:\n{}\nOne: db 0\nTwo: db 0\n",
        body.replace(" | ", "\n ")
    )
}

pub trait CrossCheck {
    /// Runs the proof symbolically, and asserts that the automatic strategy, which enumerates small
    /// input spaces, has the same summary and cycles.
    fn cross_check(&self, session: &Session) -> Result<ProofReport>;
}

impl CrossCheck for Proof {
    fn cross_check(&self, session: &Session) -> Result<ProofReport> {
        let [symbolic, automatic] = [Strategy::Symbolic, Strategy::Automatic]
            .map(|strategy| self.clone().strategy(strategy).run(session));
        let describe = |result: &Result<ProofReport>| match result {
            Ok(report) => format!("{}; {:?}", report.summary(), report.format_cycles()),
            Err(error) => error.message().into(),
        };
        assert_eq!(describe(&symbolic), describe(&automatic));
        symbolic
    }
}
