//! Searches the input sequences of a game on its whole machine.
//!
//! ```
//! use beamcheck::explore::Exploration;
//!
//! let program = beamcheck::Program::assemble("spectrum48", " org $8000
//! Main:   ld a,$DF
//!         in a,($FE)
//!         rra
//!         jr c,Main
//!         ld hl,Count
//!         inc (hl)
//!         jr Main
//! Count:  db 0
//! ")?;
//! let exploration = Exploration::new(&program, "Main")?.keys(["O", "P"])?;
//! let report = exploration.state("Count")?.reach("Count == 2")?.run(&program.start())?;
//! assert_eq!(report.witness.unwrap().inputs, [["P"], ["P"]]);
//! # Ok::<(), beamcheck::Error>(())
//! ```

mod breadth_first;
mod definition;
mod path_tree;
mod player;
mod plot;
mod random;
mod report;
mod search;
mod shrink;
mod witness;

use std::time::Instant;

pub use self::definition::{Exploration, Limits, RandomPlay};
use self::player::{Player, PlayerPool, Verdict};
pub use self::plot::Plot;
pub use self::report::Report;
use self::search::Search;
pub use self::search::{Progress, StopReason};
pub use self::witness::Witness;
use crate::hazards::is_hazard_monitor;
use crate::{Result, Session};

impl Exploration {
    /// Searches from the state of `session`, or from its next arrival at the step. Hazards are
    /// detected if `session` watches them.
    pub fn run(&self, session: &Session) -> Result<Report> {
        self.run_with_progress(session, &|_| {})
    }

    /// As [`run`](Self::run), calling `on_progress` at intervals.
    pub fn run_with_progress(
        &self,
        session: &Session,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Report> {
        let start_time = Instant::now();
        let mut start = Player::new(self, session.clone());
        let has_lead_in = start.run_to_start()?;
        let mut search = Search::new(self, start_time, on_progress);
        let mut pool = PlayerPool::new(self, start.session.clone_with_monitors(is_hazard_monitor));
        match (start.check(), self.random) {
            (Verdict::Finding(finding), _) => {
                search.state_count = 1;
                search.record_finding(finding, Vec::new());
            }
            (_, Some(random_play)) => random::play(&mut search, &mut pool, random_play),
            (_, None) => breadth_first::search(&mut search, &pool),
        }
        start.tolerates_hazards = pool.start.tolerates_hazards;
        let witness = (search.finding.take())
            .map(|(finding, inputs)| Witness::replay(start, has_lead_in, finding, &inputs))
            .transpose()?;
        Ok(Report::new(search, witness, session.is_watching_hazards()))
    }
}
