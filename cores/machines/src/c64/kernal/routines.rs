//! The routine that each entry point dispatches to.

use super::addresses::{
    AFTER_STATEMENT, AFTER_SYS, CLOSE_CHANNELS_FOR_STOP, CONTROL_TAPE_MOTOR, DEFAULT_DECODER,
    ECHO_KEY, PRINT_NEXT_CHARACTER, PRINT_READY, TEST_STOP_FOR_NMI, WAIT_FOR_FRAME_START,
    WAIT_FOR_KEY, WARM_START,
};
use super::call::Call;
use super::{basic, editor, keys, lines, reset, system};

pub type Routine = fn(&mut Call<'_, '_>);

/// In ascending order.
const ROUTINES: &[(u16, Routine)] = &[
    (AFTER_STATEMENT, basic::continue_program),
    (0xAB1E, basic::print_text),
    (0xBDCD, basic::print_number),
    (AFTER_SYS, basic::return_from_sys),
    (PRINT_READY + 3, basic::start_prompt),
    (ECHO_KEY + 3, basic::wait_for_key),
    (WAIT_FOR_KEY + 6, basic::handle_prompt_key),
    (0xE505, lines::get_screen_size),
    (0xE50A, lines::plot),
    (0xE544, lines::clear_screen),
    (0xE566, lines::move_home),
    (0xE56C, lines::locate_cursor),
    (0xE716, editor::print_character),
    (0xEA24, lines::update_colour_pointer),
    (0xEA34, editor::blink_cursor),
    (CONTROL_TAPE_MOTOR, system::control_tape_motor),
    (0xEA87, keys::scan_keyboard),
    (0xEAE0, keys::decode_key),
    (DEFAULT_DECODER, keys::select_table),
    (PRINT_NEXT_CHARACTER + 3, basic::continue_text),
    (CLOSE_CHANNELS_FOR_STOP + 5, keys::flush_buffer),
    (TEST_STOP_FOR_NMI + 3, system::finish_restore_key),
    (WAIT_FOR_FRAME_START + 5, system::detect_video_standard),
    (0xF13E, keys::get_key),
    (0xF1CA, editor::write_to_channel),
    (0xF333, system::close_channels),
    (0xF69B, system::count_jiffy),
    (0xF6DD, system::read_jiffies),
    (0xF6E4, system::set_jiffies),
    (0xF6ED, keys::test_stop),
    (0xFD02, reset::find_cartridge),
    (0xFD15, system::reset_vectors),
    (0xFD50, reset::test_memory),
    (0xFDA3, system::reset_devices),
    (0xFE25, reset::access_memory_top),
    (0xFE34, reset::access_memory_bottom),
    (0xFE4C, system::handle_nmi),
    (WARM_START, system::handle_break),
    (0xFF5B, system::reset_screen),
];

pub fn find_routine(address: u16) -> Option<Routine> {
    let index = ROUTINES.binary_search_by_key(&address, |&(entry, _)| entry);
    index.ok().map(|index| ROUTINES[index].1)
}
