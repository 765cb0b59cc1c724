//! A scenario's TOML as a tree in which every value has a source span.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::expression::parse_number;
use crate::{Choice, Error, Result, SourceSpan, TextFile};

/// A value or a key.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub source_span: SourceSpan,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Text(String),
    Integer(i64),
    Flag(bool),
    List(Vec<Node>),
    /// Keys and values, in the order in which they are written.
    Table(Vec<(Node, Node)>),
    /// A fraction, a date or a huge number: no key takes one.
    Other,
}

impl Node {
    pub fn parse(file: &TextFile) -> Result<Self> {
        let table = DeTable::parse(file.text()).map_err(|cause| {
            let source_span = cause.span().map(|span| file.source_span(span));
            let rest = cause.span().and_then(|span| file.text().get(span.start..));
            let error = Error::new(format!("invalid TOML: {}", cause.message())).at(source_span);
            match rest.and_then(|rest| rest.chars().next()) {
                Some('$' | '%') => error.help("put it in quotes, as in \"$FF\", or write 0xFF"),
                Some('“' | '”' | '‘' | '’') => error.help("use straight quotes"),
                _ => error,
            }
        })?;
        Ok(Self::new(
            file,
            Spanned::new(0..0, DeValue::Table(table.into_inner())),
        ))
    }

    fn new(file: &TextFile, value: Spanned<DeValue<'_>>) -> Self {
        let source_span = file.source_span(value.span());
        let value = match value.into_inner() {
            DeValue::String(text) => Value::Text(text.into()),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map_or(Value::Other, Value::Integer),
            DeValue::Boolean(flag) => Value::Flag(flag),
            DeValue::Array(items) => Value::List(
                items
                    .into_iter()
                    .map(|item| Self::new(file, item))
                    .collect(),
            ),
            DeValue::Table(table) => {
                let mut entries: Vec<_> = table.into_iter().collect();
                entries.sort_by_key(|(key, _)| key.span().start);
                let entries = entries.into_iter().map(|(key, value)| {
                    let key = Spanned::new(key.span(), DeValue::String(key.into_inner()));
                    (Self::new(file, key), Self::new(file, value))
                });
                Value::Table(entries.collect())
            }
            DeValue::Float(_) | DeValue::Datetime(_) => Value::Other,
        };
        Self { source_span, value }
    }

