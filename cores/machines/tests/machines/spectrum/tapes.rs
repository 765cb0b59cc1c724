//! Writes the tapes that the tests load.

pub fn tape_block(flag: u8, bytes: &[u8]) -> Vec<u8> {
    let checksum = bytes.iter().fold(flag, |sum, byte| sum ^ byte);
    let length = (bytes.len() as u16 + 2).to_le_bytes();
    [&length[..], &[flag], bytes, &[checksum]].concat()
}

pub fn tape_file(kind: u8, name: &[u8], parameter: u16, bytes: &[u8]) -> Vec<u8> {
    let words = [bytes.len() as u16, parameter, bytes.len() as u16].map(u16::to_le_bytes);
    let header = [
        &[kind],
        name,
        &[b' '; 10][name.len()..],
        words.as_flattened(),
    ]
    .concat();
    [tape_block(0x00, &header), tape_block(0xFF, bytes)].concat()
}

pub fn tape_code(origin: u16, bytes: &[u8]) -> Vec<u8> {
    tape_named_code(b"name", origin, bytes)
}

pub fn tape_named_code(name: &[u8], origin: u16, bytes: &[u8]) -> Vec<u8> {
    tape_file(3, name, origin, bytes)
}

/// Lines 10, 20 and so on, written with a space between words.
pub fn tape_basic(start: u16, lines: &[&str]) -> Vec<u8> {
    let mut program = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let text: Vec<u8> = line.split(' ').flat_map(tokenise).chain([b'\r']).collect();
        program.extend([0, 10 * (index as u8 + 1), text.len() as u8, 0]);
        program.extend(text);
    }
    tape_file(0, b"loader", start, &program)
}

fn tokenise(word: &str) -> Vec<u8> {
    const KEYWORDS: &str = "A7 PI AA SCREEN$ AC AT AD TAB AF CODE B0 VAL BA INT BC SGN BE PEEK C0 USR C3 NOT \
        D9 INK DA PAPER DB FLASH DC BRIGHT DE OVER DF OUT E2 STOP E7 BORDER EA REM EF LOAD F1 LET F2 PAUSE \
        F4 POKE F5 PRINT F9 RANDOMIZE FB CLS FD CLEAR B1 LEN BD ABS C5 OR C6 AND C7 <= C8 >= C9 <> CB THEN CC TO \
        CD STEP D7 BEEP E3 READ E4 DATA E5 RESTORE EB FOR EC GOTO ED GOSUB F3 NEXT F7 RUN FA IF FE RETURN";
    let keywords: Vec<_> = KEYWORDS.split(' ').collect();
    if let Some(pair) = keywords.chunks(2).find(|pair| pair[1] == word) {
        return vec![u8::from_str_radix(pair[0], 16).unwrap()];
    }
    let value = match (word.parse::<u16>(), word.parse::<f32>()) {
        (Ok(whole), _) => [0, 0, whole as u8, (whole >> 8) as u8, 0],
        (_, Ok(real)) => {
            let [a, b, c, _] = (real.to_bits() << 8).to_be_bytes();
            [(real.to_bits() >> 23) as u8 + 2, a & 0x7F, b, c, 0]
        }
        _ => return word.into(),
    };
    [word.as_bytes(), &[0x0E], &value].concat()
}

/// A `.tzx` file with the blocks of the `.tap` file `tap` at the standard speed, and then `blocks`.
pub fn tzx(mut tap: &[u8], blocks: &[&[u8]]) -> Vec<u8> {
    let mut file = b"ZXTape!\x1A\x01\x14".to_vec();
    while let [low, high, ..] = *tap {
        let block;
        (block, tap) = tap.split_at(2 + usize::from(u16::from_le_bytes([low, high])));
        file.extend([&[0x10, 100, 0], block].concat());
    }
    [file, blocks.concat()].concat()
}

/// A turbo block with these pulse lengths for the pilot, the syncs, a 0 and a 1, and a pause after it.
pub fn tzx_turbo_block(lengths: [u16; 5], pilot_count: u16, bytes: &[u8]) -> Vec<u8> {
    let (lengths, length) = (
        lengths.map(u16::to_le_bytes),
        (bytes.len() as u32).to_le_bytes(),
    );
    [
        &[0x11],
        lengths.as_flattened(),
        &pilot_count.to_le_bytes(),
        &[8, 100, 0],
        &length[..3],
        bytes,
    ]
    .concat()
}
