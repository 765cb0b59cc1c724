//! One running core, and the lines that it exchanges.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::failure::ProcessFault;

const CHUNK_BYTES: usize = 64 << 10;
/// A case of the maximum length fits with room to spare.
const MAX_LINE_BYTES: usize = 16 << 20;
/// How long a core may take to exit once its input or output is closed.
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);

/// Threads do the blocking reads and writes, so that neither can outlast a timeout.
pub(super) struct Process {
    child: Child,
    /// `None` once the core's input is closed.
    requests: Option<Sender<Vec<u8>>>,
    chunks: Receiver<Vec<u8>>,
    buffer: Vec<u8>,
    /// The start of the first line in `buffer` that has not been returned.
    line_start: usize,
    pub has_responded: bool,
}

impl Process {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn()?;
        let mut input = child.stdin.take().expect("standard input is piped");
        let mut output = child.stdout.take().expect("standard output is piped");
        let (requests, pending_requests) = mpsc::channel::<Vec<u8>>();
        let (chunk_sender, chunks) = mpsc::sync_channel(16);
        // A failed write means that the core has exited, which the reader reports.
        thread::spawn(move || {
            (pending_requests.iter()).try_for_each(|text| input.write_all(&text))
        });
        thread::spawn(move || {
            let mut chunk = vec![0; CHUNK_BYTES];
            while let Ok(length @ 1..) = output.read(&mut chunk)
                && chunk_sender.send(chunk[..length].to_vec()).is_ok()
            {}
        });
        Ok(Self {
            child,
            requests: Some(requests),
            chunks,
            buffer: Vec::new(),
            line_start: 0,
            has_responded: false,
        })
    }

    pub fn send(&self, text: &[u8]) {
        if let Some(requests) = &self.requests {
            _ = requests.send(text.to_vec());
        }
    }

    /// Whether it has written more than [`read_line`](Self::read_line) has returned.
    pub fn has_extra_output(&self) -> bool {
        self.line_start < self.buffer.len()
    }

    pub fn read_line(&mut self, timeout: Duration) -> Result<&[u8], ProcessFault> {
        let (mut searched, mut start_time) = (self.line_start, None);
        loop {
            if let Some(offset) = memchr::memchr(b'\n', &self.buffer[searched..]) {
                let line = self.line_start..searched + offset;
                (self.line_start, self.has_responded) = (line.end + 1, true);
                return Ok(&self.buffer[line]);
            }
            self.buffer.drain(..self.line_start);
            (self.line_start, searched) = (0, self.buffer.len());
            if searched > MAX_LINE_BYTES {
                return Err(ProcessFault::invalid(
                    "it is longer than 16 MB",
                    &self.buffer,
                ));
            }
            let elapsed = start_time.get_or_insert_with(Instant::now).elapsed();
            let remaining = (timeout.checked_sub(elapsed)).ok_or(ProcessFault::Timeout(timeout))?;
            match self.chunks.recv_timeout(remaining) {
                Ok(chunk) => self.buffer.extend(chunk),
                Err(RecvTimeoutError::Timeout) => return Err(ProcessFault::Timeout(timeout)),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(ProcessFault::Exit(self.wait_for_exit()));
                }
            }
        }
    }

    /// Closes its input, so that it can finish its own output files, and describes how it ended.
    pub fn wait_for_exit(&mut self) -> String {
        self.requests = None;
        let start_time = Instant::now();
        while start_time.elapsed() < EXIT_TIMEOUT {
            if let Ok(Some(status)) = self.child.try_wait() {
                return status.to_string();
            }
            thread::sleep(Duration::from_micros(200));
        }
        "its output is closed".to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
