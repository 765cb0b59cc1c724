//! The entry points, with each call's timing and output registers.

use beamcheck_z80::flag;

use super::channels::Stream;
use super::context::Firmware;
use super::keyboard::{BREAK_ROW, INTERRUPT_TAIL, KEYPAD_TAIL};
use super::reports::{INVALID_COLOUR, OUT_OF_MEMORY, OUT_OF_RANGE};
use super::rom::{CHANNEL_RETURN, CLS, IN_CALL, KEY_SCAN, KEYBOARD, RESET};
use super::screen::{self, attribute_address, bitmap_address};
use super::variables::{BORDCR, ERR_NR, FLAGS, MEMBOT, NEW_KEY, STKBOT, STKEND};
use crate::spectrum::firmware_state::Step;
use crate::z80_firmware::flags::{after_bit_test, after_logic};
use crate::z80_firmware::{CLOBBERED, CLOBBERED_BYTE, CallResult};
use crate::{Fault, Machine};

// The entry points, by their usual names.
const PRINT_A: u16 = 0x0010;
const MASK_INT: u16 = 0x0038;
/// Where KEYBOARD's call of KEY-SCAN returns to.
const KEYBOARD_TAIL: u16 = 0x02C2;
const K_TEST: u16 = 0x031E;
const K_DECODE: u16 = 0x0333;
const BEEPER: u16 = 0x03B5;
const SA_LD_RET: u16 = 0x053F;
const LD_BYTES: u16 = 0x0556;
/// LD-BYTES with its arguments in AF', and without SA/LD-RET after it.
const LD_BYTES_BODY: u16 = 0x0562;
const LD_EDGE_2: u16 = 0x05E3;
const LD_EDGE_1: u16 = 0x05E7;
const PO_GR_1: u16 = 0x0B38;
const TEMPS: u16 = 0x0D4D;
const CL_ALL: u16 = 0x0DAF;
const CL_SC_ALL: u16 = 0x0DFE;
const CL_SCROLL: u16 = 0x0E00;
const CL_LINE: u16 = 0x0E44;
const CL_ADDR: u16 = 0x0E9B;
/// CL-ADDR for the row in A.
const CL_ADDR_A: u16 = 0x0E9E;
const PRINT_A_2: u16 = 0x15F2;
const CHAN_OPEN: u16 = 0x1601;
const OUT_NUM_1: u16 = 0x1A1B;
const CO_TEMP_PERMANENT: u16 = 0x1CAD;
pub const PAUSE_1: u16 = 0x1F3D;
/// After its HALT, where a snapshot may resume.
const PAUSE_TAIL: u16 = 0x1F3E;
const BREAK_KEY: u16 = 0x1F54;
const PR_STRING: u16 = 0x203C;
const BORDER_CHECKED: u16 = 0x2297;
const BORDER_A: u16 = 0x229B;
const PIXEL_ADD: u16 = 0x22AA;
/// PIXEL-ADD for a screen whose top line is y = A; for the line in A; and for the line in A and B.
const PIXEL_ADD_TOP: u16 = 0x22AC;
const PIXEL_ADD_A: u16 = 0x22B0;
const PIXEL_ADD_AB: u16 = 0x22B1;
const PLOT_SUB: u16 = 0x22E5;
pub const STACK_BC: u16 = 0x2D2B;
const PRINT_FP: u16 = 0x2DE3;

/// FP-CALC, BEEP, STK-STORE, STK-FETCH and STACK-A, which are not implemented.
const CALCULATOR_ENTRIES: [u16; 5] = [0x0028, 0x03F8, 0x2AB6, 0x2BF1, 0x2D28];

/// The calls in which the ROM reaches system variables through IY.
#[rustfmt::skip]
const NEEDS_IY: [u16; 15] = [
    PRINT_A, CLS, CL_ALL, CL_LINE, PRINT_A_2, CHAN_OPEN, OUT_NUM_1, PAUSE_1, PR_STRING, PLOT_SUB,
    PRINT_FP, K_DECODE, TEMPS, CL_SC_ALL, CL_SCROLL,
];

/// The length of a number on the calculator's stack.
const NUMBER_LENGTH: u16 = 5;
const SPEAKER: u8 = 0x10;
const MIC: u8 = 0x08;