    /// A bad-input error at this node's span.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.source_span.clone())
    }

    /// Attaches this node's span to the error in `result`.
    pub fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.at(self.source_span.clone()))
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.error("expected text in quotes")),
        }
    }

    /// Parses its text with `read`.
    pub fn text_as<T>(&self, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        self.locate(read(self.text()?))
    }

    /// A number, which may be written as `"$FF"`. `true` is 1.
    pub fn integer(&self) -> Result<i64> {
        match &self.value {
            Value::Integer(number) => Some(*number),
            Value::Flag(flag) => Some(i64::from(*flag)),
            Value::Text(text) => parse_number(text),
            _ => None,
        }
        .ok_or_else(|| self.error("expected a whole number"))
    }

    pub fn boolean(&self) -> Result<bool> {
        match self.value {
            Value::Flag(flag) => Ok(flag),
            _ => Err(self.error("expected true or false")),
        }
    }

    /// A number from 0 to `max`.
    pub fn count(&self, max: u64) -> Result<u64> {
        match u64::try_from(self.integer()?) {
            Ok(count) if count <= max => Ok(count),
            Ok(count) => Err(self.error(format!("{count} is over the limit of {max}"))),
            Err(_) => Err(self.error("this cannot be negative")),
        }
    }

    /// The variant of `T` that its text names.
    pub fn choice<T: Choice>(&self) -> Result<T> {
        self.text_as(T::from_name)
    }

    /// The items of a list. Any other value counts as a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The keys and values of a table whose keys are the user's own.
    pub fn entries(&self) -> Result<&[(Self, Self)]> {
        match &self.value {
            Value::Table(entries) => Ok(entries),
            _ => Err(self.error("expected a table, such as { name = value }")),
        }
    }

    /// Fails unless it is a table whose keys are all in `keys`.
    pub fn reject_unknown_keys(&self, keys: &[&str]) -> Result<()> {
        for (key, _) in self.entries()? {
            let name = key.text()?;
            if !keys.contains(&name) {
                return key.locate(Err(Error::unknown("field", name, keys.iter().copied())));
            }
        }
        Ok(())
    }

    /// The value of a key, if it is a table that has one.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Value::Table(entries) = &self.value else {
            return None;
        };
        (entries.iter())
            .find(|(key, _)| matches!(&key.value, Value::Text(text) if text == name))
            .map(|(_, value)| value)
    }

    pub fn require(&self, name: &str) -> Result<&Self> {
        (self.get(name)).ok_or_else(|| self.error(format!("`{name}` is missing")))
    }

    /// Applies `read` to the value of the key `name`, if present.
    pub fn optional<'a, T>(
        &'a self,
        name: &str,
        read: impl FnOnce(&'a Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(name).map(read).transpose()
    }

    /// Applies `read` to each item of the key `name`.
    pub fn each<'a, T>(
        &'a self,
        name: &str,
        read: impl FnMut(&'a Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.get(name)
            .into_iter()
            .flat_map(Self::items)
            .map(read)
            .collect()
    }

    /// Applies `read` to each entry of the table at the key `name`.
    pub fn each_entry<'a, T>(
        &'a self,
        name: &str,
        mut read: impl FnMut(&'a Self, &'a Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let entries = self.optional(name, Self::entries)?.unwrap_or_default();
        entries
            .iter()
            .map(|(key, value)| read(key, value))
            .collect()
    }

    /// The value as text, for interpolation.
    pub fn to_text(&self) -> String {
        match &self.value {
            Value::Text(text) => text.clone(),
            Value::Integer(number) => number.to_string(),
            Value::Flag(flag) => u8::from(*flag).to_string(),
            _ => self.source_span.text().into(),
        }
    }

    /// The value as inline TOML.
    pub fn to_toml(&self) -> String {
        match &self.value {
            Value::Text(text) => toml::Value::from(text.as_str()).to_string(),
            Value::Flag(flag) => flag.to_string(),
            Value::List(items) => format!(
                "[{}]",
                Vec::from_iter(items.iter().map(Self::to_toml)).join(", ")
            ),
            Value::Table(entries) => {
                let format_entry = |(key, value): &(Self, Self)| {
                    let name = key.to_text();
                    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                    format!(
                        "{} = {}",
                        if is_bare { name } else { key.to_toml() },
                        value.to_toml()
                    )
                };
                format!(
                    "{{ {} }}",
                    Vec::from_iter(entries.iter().map(format_entry)).join(", ")
                )
            }
            Value::Integer(_) | Value::Other => self.to_text(),
        }
    }

    /// A copy in which each `{column}` is that value of the table `case`.
    pub fn substitute(&self, case: &Self) -> Self {
        let value = match &self.value {
            Value::Text(text) => {
                let column = text
                    .strip_prefix('{')
                    .and_then(|text| text.strip_suffix('}'));
                if let Some(value) = column.and_then(|column| case.get(column)) {
                    return value.clone();
                }
                Value::Text(substitute_text(text, case))
            }
            Value::List(items) => {
                Value::List(items.iter().map(|item| item.substitute(case)).collect())
            }
            Value::Table(entries) => {
                let fill =
                    |(key, value): &(Self, Self)| (key.substitute(case), value.substitute(case));
                Value::Table(entries.iter().map(fill).collect())
            }
            other => other.clone(),
        };
        Self {
            source_span: self.source_span.clone(),
            value,
        }
    }
}

/// `text` with each `{column}` replaced by its value in the table `case`.
pub(super) fn substitute_text(text: &str, case: &Node) -> String {
    let mut pieces = text.split('{');
    let mut result = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let known = (piece.split_once('}')).and_then(|(name, rest)| Some((case.get(name)?, rest)));
        match known {
            Some((value, rest)) => result.extend([value.to_text().as_str(), rest]),
            None => result.extend(["{", piece]),
        }
    }
    result
}
