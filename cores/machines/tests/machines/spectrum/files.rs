//! Writes the snapshots that the tests load.

/// A different value in each register, for a program at `$8123` with its stack at `$F000`.
pub const Z80_HEADER: [u8; 30] = [
    0xA1, 0xF1, 0xC1, 0xB1, 0x11, 0x41, 0x23, 0x81, 0x00, 0xF0, 0x3E, 0x55, 0x0B, 0xE1, 0xD1, 0xC2,
    0xB2, 0xE2, 0xD2, 0x12, 0x42, 0xA2, 0xF2, 0x34, 0x12, 0x78, 0x56, 0x01, 0x01, 0x02,
];

/// The same state in a `.sna`, which keeps PC on the stack.
pub const SNA_HEADER: [u8; 27] = [
    0x3E, 0x12, 0x42, 0xE2, 0xD2, 0xC2, 0xB2, 0xF2, 0xA2, 0x11, 0x41, 0xE1, 0xD1, 0xC1, 0xB1, 0x34,
    0x12, 0x78, 0x56, 0x04, 0xD5, 0xF1, 0xA1, 0xFE, 0xEF, 0x02, 0x05,
];

/// 48K with runs, single bytes and lone `$ED`s, and with `$8123` at `$EFFE`.
pub fn ram() -> Vec<u8> {
    let byte = |offset: usize| match offset % 1000 {
        ..300 => (offset / 1000) as u8,
        500..503 | 700 => 0xED,
        _ => (offset % 199) as u8,
    };
    let mut ram: Vec<u8> = (0..0xC000).map(byte).collect();
    ram[0xAFFE..0xB000].copy_from_slice(&[0x23, 0x81]);
    ram
}

pub fn sna(ram: &[u8]) -> Vec<u8> {
    [&SNA_HEADER, ram].concat()
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    let runs = bytes
        .chunk_by(|a, b| a == b)
        .flat_map(|run| run.chunks(255));
    runs.flat_map(|run| match run {
        [byte, ..] if run.len() > 4 || *byte == 0xED => vec![0xED, 0xED, run.len() as u8, *byte],
        _ => run.to_vec(),
    })
    .collect()
}

pub fn z80_version_1(ram: &[u8], compressed: bool) -> Vec<u8> {
    let mut header = Z80_HEADER;
    if !compressed {
        return [&header, ram].concat();
    }
    header[12] |= 0x20;
    [&header, &compress(ram)[..], &[0x00, 0xED, 0xED, 0x00]].concat()
}

/// Version 2 if the second header has 23 bytes, or else version 3, at this T-state.
pub fn z80_paged(ram: &[u8], second_header: u8, t_state: u32) -> Vec<u8> {
    let mut file = [&Z80_HEADER[..], &[second_header, 0, 0x23, 0x81]].concat();
    file[6..8].fill(0);
    file.resize(32 + usize::from(second_header), 0);
    if second_header != 23 {
        let [low, high] = (17_471 - (t_state % 17_472) as u16).to_le_bytes();
        file[55..58].copy_from_slice(&[low, high, (t_state / 17_472 + 3) as u8 % 4]);
    }
    file.extend([&[0xFF, 0xFF, 5], &ram[0x8000..]].concat());
    for (number, page) in [(4, &ram[0x4000..0x8000]), (8, &ram[..0x4000])] {
        let packed = compress(page);
        file.extend([&(packed.len() as u16).to_le_bytes()[..], &[number], &packed].concat());
    }
    file
}

/// A 128K's bank, whose bytes differ from every other's.
pub fn bank(number: u8) -> Vec<u8> {
    let bytes = ram().into_iter().take(0x4000);
    bytes.map(|byte| byte.wrapping_add(number)).collect()
}

pub fn sna_128k(paging: u8) -> Vec<u8> {
    let mapped = [5, 2, paging & 7];
    let mut file = [sna(&mapped.map(bank).concat()), vec![0x23, 0x81, paging, 0]].concat();
    file[23..25].copy_from_slice(&[0x00, 0xF0]);
    file.extend(
        (0..8)
            .filter(|number| !mapped.contains(number))
            .flat_map(bank),
    );
    file
}

/// The AY's registers hold their own numbers, and register 9 is selected.
pub fn z80_128k(second_header: u8, machine: u8, paging: u8) -> Vec<u8> {
    let mut file = z80_paged(&ram(), second_header, 0);
    file.truncate(32 + usize::from(second_header));
    (file[34], file[35], file[38]) = (machine, paging, 9);
    file.splice(39..55, 0..16);
    if second_header != 23 {
        // 1000 T-states into the second quarter of the frame.
        file[55..58].copy_from_slice(&[0x56, 0x41, 0]);
    }
    for number in 0..8 {
        let packed = compress(&bank(number));
        file.extend(
            [
                &(packed.len() as u16).to_le_bytes()[..],
                &[number + 3],
                &packed,
            ]
            .concat(),
        );
    }
    file
}

pub fn szx_chunk(id: &[u8; 4], bytes: &[u8]) -> Vec<u8> {
    [id, &(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

/// The state of [`z80_128k`], with the odd banks compressed.
pub fn szx(machine: u8, paging: u8) -> Vec<u8> {
    let registers = [
        0xF1, 0xA1, 0xC1, 0xB1, 0xE1, 0xD1, 0x11, 0x41, 0xF2, 0xA2, 0xC2, 0xB2, 0xE2, 0xD2, 0x12,
        0x42, 0x78, 0x56, 0x34, 0x12, 0x00, 0xF0, 0x23, 0x81, 0x3E, 0xD5, 1, 1, 2, 0x27, 0x49, 0,
        0, 0, 0, 0, 0,
    ];
    let mut file = [
        vec![b'Z', b'X', b'S', b'T', 1, 4, machine, 0],
        szx_chunk(b"Z80R", &registers),
        szx_chunk(b"SPCR", &[5, paging, 0, 5, 0, 0, 0, 0]),
        szx_chunk(b"AY\0\0", &Vec::from_iter([0, 9].into_iter().chain(0..16))),
        szx_chunk(b"CRTR", &[0; 36]),
    ]
    .concat();
    for number in 0..8 {
        let bytes = match number % 2 {
            0 => bank(number),
            _ => miniz_oxide::deflate::compress_to_vec_zlib(&bank(number), 1),
        };
        file.extend(szx_chunk(
            b"RAMP",
            &[&[number % 2, 0, number], &bytes[..]].concat(),
        ));
    }
    file
}
