//! The directory as the BASIC program that loading `$` gives.

use alloc::vec::Vec;

use super::disk::{Disk, Entry, FileType, PADDING};

const LOAD_ADDRESS: [u8; 2] = [0x01, 0x04];
/// Any value but zero will do, because BASIC relinks a program after loading it.
const LINK: [u8; 2] = [1, 1];
const REVERSE_ON: u8 = 0x12;
const ENTRY_LENGTH: usize = 27;

pub fn create_listing(disk: &Disk, pattern: &[u8]) -> Vec<u8> {
    let mut listing = Vec::from(LOAD_ADDRESS);
    let mut add_line = |number: u16, text: &[u8]| {
        listing.extend([&LINK, &number.to_le_bytes(), text, &[0]].concat());
    };
    let label = (disk.get_label().iter()).map(|&byte| if byte == PADDING { b' ' } else { byte });
    let mut header = Vec::from_iter([REVERSE_ON, b'"'].into_iter().chain(label));
    header[18] = b'"';
    add_line(0, &header);
    for entry in disk.list_entries().filter(|entry| entry.matches(pattern)) {
        add_line(entry.count_blocks(), &format_entry(&entry));
    }
    add_line(disk.count_free_blocks(), b"BLOCKS FREE.             ");
    listing.extend([0, 0]);
    listing
}

fn format_entry(entry: &Entry) -> Vec<u8> {
    // The names line up, whatever the number of digits before them.
    let indent = 3 - entry.count_blocks().checked_ilog10().unwrap_or(0).min(2) as usize;
    let mut text = [&b"   "[..indent], b"\"", entry.get_name(), b"\""].concat();
    text.resize(indent + 18, b' ');
    text.push(if entry.is_closed() { b' ' } else { b'*' });
    text.extend(match entry.get_type() {
        FileType::Deleted => b"DEL",
        FileType::Sequential => b"SEQ",
        FileType::Program => b"PRG",
        FileType::User => b"USR",
        FileType::Relative => b"REL",
    });
    text.push(if entry.is_locked() { b'<' } else { b' ' });
    text.resize(ENTRY_LENGTH, b' ');
    text
}
