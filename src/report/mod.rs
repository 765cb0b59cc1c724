//! Results as files: a page for people, and JUnit XML for CI.

mod html;
mod instrumentation;
mod junit;
mod sound;

pub use html::html;
pub use junit::{JunitCase, JunitStatus, JunitSuite, format_junit, junit};
