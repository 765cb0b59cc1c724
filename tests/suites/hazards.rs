//! Hazards in the published listings: the faults that they are known to have, and no others.

use beamcheck::hazards::{Hazard, Kind};
use beamcheck::{Program, Session};
use libtest_mimic::{Failed, Trial};

use crate::external_data::trial;

pub fn trials() -> Vec<Trial> {
    let listing = |name: &str,
                   machine: &'static str,
                   file: &str,
                   check: fn(Session) -> Result<(), Failed>| {
        trial(
            format!("hazards::{name}"),
            [&format!("lessons/listings/{file}.asm")],
            move |[path]| {
                let mut session = Program::open(machine, path)?.start();
                session.watch_hazards();
                check(session)
            },
        )
    };
    vec![
        listing(
            "einstein_leaks_and_loses_writes",
            "einstein",
            "einstein-sprite-collision",
            check_stack_leak,
        ),
        listing(
            "einstein_is_overwritten_in_the_end",
            "einstein",
            "einstein-sprite-collision",
            check_stack_overwrite,
        ),
        listing(
            "spectrum_has_none",
            "spectrum48",
            "spectrum-shadowkeep-07",
            |session| check_no_hazards(session, "P"),
        ),
        listing("c64_has_none", "c64", "c64-starfield-10", |session| {
            check_no_hazards(session, "Fire")
        }),
    ]
}

fn get_source_text(hazard: &Hazard) -> &str {
    hazard
        .source_span
        .as_ref()
        .map_or("", |source_span| source_span.text())
}

/// Under XtalDOS 1.31 in MAME, the stack reaches the program 376 seconds after the start.
fn check_stack_leak(mut session: Session) -> Result<(), Failed> {
    session.frames(100)?;
    let (leaks, lost): (Vec<_>, Vec<_>) = session
        .hazards()
        .into_iter()
        .partition(|hazard| hazard.kind == Kind::StackLeak);
    let [leak] = &leaks[..] else {
        return Err(format!("{leaks:?}").into());
    };
    assert_eq!(
        (leak.line(), get_source_text(leak)),
        (Some(150), "CALL CheckKeys")
    );
    assert_eq!(
        leak.related.as_ref().map(|(jump, _)| jump.line()),
        Some(198)
    );
    assert!(
        leak.note
            .as_ref()
            .is_some_and(|note| note.contains(" 376 seconds")),
        "{leak:?}"
    );
    assert!(!lost.is_empty());
    for hazard in lost {
        assert!(
            hazard.kind == Kind::VramWriteLost && get_source_text(&hazard).contains("OUT"),
            "{hazard:?}"
        );
    }
    Ok(())
}

fn check_stack_overwrite(mut session: Session) -> Result<(), Failed> {
    let second = u64::from(session.program().cycles_per_second());
    let overwrite = |session: &Session| {
        session
            .hazards()
            .into_iter()
            .find(|hazard| hazard.kind == Kind::StackOverwrite)
    };
    session.cycles(375 * second)?;
    assert!(overwrite(&session).is_none());
    // It may then run wild into firmware that the HLE firmware lacks.
    _ = session.cycles(2 * second);
    assert!(overwrite(&session).is_some());
    Ok(())
}

fn check_no_hazards(mut session: Session, key: &str) -> Result<(), Failed> {
    session.frames(300)?;
    session.hold(&[key], |session| session.frames(300))?;
    assert!(session.hazards().is_empty(), "{:?}", session.hazards());
    Ok(())
}
