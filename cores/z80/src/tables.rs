//! Flags that depend on one byte, or on the carries of one addition: as formulas for any domain,
//! and as tables of those formulas, computed at compile time, for the concrete one.

use beamcheck_ir::prelude::*;
use beamcheck_ir::{Concrete, ConcreteSum, Domain, Integer};

use crate::flag::{C, H, N, PV, S, X, Y, Z};

pub type ByteSum<D> = <<D as Domain>::Byte as Integer<D>>::Sum;
pub type WordSum<D> = <<D as Domain>::Word as Integer<D>>::Sum;

pub trait FlagDomain: Domain {
    /// S, Z, 5 and 3 of a result.
    fn of_result(result: Self::Byte) -> Self::Byte {
        result & (S | Y | X) | result.is_zero().to_mask(Z)
    }

    /// The same with its parity.
    fn of_logic(result: Self::Byte) -> Self::Byte {
        Self::of_result(result) | result.has_even_parity().to_mask(PV)
    }

    /// All but C, after an INC with this result.
    fn of_increment(result: Self::Byte) -> Self::Byte {
        let half_carry = (result & 0x0F).is_zero().to_mask(H);
        Self::of_result(result) | half_carry | result.equals(0x80.into()).to_mask(PV)
    }

    /// All but C, after a DEC with this result.
    fn of_decrement(result: Self::Byte) -> Self::Byte {
        let half_borrow = (result & 0x0F).equals(0x0F.into()).to_mask(H);
        Self::of_result(result) | N | half_borrow | result.equals(0x7F.into()).to_mask(PV)
    }

    /// H, V and C of an 8-bit sum or difference.
    fn of_byte_carries(sum: ByteSum<Self>) -> Self::Byte {
        sum.carry_from(4).to_mask(H) | sum.overflow().to_mask(PV) | sum.carry().to_mask(C)
    }

    /// H, V and C of a 16-bit sum or difference.
    fn of_word_carries(sum: WordSum<Self>) -> Self::Byte {
        sum.carry_from(12).to_mask(H) | sum.overflow().to_mask(PV) | sum.carry().to_mask(C)
    }
}

impl FlagDomain for Concrete {
    #[inline(always)]
    fn of_result(result: u8) -> u8 {
        TABLES.result[usize::from(result)]
    }

    #[inline(always)]
    fn of_logic(result: u8) -> u8 {
        TABLES.logic[usize::from(result)]
    }

    #[inline(always)]
    fn of_increment(result: u8) -> u8 {
        TABLES.increment[usize::from(result)]
    }

    #[inline(always)]
    fn of_decrement(result: u8) -> u8 {
        TABLES.decrement[usize::from(result)]
    }

    #[inline(always)]
    fn of_byte_carries(sum: ConcreteSum) -> u8 {
        TABLES.carries[sum.carries() as usize & 0x1FF]
    }

    #[inline(always)]
    fn of_word_carries(sum: ConcreteSum) -> u8 {
        TABLES.carries[(sum.carries() >> 8) as usize & 0x1FF]
    }
}

/// One block, so that one host register reaches every table.
const TABLES: &Tables = &Tables::new();

struct Tables {
    result: [u8; 256],
    logic: [u8; 256],
    increment: [u8; 256],
    decrement: [u8; 256],
    /// By `left ^ right ^ result`: bit n of that is the carry or borrow into bit n.
    carries: [u8; 512],
}

const fn flag_if(condition: bool, flag: u8) -> u8 {
    if condition { flag } else { 0 }
}

impl Tables {
    const fn new() -> Self {
        let mut flags = Self {
            result: [0; 256],
            logic: [0; 256],
            increment: [0; 256],
            decrement: [0; 256],
            carries: [0; 512],
        };
        let mut index = 0;
        while index < 256 {
            let byte = index as u8;
            let result = byte & (S | Y | X) | flag_if(byte == 0, Z);
            flags.result[index] = result;
            flags.logic[index] = result | flag_if(byte.count_ones().is_multiple_of(2), PV);
            flags.increment[index] =
                result | flag_if(byte & 0x0F == 0, H) | flag_if(byte == 0x80, PV);
            flags.decrement[index] =
                result | N | flag_if(byte & 0x0F == 0x0F, H) | flag_if(byte == 0x7F, PV);
            // Overflow is a carry into bit 7 that differs from the carry out of it.
            flags.carries[index] = byte & H | flag_if(byte >= 0x80, PV);
            flags.carries[index + 256] = byte & H | flag_if(byte < 0x80, PV) | C;
            index += 1;
        }
        flags
    }
}
