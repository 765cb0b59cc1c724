//! Calling a routine without the machine's chips.

use std::hash::{DefaultHasher, Hasher};

use beamcheck_machines::CallEnd::{DeviceAccess, Returned, Timeout};
use beamcheck_machines::{
    Access, CallEnd, Caller, CoverPointSet, Cpu, Cycles, Effects, EventKind, Fault, Machine,
    Region, RegisterId, Sandbox, StopReason, WatchFlags, WatchpointTable,
};
use rstest::rstest;

use crate::fixture::{ATARI7800, BARE_6502, BARE_Z80, C64, EINSTEIN, Fixture, SPECTRUM, Target};
use crate::machine_ext::MachineExt;

const TIMEOUT: Cycles = Cycles(1000);

/// Makes a program a routine that was called from the label `from`.
fn enter_routine(fixture: &mut Fixture, from: &str, cover_points: &[&str]) -> Sandbox {
    let mut cpu = fixture.cpu();
    let routine = cpu.pc();
    cpu.set_pc(fixture.label(from));
    let caller = Caller::of(&cpu);
    assert_eq!(caller.pc(), fixture.label(from));
    for (address, byte) in cpu.call(routine) {
        fixture.poke(address, byte);
    }
    fixture.set_cpu(cpu);
    let cover_points = Vec::from_iter(cover_points.iter().map(|label| fixture.label(label)));
    Sandbox::new(&**fixture, caller, &cover_points)
}

fn sandbox(target: Target, source: &str) -> Sandbox {
    enter_routine(&mut target.start(source), "Done", &[])
}

#[rstest]
#[case(
    BARE_Z80,
    "ld hl,$9000; ld (hl),5; inc (hl); inc bc; ld a,(hl); out (1),a; push af; pop de; ret"
)]
#[case(
    BARE_6502,
    "ldx #2; lda #5; sta $20ff,x; inc $2101; ldy $20ff,x; pha; pla; rts"
)]
fn a_call_ends_as_on_the_machine(#[case] target: Target, #[case] source: &str) {
    let mut fixture = target.start(source);
    let mut sandbox = enter_routine(&mut fixture, "Done", &[]);
    let mut stepped = sandbox.clone_boxed();
    fixture.until("Done");
    assert_eq!(sandbox.call(TIMEOUT), (Returned, CoverPointSet::default()));
    assert_eq!(stepped.run(fixture.now(), None), StopReason::Time);
    for copy in [sandbox.clone_boxed(), stepped] {
        assert_eq!((copy.now(), copy.cpu()), (fixture.now(), fixture.cpu()));
        assert!(copy.bytes(0, 0x1_0000) == fixture.bytes(0, 0x1_0000));
    }
}

#[rstest]
#[case::loops(BARE_Z80, "Stay: jr Stay", Timeout)]
#[case::comes_back_without_its_stack(BARE_Z80, "", Timeout)]
#[case::halts(BARE_Z80, "halt", DeviceAccess)]
#[case::reads_a_port(BARE_Z80, "in a,(0); ret", DeviceAccess)]
#[case::writes_a_port(EINSTEIN, "out (8),a; ret", Returned)]
#[case::swaps_the_rom(EINSTEIN, "out ($24),a; ret", DeviceAccess)]
#[case::calls_the_stand_in(SPECTRUM, "rst $10; ret", DeviceAccess)]
#[case::reads_the_stand_in_and_its_font(SPECTRUM, "ld a,(0); ld a,($3D00); ret", Returned)]
#[case::jams(BARE_6502, "!byte 2", DeviceAccess)]
#[case::has_an_unstable_opcode(BARE_6502, "!byte $8b, 0; rts", DeviceAccess)]
#[case::reads_a_chip(C64, "lda $d012; rts", DeviceAccess)]
#[case::writes_a_chip(C64, "sta $d020; rts", Returned)]
#[case::passes_over_a_chip(C64, "ldx #2; lda $dfff,x; rts", Returned)]
#[case::switches_banks(C64, "sta $01; rts", DeviceAccess)]
#[case::reads_nothing(ATARI7800, "lda $3000; rts", DeviceAccess)]
#[case::ends_just_before_unmapped_memory(ATARI7800, "lda #$60; sta $27ff; jmp $27ff", Returned)]
#[case::has_an_unmapped_operand(ATARI7800, "lda #$4c; sta $27fe; jmp $27fe", DeviceAccess)]
#[case::moves_the_refresh_address(SPECTRUM, "ld i,a; ret", DeviceAccess)]
fn call_end_matches_routine(#[case] target: Target, #[case] source: &str, #[case] end: CallEnd) {
    // The padding keeps the run clear of the end of a cartridge.
    let mut fixture = target.start(&format!("{source}; Back; {}", "nop; ".repeat(20)));
    let mut sandbox = enter_routine(&mut fixture, "Back", &[]);
    let stop = sandbox.clone_boxed().run(Cycles(40), None);
    assert_eq!(
        stop == StopReason::Fault(Fault::NeedsChips),
        end == DeviceAccess
    );
    for _ in 0..2 {
        assert_eq!(sandbox.call(TIMEOUT).0, end);
        assert_eq!(sandbox.now() >= TIMEOUT, end == Timeout);
        sandbox.restart();
    }
}

