//! The Atari 7800.

mod cartridges;
mod hardware;
mod map;
mod mappers;
mod pokey;
mod random;
mod riot;
mod timing;
