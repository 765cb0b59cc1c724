//! An expression as a user wrote it, whose errors point at its text.

use std::ops::Range;

use beamcheck_machines::{CpuKind, Machine};
use num_bigint::BigInt;

use crate::expression::{
    Definition, Environment, Expression, ExpressionError, Lvalue, Scope, list_bare_names,
    list_names,
};
use crate::program::MappedAddress;
use crate::visibility::CheckedReads;
use crate::{Error, Program, Result, SourceSpan, TextFile};

/// Text that a user wrote, and where, so that an error can point into it.
#[derive(Clone, Debug)]
pub struct SpannedText {
    text: String,
    source_span: SourceSpan,
}

impl SpannedText {
    /// Text that was found at `source_span`.
    pub fn at(text: &str, source_span: &SourceSpan) -> Self {
        Self {
            text: text.into(),
            source_span: source_span.narrow(text),
        }
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Other text that this one implies.
    pub(crate) fn with_text(&self, text: String) -> Self {
        Self {
            text,
            source_span: self.source_span.clone(),
        }
    }

    /// An input error at this text.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        self.locate(Error::new(message))
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        error.at(self.source_span.clone())
    }

    /// Parses the text with `parse`. An unknown name gets a suggestion from `program`.
    pub(crate) fn parse<T>(
        &self,
        program: &Program,
        parse: impl FnOnce(&str) -> Result<T, ExpressionError>,
    ) -> Result<T> {
        self.parse_with_locals(program, &[], parse)
    }

    /// The same for a text in which `local_names` shadow the program's symbols.
    pub(crate) fn parse_with_locals<T>(
        &self,
        program: &Program,
        local_names: &[&str],
        parse: impl FnOnce(&str) -> Result<T, ExpressionError>,
    ) -> Result<T> {
        // A duplicated symbol must not fall back to the register of the same name.
        let mut names = self
            .find_bare_names(local_names)
            .map(|span| &self.text[span]);
        let duplicate = names.find(|name| program.symbols().has_duplicates(name));
        if let Some(error) = duplicate.and_then(|name| program.symbols().describe_ambiguity(name)) {
            return Err(self.locate(error));
        }
        let parsed = parse(&self.text).map_err(|cause| {
            let Some(name) = &cause.unknown else {
                return self.to_located_error(&cause);
            };
            if let Some(error) = program.symbols().describe_ambiguity(name) {
                return error.at(self.source_span.narrow_within(&self.text, cause.span));
            }
            let registers = program
                .cpu()
                .registers()
                .iter()
                .map(|register| register.name);
            let built_in: Vec<&str> = (registers
                .chain(program.state_variables())
                .map(|name| name as &str))
            .chain(local_names.iter().copied())
            .collect();
            let error = self.to_located_error(&cause);
            let chip = name.split_once('.').map(|(chip, _)| format!("{chip}."));
            let mut state_variables = program.state_variables();
            state_variables
                .retain(|variable| chip.as_ref().is_some_and(|chip| variable.starts_with(chip)));
            match &state_variables[..] {
                [] => error,
                _ => error.note(format!(
                    "that chip's signals are {}",
                    state_variables.join(" ")
                )),
            }
            .suggest(name, program.symbols().names().chain(built_in))
        })?;
        let mut symbols = self.find_bare_symbols(program, local_names);
        match symbols.find(|(span, value)| program.is_constant(&self.text[span.clone()], *value)) {
            None => Ok(parsed),
            Some((span, value)) => {
                let name = &self.text[span.clone()];
                let message =
                    format!("`{name}` is a constant, but here it means the byte at ${value:04X}");
                Err(Error::new(message)
                    .at(self.source_span.narrow_within(&self.text, span))
                    .help(format!(
                        "write `#{name}` for {value}, or `byte({name})` for that byte"
                    )))
            }
        }
    }

    /// The text as an [`Lvalue`], and an expression that reads it.
    pub(crate) fn parse_lvalue(&self, program: &Program) -> Result<(Lvalue, String)> {
        let expression = Expression::parse(&self.text, program).ok();
        let is_read = expression.is_some_and(|expression| expression.to_lvalue().is_some());
        let lvalue = Lvalue::parse(&self.text, program);
        // As an expression, an address such as `table+2` would add 2 to the byte at `table`.
        Ok(match lvalue {
            Ok(lvalue @ Lvalue::Byte(address)) if !is_read => {
                (lvalue, format!("byte(${address:04X})"))
            }
            Ok(lvalue @ Lvalue::Word(address)) if !is_read => {
                (lvalue, format!("word(${address:04X})"))
            }
            _ => (self.parse(program, |_| lvalue)?, self.text.trim().into()),
        })
    }

    /// The labels in ROM that the text names.
    fn list_rom_labels(&self, program: &Program) -> Vec<MappedAddress> {
        let names = list_names(&self.text).into_iter();
        (names.filter(|name| program.symbol(name).is_some()))
            .filter_map(|name| program.find_rom_label(name))
            .collect()
    }

