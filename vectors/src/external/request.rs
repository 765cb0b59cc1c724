//! Writes a case for an external core, without any of its expected results.

use crate::case::{Case, FUSE_FILL, Format};
use crate::event::BusOperation;
use crate::mos6502;
use crate::opcode::Subject;
use crate::registers::Cpu;

/// Appends `case` to `output` as one line of JSON.
pub(super) fn write_request(case: &Case, subject: &Subject, output: &mut Vec<u8>) {
    output.extend(b"{\"name\":");
    serde_json::to_writer(&mut *output, &case.name).expect("a vector takes any bytes");
    let mut json = Writer(output);
    let (cpu, irq_name, length) = match subject.cpu {
        Cpu::Z80 => ("z80", "int", case.length),
        Cpu::Mos6502 => ("6502", "irq", mos6502::get_run_length(case)),
    };
    json.text(",\"cpu\":\"").text(cpu);
    json.text("\",\"kind\":\"").text(subject.kind.name());
    json.text("\",\"length\":").number(length);
    match (case.format, subject.cpu) {
        (Format::Step, _) => {
            let input = (case.ports.iter()).find(|port| port.operation == BusOperation::In);
            if subject.cpu == Cpu::Z80 {
                let value = input.and_then(|input| input.data).unwrap_or(0xFF);
                json.text(",\"port\":").number(value);
            }
        }
        (Format::Pins, Cpu::Z80) => {
            json.text(",\"port\":").number(case.port);
            json.text(",\"ack\":").number(case.acknowledge);
        }
        (Format::Pins, Cpu::Mos6502) => {}
        (Format::Fuse { .. }, _) => json.text(",\"fill\":").list(FUSE_FILL.map(u32::from)),
    }
    if case.format == Format::Pins {
        let pins = &case.pins;
        let lines = [
            (irq_name, &pins.irq),
            ("nmi", &pins.nmi),
            ("rdy", &pins.rdy),
        ];
        json.text(",\"pins\":{");
        for (name, span) in lines.into_iter().filter(|(_, span)| !span.is_empty()) {
            json.separate().text("\"").text(name).text("\":");
            json.list([span.start, span.end]);
        }
        json.text("}");
    }
    json.text(",\"initial\":{");
    for (register, value) in case.initial.registers.given() {
        json.text("\"").text(register.key()).text("\":");
        json.number(value).text(",");
    }
    json.text("\"ram\":[");
    for &(address, value) in &case.initial.ram {
        json.separate().list([address.into(), value.into()]);
    }
    json.text("]}}\n");
}

struct Writer<'a>(&'a mut Vec<u8>);

impl Writer<'_> {
    #[inline(always)]
    fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    fn number(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(value))
    }

    /// Writes a comma, unless an array or object has just been opened.
    fn separate(&mut self) -> &mut Self {
        match self.0.last() {
            Some(b'[' | b'{') => self,
            _ => self.text(","),
        }
    }

    fn list<const N: usize>(&mut self, values: [u32; N]) {
        self.text("[");
        for value in values {
            self.separate().number(value);
        }
        self.text("]");
    }
}
