//! Debugging aids: watchpoints, the explanation of a failure, and a line of text for each
//! instruction that runs.
//!
//! ```text
//!      cycle  +  line:col  addr  bytes       label           instruction              registers before it
//!         17  7     0:100  8003  C6 08       Test            ADD A,$08                AF=FA00 BC=0000 ...
//! ```

mod explain;
mod listing;
mod writes;

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard};

use beamcheck_machines::{Event, EventKind, Machine, WatchFlags};

pub use self::explain::Explanation;
use self::listing::Listing;
pub use self::writes::{Watchpoints, Write as WatchedWrite};
use crate::Program;
use crate::session::{Activity, Monitor, SessionEvent, Span, Timeline, WatchpointHandle};

/// A [`Monitor`] that writes the trace. Its clones share the writer.
#[derive(Clone)]
pub struct Trace {
    timeline: Timeline,
    output: Arc<Mutex<Output>>,
}

struct Output {
    writer: Box<dyn Write + Send>,
    listing: Listing,
    has_beam: bool,
    /// The first failure, which ends the trace.
    status: io::Result<()>,
}

impl Trace {
    /// Creates a trace of `program`. `writer` should be buffered: it is flushed after each session
    /// operation.
    pub fn new(program: &Program, writer: impl Write + Send + 'static) -> Self {
        let output = Output {
            writer: Box::new(writer),
            listing: Listing::new(program),
            has_beam: program.machine().beam().is_some(),
            status: Ok(()),
        };
        Self {
            timeline: Timeline::new(program),
            output: Arc::new(Mutex::new(output)),
        }
    }

    /// The write error that ended the trace, if any.
    pub fn error(&self) -> Option<io::Error> {
        let output = lock(&self.output);
        output
            .status
            .as_ref()
            .err()
            .map(|error| io::Error::new(error.kind(), error.to_string()))
    }
}

fn lock(output: &Mutex<Output>) -> MutexGuard<'_, Output> {
    output.lock().expect("no thread panics while tracing")
}

impl Output {
    fn try_write(&mut self, action: impl FnOnce(&mut Self) -> io::Result<()>) {
        if self.status.is_ok() {
            self.status = action(self);
        }
    }

    fn write_heading(&mut self) -> io::Result<()> {
        let beam = if self.has_beam { " line:col" } else { "" };
        let columns = Listing::format_row("addr", "bytes", "label", "instruction");
        writeln!(
            self.writer,
            "{:>10} {:>5}{beam}  {columns} registers before it, and writes",
            "cycle", "takes"
        )
    }

    fn write_span(
        &mut self,
        Span {
            start,
            end,
            activity,
        }: Span,
        events: &[Event],
        machine: &dyn Machine,
    ) -> io::Result<()> {
        let Self {
            writer,
            listing,
            has_beam,
            ..
        } = self;
        write!(writer, "{start:>10} {:>5}", end - start)?;
        match activity {
            Activity::Instruction(executed) => {
                if let Some(beam) = executed.beam {
                    write!(writer, " {:>4}:{:<3}", beam.line, beam.column)?;
                }
                write!(
                    writer,
                    "  {} ",
                    listing.get_row(executed.address, executed.code, machine)
                )?;
                write!(writer, "{}", executed.before.register_summary())?;
                write_stores(writer, events, false)
            }
            Activity::Pause(_) => {
                writeln!(writer, "{:1$}(stopped)", "", if *has_beam { 11 } else { 2 })
            }
            Activity::Entry(handler) => {
                let handler = listing
                    .program
                    .symbolize(listing.program.map_address(machine, handler));
                write!(
                    writer,
                    "{:1$}(interrupt to {handler})",
                    "",
                    if *has_beam { 11 } else { 2 }
                )?;
                write_stores(writer, events, true)
            }
        }
    }
}

/// Ends a line with the writes among `events`: those of the instruction, or of the interrupt after it.
fn write_stores(writer: &mut dyn Write, events: &[Event], is_interrupt: bool) -> io::Result<()> {
    for event in events
        .iter()
        .filter(|event| event.interrupted == is_interrupt)
    {
        match event.kind {
            EventKind::Write(address, value) => write!(writer, " [{address:04X}]={value:02X}")?,
            EventKind::Output(port, value) => write!(writer, " out[{port:04X}]={value:02X}")?,
            _ => {}
        }
    }
    writeln!(writer)
}

impl Monitor for Trace {
    fn start(&mut self, machine: &dyn Machine, watchpoints: &mut WatchpointHandle<'_>) {
        self.timeline.start(machine, watchpoints);
        lock(&self.output).try_write(Output::write_heading);
    }

    fn events(
        &mut self,
        events: &[Event],
        machine: &dyn Machine,
        watchpoints: &mut WatchpointHandle<'_>,
    ) {
        let mut output = lock(&self.output);
        self.timeline.events(events, machine, &mut |span| {
            output.try_write(|output| output.write_span(span, events, machine))
        });
        if output.status.is_err() {
            watchpoints.set_global_flags(WatchFlags::NONE);
        }
    }

    fn on_session_event(
        &mut self,
        session_event: SessionEvent,
        machine: &dyn Machine,
        _: &mut WatchpointHandle<'_>,
    ) {
        let mut output = lock(&self.output);
        self.timeline
            .on_session_event(session_event, machine, &mut |span| {
                output.try_write(|output| output.write_span(span, &[], machine))
            });
        if session_event == SessionEvent::Paused {
            output.try_write(|output| output.writer.flush());
        }
    }
}
