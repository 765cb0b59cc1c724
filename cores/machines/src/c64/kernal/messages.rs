//! The texts that the file calls print, as the HLE ROM stores them: each ends in a zero.

pub const TEXTS: &[u8] = b"\rI/O ERROR #\0\rSEARCHING FOR \0\rSAVING \0\rLOADING\0\rVERIFYING\0";

/// In the order of [`TEXTS`].
#[derive(Clone, Copy)]
pub enum Message {
    Error,
    Searching,
    Saving,
    Loading,
    Verifying,
}

impl Message {
    pub fn get_offset(self) -> u8 {
        let earlier_texts = TEXTS.split_inclusive(|&byte| byte == 0).take(self as usize);
        earlier_texts.map(<[u8]>::len).sum::<usize>() as u8
    }
}
