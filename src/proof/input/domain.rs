//! The values that one input takes, and their notation.

use std::ops::RangeInclusive;

use crate::expression::{Encoding, Storage, parse_constant};
use crate::{Error, Program, Result, SpannedText};

#[derive(Clone, Debug)]
pub struct Domain {
    pub encoding: Encoding,
    pub bit_count: u32,
    /// Ascending, disjoint and not empty.
    pub ranges: Vec<RangeInclusive<i64>>,
    is_hexadecimal: bool,
}

impl Domain {
    /// Every value that `storage` can hold, or those that `list` gives: `1, 2, 8..=10`.
    pub fn parse(storage: &Storage, list: Option<&SpannedText>, program: &Program) -> Result<Self> {
        let mut domain = Self {
            encoding: storage.encoding,
            bit_count: storage.bit_count(),
            ranges: Vec::new(),
            is_hexadecimal: false,
        };
        let Some(list) = list else {
            domain.ranges.push(domain.get_limits());
            return Ok(domain);
        };
        let add_help = |error: Error, limits: RangeInclusive<i64>| {
            error.help(format!(
                "write one value, or LOW..=HIGH within {limits:?}, or several with commas"
            ))
        };
        let mut ranges = (list.text().split(','))
            .map(|text| parse_range(list, text, program))
            .collect::<Result<Vec<_>>>()
            .map_err(|error| add_help(error, domain.get_limits()))?;
        ranges.sort_by_key(|range| *range.start());
        if *ranges[0].start() < 0 && domain.encoding == Encoding::Unsigned && domain.bit_count > 1 {
            domain.encoding = Encoding::TwosComplement;
        }
        let limits = domain.get_limits();
        for range in ranges {
            let (low, high) = range.into_inner();
            if let Some(value) = [low, high].into_iter().find(|end| !limits.contains(end)) {
                let error = list.error(format!("{value} does not fit this input"));
                return Err(add_help(error, limits));
            }
            match domain.ranges.last_mut() {
                Some(last) if low <= last.end() + 1 => {
                    *last = *last.start()..=high.max(*last.end())
                }
                _ => domain.ranges.push(low..=high),
            }
        }
        domain.is_hexadecimal = domain.encoding == Encoding::Unsigned
            && (list.text().contains('$') || list.text().to_ascii_lowercase().contains("0x"));
        Ok(domain)
    }

    /// The values that its encoding can represent.
    fn get_limits(&self) -> RangeInclusive<i64> {
        let size = 1 << self.bit_count;
        match self.encoding {
            Encoding::Unsigned => 0..=size - 1,
            Encoding::TwosComplement => -size / 2..=size / 2 - 1,
            Encoding::Bcd => 0..=self.decode(((size - 1) & 0x9999_9999) as u32),
        }
    }

    pub fn count_values(&self) -> u64 {
        self.ranges.iter().map(measure_length).sum()
    }

    /// The value that has `rank` smaller ones.
    #[inline]
    pub fn get_number(&self, mut rank: u64) -> i64 {
        for range in &self.ranges {
            match rank.checked_sub(measure_length(range)) {
                Some(rest) => rank = rest,
                None => return range.start() + rank.cast_signed(),
            }
        }
        unreachable!("`rank` is less than the number of values")
    }

    pub fn find_rank(&self, number: i64) -> Option<u64> {
        let index = (self.ranges.iter()).position(|range| range.contains(&number))?;
        let earlier_count: u64 = self.ranges[..index].iter().map(measure_length).sum();
        Some(earlier_count + number.abs_diff(*self.ranges[index].start()))
    }

    #[inline]
    pub fn encode(&self, number: i64) -> u32 {
        match self.encoding {
            Encoding::Bcd => (0..8).fold(0, |stored, digit| {
                stored | (number as u32 / 10_u32.pow(digit) % 10) << (4 * digit)
            }),
            _ => number as u32 & u32::MAX >> (32 - self.bit_count),
        }
    }

    pub fn decode(&self, stored: u32) -> i64 {
        self.encoding.decode(stored, self.bit_count)
    }

    pub fn format(&self, number: i64) -> String {
        let digit_count = self.bit_count.div_ceil(4) as usize;
        match self.is_hexadecimal {
            true => format!("${number:0digit_count$X}"),
            false => number.to_string(),
        }
    }
}

#[inline]
fn measure_length(range: &RangeInclusive<i64>) -> u64 {
    range.end().abs_diff(*range.start()) + 1
}

/// Parses `LOW..=HIGH`, `LOW..END` or one value. `text` is a part of `source`.
pub fn parse_range(
    source: &SpannedText,
    text: &str,
    program: &Program,
) -> Result<RangeInclusive<i64>> {
    let parse = |bound| parse_bound(source, bound, program);
    let range = match (text.split_once("..="), text.split_once("..")) {
        (Some((low, high)), _) => parse(low)?..=parse(high)?,
        (None, Some((low, end))) => parse(low)?..=parse(end)?.saturating_sub(1),
        (None, None) => parse(text).map(|value| value..=value)?,
    };
    match range.is_empty() {
        true => Err(source.error(format!("the range {} is empty", text.trim()))),
        false => Ok(range),
    }
}

pub fn parse_bound(source: &SpannedText, text: &str, program: &Program) -> Result<i64> {
    parse_constant(text, &|name| program.symbols().value(name))
        .map_err(|_| source.error(format!("`{}` is not a number or a symbol", text.trim())))
}
