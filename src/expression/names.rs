//! Resolves names and built-in functions.

use super::lexer::Token;
use super::parser::{Parsed, Parser, fold_binary};
use super::syntax::{Binary, Node, StatePhase, Term, Unary};
use super::{CoverPoint, ExpressionError, Lvalue};

const FUNCTIONS: &str = "abs, min, max, signed, bcd, byte, word, u24, dword, split, vram, pixel, \
    any, all, sum, reached, before and after";

impl Parser<'_> {
    /// The value of the symbol that comes next.
    pub fn symbol(&mut self) -> Result<i64, ExpressionError> {
        let name = (self.peek(0).to_name()).ok_or_else(|| self.expected("a symbol"))?;
        let value = (self.find_symbol)(name).ok_or_else(|| self.unknown("symbol", name))?;
        self.symbol_spans.push(self.current_span());
        self.skip();
        Ok(value)
    }

    /// The symbol that comes next: the byte at it, or in an address its own value.
    pub fn read_symbol(&mut self) -> Result<Node, ExpressionError> {
        let start = self.current_span().start;
        let node = Node::Number(self.symbol()?);
        let span = start..start;
        Ok(match self.scope {
            Some(_) => self.read_memory(Term { node, span }, 1),
            None => node,
        })
    }

    /// Reads a symbol as its own value, if one comes next and is followed by one of `operators`.
    pub fn parse_symbol_before(&mut self, operators: &[&str]) -> Option<Term> {
        let start = self.current_span().start;
        let is_followed = operators
            .iter()
            .any(|&operator| self.peek(1) == Token::Operator(operator));
        let is_local = matches!(self.peek(0), Token::Name(name) if self.locals.contains(name));
        let value = (is_followed && !is_local).then(|| self.symbol().ok())??;
        Some(Term {
            node: Node::Number(value),
            span: start..start,
        })
    }

    fn unknown(&self, kind: &str, name: &str) -> ExpressionError {
        ExpressionError {
            message: format!("no {kind} is named `{name}`"),
            span: self.current_span(),
            unknown: Some(name.to_owned()),
        }
    }

    fn current_phase(&self) -> StatePhase {
        self.phase.unwrap_or(self.default_phase)
    }

    pub fn read_memory(&self, address: Term, byte_count: u8) -> Node {
        let address = Box::new(address);
        self.resolve_input(Node::Memory(address, byte_count, self.current_phase()))
    }

    /// Makes a read of an input give its value on entry, unless `after` says otherwise.
    fn resolve_input(&self, mut node: Node) -> Node {
        let Some(inputs) = self.inputs.filter(|_| self.phase != Some(StatePhase::Post)) else {
            return node;
        };
        let is_input = match (node.list_locations(), &node) {
            (Some(locations), _) => match inputs.find_exact(&locations) {
                // `before` gives the stored bits, as `after` does.
                Some(index) if inputs.get_input(index).is_signed && self.phase.is_none() => {
                    let bits = locations.into_iter().map(Lvalue::bit_count).sum();
                    let (node, span) = (Node::Input(index), 0..0);
                    return Node::Unary(Unary::Signed { bits }, Box::new(Term { node, span }));
                }
                Some(index) => return Node::Input(index),
                None => inputs.is_within_one_entry(&locations),
            },
            (None, Node::Memory(address, ..)) => {
                find_base(address).is_some_and(|base| inputs.is_array_base(base))
            }
            (None, _) => false,
        };
        if is_input && let Node::Register(_, phase) | Node::Memory(_, _, phase) = &mut node {
            *phase = StatePhase::Pre;
        }
        node
    }

    fn read_chip(&mut self, make: impl FnOnce(StatePhase) -> Node) -> Node {
        self.reads_chips = true;
        make(self.current_phase())
    }

    fn reject_in_precondition(&self, name: &str) -> Result<(), ExpressionError> {
        if self.default_phase == StatePhase::Post {
            return Ok(());
        }
        let message = format!("`assume` is evaluated before the call, so it cannot use `{name}`");
        Err(ExpressionError::new(message, self.current_span()))
    }

    /// A name on its own. The program's symbols hide the built-in names; `cpu.a` is always the register.
    pub fn name(&mut self, name: &str) -> Result<Node, ExpressionError> {
        if let Some(node) = self.resolve_local(name)? {
            self.skip();
            return Ok(node);
        }
        let Some(scope) = self.scope.filter(|scope| scope.symbol(name).is_none()) else {
            return self.read_symbol();
        };
        let lower = name.to_ascii_lowercase();
        let node = if let Some(register) = scope.cpu().register(lower.trim_start_matches("cpu.")) {
            self.resolve_input(Node::Register(register, self.current_phase()))
        } else if let Some(variable) = scope
            .state_variables()
            .iter()
            .position(|&variable| variable == lower)
        {
            self.read_chip(|phase| Node::StateVariable(variable, phase))
        } else {
            match lower.as_str() {
                "true" => Node::Number(1),
                "false" => Node::Number(0),
                "cycles" => self.reject_in_precondition(name).map(|()| Node::Cycles)?,
                "frames" => self.read_chip(Node::Frames),
                _ => return Err(self.unknown("symbol, register or signal", name)),
            }
        };
        self.skip();
        Ok(node)
    }

    /// `name(...)`.
    pub fn function(&mut self, name: &str) -> Result<Node, ExpressionError> {
        let (span, lower) = (self.current_span(), name.to_ascii_lowercase());
        if matches!(&*lower, "reached" | "before" | "after") && self.inputs.is_none() {
            return Err(ExpressionError::new(
                format!("`{name}` has a meaning only in a proof"),
                span,
            ));
        }
        if matches!(&*lower, "reached" | "after") {
            self.reject_in_precondition(name)?;
        }
        self.skip();
        self.require("(")?;
        let node = match &*lower {
            "abs" => Node::Unary(Unary::Abs, Box::new(self.parse_expression()?)),
            "signed" => self.parse_signed()?,
            "bcd" => Node::Unary(Unary::Bcd, Box::new(self.parse_expression()?)),
            "min" | "max" => {
                let [left, right] = self.parse_argument_pair()?;
                fold_binary(
                    if lower == "min" {
                        Binary::Min
                    } else {
                        Binary::Max
                    },
                    left,
                    right,
                )
            }
            "byte" => self.parse_memory_read(1)?,
            "word" => self.parse_memory_read(2)?,
            "u24" => self.parse_memory_read(3)?,
            "dword" => self.parse_memory_read(4)?,
            "split" => self.parse_split()?,
            "any" => self.parse_fold(Binary::Or)?,
            "all" => self.parse_fold(Binary::And)?,
            "sum" => self.parse_fold(Binary::Add)?,
            "vram" => self
                .address()
                .map(|at| self.read_chip(|phase| Node::Vram(Box::new(at), phase)))?,
            "pixel" => self
                .parse_argument_pair()
                .map(|at| self.read_chip(|phase| Node::Pixel(Box::new(at), phase)))?,
            "reached" => self.parse_cover_point()?,
            "before" => self.parse_in_phase(StatePhase::Pre)?,
            "after" => self.parse_in_phase(StatePhase::Post)?,
            _ => {
                let message = format!("no function is named `{name}`; there are {FUNCTIONS}");
                return Err(ExpressionError::new(message, span));
            }
        };
        self.require(")")?;
        Ok(node)
    }

    fn parse_memory_read(&mut self, byte_count: u8) -> Result<Node, ExpressionError> {
        let address = self.address()?;
        Ok(self.read_memory(address, byte_count))
    }

    fn parse_signed(&mut self) -> Result<Node, ExpressionError> {
        let (operand, mut bits) = (self.parse_expression()?, 8);
        if self.accept(",") {
            let start = self.current_span().start;
            let width = u32::try_from(self.parse_constant("the width of `signed`")?).ok();
            bits = width
                .filter(|bits| (1..=64).contains(bits))
                .ok_or_else(|| {
                    let message = "the width of `signed` must be 1 to 64 bits";
                    ExpressionError::new(message, start..self.previous_end())
                })?;
        }
        Ok(Node::Unary(Unary::Signed { bits }, Box::new(operand)))
    }

    /// The parts of `split(low, high, ...)`.
    fn parse_split(&mut self) -> Result<Node, ExpressionError> {
        let (mut parts, mut widths) = (Vec::new(), Vec::new());
        while parts.is_empty() || self.accept(",") {
            let part = self.parse_expression()?;
            widths.push(match (&part.node, self.inputs) {
                (&Node::Register(register, _), _) => Lvalue::Register(register).bit_count(),
                (&Node::Memory(_, byte_count, _), _) => 8 * u32::from(byte_count),
                (&Node::Input(index), Some(inputs)) => {
                    let locations = &inputs.get_input(index).locations;
                    locations.iter().map(|location| location.bit_count()).sum()
                }
                _ => {
                    let message =
                        "each part of `split` must be an unsigned register, flag, byte or word";
                    return Err(ExpressionError::new(message, part.span));
                }
            });
            parts.push(part);
        }
        let node = Node::Concatenation(parts.into(), widths.into());
        // `split(before(A), after(B))` is not the input `split(A, B)`.
        Ok(match node.contains(&Node::is_result) {
            true => node,
            false => self.resolve_input(node),
        })
    }

    fn parse_argument_pair(&mut self) -> Result<[Term; 2], ExpressionError> {
        let first = self.parse_expression()?;
        self.require(",")?;
        Ok([first, self.parse_expression()?])
    }

    /// An argument that is an address: `symbol` and `symbol[i]` mean their addresses.
    fn address(&mut self) -> Parsed {
        if self.scope.is_none() {
            return self.parse_expression();
        }
        let span = self.current_span();
        let mut address = match self.parse_symbol_before(&[")", "[", "+", "-"]) {
            Some(symbol) => symbol,
            None => return self.parse_expression(),
        };
        if self.peek(0) == Token::Operator("[") {
            address = self.parse_index(address)?;
        }
        if self.peek(0) == Token::Operator(")") {
            return Ok(address);
        }
        let name = &self.source.text[span.clone()];
        let message =
            format!("write `#{name}` here for its address, or `byte({name})` for the byte there");
        Err(ExpressionError::new(message, span))
    }

    fn parse_cover_point(&mut self) -> Result<Node, ExpressionError> {
        let start = self.current_span().start;
        let node = self.address()?.node;
        let span = start..self.current_span().start;
        let address = node.to_address().ok_or_else(|| {
            ExpressionError::new("`reached` needs a label or a fixed address", span.clone())
        })?;
        // Labels of different banks can have the same address.
        let name = self.source.text[span].trim();
        let known = (self.cover_points.iter())
            .position(|known| known.address == address && known.name.eq_ignore_ascii_case(name));
        Ok(Node::Reached(known.unwrap_or_else(|| {
            self.cover_points.push(CoverPoint {
                name: name.to_owned(),
                address,
            });
            self.cover_points.len() - 1
        })))
    }

    fn parse_in_phase(&mut self, phase: StatePhase) -> Result<Node, ExpressionError> {
        let outer = self.phase.replace(phase);
        let mut term = self.parse_expression()?;
        self.phase = outer;
        term.hide_parts();
        Ok(term.node)
    }
}

/// The constant that an address such as `#table + 16 * y + x` starts with.
fn find_base(address: &Term) -> Option<u16> {
    match &address.node {
        Node::Binary(Binary::Add | Binary::Subtract, operands) => find_base(&operands[0]),
        node => node.to_address(),
    }
}