    /// Each symbol that stands for the byte at its address with nothing to say so, and that address.
    fn find_bare_symbols(
        &self,
        program: &Program,
        local_names: &[&str],
    ) -> impl Iterator<Item = (Range<usize>, u16)> {
        self.find_bare_names(local_names).filter_map(|span| {
            let address = program.symbol(&self.text[span.clone()])?;
            Some((span, u16::try_from(address).ok()?))
        })
    }

    /// Each name that stands alone, apart from the `local_names`.
    fn find_bare_names(&self, local_names: &[&str]) -> impl Iterator<Item = Range<usize>> {
        let mut spans = list_bare_names(&self.text);
        spans.retain(|span| !local_names.contains(&&self.text[span.clone()]));
        spans.into_iter()
    }

    fn to_located_error(&self, cause: &ExpressionError) -> Error {
        Error::new(cause.message.clone()).at(self
            .source_span
            .narrow_within(&self.text, cause.span.clone()))
    }
}

/// Text that is in no file.
impl From<&str> for SpannedText {
    fn from(text: &str) -> Self {
        let file = TextFile::new("argument", text.as_bytes());
        Self::at(file.text(), &file.source_span(0..usize::MAX))
    }
}

/// Fails unless `name` can be defined by `let`.
pub(crate) fn check_local_name(name: &SpannedText) -> Result<()> {
    let text = name.text();
    let is_identifier = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_identifier && !["in", "true", "false"].contains(&text) {
        return Ok(());
    }
    Err((name.error(format!("`{text}` cannot be a name in `let`")))
        .help("use letters, digits and `_`, starting with a letter"))
}

/// Checks the names and texts of a proof's `let`. A text is parsed where it is used.
pub(crate) fn parse_definitions(
    entries: &[(SpannedText, SpannedText)],
    program: &Program,
) -> Result<Vec<Definition>> {
    let names: Vec<&str> = entries.iter().map(|(name, _)| name.text()).collect();
    let mut definitions = Vec::new();
    for (index, (name, text)) in entries.iter().enumerate() {
        check_local_name(name)?;
        if names[..index].contains(&name.text()) {
            return Err(name.error(format!("`{}` is defined twice", name.text())));
        }
        text.parse_with_locals(program, &names, |_| Ok(()))?;
        definitions.push(Definition {
            name: name.text().to_owned(),
            text: text.text().to_owned(),
        });
    }
    Ok(definitions)
}

/// What a name refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NameKind {
    Register,
    Symbol,
}

/// An [`Expression`] over a program's symbols, with its source span.
#[derive(Clone, Debug)]
pub struct BoundExpression {
    expression: Expression,
    spanned_text: SpannedText,
    rom_labels: Vec<MappedAddress>,
    variable_names: Vec<String>,
    program: Program,
}

impl BoundExpression {
    /// Parses text that is in no file.
    pub fn parse(text: &str, program: &Program) -> Result<Self> {
        Self::new(text.into(), program, &[])
    }

    /// Parses text that was found at `source_span`.
    pub fn parse_at(text: &str, source_span: &SourceSpan, program: &Program) -> Result<Self> {
        Self::parse_with_variables(text, source_span, program, &[])
    }

    /// The same for text that may also use `names`, which [`with_values`](Self::with_values) sets.
    pub fn parse_with_variables(
        text: &str,
        source_span: &SourceSpan,
        program: &Program,
        names: &[&str],
    ) -> Result<Self> {
        Self::new(SpannedText::at(text, source_span), program, names)
    }

    /// A copy with a value for each of its variables, in the order of their names.
    ///
    /// # Panics
    /// If there are fewer `values` than names.
    #[must_use]
    pub fn with_values(&self, values: &[i64]) -> Self {
        let mut copy = self.clone();
        copy.expression
            .set_variables(&values[..self.variable_names.len()]);
        copy
    }

    pub(crate) fn expression(&self) -> &Expression {
        &self.expression
    }

    pub(crate) fn text(&self) -> &str {
        self.spanned_text.text()
    }

    pub(crate) fn source_span(&self) -> &SourceSpan {
        &self.spanned_text.source_span
    }

    fn list_variable_names(&self) -> Vec<&str> {
        self.variable_names.iter().map(String::as_str).collect()
    }

    fn new(spanned_text: SpannedText, program: &Program, names: &[&str]) -> Result<Self> {
        let parse = |text: &str| Expression::parse_with_variables(text, program, names);
        let expression = spanned_text.parse_with_locals(program, names, parse)?;
        Ok(Self {
            variable_names: names.iter().map(|&name| name.to_owned()).collect(),
            expression,
            rom_labels: spanned_text.list_rom_labels(program),
            spanned_text,
            program: program.clone(),
        })
    }

