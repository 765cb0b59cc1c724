//! The syntax and the expressions of Sinclair BASIC, as far as loaders use them.

mod expression;
mod lexer;

pub use expression::{Environment, reduce};
pub use lexer::*;
