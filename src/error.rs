//! The one error type: a message with optional source spans, notes and help.

use std::fmt;
use std::io;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use beamcheck_machines::Cycles;

use crate::SourceSpan;

/// The result of every fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The category of an [`Error`], which determines the command's exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file, a name or an option is wrong, so nothing could be checked.
    BadInput,
    /// The program ran, and did not do what was expected.
    Failed,
}

/// An error, formatted in the style of rustc's diagnostics.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// The primary span comes first. Each has a label, which may be empty.
    spans: Vec<(SourceSpan, String)>,
    notes: Vec<String>,
    helps: Vec<String>,
    /// When the failure occurred, if the run went on after it.
    time: Option<Cycles>,
    /// The addresses of the bytes that caused it.
    addresses: Vec<u16>,
    needs_screenshot: bool,
}

impl Error {
    /// Bad input or usage.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind: ErrorKind::BadInput,
            message: message.into(),
            spans: Vec::new(),
            notes: Vec::new(),
            helps: Vec::new(),
            time: None,
            addresses: Vec::new(),
            needs_screenshot: true,
        }))
    }

    /// A check that failed.
    pub fn failed(message: impl Into<String>) -> Self {
        let mut error = Self::new(message);
        error.0.kind = ErrorKind::Failed;
        error
    }

    /// A file that could not be used. `action` is a verb, such as `read`.
    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// A `name` that is not among the `choices`: suggests the closest, or lists them if they are few.
    pub fn unknown<'a>(what: &str, name: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        const MAX_LISTED_CHOICES: usize = 16;
        let choices: Vec<_> = choices.into_iter().collect();
        let error = Self::new(format!("unknown {what} `{name}`"));
        if find_closest(name, choices.iter().copied()).is_none()
            && (1..=MAX_LISTED_CHOICES).contains(&choices.len())
        {
            return error.help(format!("the choices are {}", choices.join(", ")));
        }
        error.suggest(name, choices)
    }

    /// Sets the primary span. Existing spans are shown after it.
    #[must_use]
    pub fn at(mut self, source_span: impl Into<Option<SourceSpan>>) -> Self {
        if let Some(source_span) = source_span.into() {
            self.0.spans.insert(0, (source_span, String::new()));
        }
        self
    }

    /// Adds a secondary span with a `label`.
    #[must_use]
    pub fn label(
        mut self,
        source_span: impl Into<Option<SourceSpan>>,
        label: impl Into<String>,
    ) -> Self {
        self.0.spans.extend(
            source_span
                .into()
                .map(|source_span| (source_span, label.into())),
        );
        self
    }

    /// Adds a `note:` line.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Adds a `note:` line, in place of any that it extends.
    #[must_use]
    pub(crate) fn extend_note(mut self, note: String) -> Self {
        self.0.notes.retain(|old| !note.starts_with(old));
        self.note(note)
    }

    /// Adds a `help:` line.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.helps.push(help.into());
        self
    }

    /// Adds "did you mean", if one of the `choices` looks like `name` misspelt.
    #[must_use]
    pub fn suggest<'a>(self, name: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        match find_closest(name, choices) {
            Some(choice) => self.help(format!("did you mean `{choice}`?")),
            None => self,
        }
    }

    /// Records that the failure occurred at `time`, for its explanation.
    #[must_use]
    pub(crate) fn with_time(mut self, time: Cycles) -> Self {
        self.0.time = Some(time);
        self
    }

    /// Records that the bytes at `addresses` caused the failure, for its explanation.
    #[must_use]
    pub(crate) fn with_addresses(mut self, addresses: impl IntoIterator<Item = u16>) -> Self {
        self.0.addresses.extend(addresses);
        self
    }

    /// Records that the error names its own images.
    #[must_use]
    pub(crate) fn without_screenshot(mut self) -> Self {
        self.0.needs_screenshot = false;
        self
    }

    pub(crate) fn needs_screenshot(&self) -> bool {
        self.0.needs_screenshot
    }

    pub(crate) fn time(&self) -> Option<Cycles> {
        self.0.time
    }

    pub(crate) fn addresses(&self) -> &[u16] {
        &self.0.addresses
    }

    /// The category.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, without spans, notes or help.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The primary span.
    pub fn source_span(&self) -> Option<&SourceSpan> {
        self.0.spans.first().map(|(source_span, _)| source_span)
    }

    /// The whole error with ANSI colours, for a stream that strips them when it is not a terminal.
    pub fn styled(&self) -> String {
        self.render(Level::ERROR, &Renderer::styled())
    }

    /// As [`styled`](Self::styled), under the heading "warning".
    pub fn styled_as_warning(&self) -> String {
        self.render(Level::WARNING, &Renderer::styled())
    }

    fn render(&self, level: Level<'_>, renderer: &Renderer) -> String {
        let Details {
            message,
            spans,
            notes,
            helps,
            ..
        } = &*self.0;
        let snippets = spans
            .iter()
            .enumerate()
            .map(|(index, (source_span, label))| {
                let (lines, span) = source_span.excerpt();
                let kind = match index {
                    0 => AnnotationKind::Primary,
                    _ => AnnotationKind::Context,
                };
                let label = Some(label.as_str()).filter(|label| !label.is_empty());
                Snippet::source(lines)
                    .path(source_span.file().path().display().to_string())
                    .line_start(source_span.line())
                    .annotation(kind.span(span).label(label))
            });
        let group = Group::with_title(level.primary_title(message))
            .elements(snippets)
            .elements(notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(helps.iter().map(|help| Level::HELP.message(help)));
        renderer.render(&[group])
    }
}

/// The choice with the smallest edit distance to `name`, if that is small enough for a typo.
fn find_closest<'a>(name: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = name.to_lowercase();
    let max_distance = name.len().div_ceil(3).min(4);
    choices
        .into_iter()
        .filter(|choice| *choice != name && choice.len().abs_diff(name.len()) <= max_distance)
        .map(|choice| (strsim::osa_distance(&lower, &choice.to_lowercase()), choice))
        .filter(|&(distance, _)| distance <= max_distance && distance < name.len())
        .min()
        .map(|(_, choice)| choice)
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(Level::ERROR, &Renderer::plain()))
    }
}

/// The same as `Display`, because this is what a failed `#[test]` prints.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Error {}
