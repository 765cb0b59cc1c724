//! Expands an array of inputs, such as `FoeX[0..8]`, into its elements.

use std::ops::Range;

use super::domain::{parse_bound, parse_range};
use super::{MAX_INPUT_COUNT, parse_storage};
use crate::expression::Lvalue;
use crate::{Program, Result, SpannedText};

/// The text between one pair of square brackets: `0..8`, or `0..32 step 4`.
struct Slice {
    span: Range<usize>,
    first: i64,
    last: i64,
    step: Option<i64>,
}

/// The name of each element of `entry`, and the address of index 0 of each of its arrays. An entry
/// that is no array is its own element.
pub fn expand(entry: &SpannedText, program: &Program) -> Result<(Vec<SpannedText>, Vec<u16>)> {
    let slices = list_slices(entry, program)?;
    if slices.is_empty() {
        return Ok((vec![entry.clone()], Vec::new()));
    }
    let create_name = |get_index: &dyn Fn(&Slice) -> i64| {
        let mut name = entry.text().to_owned();
        for slice in slices.iter().rev() {
            name.replace_range(slice.span.clone(), &get_index(slice).to_string());
        }
        entry.with_text(name)
    };
    let storage = parse_storage(&create_name(&|slice| slice.first), program)?;
    let addresses = Vec::from_iter(
        storage
            .locations
            .iter()
            .copied()
            .flat_map(Lvalue::addresses),
    );
    // Indexes are byte offsets everywhere, so the elements of `word(Table[0..16])` are two apart.
    let element_size = (addresses.len() / slices.len()).max(1);
    let get_step = |slice: &Slice| slice.step.unwrap_or(element_size as i64);
    let count_elements = |slice: &Slice| (slice.last - slice.first) / get_step(slice) + 1;
    let count = count_elements(&slices[0]);
    if slices.iter().any(|slice| count_elements(slice) != count) {
        return Err(entry.error("the arrays of one input must have the same number of elements"));
    }
    if count > MAX_INPUT_COUNT as i64 {
        return Err(entry.error("a proof may have at most 4,096 inputs"));
    }
    let names = (0..count).map(|rank| create_name(&|slice| slice.first + rank * get_step(slice)));
    let bases = (addresses.chunks(element_size).zip(&slices))
        .map(|(element, slice)| element[0].wrapping_sub(slice.first as u16));
    Ok((names.collect(), bases.collect()))
}

fn list_slices(entry: &SpannedText, program: &Program) -> Result<Vec<Slice>> {
    let (text, mut slices) = (entry.text(), Vec::new());
    for (bracket_index, _) in text.match_indices('[') {
        let start = bracket_index + 1;
        let content = text[start..].split(['[', ']']).next().unwrap_or_default();
        if !content.contains("..") {
            continue;
        }
        let (range, step) = match content.split_once("step") {
            Some((range, step)) if range.ends_with(char::is_whitespace) => {
                (range, Some(parse_bound(entry, step, program)?))
            }
            _ => (content, None),
        };
        let (first, last) = parse_range(entry, range, program)?.into_inner();
        if first < 0 || last > u16::MAX.into() {
            return Err(entry.error(format!("the indexes `{content}` are not within 0..=65535")));
        }
        if step.is_some_and(|step| step < 1) {
            return Err(entry.error("`step` must be at least 1"));
        }
        slices.push(Slice {
            span: start..start + content.len(),
            first,
            last,
            step,
        });
    }
    Ok(slices)
}
