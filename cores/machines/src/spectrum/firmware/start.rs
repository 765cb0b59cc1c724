//! The state in which BASIC leaves the machine.

use beamcheck_z80::{InterruptMode, Z80};

use super::calls::STACK_BC;
use super::context::Firmware;
use super::keyboard;
use super::rom::{FONT, ROM};
use super::variables::{
    ATTR_P, BORDCR, CHANS, CHARS, DF_SZ, ERR_NR, ERR_SP, FLAGS, IN_128_BASIC, KSTATE, LAST_K, MEM,
    MEMBOT, P_POSN, P_RAMT, PR_CC, PRINTER_BUFFER, PROG, PROGRAM, RAMTOP, RASP, REPDEL, REPPER,
    STKBOT, STKEND, TVDATA, UDG, UDG_AREA,
};

/// The lowest `CLEAR` that leaves BASIC enough memory for a command.
pub const MIN_RAMTOP: u16 = 23_999;
/// HL' during `USR`: the calculator's next instruction.
pub const CALCULATOR_POINTER: u16 = 0x2758;

/// A BASIC statement that calls machine code.
#[derive(Clone, Copy)]
pub struct UserCall {
    pub entry: u16,
    /// The length of the BASIC program with its variables, and of the typed command.
    pub basic_length: u16,
    /// The number of `GO SUB`s that have not returned.
    pub subroutine_depth: u16,
    /// Whether it is a colour statement, which has one more return address on the stack.
    pub is_colour: bool,
}

impl Firmware<'_> {
    /// Leaves memory as it is at BASIC's prompt.
    pub fn initialise(&mut self) {
        for (variable, value) in [
            (KSTATE, keyboard::FREE),
            (KSTATE + 4, keyboard::FREE),
            (LAST_K, b'\r'),
            (REPDEL, 35),
            (REPPER, 5),
            (RASP, 64),
            (ERR_NR, 0xFF),
            (FLAGS, 0xCC),
            (BORDCR, 0x38),
            (DF_SZ, 2),
            (P_POSN, 33),
            (ATTR_P, 0x38),
        ] {
            self.set(variable, value);
        }
        for (variable, value) in [
            (CHARS, FONT - 0x100),
            (PROG, PROGRAM),
            (MEM, MEMBOT),
            (UDG, UDG_AREA),
            (PR_CC, PRINTER_BUFFER),
            (RAMTOP, UDG_AREA - 1),
            (P_RAMT, u16::MAX),
        ] {
            self.set_word(variable, value);
        }
        let letters = &ROM[usize::from(FONT) + 8 * usize::from(b'A' - b' ')..];
        for (address, &byte) in (UDG_AREA..=u16::MAX).zip(letters) {
            self.set(address, byte);
        }
        self.initialise_channels();
        self.run_untimed(Self::clear_screen)
            .expect("the channels and DF_SZ have just been set");
    }

    /// Leaves a 128K as its menu's Tape Loader does before it loads.
    pub fn select_tape_loader(&mut self) {
        if self.machine.board.is_128k() {
            self.hle().is_128_basic = true;
            self.set_flag(FLAGS, IN_128_BASIC, true);
            self.set(REPPER, 2);
            // The menu's last control code was AT.
            self.set(TVDATA, 22);
            self.set(P_POSN, 0);
            self.set_word(PR_CC, 0);
            // The printer's channel leads to the editor ROM.
            let record = self.word(CHANS) + 15;
            self.set_word(record, 0x5B34);
            self.set_word(record + 2, 0x5B2F);
        }
    }

    /// Leaves the CPU at the first instruction of the code that `call` calls.
    pub fn call_user(&mut self, call: UserCall) {
        /// The return address in the calculator, which makes the call.
        const RE_ENTRY: u16 = 0x3365;
        let ramtop = self.word(RAMTOP);
        let stack_top = ramtop.wrapping_sub(call.subroutine_depth.wrapping_mul(3));
        let sp = stack_top.wrapping_sub(if call.is_colour { 25 } else { 23 });
        self.set_word(sp, STACK_BC);
        self.set_word(sp.wrapping_add(2), RE_ENTRY);
        self.set_word(ERR_SP, stack_top.wrapping_sub(3));
        // The variables and the command each end with a marker.
        let workspace = (PROGRAM + 2).wrapping_add(call.basic_length);
        self.set_word(STKBOT, workspace);
        self.set_word(STKEND, workspace);
        let (previous, hle) = (self.machine.cpu, self.hle());
        let is_first_call = hle.exit_stack.is_none();
        hle.exit_stack = Some(sp.wrapping_add(2));
        hle.basic_stack = sp.wrapping_add(4)..ramtop.saturating_add(1);
        let [_, low] = call.entry.to_be_bytes();
        self.machine.cpu = Z80 {
            a: low,
            f: 0x54,
            bc: call.entry,
            de: workspace,
            hl: STACK_BC,
            af_alt: 0x0044,
            bc_alt: 0x1721,
            de_alt: 0x369B,
            hl_alt: CALCULATOR_POINTER,
            ix: 0x03D4,
            iy: ERR_NR,
            sp,
            pc: call.entry,
            wz: call.entry,
            i: 0x3F,
            im: InterruptMode::One,
            iff1: true,
            iff2: true,
            ..Z80::default()
        };
        if !is_first_call {
            // BASIC leaves these as the previous call did.
            let cpu = &mut self.machine.cpu;
            (cpu.i, cpu.im, cpu.r) = (previous.i, previous.im, previous.r);
            (cpu.iff1, cpu.iff2) = (previous.iff1, previous.iff2);
        }
    }
}
