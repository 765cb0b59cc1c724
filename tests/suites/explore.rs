//! Explorations of published programs.

use beamcheck::explore::{Exploration, Limits};
use beamcheck::{MachineSetting, Program, ProgramOptions};
use libtest_mimic::{Failed, Trial};

use crate::external_data;

const EINSTEIN_LISTING: &str = "lessons/listings/einstein-sprite-collision.asm";

pub fn trials() -> Vec<Trial> {
    let name = "explore::einstein_listing";
    vec![external_data::trial(name, [EINSTEIN_LISTING], |[path]| {
        explore_einstein_listing(&path)
    })]
}

/// The player starts at X = 80, and the barrier is at 160. Boxes that only touch count as a hit, at 152,
/// and the pass after the move there turns the backdrop yellow. Both coordinates wrap.
fn explore_einstein_listing(path: &std::path::Path) -> Result<(), Failed> {
    let options = ProgramOptions {
        settings: vec![MachineSetting::choice("vram", "ideal")?],
        ..ProgramOptions::for_machine("einstein")?
    };
    let program = Program::load(path, &options)?;
    let limits = Limits {
        time: Some(std::time::Duration::from_secs(3600)),
        ..Limits::default()
    };
    let exploration = Exploration::new(&program, "MainLoop")?.keys(["W", "A", "S", "D"])?;
    let exploration = exploration
        .state("PlayerX")?
        .state("PlayerY")?
        .limits(limits);
    let report = exploration.run(&program.start())?;
    assert!(report.is_complete());
    assert_eq!((report.state_count, report.depth), (65_536, 256));

    let report = exploration.reach("vdp.r7 == 11")?.run(&program.start())?;
    let inputs = report.witness.ok_or("not reached")?.inputs;
    assert_eq!(inputs, [vec![vec!["D"]; 72], vec![vec![]]].concat());
    Ok(())
}
