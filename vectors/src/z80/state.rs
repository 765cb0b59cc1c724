//! Between a case's registers and a [`Z80`].

use beamcheck_z80::{InterruptMode, Z80};

use crate::registers::Register::*;
use crate::registers::Registers;

pub(super) fn cpu(given: &Registers) -> Z80 {
    let pair = |high, low| u16::from_be_bytes([given.byte(high), given.byte(low)]);
    let flag = |register| given.word(register) != 0;
    Z80 {
        a: given.byte(A),
        f: given.byte(F),
        bc: pair(B, C),
        de: pair(D, E),
        hl: pair(H, L),
        af_alt: given.word(AfAlt),
        bc_alt: given.word(BcAlt),
        de_alt: given.word(DeAlt),
        hl_alt: given.word(HlAlt),
        ix: given.word(Ix),
        iy: given.word(Iy),
        sp: given.word(Sp),
        pc: given.word(Pc),
        wz: given.word(Wz),
        i: given.byte(I),
        r: given.byte(R),
        iff1: flag(Iff1),
        iff2: flag(Iff2),
        im: match given.word(Im) {
            0 => InterruptMode::Zero,
            1 => InterruptMode::One,
            _ => InterruptMode::Two,
        },
        q: given.byte(Q),
        after_ei: flag(Ei),
        after_ld_a_ir: flag(P),
        halted: flag(Halted),
        ..Z80::default()
    }
}

pub(super) fn registers(cpu: &Z80) -> Registers {
    let mut found = Registers::default();
    for (high, low, value) in [(B, C, cpu.bc), (D, E, cpu.de), (H, L, cpu.hl)] {
        found.set_pair(high, low, value);
    }
    let words = [
        (AfAlt, cpu.af_alt),
        (BcAlt, cpu.bc_alt),
        (DeAlt, cpu.de_alt),
        (HlAlt, cpu.hl_alt),
        (Ix, cpu.ix),
        (Iy, cpu.iy),
        (Sp, cpu.sp),
        (Pc, cpu.pc),
        (Wz, cpu.wz),
    ];
    let bytes = [
        (A, cpu.a),
        (F, cpu.f),
        (I, cpu.i),
        (R, cpu.r),
        (Q, cpu.q),
        (Im, cpu.im as u8),
    ];
    let flags = [
        (Iff1, cpu.iff1),
        (Iff2, cpu.iff2),
        (Ei, cpu.after_ei),
        (P, cpu.after_ld_a_ir),
        (Halted, cpu.halted),
    ];
    found.set_all(words);
    found.set_all(bytes);
    found.set_all(flags);
    found
}
