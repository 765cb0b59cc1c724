//! Tests of the game in catch/, written in Rust. Run them with `cargo test --example rust_tests`.

use beamcheck::{Program, Result, Session};

/// The game at the top of its main loop.
fn game() -> Result<Session> {
    let mut game = Program::open("spectrum48", "examples/catch/catch.asm")?.start();
    game.until("MainLoop")?;
    Ok(game)
}

fn main() -> Result<()> {
    let mut game = game()?;
    game.until("GameOver")?;
    println!("{}", game.machine().screen_text().trim_end());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use beamcheck::Crop;
    use proptest::prelude::*;
    use rstest::rstest;

    #[rstest]
    #[case("O", 11)]
    #[case("P", 17)]
    fn a_key_moves_the_bat(#[case] key: &str, #[case] column: u8) -> Result<()> {
        let mut game = game()?;
        game.hold(&[key], |game| game.until_times("MainLoop", 3))?;
        assert_eq!(game.peek("BatX")?, column);
        game.expect("Lives == 3 && Score == 0")?;

        let frame = game.frame(Crop::Display)?;
        let bright_green = Some(12);
        assert_eq!(frame.pixel(8 * usize::from(column), 8 * 22), bright_green);
        Ok(())
    }

    #[test]
    fn the_score_counts_in_decimal() -> Result<()> {
        let start = game()?;
        proptest!(|(points in 0..150_u8)| {
            let mut game = start.clone();
            for _ in 0..points {
                prop_assert!(game.call("AddPoint")?.0 < 60);
            }
            let shown = format!("{:02X}", game.peek("Score")?);
            prop_assert_eq!(shown, format!("{:02}", points.min(99)));
        });
        Ok(())
    }
}