    /// Its value now. Reading a byte that firmware hides or lacks is an error.
    pub fn evaluate(&self, machine: &dyn Machine) -> Result<i64> {
        let mut reads = CheckedReads::new(&self.program, machine, &self.rom_labels);
        let value = self.evaluate_in(&mut reads);
        reads
            .finish()
            .map_err(|error| self.spanned_text.locate(error))?;
        value
    }

    /// Whether it is true now. It is not while firmware hides a byte that it reads.
    pub(crate) fn is_satisfied(&self, machine: &dyn Machine) -> Result<bool> {
        let mut reads = CheckedReads::new(&self.program, machine, &self.rom_labels);
        let value = self.evaluate_in(&mut reads);
        Ok(reads.is_visible() && value? != 0)
    }

    /// Fails if it names a register or symbol for which `is_used_as` reports the other meaning.
    pub(crate) fn reject_other_meanings(
        &self,
        is_used_as: impl Fn(&str, NameKind) -> bool,
    ) -> Result<()> {
        let SpannedText { text, source_span } = &self.spanned_text;
        for span in self
            .spanned_text
            .find_bare_names(&self.list_variable_names())
        {
            let name = &text[span.clone()];
            if self.program.cpu().register(name).is_none() {
                continue;
            }
            let (other, meanings) = match self.program.symbol(name) {
                Some(_) => (
                    NameKind::Register,
                    "the program's symbol here, but the register in `set`",
                ),
                None => (
                    NameKind::Symbol,
                    "the register here, but the program's symbol in `poke` or `memory`",
                ),
            };
            if is_used_as(name, other) {
                let mut symbols = self.program.symbols().names();
                let symbol = symbols.find(|symbol| symbol.eq_ignore_ascii_case(name));
                let symbol = symbol.filter(|_| other == NameKind::Symbol).unwrap_or(name);
                return Err(Error::new(format!("`{name}` is ambiguous: it means {meanings}"))
                    .at(source_span.narrow_within(text, span))
                    .help(format!("write `cpu.{name}` for the register, or `byte({symbol})` for the variable")));
            }
        }
        Ok(())
    }

    pub(crate) fn evaluate_in(&self, environment: &mut impl Environment) -> Result<i64> {
        (self.expression.evaluate_in(environment))
            .map_err(|cause| self.spanned_text.to_located_error(&cause))
    }

    /// Fails unless it is true now.
    pub fn require(&self, machine: &dyn Machine) -> Result<()> {
        if self.evaluate(machine)? != 0 {
            return Ok(());
        }
        let error = Error::failed(format!("expected {}", self.spanned_text.text));
        let error = self.explain(self.spanned_text.locate(error), machine);
        Err(self
            .suggest_reinterpretation(machine)
            .into_iter()
            .fold(error, Error::help))
    }

    /// A help message, if a false equation would be true with a symbol read as a word or as its own value.
    fn suggest_reinterpretation(&self, machine: &dyn Machine) -> Option<String> {
        let text = self.spanned_text.text();
        // An inequality could be true by chance.
        if !text.contains("==") || text.contains(['<', '>', '!']) {
            return None;
        }
        let variable_names = self.list_variable_names();
        let mut symbols = self
            .spanned_text
            .find_bare_symbols(&self.program, &variable_names);
        symbols.find_map(|(span, _)| {
            let (before, name, after) =
                (&text[..span.start], &text[span.clone()], &text[span.end..]);
            let is_true = |replacement: &String| {
                Expression::parse(&format!("{before}{replacement}{after}"), &self.program)
                    .and_then(|expression| expression.evaluate(machine))
                    .is_ok_and(|value| value != 0)
            };
            let replacement = [format!("word({name})"), format!("#{name}")]
                .into_iter()
                .find(is_true)?;
            Some(format!(
                "`{name}` is the one byte at its address; with `{replacement}` this is true"
            ))
        })
    }

    /// Adds the value of each part to an error.
    pub fn explain(&self, error: Error, machine: &dyn Machine) -> Error {
        add_part_notes(error, self.expression.parts(machine))
    }
}

pub(crate) fn add_part_notes(error: Error, parts: Vec<(String, BigInt)>) -> Error {
    parts.into_iter().fold(error, |error, (part, value)| {
        match value < BigInt::from(10) {
            true => error.note(format!("{part} is {value}")),
            false => error.note(format!("{part} is {value} (${value:02X})")),
        }
    })
}

impl Scope for Program {
    fn symbol(&self, name: &str) -> Option<i64> {
        // Only a symbol's exact name may hide a register or a counter.
        let is_counter = ["cycles", "frames"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(name));
        if is_counter || self.model().cpu.register(name).is_some() {
            return self.symbols().lookup_exact(name);
        }
        self.symbols().value(name)
    }

    fn cpu(&self) -> CpuKind {
        self.model().cpu
    }

    fn state_variables(&self) -> Vec<&'static str> {
        let state_variables = self.machine().state_variables();
        state_variables
            .iter()
            .map(|variable| variable.name)
            .collect()
    }
}