#[rstest]
#[case(BARE_Z80, "in a,(0); in a,(0); Stay: jr Stay", 11)]
#[case(C64, "First lda $d012; Stay jmp Stay", 4)]
#[case(BARE_6502, "nop; !byte 2", 4)]
fn call_ends_at_device_access(#[case] target: Target, #[case] source: &str, #[case] cycles: u64) {
    let mut sandbox = sandbox(target, source);
    assert_eq!(
        sandbox.call(TIMEOUT),
        (DeviceAccess, CoverPointSet::default())
    );
    assert_eq!(sandbox.now(), Cycles(cycles));
}

#[rstest]
#[case(17, Timeout)]
#[case(25, Timeout)]
#[case(26, Returned)]
fn a_call_must_return_within_its_timeout(#[case] limit: u64, #[case] end: CallEnd) {
    assert_eq!(sandbox(BARE_Z80, "ds 4; ret").call(Cycles(limit)).0, end);
}

#[rstest]
#[case(1, [true, false, false, false])]
#[case(3, [true, true, true, true])]
fn cover_point_at_return_address_is_recorded(#[case] depth: u16, #[case] expected: [bool; 4]) {
    let mut fixture = BARE_Z80.start("Top: dec b; ret z; Deeper: call Top; Back: inc c; Last: ret");
    fixture.set_register("B", depth);
    let mut sandbox = enter_routine(
        &mut fixture,
        "Back",
        &["Top", "Deeper", "Back", "Last", "Done"],
    );
    let (end, reached) = sandbox.call(TIMEOUT);
    assert_eq!(
        (end, sandbox.cpu_ref().word(RegisterId::Bc)),
        (Returned, depth - 1)
    );
    assert_eq!(
        [0, 1, 2, 3].map(|cover_point| reached.contains(cover_point)),
        expected
    );
    let mut by_hand = CoverPointSet::default();
    (0..8)
        .filter(|turn| expected[turn % 4])
        .for_each(|turn| by_hand.insert(turn % 4));
    assert_eq!(reached, by_hand);
}

#[test]
fn all_cover_points_can_share_an_address() {
    let mut sandbox = enter_routine(
        &mut BARE_6502.start("Top rts"),
        "Done",
        &["Top"; CoverPointSet::MAX_COUNT],
    );
    let (_, reached) = sandbox.call(TIMEOUT);
    assert_eq!(
        (0..16)
            .filter(|&cover_point| reached.contains(cover_point))
            .count(),
        15
    );
}

