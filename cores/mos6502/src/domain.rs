//! The bus as the instructions see it: in any value domain.

use beamcheck_ir::{Concrete, Domain};

use crate::{Bus, Cycle, InterruptLines};

pub(crate) type Bit<B> = <<B as DomainBus>::Domain as Domain>::Bit;
pub(crate) type Byte<B> = <<B as DomainBus>::Domain as Domain>::Byte;
pub(crate) type Word<B> = <<B as DomainBus>::Domain as Domain>::Word;

/// Defines the trait, and implements it for every [`Bus`] by its methods of the same names.
macro_rules! domain_bus {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        /// [`Bus`], with the addresses and data of a [`Domain`]. An opcode is always known.
        pub(crate) trait DomainBus: Sized {
            type Domain: Domain;
            const ANE_CONSTANT: u8;
            $(fn $name(&mut self, $($parameter: $type),*) $(-> $result)?;)*
        }

        impl<B: Bus> DomainBus for B {
            type Domain = Concrete;
            const ANE_CONSTANT: u8 = <B as Bus>::ANE_CONSTANT;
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
    fn fetch(address: Word<Self>) -> u8;
    fn read(address: Word<Self>) -> Byte<Self>;
    fn read_operand(address: Word<Self>) -> Byte<Self>;
    fn read_dummy(address: Word<Self>);
    fn read_before_page_fixup(address: Word<Self>, fixed_address: Word<Self>);
    fn write(address: Word<Self>, value: Byte<Self>);
    fn write_dummy(address: Word<Self>, value: Byte<Self>);
    fn now() -> Cycle;
    fn due() -> bool;
    fn lower_deadline(time: Cycle);
    fn lines() -> Option<&mut InterruptLines>;
    fn before_instruction(pc: Word<Self>) -> bool;
    fn interrupt();
}
