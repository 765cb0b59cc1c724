//! Evaluates an expression.

use beamcheck_machines::{Machine, Register};

use super::integer::{Integer, OVERFLOW};
use super::syntax::{Binary, Node, StatePhase, Term};
use super::{Expression, ExpressionError};

/// The state that an expression reads. `&&`, `||` and `?:` read only what decides their value,
/// so an environment that records its reads learns what the result depends on.
pub trait Environment {
    fn register(&mut self, register: Register, phase: StatePhase) -> u16;
    fn byte(&mut self, address: u16, phase: StatePhase) -> u8;
    fn cycles(&mut self) -> u64;
    /// Called only for an expression that reads chips.
    fn machine(&mut self, phase: StatePhase) -> &dyn Machine;
    /// Called only for a postcondition, as is `reached`.
    fn input(&mut self, index: usize) -> u32;
    fn reached(&mut self, cover_point: usize) -> bool;
}

impl Environment for &dyn Machine {
    fn register(&mut self, register: Register, _: StatePhase) -> u16 {
        self.cpu().get(register)
    }

    fn byte(&mut self, address: u16, _: StatePhase) -> u8 {
        self.peek_variable(address)
    }

    fn cycles(&mut self) -> u64 {
        self.now().0
    }

    fn machine(&mut self, _: StatePhase) -> &dyn Machine {
        *self
    }

    fn input(&mut self, _: usize) -> u32 {
        unreachable!("only postconditions have inputs")
    }

    fn reached(&mut self, _: usize) -> bool {
        unreachable!("only postconditions have cover points")
    }
}

/// The error is boxed so that a 64-bit result fits two host registers.
type Value<I> = Result<I, Box<ExpressionError>>;

/// One evaluation, in integers of type `I`.
pub struct Evaluator<'a, E, I> {
    expression: &'a Expression,
    environment: &'a mut E,
    /// Each binding is evaluated once, when it is first needed.
    binding_values: Vec<Option<I>>,
}

impl<'a, E: Environment, I: Integer> Evaluator<'a, E, I> {
    #[inline(always)]
    pub fn new(expression: &'a Expression, environment: &'a mut E) -> Self {
        Self {
            expression,
            environment,
            binding_values: Vec::new(),
        }
    }

    /// A proof may evaluate its postcondition for every input, so the commonest leaves are read without a call.
    #[inline(always)]
    pub fn evaluate(&mut self, term: &Term) -> Value<I> {
        if let Node::Number(value) = term.node {
            Ok(value.into())
        } else if let Node::Input(index) = term.node {
            Ok(i64::from(self.environment.input(index)).into())
        } else if let Node::Register(register, phase) = term.node {
            Ok(i64::from(self.environment.register(register, phase)).into())
        } else if let Node::Binary(operator, operands) = &term.node {
            self.evaluate_binary(term, *operator, operands)
        } else {
            self.evaluate_other(term)
        }
    }

    fn evaluate_binary(&mut self, term: &Term, operator: Binary, operands: &[Term; 2]) -> Value<I> {
        let left = self.evaluate(&operands[0])?;
        self.combine(term, operator, left, &operands[1])
    }

    #[inline(always)]
    fn combine(&mut self, term: &Term, operator: Binary, left: I, right: &Term) -> Value<I> {
        match operator {
            Binary::And if left.is_zero() => Ok(0.into()),
            Binary::Or if !left.is_zero() => Ok(1.into()),
            _ => (operator.apply(left, self.evaluate(right)?)).map_err(|reason| term.error(reason)),
        }
    }

    fn evaluate_other(&mut self, term: &Term) -> Value<I> {
        let value = match &term.node {
            Node::Reached(cover_point) => self.environment.reached(*cover_point).into(),
            Node::Memory(address, byte_count, phase) => {
                let address = self.evaluate(address)?;
                let first = (address.narrow().and_then(|value| u16::try_from(value).ok()))
                    .ok_or_else(|| term.create_address_error(&address))?;
                (0..*byte_count).fold(0, |value, offset| {
                    let byte = (self.environment).byte(first.wrapping_add(offset.into()), *phase);
                    value | i64::from(byte) << (8 * offset)
                })
            }
            Node::Unary(operator, operand) => {
                let value = self.evaluate(operand)?.apply_unary(*operator);
                return value.map_err(|reason| term.error(reason));
            }
            Node::Conditional(terms) => {
                let [condition, then, otherwise] = &**terms;
                let is_false = self.evaluate(condition)?.is_zero();
                return self.evaluate(if is_false { otherwise } else { then });
            }
            Node::Cycles => self.environment.cycles().cast_signed(),
            _ => return self.evaluate_rare(term),
        };
        Ok(value.into())
    }

