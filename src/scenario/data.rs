//! The values that steps put into memory and registers, or expect to find there.

use std::ops::RangeInclusive;

use beamcheck_machines::Machine;

use super::context::Context;
use super::node::{Node, Value};
use crate::expression::Scope;
use crate::session::addresses;
use crate::visibility::require_visible;
use crate::{BoundExpression, Error, Result, Session, SourceSpan};

/// A number, or an expression that gives one when its step runs.
#[derive(Clone, Debug)]
pub(super) struct Number {
    operand: Operand,
    bits: u8,
    source_span: Option<SourceSpan>,
}

#[derive(Clone, Debug)]
enum Operand {
    Fixed(i64),
    BoundExpression(Box<BoundExpression>),
}

impl Number {
    pub fn from_word(value: u16) -> Self {
        Self {
            operand: Operand::Fixed(value.into()),
            bits: 16,
            source_span: None,
        }
    }

    pub fn read(node: &Node, bits: u8, context: &Context<'_>) -> Result<Self> {
        let operand = match (node.integer(), &node.value) {
            (Err(_), Value::Text(text))
                if bits == 16 && context.program.symbol(text.trim()).is_some() =>
            {
                let name = text.trim();
                return Err(node
                    .error(format!(
                        "this takes 16 bits, and `{name}` is the one byte at its address"
                    ))
                    .help(format!(
                        "write `#{name}` for the address, `word({name})` or `byte({name})`"
                    )));
            }
            (Err(_), Value::Text(_)) => {
                Operand::BoundExpression(context.parse_expression(node)?.into())
            }
            (number, _) => Operand::Fixed(number?),
        };
        let source_span = Some(node.source_span.clone());
        let number = Self {
            operand,
            bits,
            source_span,
        };
        if let Operand::Fixed(value) = number.operand {
            number.check_range(value)?;
        }
        Ok(number)
    }

    pub fn expression(&self) -> Option<&BoundExpression> {
        match &self.operand {
            Operand::Fixed(_) => None,
            Operand::BoundExpression(formula) => Some(formula),
        }
    }

    pub fn evaluate(&self, machine: &dyn Machine, variables: &[i64]) -> Result<u16> {
        self.check_range(match &self.operand {
            Operand::Fixed(value) => *value,
            Operand::BoundExpression(formula) => {
                formula.with_values(variables).evaluate(machine)?
            }
        })
    }

    /// A negative value becomes its two's complement.
    fn check_range(&self, value: i64) -> Result<u16> {
        let max = (1 << self.bits) - 1;
        let range: RangeInclusive<i64> = -(max + 1) / 2..=max;
        if range.contains(&value) {
            return Ok((value & max) as u16);
        }
        let error = Error::new(format!("{value} is not from {} to {max}", range.start()));
        Err(error.at(self.source_span.clone()))
    }
}

/// Bytes at an address: one entry of `poke` or `memory`.
#[derive(Clone, Debug)]
pub(super) struct Block {
    /// The address as it is written.
    name: String,
    address: u16,
    /// `name` without any `word(...)`. Reading through it checks a label's bank.
    location: String,
    contents: Contents,
    source_span: Option<SourceSpan>,
}

#[derive(Clone, Debug)]
enum Contents {
    Numbers(Vec<Number>),
    Bytes(Vec<u8>),
    Fill(Number, usize),
}

impl Block {
    pub fn from_bytes(address: u16, bytes: Vec<u8>) -> Self {
        Self {
            name: format!("${address:04X}"),
            address,
            location: address.to_string(),
            contents: Contents::Bytes(bytes),
            source_span: None,
        }
    }

