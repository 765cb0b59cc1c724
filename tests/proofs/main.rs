//! Proofs, through the library.

mod calls;
mod causes;
mod differential;
mod frame_conditions;
mod game_routines;
mod hazards;
mod input_rules;
mod registers;
mod reports;
mod search;
mod specifications;
mod support;
mod timing;
mod whole_machine;
