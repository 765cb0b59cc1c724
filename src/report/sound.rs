//! A player and a plot of each voice, for a sound that a step compared.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use beamcheck_sound::{Sound, VoiceLevels};
use maud::{Markup, html};

use crate::scenario::{MAX_AUDIO_SECONDS, SoundOutcome};

const PLOT_WIDTH: usize = 200;
const PLOT_HEIGHT: f32 = 20.0;

pub fn render_sound(outcome: &SoundOutcome) -> Markup {
    let name = &outcome.name;
    match outcome.expected.as_ref() {
        _ if outcome.matches => render_player(&outcome.actual, name),
        expected => html! {
            div.comparison {
                @if let Some(expected) = expected { (render_player(expected, &format!("{name}: expected"))) }
                (render_player(&outcome.actual, &format!("{name}: actual")))
            }
        },
    }
}

fn render_player(whole: &Sound, caption: &str) -> Markup {
    let sound = whole.clone().truncate(MAX_AUDIO_SECONDS);
    let seconds = whole.length.0 as f64 / f64::from(whole.cycles_per_second);
    html! {
        figure.sound {
            @for voice in sound.measure_voices(PLOT_WIDTH) {
                span { (voice.voice) }
                (render_plot(&voice))
            }
            audio controls preload="none" src={ "data:audio/wav;base64," (BASE64_STANDARD.encode(sound.to_wav())) } {}
            figcaption {
                (caption) (format!(" ({seconds:.2} s, {} writes", whole.writes.len()))
                @if sound.length < whole.length { "; the first " (MAX_AUDIO_SECONDS) " s are shown" }
                ")"
            }
        }
    }
}

/// The voice's level over time, mirrored about the middle.
fn render_plot(voice: &VoiceLevels) -> Markup {
    let bars = (voice.levels.iter().enumerate())
        .filter(|(_, level)| **level > 0.0)
        .map(|(x, level)| {
            let height = (level.min(1.0) * PLOT_HEIGHT).max(0.3);
            format!("M{x} {:.2}h1v{height:.2}h-1z", (PLOT_HEIGHT - height) / 2.0)
        });
    html! {
        svg viewBox=(format!("0 0 {PLOT_WIDTH} {PLOT_HEIGHT}")) preserveAspectRatio="none" role="img"
            aria-label={ "The level of " (voice.voice) } {
            path d=(String::from_iter(bars)) {}
        }
    }
}