#[test]
fn a_restart_undoes_all_but_presets() {
    let mut sandbox = sandbox(
        BARE_Z80,
        "ld hl,$9000; Next: inc (hl); djnz Next; ld c,(hl); ret",
    );
    sandbox.preset_byte(0x9000, 100);
    sandbox.cpu_mut().set_word(RegisterId::Bc, 20 << 8);
    sandbox.preset_cpu();
    let entry = sandbox.cpu();
    for _ in 0..2 {
        sandbox.poke(0x9001, 1);
        sandbox.call(TIMEOUT);
        assert_eq!(
            (sandbox.cpu().word(RegisterId::Bc), sandbox.peek(0x9001)),
            (120, 1)
        );
        assert_eq!(
            Vec::from_iter(sandbox.written_addresses()),
            [&[0x9001][..], &[0x9000; 20]].concat()
        );
        sandbox.restart();
        assert_eq!(
            (
                sandbox.cpu(),
                sandbox.now(),
                sandbox.written_addresses().count()
            ),
            (entry, Cycles(0), 0)
        );
        assert_eq!([sandbox.peek(0x9000), sandbox.peek(0x9001)], [100, 0]);
    }
    sandbox.set_cpu(Cpu::Z80(Default::default()));
    assert_eq!(sandbox.cpu().pc(), 0);
}

#[rstest]
#[case::mirrored(ATARI7800, 0x0080, &[0x0080, 0x2080], true)]
#[case::not_mirrored(ATARI7800, 0x2000, &[0x2000], true)]
#[case::under_a_rom(C64, 0xE000, &[], true)]
#[case::to_a_rom(SPECTRUM, 0x1000, &[], false)]
#[case::to_a_chip(C64, 0xD020, &[], false)]
#[case::over_a_stand_in_that_is_in_ram(EINSTEIN, 0xF000, &[0xF000], true)]
fn write_is_visible_at_expected_addresses(
    #[case] target: Target,
    #[case] address: u16,
    #[case] changed: &[u16],
    #[case] logged: bool,
) {
    let mut sandbox = sandbox(target, "");
    let before = sandbox.clone_boxed();
    let changes = |sandbox: &Sandbox| {
        Vec::from_iter((0..=u16::MAX).filter(|&at| sandbox.peek(at) != before.peek(at)))
    };
    // The second time, the log has room.
    for _ in 0..2 {
        sandbox.poke(address, 0x5A);
        assert_eq!(changes(&sandbox), changed);
        assert_eq!(
            Vec::from_iter(sandbox.written_addresses()),
            Vec::from_iter(logged.then_some(address))
        );
        sandbox.restart();
        assert!(changes(&sandbox).is_empty());
    }
}

#[test]
fn memory_map_matches_machine() {
    let sandbox = sandbox(C64, "");
    let regions = [Access::Read, Access::Write].map(|access| sandbox.region(0xE000, access));
    assert_eq!(regions, [Region::HleFirmware, Region::Ram(0xE000)]);
    assert_eq!(
        [1, 2, 0xD000, 0xDE00, 0xE000].map(|at| sandbox.can_read(at)),
        [false, true, false, false, true]
    );
}

#[test]
fn stepped_call_reports_watchpoints() {
    let (mut sandbox, mut watch) = (
        sandbox(BARE_Z80, "nop; ld ($9000),a; ret"),
        WatchpointTable::new(),
    );
    watch.set_flags(0x9000, WatchFlags::WRITE);
    assert_eq!(
        (sandbox.run(TIMEOUT, Some(&mut watch)), sandbox.now()),
        (StopReason::Watchpoint, Cycles(17))
    );
    assert_eq!(
        watch.events().next().unwrap().kind,
        EventKind::Write(0x9000, 0)
    );
    assert_eq!(sandbox.run(TIMEOUT, Some(&mut watch)), StopReason::Time);
}

