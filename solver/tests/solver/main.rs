//! Tests of the circuit builder, the engines and the symbolic executor.

mod arithmetic;
mod engines;
mod machine;
mod random_routines;

use proptest::test_runner::{Config, RngSeed};

/// A seeded configuration with `cases` cases, unless `PROPTEST_CASES` requests a longer random run.
fn configure_cases(cases: u32) -> Config {
    let config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    match std::env::var_os("PROPTEST_CASES") {
        Some(_) => config,
        None => Config {
            cases,
            rng_seed: RngSeed::Fixed(17),
            ..config
        },
    }
}
