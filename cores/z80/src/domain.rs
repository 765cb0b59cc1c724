//! The bus as the instructions see it: in any value domain.

use beamcheck_ir::{Concrete, Domain};

use crate::tables::FlagDomain;
use crate::{Bus, InterruptMode, State};

pub type Flags<T> = <T as DomainBus>::Domain;
pub type Bit<T> = <Flags<T> as Domain>::Bit;
pub type Byte<T> = <Flags<T> as Domain>::Byte;
pub type Word<T> = <Flags<T> as Domain>::Word;
pub type Registers<T> = State<Bit<T>, Byte<T>, Word<T>, <T as DomainBus>::InterruptMode>;

/// Defines the trait, and implements it for every [`Bus`] by its methods of the same names.
macro_rules! domain_bus {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        /// [`Bus`], with the addresses and data of a [`Domain`]. An opcode is always known.
        pub trait DomainBus {
            type Domain: FlagDomain;
            type InterruptMode: From<InterruptMode>;

            /// The value of an opcode that was read as an operand: the last byte of `DD CB d op`.
            fn resolve_opcode(&mut self, byte: Byte<Self>) -> u8;
            $(fn $name(&mut self, $($parameter: $type),*) $(-> $result)?;)*
        }

        impl<B: Bus + ?Sized> DomainBus for B {
            type Domain = Concrete;
            type InterruptMode = InterruptMode;

            #[inline(always)]
            fn resolve_opcode(&mut self, byte: u8) -> u8 {
                byte
            }
            $(
                #[inline(always)]
                fn $name(&mut self, $($parameter: $type),*) $(-> $result)? {
                    Bus::$name(self, $($parameter),*)
                }
            )*
        }
    };
}

domain_bus! {
    fn fetch(address: Word<Self>, refresh: Word<Self>) -> u8;
    fn read(address: Word<Self>) -> Byte<Self>;
    fn read_operand(address: Word<Self>) -> Byte<Self>;
    fn write(address: Word<Self>, value: Byte<Self>);
    fn input(port: Word<Self>) -> Byte<Self>;
    fn output(port: Word<Self>, value: Byte<Self>);
    fn idle(address: Word<Self>, t_states: u8);
    fn reti();
    fn interrupt_page_changed(old: Byte<Self>, new: Byte<Self>);
    fn due() -> bool;
    fn before_instruction(pc: Word<Self>) -> bool;
}