/// The effects of the second call, which covers nothing new.
#[rstest]
#[case::ram(SPECTRUM, "ld ($9001),a; ret", Effects::NONE)]
#[case::watched_read(SPECTRUM, "ld a,($9000); ret", Effects::WATCHED_ACCESS)]
#[case::watched_read_after_write(SPECTRUM, "ld ($9000),a; ld a,($9000); ret", Effects::NONE)]
#[case::rom_write(SPECTRUM, "ld ($1000),a; ret", Effects::WATCHED_ACCESS)]
#[case::contended_read(SPECTRUM, "ld a,($5800); ret", Effects::SLOW_ACCESS)]
#[case::contended_write(SPECTRUM, "ld ($5800),a; ret", Effects::SLOW_ACCESS)]
#[case::port_write(SPECTRUM, "out ($fe),a; ret", Effects::CHIP_WRITE)]
#[case::enables_interrupts(SPECTRUM, "ei; ret", Effects::INTERRUPT_ENABLE)]
#[case::register_write(C64, "sta $d020; rts", Effects::CHIP_WRITE)]
#[case::riot_ram(ATARI7800, "lda $0480; rts", Effects::SLOW_ACCESS)]
fn effects_are_reported(#[case] target: Target, #[case] source: &str, #[case] expected: Effects) {
    let mut fixture = target.start(source);
    // A Spectrum's stack starts in contended memory.
    fixture.set_register("SP", 0xF0F0);
    let mut sandbox = enter_routine(&mut fixture, "Done", &[]);
    sandbox.watch(0x9000);
    sandbox.track_slow_addresses(&*fixture);
    for coverage in [Effects::NEW_COVERAGE, Effects::NONE] {
        assert_eq!(sandbox.call(TIMEOUT).0, Returned);
        assert_eq!(sandbox.effects(), expected | coverage);
        sandbox.restart();
    }
}

/// Whether the `timing` and `addresses` hashes differ between HL = $5800 and HL = `other`.
#[rstest]
#[case::data_only("ld a,h; add a,l; ret", 0x9000, [false, false])]
#[case::path("bit 7,h; ret z; ret", 0x9000, [true, false])]
#[case::both_contended("ld (hl),a; ret", 0x5801, [false, true])]
#[case::one_contended("ld a,(hl); ret", 0x9000, [true, false])]
#[case::chip_value("ld a,l; ld bc,$fe; out (c),a; ret", 0x5801, [true, false])]
fn signatures_distinguish_what_the_machine_can(
    #[case] source: &str,
    #[case] other: u16,
    #[case] expected: [bool; 2],
) {
    let mut fixture = SPECTRUM.start(source);
    let mut sandbox = enter_routine(&mut fixture, "Done", &[]);
    sandbox.track_slow_addresses(&*fixture);
    let [first, second] = [0x5800, other].map(|hl| {
        sandbox.restart();
        sandbox.cpu_mut().set_word(RegisterId::Hl, hl);
        sandbox.compute_signature(TIMEOUT)
    });
    assert_eq!(
        [
            first.timing != second.timing,
            first.addresses != second.addresses
        ],
        expected
    );
}

fn hash_state(machine: &dyn Machine) -> u64 {
    let mut hasher = DefaultHasher::new();
    machine.hash_state(&mut hasher);
    hasher.finish()
}

#[test]
fn restore_resumes_a_call_and_keeps_its_undo_log() {
    let mut sandbox = sandbox(BARE_Z80, "ld hl,$9000; inc (hl); inc hl; dec (hl); ret");
    let initial_hash = hash_state(&sandbox);
    sandbox.run(Cycles(21), None);
    let (snapshot, saved_hash) = (sandbox.snapshot(), hash_state(&sandbox));
    sandbox.call(TIMEOUT);
    let expected = (sandbox.now(), hash_state(&sandbox));
    assert_ne!(expected.1, saved_hash);

    sandbox.restart();
    sandbox.restore(&snapshot);
    assert_eq!(
        (sandbox.now(), hash_state(&sandbox)),
        (Cycles(21), saved_hash)
    );
    sandbox.call(TIMEOUT);
    assert_eq!((sandbox.now(), hash_state(&sandbox)), expected);
    sandbox.restart();
    assert_eq!(hash_state(&sandbox), initial_hash);
}

#[test]
fn bare_state_hash_depends_on_memory_and_not_on_time() {
    let mut fixture = BARE_6502.start("Loop: jmp Loop");
    fixture.run(Cycles(30), None);
    let (snapshot, expected) = (fixture.snapshot(), hash_state(&*fixture));
    fixture.run(Cycles(300), None);
    assert_eq!(hash_state(&*fixture), expected);
    fixture.poke(0x9000, 1);
    assert_ne!(hash_state(&*fixture), expected);
    fixture.restore(&snapshot);
    assert_eq!(
        (fixture.now(), hash_state(&*fixture)),
        (Cycles(30), expected)
    );
}
