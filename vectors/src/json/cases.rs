//! Fills one reused [`Case`] from JSON.
//!
//! Unknown and repeated fields are rejected: they would otherwise go unchecked.

use super::cursor::{Cursor, Keyword, Parsed};
use super::fields::{Field, FieldSet};
use crate::case::{Case, Pins, State};
use crate::event::{BusOperation, Event};
use crate::registers::{Register, Registers};

const ARRAY: [&str; 2] = ["[", "]"];
pub(super) const OBJECT: [&str; 2] = ["{", "}"];
const REPEATED: &str = "this field is given twice";

/// Passes each case of an array to `run`. Nothing may follow the array.
pub(super) fn read_all(mut json: Cursor, run: &mut dyn FnMut(&Case)) -> Parsed {
    if json.is_at_end() {
        return Ok(());
    }
    if !{ json }.accept("[") {
        return Err(json.error("expected an array of cases"));
    }
    let mut case = Case::default();
    json.items(ARRAY, |json| {
        read_case(json, &mut case)?;
        run(&case);
        Ok(())
    })?;
    if !json.is_at_end() {
        return Err(json.error("trailing characters"));
    }
    Ok(())
}

fn read_case(json: &mut Cursor, case: &mut Case) -> Parsed {
    case.ports.clear();
    case.pins = Pins::default();
    case.expected.registers = Registers::default();
    case.expected.ram.clear();
    let start = *json;
    let mut seen = FieldSet::default();
    json.items(OBJECT, |json| {
        let key = *json;
        let field = json.keyword()?;
        if !seen.insert(field) {
            return Err(key.error(REPEATED));
        }
        json.expect(":")?;
        match field {
            Field::Name => case.name = json.value()?,
            Field::Initial => *json = read_state(*json, &mut case.initial)?,
            Field::Final => *json = read_state(*json, &mut case.expected)?,
            Field::Cycles => *json = read_rows(*json, &mut case.trace, cycle)?,
            Field::Accesses => *json = read_rows(*json, &mut case.trace, access)?,
            Field::Ports => *json = read_rows(*json, &mut case.ports, port)?,
            Field::Pins => case.pins = json.value()?,
            Field::Ack => case.acknowledge = json.value()?,
            Field::Port => case.port = json.value()?,
            Field::Length => case.length = json.value()?,
        }
        Ok(())
    })?;
    seen.complete(case).map_err(|message| start.error(message))
}

pub(super) fn read_state<'a>(mut json: Cursor<'a>, state: &mut State) -> Parsed<Cursor<'a>> {
    let State { registers, ram } = state;
    *registers = Registers::default();
    ram.clear();
    let mut has_ram = false;
    json.items(OBJECT, |json| {
        let key = *json;
        let field = json.keyword()?;
        json.expect(":")?;
        match field {
            StateField::Register(register) if !registers.has(register) => {
                let value: u16 = json.number()?;
                if value > register.max() {
                    return Err(key.error(format!("`{}` cannot hold {value}", register.key())));
                }
                registers.set(register, value);
            }
            StateField::Ram if !has_ram => {
                *json = read_rows(*json, ram, memory_byte)?;
                has_ram = true;
            }
            _ => return Err(key.error(REPEATED)),
        }
        Ok(())
    })?;
    Ok(json)
}

/// Replaces `rows` with an array of arrays. `row` reads the inside of one, given its index.
#[inline(never)]
pub(super) fn read_rows<'a, T>(
    mut json: Cursor<'a>,
    rows: &mut Vec<T>,
    row: impl Fn(&mut Cursor, u32) -> Parsed<T>,
) -> Parsed<Cursor<'a>> {
    rows.clear();
    json.items(ARRAY, |json| {
        json.expect("[")?;
        rows.push(row(json, rows.len() as u32)?);
        json.expect("]")
    })?;
    Ok(json)
}

#[inline(always)]
fn memory_byte(json: &mut Cursor, _: u32) -> Parsed<(u16, u8)> {
    Ok((json.number()?, json.comma()?.number()?))
}

#[inline(always)]
pub(super) fn cycle(json: &mut Cursor, time: u32) -> Parsed<Event> {
    let address = json.number()?;
    let data = if json.comma()?.accept("null") {
        None
    } else {
        Some(json.number()?)
    };
    Ok(Event::new(time, json.comma()?.keyword()?, address, data))
}

fn access(json: &mut Cursor, _: u32) -> Parsed<Event> {
    let (time, operation) = (json.number()?, json.comma()?.keyword()?);
    let (address, data) = (json.comma()?.number()?, json.comma()?.number()?);
    Ok(Event::new(time, operation, address, Some(data)))
}

pub(super) fn port(json: &mut Cursor, _: u32) -> Parsed<Event> {
    let (address, data) = (json.number()?, json.comma()?.number()?);
    Ok(Event::new(0, json.comma()?.keyword()?, address, Some(data)))
}

/// A field of `initial` or `final`.
enum StateField {
    Register(Register),
    Ram,
}

impl Keyword for StateField {
    #[inline(always)]
    fn from_name(name: &[u8]) -> Option<Self> {
        match name {
            b"ram" => Some(Self::Ram),
            _ => Register::from_key(name).map(Self::Register),
        }
    }

    fn unknown(name: &str) -> String {
        format!("`{name}` is not a register of the Z80 or the 6502")
    }
}

impl Keyword for BusOperation {
    #[inline(always)]
    fn from_name(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"----" => Self::Idle,
            b"read" | b"r-m-" => Self::Read,
            b"write" | b"-wm-" => Self::Write,
            b"in" | b"r--i" | b"r" => Self::In,
            b"out" | b"-w-i" | b"w" => Self::Out,
            b"fetch" => Self::Fetch,
            b"ack" => Self::Acknowledge,
            _ => return None,
        })
    }

    fn unknown(name: &str) -> String {
        format!("{name:?} is not a kind of bus cycle")
    }
}