    #[inline(never)]
    fn evaluate_rare(&mut self, term: &Term) -> Value<I> {
        let value = match &term.node {
            Node::BigNumber(value) => {
                return I::from_big(value).ok_or_else(|| term.error(OVERFLOW));
            }
            Node::Binding(index) => return self.evaluate_binding(term, *index),
            Node::Variable(index) => self.expression.variable_values[*index],
            Node::Fold(fold) => {
                return (fold.terms.iter()).try_fold(fold.identity().into(), |value, next| {
                    self.combine(term, fold.operator, value, next)
                });
            }
            Node::Concatenation(terms, widths) => {
                let mut parts = terms.iter().zip(widths).rev();
                return parts.try_fold(I::zero(), |high, (part, &width)| {
                    let high = Binary::ShiftLeft.apply(high, i64::from(width).into());
                    let high = high.map_err(|reason| term.error(reason))?;
                    self.combine(term, Binary::BitOr, high, part)
                });
            }
            Node::Frames(phase) => self.environment.machine(*phase).frames().cast_signed(),
            Node::StateVariable(index, phase) => {
                self.environment.machine(*phase).state_variables()[*index].value
            }
            Node::Vram(address, phase) => {
                let address = self.evaluate(address)?;
                let memory = self.environment.machine(*phase).video_memory();
                let index = address.narrow().and_then(|at| usize::try_from(at).ok());
                let create_range_error = || {
                    term.error(&format!(
                        "{address} is outside the {} bytes of video memory",
                        memory.len()
                    ))
                };
                (*(index.and_then(|at| memory.get(at))).ok_or_else(create_range_error)?).into()
            }
            Node::Pixel(position, phase) => {
                let (x, y) = (self.evaluate(&position[0])?, self.evaluate(&position[1])?);
                term.read_pixel(self.environment.machine(*phase), &x, &y)?
            }
            _ => unreachable!("the callers evaluate every other node"),
        };
        Ok(value.into())
    }

    fn evaluate_binding(&mut self, term: &Term, index: usize) -> Value<I> {
        if let Some(Some(value)) = self.binding_values.get(index) {
            return Ok(value.clone());
        }
        let bindings = &self.expression.bindings;
        let value = self.evaluate(&bindings[index].term).map_err(|error| {
            Box::new(error.within_definition(&bindings[index].name, term.span.clone()))
        })?;
        self.binding_values.resize(bindings.len(), None);
        self.binding_values[index] = Some(value.clone());
        Ok(value)
    }
}

impl Term {
    /// Coordinates count from the corner of the display, so the border has negative ones.
    fn read_pixel<I: Integer>(&self, machine: &dyn Machine, x: &I, y: &I) -> Value<i64> {
        let framebuffer = machine
            .framebuffer()
            .ok_or_else(|| self.error("this machine has no picture"))?;
        let offset =
            |origin: usize, by: &I| origin.checked_add_signed(isize::try_from(by.narrow()?).ok()?);
        let colour = offset(framebuffer.display.y, y)
            .and_then(|row| framebuffer.pixels.chunks(framebuffer.width).nth(row))
            .and_then(|row| row.get(offset(framebuffer.display.x, x)?));
        let create_range_error = || self.error(&format!("({x}, {y}) is outside the picture"));
        Ok((*colour.ok_or_else(create_range_error)?).into())
    }

    #[cold]
    fn create_address_error(&self, value: &impl Integer) -> Box<ExpressionError> {
        self.error(&format!(
            "{value} is not an address: those run from 0 to $FFFF"
        ))
    }

    #[cold]
    fn error(&self, message: &str) -> Box<ExpressionError> {
        Box::new(ExpressionError::new(message, self.span.clone()))
    }
}