impl Firmware<'_> {
    /// Starts or resumes the call of a CPU that has halted at `address`.
    pub(super) fn enter(&mut self, address: u16) -> CallResult {
        if address == CHANNEL_RETURN {
            self.return_from_channel();
        }
        if address == INTERRUPT_TAIL {
            let [de, bc, hl, af] = [(); 4].map(|()| self.pop());
            let cpu = &mut self.machine.cpu;
            ([cpu.de, cpu.bc, cpu.hl], [cpu.a, cpu.f]) = ([de, bc, hl], af.to_be_bytes());
        } else if address == KEYPAD_TAIL && self.machine.board.is_128k() {
            self.machine.cpu.ix = self.pop();
        }
        let cpu = self.machine.cpu;
        // An interrupt handler returns to the HALT after the one in which the CPU was waiting.
        if [IN_CALL, IN_CALL + 1, CHANNEL_RETURN].contains(&address) {
            let remaining = self.hle().calls.resume(cpu.sp);
            self.machine.busy_until =
                self.machine.now() + remaining.ok_or(Fault::MissingFirmware { address })?;
            return Ok(());
        }
        if cpu.iy != ERR_NR && NEEDS_IY.contains(&address) {
            self.report_unmodelled("a ROM call with IY changed from $5C3A");
        }
        self.hle().calls.start(cpu.sp);
        self.start_call(address)
    }

    /// The times leave out the 14 T-states of the HLE firmware's own HALT and RET.
    fn start_call(&mut self, address: u16) -> CallResult {
        let before = self.machine.cpu;
        let [b, c] = before.bc.to_be_bytes();
        match address {
            MASK_INT => {
                self.frame_interrupt();
                self.schedule(Step::EnableAndReturn);
            }
            KEY_SCAN => drop(self.scan_keys()),
            INTERRUPT_TAIL => {
                self.spend(36);
                self.schedule(Step::EnableAndReturn);
            }
            KEYPAD_TAIL if self.machine.board.is_128k() => self.spend(10),
            K_TEST => self.test_key(),
            K_DECODE if self.decode_key() => {}
            BREAK_KEY => {
                self.schedule(Step::Delay(10));
                self.schedule(Step::TestBreak(BREAK_ROW));
            }
            KEYBOARD | KEYBOARD_TAIL => {
                let is_new_key = self.read_keyboard();
                self.use_stack(if is_new_key { 4 } else { 2 });
            }
            BEEPER => self.start_beep(),
            PAUSE_1 => self.await_pause_frame(),
            PAUSE_TAIL => self.count_pause(),
            PRINT_A | PRINT_A_2 => self.schedule_print(before.a, 0),
            PR_STRING => self.print_string(),
            OUT_NUM_1 if before.bc < 10_000 => {
                // The ROM divides by repeated subtraction.
                let quotients = [1000, 100, 10].map(|power| u32::from(before.bc / power % 10));
                self.spend(390 + 27 * quotients.iter().sum::<u32>());
                self.print_number(before.bc, if before.bc < 10 { 6 } else { 8 });
                self.machine.cpu.f = 0;
                self.machine.cpu.bc = (-10_i16).cast_unsigned();
            }
            STACK_BC => self.push_number(before.bc)?,
            PRINT_FP => self.print_stacked_number()?,
            CHAN_OPEN => {
                self.open(Stream(before.a))?;
                self.spend(530);
            }
            CLS => self.clear_screen()?,
            CL_ALL => self.clear_all()?,
            CL_LINE if (1..=screen::ROWS).contains(&b) => {
                self.clear_rows(b);
                self.finish_clearing(b);
            }
            CL_SC_ALL | CL_SCROLL if address == CL_SC_ALL || (1..screen::ROWS).contains(&b) => {
                self.scroll(if address == CL_SC_ALL {
                    screen::ROWS - 1
                } else {
                    b
                });
                self.finish_clearing(1);
            }
            CL_ADDR => self.locate_row(screen::ROWS.wrapping_sub(b), 56),
            CL_ADDR_A => self.locate_row(before.a, 45),
            PO_GR_1 => {
                self.build_block_graphic(b);
                self.set_af(self.get(MEMBOT + 7), flag::Z | flag::N);
                (self.machine.cpu.bc, self.machine.cpu.hl) = (CLOBBERED & 0xFF00, MEMBOT + 8);
                self.use_stack(2);
                self.spend(361);
            }
            TEMPS => {
                self.reset_temporary_colours();
                self.spend(130);
            }
            CO_TEMP_PERMANENT => {
                self.make_colours_permanent();
                self.spend(84);
            }
            BORDER_CHECKED if before.a >= 8 => return Err(INVALID_COLOUR),
            BORDER_A | BORDER_CHECKED => {
                if address == BORDER_CHECKED {
                    self.schedule(Step::Delay(14));
                }
                self.set_border(before.a);
                let colours = self.get(BORDCR);
                let is_light = colours & 0x20 != 0;
                let tested = after_bit_test(true) | colours & flag::C;
                self.set_af(
                    colours,
                    if is_light {
                        tested
                    } else {
                        after_logic(colours)
                    },
                );
                self.schedule(Step::Delay(if is_light { 49 } else { 51 }));
            }
            PIXEL_ADD => self.locate_pixel(Self::to_pixel_line(b)?, 118),
            PIXEL_ADD_TOP => self.locate_pixel(before.a.checked_sub(b).ok_or(OUT_OF_RANGE)?, 111),
            PIXEL_ADD_A => self.locate_pixel(before.a, 97),
            PIXEL_ADD_AB => {
                self.locate_pixel(before.a & 0xC0 | b & 0x3F, 93);
                self.machine.cpu.bc = before.bc;
            }
            PLOT_SUB => self.plot(c, b)?,
            LD_BYTES if !self.machine.board.tape.has_ended() => {
                self.load_bytes(u16::from_be_bytes([before.a, before.f]))?;
                self.finish_load()?;
            }
            LD_BYTES_BODY if !self.machine.board.tape.has_ended() => {
                self.load_bytes(before.af_alt)?
            }
            SA_LD_RET => {
                self.use_stack(2);
                self.spend(90);
                self.finish_load()?;
            }
            _ if CALCULATOR_ENTRIES.contains(&address) => {
                let feature = "the floating-point calculator";
                return Err(Fault::MissingFeature { feature });
            }
            LD_EDGE_1 => self.await_edges(1),
            LD_EDGE_2 => self.await_edges(2),
            _ if address == RESET + 1 => return Err(Fault::MissingFirmware { address: RESET }),
            _ => return Err(Fault::MissingFirmware { address }),
        }
        Ok(())
    }

    /// Leaves what CL-LINE does after it has cleared `row_count` rows.
    fn finish_clearing(&mut self, row_count: u8) {
        self.use_stack(6);
        self.set_af(
            self.get_blank_colours(),
            if self.is_lower_open() { 0 } else { flag::Z },
        );
        let end = attribute_address(screen::ROWS, 0);
        let cpu = &mut self.machine.cpu;
        (cpu.bc, cpu.de, cpu.hl) = (u16::from_be_bytes([row_count, 33]), end, end - 1);
    }

    /// Puts the address of `row` in HL and its number in D, in `t_states`.
    fn locate_row(&mut self, row: u8, t_states: u32) {
        let address = bitmap_address(row.wrapping_mul(8), 0);
        let [high, _] = address.to_be_bytes();
        self.set_af(high, after_logic(high));
        let cpu = &mut self.machine.cpu;
        (cpu.de, cpu.hl) = (u16::from_be_bytes([row, cpu.de as u8]), address);
        self.schedule(Step::Delay(t_states));
    }

    /// Puts the address of the pixel at x = C of `line` in HL and its position in A, in `t_states`.
    fn locate_pixel(&mut self, line: u8, t_states: u32) {
        let x = self.machine.cpu.bc as u8;
        self.set_af(x % 8, after_logic(x % 8) | flag::H);
        let cpu = &mut self.machine.cpu;
        (cpu.bc, cpu.hl) = (u16::from_be_bytes([line, x]), bitmap_address(line, x / 8));
        self.schedule(Step::Delay(t_states));
    }

    /// STACK-BC: puts `number` on the calculator's stack, in the form of a small integer.
    fn push_number(&mut self, number: u16) -> CallResult {
        /// The ROM keeps this much free between the calculator's stack and the CPU's.
        const MARGIN: u16 = 80;
        let start = self.word(STKEND);
        let end = start.saturating_add(NUMBER_LENGTH);
        if end.saturating_add(MARGIN) >= self.machine.cpu.sp {
            return Err(OUT_OF_MEMORY);
        }
        let [low, high] = number.to_le_bytes();
        for (address, byte) in (start..).zip([0, 0, low, high, 0]) {
            self.set(address, byte);
        }
        self.set_word(STKEND, end);
        self.clobber_calculator_state();
        self.set_af(CLOBBERED_BYTE, CLOBBERED_BYTE & !flag::C);
        let cpu = &mut self.machine.cpu;
        (cpu.iy, cpu.de, cpu.hl) = (ERR_NR, end, start);
        self.use_stack(12);
        self.spend(790);
        Ok(())
    }

    /// PRINT-FP, for a whole number from 0 to 65535.
    fn print_stacked_number(&mut self) -> CallResult {
        let start = self.word(STKEND).wrapping_sub(NUMBER_LENGTH);
        if start < self.word(STKBOT) || self.word(start) != 0 {
            return Err(Fault::MissingFirmware { address: PRINT_FP });
        }
        let number = self.word(start.wrapping_add(2));
        self.set_word(STKEND, start);
        self.clobber_calculator_state();
        let (t_states, depth) = if number == 0 {
            (3_000, 16)
        } else {
            self.machine.cpu.bc_alt = 0x0100;
            (24_500, 18)
        };
        self.use_stack(depth);
        (0..t_states / 500).for_each(|_| self.spend(500));
        self.print_number(number, 2);
        if number > 0 {
            self.schedule(Step::SetAf(0, after_logic(0) | flag::H));
        }
        Ok(())
    }

    fn clobber_calculator_state(&mut self) {
        self.hle().has_used_calculator = true;
        let cpu = &mut self.machine.cpu;
        [cpu.bc, cpu.de, cpu.hl, cpu.de_alt] = [CLOBBERED; 4];
    }

    /// BEEPER: DE + 1 cycles of a square wave, with 4 × HL + 118 T-states between edges and
    /// interrupts off. Until it ends, C holds the byte for the port.
    fn start_beep(&mut self) {
        let latch = self.get(BORDCR) >> 3 & 7 | MIC;
        let cpu = &mut self.machine.cpu;
        (cpu.iff1, cpu.iff2, cpu.bc) = (false, false, latch.into());
        // The first edge comes almost at once.
        self.schedule(Step::Delay(205));
        self.schedule(Step::BeeperEdge);
    }

    pub(super) fn toggle_speaker(&mut self) {
        let latch = self.machine.cpu.bc as u8 ^ SPEAKER;
        self.output(latch);
        let cpu = &mut self.machine.cpu;
        let [coarse, fine] = cpu.hl.to_be_bytes();
        cpu.bc = u16::from_be_bytes([coarse, latch]);
        if latch & SPEAKER == 0 && cpu.de == 0 {
            cpu.hl = u16::from_be_bytes([coarse, fine / 4]);
            cpu.ix = 0x03D4 - u16::from(fine % 4);
            self.set_af(0, after_logic(0));
            self.schedule(Step::Delay(43));
            self.schedule(Step::EnableAndReturn);
        } else {
            cpu.de -= u16::from(latch & SPEAKER == 0);
            // The port cycle has taken four T-states.
            let half_period = 4 * u32::from(cpu.hl) + 118 - 4;
            self.schedule(Step::Delay(half_period));
            self.schedule(Step::BeeperEdge);
        }
    }

    /// PAUSE: waits for BC interrupts, or forever if that is 0, or until a key is pressed.
    fn await_pause_frame(&mut self) {
        self.schedule(Step::AwaitInterrupt);
        self.schedule(Step::CountPause);
    }

    pub(super) fn count_pause(&mut self) {
        let frame_count = self.machine.cpu.bc;
        let [high, low] = frame_count.wrapping_sub(1).to_be_bytes();
        self.machine.cpu.bc = frame_count.saturating_sub(1);
        if frame_count == 1 {
            self.set_af(0, after_logic(0));
        } else if self.get(FLAGS) & NEW_KEY != 0 {
            self.set_af((high & low).wrapping_add(1), after_bit_test(true));
        } else {
            return self.await_pause_frame();
        }
        self.set_flag(FLAGS, NEW_KEY, false);
        self.spend(if frame_count == 1 { 45 } else { 90 });
    }
}
