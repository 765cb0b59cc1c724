//! What depends on the video standard, outside the VIC-II.

use beamcheck_machines::VideoStandard::{self, Ntsc, Pal};
use beamcheck_machines::{Cycles, Options};
use rstest::rstest;

use crate::fixture::{C64, Fixture};
use crate::machine_ext::MachineExt;

fn start(video: VideoStandard, source: &str) -> Fixture {
    let options = Options {
        video,
        ..Options::default()
    };
    C64.start_with(source, &options)
}

#[rstest]
#[case(Pal, 985_248, 19_656, 272, 35)]
#[case(Ntsc, 1_022_727, 17_095, 247, 23)]
fn the_clock_and_the_frame_follow_the_standard(
    #[case] video: VideoStandard,
    #[case] cycles_per_second: u32,
    #[case] frame_cycles: u64,
    #[case] height: usize,
    #[case] display_top: usize,
) {
    let mut fixture = start(video, "");
    assert_eq!(fixture.cycles_per_second(), Some(cycles_per_second));
    fixture.run_frames(3);
    assert_eq!(
        (fixture.frames(), fixture.frame_end()),
        (3, Some(Cycles(4 * frame_cycles)))
    );
    let framebuffer = fixture.framebuffer().unwrap();
    assert_eq!(
        (framebuffer.pixels.len(), framebuffer.display.y),
        (384 * height, display_top)
    );
}

/// The firmware finds the standard at boot, and again in CINT.
#[rstest]
#[case(Pal, 1, 0x4025)]
#[case(Ntsc, 0, 0x4295)]
fn the_firmware_sets_its_flag_and_timer(
    #[case] video: VideoStandard,
    #[case] flag: u8,
    #[case] period: i64,
    #[values("", "lda #9; sta $02a6; sta $dc04; jsr $ff81")] source: &str,
) {
    let mut fixture = start(video, &format!("nop; {source}"));
    fixture.until("Done");
    assert_eq!(
        (fixture.peek(0x02A6), fixture.signal("cia1.latch_a")),
        (flag, period)
    );
}

/// The time of day expects 60 Hz unless a program tells it otherwise.
#[rstest]
#[case(Pal, [5, 2])]
#[case(Ntsc, [0, 3])]
fn the_time_of_day_counts_the_mains(
    #[case] video: VideoStandard,
    #[case] tenths_and_seconds: [u8; 2],
) {
    let mut fixture = start(video, "lda #0; sta $dd08");
    let second = u64::from(fixture.cycles_per_second().unwrap());
    fixture.run_for(3 * second + second / 25);
    assert_eq!(fixture.bytes(0xDD08, 2), tenths_and_seconds);
}

/// The split hides the rows from line 147 down.
#[rstest]
fn text_follows_a_raster_split(#[values(Pal, Ntsc)] video: VideoStandard) {
    let mut fixture = start(
        video,
        "sei; lda #1; sta $0400; sta $05b8; sta $05e0; sta $07c0
        Loop lda #146; - cmp $d012; bne -; lda #$5b; sta $d011; lda #$d8; sta $d016
        lda #252; - cmp $d012; bne -; lda #$1b; sta $d011; lda #$c8; sta $d016; jmp Loop",
    );
    fixture.run_frames(3);
    let text = fixture.screen_text();
    let rows = text
        .lines()
        .enumerate()
        .filter(|(_, row)| row.starts_with('A'));
    assert_eq!(Vec::from_iter(rows.map(|(index, _)| index)), [0, 11]);
}