    pub fn read(key: &Node, value: &Node, context: &Context<'_>) -> Result<Self> {
        let name = key.to_text();
        let word = name
            .strip_prefix("word(")
            .and_then(|name| name.strip_suffix(')'));
        let address = key.locate(context.program.address(word.unwrap_or(&name)))?;
        let symbol = word.unwrap_or(&name);
        if context.program.symbol(symbol).is_some() && context.program.is_constant(symbol, address)
        {
            return Err(key
                .error(format!("`{symbol}` is a constant, not a variable"))
                .help(format!("if the address is meant, write \"${address:04X}\"")));
        }
        let width = if word.is_some() { 2 } else { 1 };
        let number = |node| Number::read(node, 8 * width, context);
        let contents = match &value.value {
            Value::Table(_) if value.get("file").is_some() => {
                value.reject_unknown_keys(&["file"])?;
                let read = |name: &str| context.files.read(&context.directory.join(name));
                Contents::Bytes(value.require("file")?.text_as(read)?.into())
            }
            Value::Table(_) if value.get("text").is_some() => {
                value.reject_unknown_keys(&["text"])?;
                Contents::Bytes(value.require("text")?.text()?.into())
            }
            Value::Table(_) => {
                value.reject_unknown_keys(&["fill", "length", "file", "text"])?;
                let length = value.require("length")?.count(0x1_0000)?;
                Contents::Fill(number(value.require("fill")?)?, length as usize)
            }
            _ => Contents::Numbers(value.items().iter().map(number).collect::<Result<_>>()?),
        };
        let length = match &contents {
            Contents::Numbers(numbers) => numbers.len() * usize::from(width),
            Contents::Bytes(bytes) => bytes.len(),
            Contents::Fill(_, length) => length * usize::from(width),
        };
        if length == 0 {
            return Err(value.error("there are no bytes here"));
        }
        value.locate(addresses(address, length).map(drop))?;
        Ok(Self {
            location: symbol.into(),
            name: symbol.into(),
            address,
            contents,
            source_span: Some(value.source_span.clone()),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn numbers(&self) -> &[Number] {
        match &self.contents {
            Contents::Numbers(numbers) => numbers,
            Contents::Bytes(_) => &[],
            Contents::Fill(number, _) => std::slice::from_ref(number),
        }
    }

    fn bytes(&self, machine: &dyn Machine, variables: &[i64]) -> Result<Vec<u8>> {
        let bytes_of = |number: &Number| -> Result<Vec<u8>> {
            Ok(
                number.evaluate(machine, variables)?.to_le_bytes()[..usize::from(number.bits / 8)]
                    .into(),
            )
        };
        Ok(match &self.contents {
            Contents::Numbers(numbers) => {
                (numbers.iter().map(bytes_of).collect::<Result<Vec<_>>>()?).concat()
            }
            Contents::Bytes(bytes) => bytes.clone(),
            Contents::Fill(number, length) => bytes_of(number)?.repeat(*length),
        })
    }

    pub fn poke(&self, session: &mut Session, variables: &[i64]) -> Result<()> {
        (session.poke(&self.location, &self.bytes(session.machine(), variables)?))
            .map_err(|error| error.at(self.source_span.clone()))
    }

    pub fn list_addresses(&self, machine: &dyn Machine, variables: &[i64]) -> Result<Vec<u16>> {
        Ok(addresses(self.address, self.bytes(machine, variables)?.len())?.collect())
    }

    /// Fails unless memory contains the block's bytes.
    pub fn require(&self, session: &Session, variables: &[i64]) -> Result<()> {
        const MAX_SHOWN_BYTES: usize = 16;
        let expected = self.bytes(session.machine(), variables)?;
        addresses(self.address, expected.len())?
            .try_for_each(|address| require_visible(address, session.program(), session.machine()))
            .map_err(|error| error.at(self.source_span.clone()))?;
        let actual = (session.peek_bytes(&self.location, expected.len()))
            .map_err(|error| error.at(self.source_span.clone()))?;
        let mut mismatches = (0..expected.len()).filter(|&index| expected[index] != actual[index]);
        let mismatch_addresses = mismatches.clone().map(|index| self.address + index as u16);
        let Some(first) = mismatches.next() else {
            return Ok(());
        };
        let row = |bytes: &[u8]| -> String {
            (bytes[first..].iter().take(MAX_SHOWN_BYTES))
                .map(|byte| format!(" {byte:02X}"))
                .collect()
        };
        let program = session.program();
        let address = program.map_address(session.machine(), self.address + first as u16);
        let address = program.symbolize(address);
        let (count, length) = (1 + mismatches.count(), expected.len());
        let message = format!("memory differs in {count} of {length} bytes, first at {address}");
        Err(Error::failed(message)
            .with_addresses(mismatch_addresses)
            .at(self.source_span.clone())
            .note(format!("expected{}", row(&expected)))
            .note(format!("   found{}", row(&actual))))
    }
}
