//! Results as one HTML page that needs no other file. The templates escape all text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::instrumentation;
use super::sound::render_sound;
use crate::scenario::{FrameOutcome, Outcome, ScenarioOutcome};

const STYLE: &str = include_str!("style.css");

/// The page. Frames that match are shown if the run [kept them](crate::scenario::RunOptions).
pub fn html(scenarios: &[ScenarioOutcome]) -> String {
    let passed: usize = scenarios.iter().map(ScenarioOutcome::passed).sum();
    let failed: usize = scenarios.iter().map(ScenarioOutcome::failed).sum();
    let totals = format!("{passed} passed, {failed} failed");
    let sources = instrumentation::render_sources(scenarios);
    let mut scenarios: Vec<_> = scenarios.iter().collect();
    scenarios.sort_by_key(|scenario| scenario.failed() == 0);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "beamcheck: " (totals) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 class=(status_class(failed == 0)) { (totals) }
                    @if failed > 0 {
                        label { input #only-failures type="checkbox"; " Only failures" }
                    }
                    span.faint { "beamcheck " (env!("CARGO_PKG_VERSION")) }
                }
                main {
                    @for outcome in scenarios { (render_scenario(outcome)) }
                    (sources)
                }
            }
        }
    };
    page.into_string()
}

fn status_class(passed: bool) -> &'static str {
    if passed { "passed" } else { "failed" }
}

fn render_scenario(scenario: &ScenarioOutcome) -> Markup {
    html! {
        section class=(status_class(scenario.failed() == 0)) {
            h2 { (scenario.path.display()) }
            @if let Some(error) = &scenario.error { pre.error { (error) } }
            @for warning in &scenario.warnings { p.warning { (warning.message()) } }
            @for change in &scenario.golden_changes { p.warning { "Golden " (change) } }
            @for outcome in &scenario.checks { (render_check(outcome)) }
        }
    }
}

fn render_check(check: &Outcome) -> Markup {
    html! {
        article class=(status_class(check.passed())) {
            h3 {
                span.status { @if check.passed() { "ok" } @else { "FAIL" } }
                span.name { (check.name) }
                span.faint { (format!("{:.1} ms", check.duration.as_secs_f64() * 1e3)) }
            }
            @if let Some(summary) = &check.summary { p { (summary) } }
            @for note in &check.notes { p { (note) } }
            @for chart in &check.charts { pre { (chart) } }
            @for error in &check.errors { pre.error { (error) } }
            @if let Some(test) = &check.test { details { summary { "A test that repeats the sequence" } pre { (test) } } }
            @if !check.frames.is_empty() || !check.figures.is_empty() {
                div.images {
                    @for outcome in &check.frames { (render_frame(outcome)) }
                    @for item in &check.figures { (render_figure(&item.png, &item.caption)) }
                }
            }
            @for outcome in &check.sounds { (render_sound(outcome)) }
            (instrumentation::render_check(check))
        }
    }
}

fn render_frame(frame: &FrameOutcome) -> Markup {
    let name = &frame.name;
    match (&frame.png, &frame.comparison) {
        (None, _) => html! {},
        (Some(png), None) if frame.matches => render_figure(png, name),
        (Some(png), None) => render_figure(png, &format!("{name}: actual")),
        (Some(actual), Some(comparison)) => html! {
            div.comparison {
                figure.slider {
                    div {
                        (render_image(actual, "actual"))
                        (render_image(&comparison.expected, "expected"))
                    }
                    input type="range" min="0" max="100" value="50" aria-label="Expected or actual"
                        oninput="this.parentNode.style.setProperty('--split', this.value + '%')";
                    figcaption { (name) ": expected on the left, actual on the right" }
                }
                (render_figure(&comparison.difference, &format!("{name}: difference")))
            }
        },
    }
}

fn render_figure(png: &[u8], caption: &str) -> Markup {
    html! { figure { (render_image(png, caption)) figcaption { (caption) } } }
}

fn render_image(png: &[u8], description: &str) -> Markup {
    html! { img alt=(description) src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) }; }
}
