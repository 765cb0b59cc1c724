//! Reads an external core's response to one case.

use serde::de::IgnoredAny;

use super::cases::{OBJECT, cycle, port, read_rows, read_state};
use super::cursor::{Cursor, Keyword, Parsed};
use crate::case::{Case, Format, MAX_CYCLES, State};
use crate::event::{BusOperation, Event};
use crate::failure::ProcessFault;
use crate::registers::Cpu;

/// The form of [`Response::trace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TraceForm {
    /// A row for each cycle or T-state, as in the case.
    Cycles,
    /// A row for each of the Z80's machine cycles.
    Accesses,
}

/// Its buffers are reused from case to case.
#[derive(Clone, Debug, Default)]
pub(crate) struct Response {
    pub is_skipped: bool,
    /// Why it fails its case, although the core can go on to the next.
    pub fault: Option<ProcessFault>,
    pub state: State,
    pub trace_form: Option<TraceForm>,
    pub trace: Vec<Event>,
    pub has_ports: bool,
    pub ports: Vec<Event>,
}

enum Field {
    Name,
    Skip,
    Error,
    Final,
    Cycles,
    Accesses,
    Ports,
    /// Ignored, so that a core can return its request with the results added.
    Other,
}

impl Keyword for Field {
    #[inline(always)]
    fn from_name(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"name" => Self::Name,
            b"skip" => Self::Skip,
            b"error" => Self::Error,
            b"final" => Self::Final,
            b"cycles" => Self::Cycles,
            b"accesses" => Self::Accesses,
            b"ports" => Self::Ports,
            _ => Self::Other,
        })
    }

    fn unknown(_: &str) -> String {
        unreachable!("every name is a field")
    }
}

impl Response {
    /// Replaces this with the response to `case` that `line` holds. Fails if the line may not be
    /// that case's, so that the core must be restarted.
    pub fn read(&mut self, line: &[u8], case: &Case) -> Result<(), ProcessFault> {
        let text =
            str::from_utf8(line).map_err(|_| ProcessFault::invalid("it is not UTF-8", line))?;
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        let Err(error) = self.read_object(Cursor::new(text), case) else {
            return Ok(());
        };
        let column = text.len() - error.from_end + 1;
        let fault = ProcessFault::invalid(&format!("{} at column {column}", error.message), line);
        // A value that is out of range is a common fault, and a restart can take 100 ms.
        let is_for_case = serde_json::from_str::<serde_json::Value>(text).is_ok_and(|object| {
            object.get("final").is_some()
                && object.get("name").is_none_or(|name| *name == *case.name)
        });
        if !is_for_case {
            return Err(fault);
        }
        self.fault = Some(fault);
        Ok(())
    }

    fn read_object(&mut self, mut json: Cursor, case: &Case) -> Parsed {
        (self.is_skipped, self.trace_form, self.has_ports) = (false, None, false);
        self.state.registers = Default::default();
        self.state.ram.clear();
        self.fault = None;
        let (start, mut has_results) = (json, false);
        let is_z80 = case.cpu() == Cpu::Z80;
        json.items(OBJECT, |json| {
            let key = *json;
            let field = json.keyword()?;
            json.expect(":")?;
            match field {
                Field::Name if json.value::<String>()? != case.name => {
                    return Err(key.error("it names another case"));
                }
                Field::Name => {}
                Field::Skip => self.is_skipped = json.value()?,
                Field::Error => self.fault = json.value::<Option<_>>()?.map(ProcessFault::Reported),
                Field::Final => {
                    *json = read_state(*json, &mut self.state)?;
                    has_results = true;
                }
                Field::Accesses if !is_z80 => return Err(key.error("a 6502 has no `accesses`")),
                Field::Cycles if !is_z80 || case.format == Format::Step => {
                    *json = read_rows(*json, &mut self.trace, cycle)?;
                    self.trace_form = Some(TraceForm::Cycles);
                }
                Field::Cycles | Field::Accesses => {
                    *json = read_rows(*json, &mut self.trace, read_access)?;
                    self.trace_form = Some(TraceForm::Accesses);
                }
                Field::Ports => {
                    *json = read_rows(*json, &mut self.ports, port)?;
                    self.has_ports = true;
                }
                Field::Other => json.value::<IgnoredAny>().map(drop)?,
            }
            Ok(())
        })?;
        if !json.is_at_end() {
            return Err(json.error("trailing characters"));
        }
        if !has_results && self.fault.is_none() && !self.is_skipped && self.trace_form.is_none() {
            return Err(start.error("it has neither `final` nor `cycles`"));
        }
        Ok(())
    }
}

/// `[first T-state, kind, address, byte]`, where the kinds include `refresh` and `idle`.
#[inline(always)]
fn read_access(json: &mut Cursor, _: u32) -> Parsed<Event> {
    let start = *json;
    let (time, AccessKind(operation)) = (json.number()?, json.comma()?.keyword()?);
    if time > 2 * MAX_CYCLES {
        return Err(start.error("this time is far beyond the end of the case"));
    }
    let address = json.comma()?.number()?;
    let data = match json.comma()?.accept("null") {
        true => None,
        false => Some(json.number()?),
    };
    Ok(Event::new(time, operation, address, data))
}

struct AccessKind(BusOperation);

impl Keyword for AccessKind {
    #[inline(always)]
    fn from_name(name: &[u8]) -> Option<Self> {
        match name {
            b"refresh" => Some(BusOperation::Refresh),
            b"idle" => Some(BusOperation::Idle),
            _ => BusOperation::from_name(name),
        }
        .map(Self)
    }

    fn unknown(name: &str) -> String {
        BusOperation::unknown(name)
    }
}
