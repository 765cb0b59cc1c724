//! The JSON debug file of the oscar64 compiler, from `-g`.

use serde::Deserialize;

use crate::program::debug::{DebugInfo, LineRecord, Storage};
use crate::{Error, Result, TextFile};

#[derive(Deserialize)]
struct DebugFile {
    memory: Vec<Object>,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Object {
    name: String,
    start: i64,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Function {
    lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Line {
    start: i64,
    /// Exclusive.
    end: i64,
    source: String,
    line: i64,
}

fn to_record(debug: &mut DebugInfo, line: &Line) -> Option<LineRecord> {
    Some(LineRecord {
        file: debug.intern_file(&line.source),
        line: line.line.try_into().ok()?,
        address: line.start.try_into().ok()?,
        storage: Storage::Unknown,
        length: Some(line.end.checked_sub(line.start)?.try_into().ok()?),
        is_code: Some(true),
    })
}

pub fn parse(debug: &mut DebugInfo, file: &TextFile) -> Result<()> {
    let contents: DebugFile = serde_json::from_str(file.text()).map_err(|cause| {
        let path = file.path().display();
        Error::new(format!("{path} is not a valid oscar64 debug file: {cause}"))
    })?;
    for Object { name, start, kind } in contents.memory {
        // These two kinds mark the ends of a section.
        if kind != "START" && kind != "END" {
            debug.labels.insert(name.clone());
        }
        debug.symbols.push((name, start));
    }
    for line in contents
        .functions
        .iter()
        .flat_map(|function| &function.lines)
    {
        let record = to_record(debug, line);
        debug.lines.extend(record);
    }
    Ok(())
}
