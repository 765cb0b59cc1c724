//! Results as JUnit XML, valid against `junit-10.xsd` of Jenkins's xUnit plugin.

use std::time::Duration;

use maud::html;

use crate::scenario::{Outcome, ScenarioOutcome};

/// A `testsuite` element.
#[derive(Clone, Debug)]
pub struct JunitSuite {
    /// Also the class name of its cases.
    pub name: String,
    /// Its cases.
    pub cases: Vec<JunitCase>,
}

/// A `testcase` element.
#[derive(Clone, Debug, Default)]
pub struct JunitCase {
    /// Its name.
    pub name: String,
    /// Its result.
    pub status: JunitStatus,
    /// One line about a case that did not pass.
    pub message: String,
    /// The full description of a failure or error.
    pub details: String,
    /// Its standard output.
    pub output: Option<String>,
    /// How long it took.
    pub duration: Duration,
}

/// The result of a [`JunitCase`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JunitStatus {
    /// It passed.
    #[default]
    Passed,
    /// It ran and failed.
    Failed,
    /// It could not run.
    Error,
    /// It was not run.
    Skipped,
}

/// A test suite for each scenario, and a test case for each check.
pub fn junit(scenarios: &[ScenarioOutcome]) -> String {
    format_junit(&Vec::from_iter(scenarios.iter().map(build_suite)))
}

/// The XML document for `suites`.
pub fn format_junit(suites: &[JunitSuite]) -> String {
    use JunitStatus::{Error, Failed, Passed, Skipped};
    let all_cases = Vec::from_iter(suites.iter().flat_map(|suite| &suite.cases));
    let count =
        |cases: &[&JunitCase], status| cases.iter().filter(|case| case.status == status).count();
    let format_time = |cases: &[&JunitCase]| {
        let duration: Duration = cases.iter().map(|case| case.duration).sum();
        format!("{:.3}", duration.as_secs_f64())
    };
    let document = html! {
        testsuites name="beamcheck" tests=(all_cases.len()) failures=(count(&all_cases, Failed))
            errors=(count(&all_cases, Error)) time=(format_time(&all_cases)) {
            @for suite in suites {
                @let cases = Vec::from_iter(&suite.cases);
                "\n"
                testsuite name=(suite.name) tests=(cases.len()) failures=(count(&cases, Failed))
                    errors=(count(&cases, Error)) skipped=(count(&cases, Skipped))
                    time=(format_time(&cases)) {
                    @for case in cases {
                        "\n  "
                        testcase name=(case.name) classname=(suite.name) time=(format_time(&[case])) {
                            @match case.status {
                                Passed => {}
                                Failed => failure message=(case.message) { (case.details) },
                                Error => error message=(case.message) { (case.details) },
                                Skipped => skipped message=(case.message) {},
                            }
                            @if let Some(output) = &case.output { system-out { (output) } }
                        }
                    }
                    "\n"
                }
            }
            "\n"
        }
    };
    let is_outside_xml =
        |c| matches!(c, '\0'..'\t' | '\x0B' | '\x0C' | '\x0E'..' ' | '\u{FFFE}' | '\u{FFFF}');
    let body = document.into_string().replace(is_outside_xml, "\u{FFFD}");
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{body}\n")
}

fn build_suite(scenario: &ScenarioOutcome) -> JunitSuite {
    let load_error = scenario.error.iter().map(|error| JunitCase {
        name: "the scenario itself".into(),
        status: JunitStatus::Error,
        message: error.message().into(),
        details: error.to_string(),
        ..JunitCase::default()
    });
    JunitSuite {
        name: scenario.path.display().to_string(),
        cases: (scenario.checks.iter().map(build_case).chain(load_error)).collect(),
    }
}

fn build_case(check: &Outcome) -> JunitCase {
    let mut case = JunitCase {
        name: check.name.clone(),
        output: check.summary.clone(),
        duration: check.duration,
        ..JunitCase::default()
    };
    if let Some(first) = check.errors.first() {
        case.status = JunitStatus::Failed;
        (case.message, case.details) = (first.message().into(), check.message());
    }
    case
}
