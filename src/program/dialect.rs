//! Telling from its words which CPU and assembler a source is for.

use beamcheck_machines::CpuKind;
use serde::{Deserialize, Serialize};

use crate::choice::{Choice, impl_choice};

/// An assembler whose sources can be run directly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// ACME, for the 6502.
    Acme,
    /// pasmo, for the Z80.
    Pasmo,
    /// sjasmplus, for the Z80.
    Sjasmplus,
}

impl_choice!(Dialect, "dialect", { Acme => "acme", Pasmo => "pasmo", Sjasmplus => "sjasmplus" });

impl Dialect {
    /// The name of the real assembler's command.
    pub fn name(self) -> &'static str {
        Choice::name(self)
    }

    /// The CPU that it assembles for.
    pub fn cpu(self) -> CpuKind {
        match self {
            Self::Acme => CpuKind::Mos6502,
            Self::Pasmo | Self::Sjasmplus => CpuKind::Z80,
        }
    }
}

/// The dialects that a source may be in, with the likelier one first.
pub(super) fn candidates(cpu: CpuKind, source: &str) -> &'static [Dialect] {
    match cpu {
        CpuKind::Mos6502 => &[Dialect::Acme],
        CpuKind::Z80 if is_distinctive(Dialect::Sjasmplus, source) => {
            &[Dialect::Sjasmplus, Dialect::Pasmo]
        }
        CpuKind::Z80 => &[Dialect::Pasmo, Dialect::Sjasmplus],
    }
}

/// Whether a source has a construct that the CPU's other dialect lacks.
pub(super) fn is_distinctive(dialect: Dialect, source: &str) -> bool {
    match dialect {
        Dialect::Acme => true,
        Dialect::Pasmo => {
            let tests_definition = |code| has_keyword(code, "if") && has_keyword(code, "defined");
            has_directive(source, "endp irp local proc public")
                || source.lines().map(strip_comment).any(tests_definition)
        }
        Dialect::Sjasmplus => {
            let directives = "define device disp dup edup ifdef ifndef lua module output savebin \
                savesna savetap struct";
            has_directive(source, directives) || source.lines().any(has_second_statement)
        }
    }
}

/// Whether `code` has a word from `list` outside quotes, with or without a leading `.` or `!`.
pub(super) fn has_keyword(code: &str, list: &str) -> bool {
    let mut words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let is_unquoted = || {
        let mut words = code
            .split('"')
            .step_by(2)
            .flat_map(|text| text.split([' ', '\t', ':', '{', '}', '<']));
        words.any(|word| is_in_list(word.trim_start_matches(['.', '!', '@']), list))
    };
    words.any(|word| is_in_list(word, list)) && (code.contains(['\'', '\\']) || is_unquoted())
}

/// Whether a colon follows an instruction, as only sjasmplus allows.
fn has_second_statement(line: &str) -> bool {
    let first = strip_comment(line)
        .split_once(':')
        .map(|(first, _)| first.trim());
    (first.filter(|first| !first.contains(['?', '"', '\''])))
        .and_then(|first| first.split_once([' ', '\t']))
        .is_some_and(|(word, _)| is_mnemonic(word))
}

/// Whether a line starts with one of these words, and it is no label.
fn has_directive(source: &str, list: &str) -> bool {
    source.lines().any(|line| {
        let mut words = strip_comment(line).split_whitespace();
        words.next().is_some_and(|word| is_in_list(word, list))
            && words
                .next()
                .is_none_or(|word| !is_keyword(word) && !is_in_list(word, "equ ="))
    })
}

const Z80_ONLY: &str = "add call ccf cp cpd cpdr cpi cpir cpl daa di djnz ei ex exx halt im in ind \
    indr ini inir jp jr ld ldd lddr ldi ldir neg or otdr otir out outd outi pop push res ret reti \
    retn rl rlc rlca rld rr rrc rrca rrd rst scf set sla sll sra srl sub xor";
const MOS6502_ONLY: &str = "asl bcc bcs beq bmi bne bpl brk bvc bvs clc cld cli clv cmp cpx cpy dex \
    dey eor inx iny jmp jsr lda ldx ldy lsr ora pha php pla plp rol ror rti rts sec sed sei sta stx \
    sty tax tay tsx txa txs tya";
const BOTH: &str = "adc and bit dec inc nop rla rra sbc";
const DATA: &str = "addr asciiz by byte db dbyt dc defb defm defs defw dm ds dw dword fill fillword \
    hex import incbin lohifill res te text wo word";
const OTHER_SHORT_WORDS: &str = "= align byte defl disp dup edup else endif endm endp ent equ if ifdef \
    irp local macro page proc rept slot word";
const DIRECTIVES: &str = "db defb defm defs defw device dm ds dw end incbin include org";

pub(super) fn is_in_list(word: &str, list: &str) -> bool {
    (list.as_bytes().split(|&byte| byte == b' '))
        .any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

/// A line without its comment.
pub(super) fn strip_comment(line: &str) -> &str {
    let mut quote = None;
    for (index, character) in line.char_indices() {
        let rest = &line[index + character.len_utf8()..];
        match (quote, character) {
            (None, ';') => return &line[..index],
            (None, '/') if rest.starts_with('/') => return &line[..index],
            // The mark in AF' opens nothing.
            (None, '\'') if line[..index].ends_with(['f', 'F']) => {}
            (None, '"' | '\'') if rest.contains(character) => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
    }
    line
}

/// The words that may be a line's label and its mnemonic or directive.
fn leading_words(line: &str) -> impl Iterator<Item = &str> {
    (strip_comment(line).split([' ', '\t', ':']))
        .filter(|word| !word.is_empty())
        .take(2)
}

/// The CPU whose mnemonics clearly outnumber the other's.
pub(super) fn detect_cpu(source: &str) -> Option<CpuKind> {
    const SAMPLE_SIZE: usize = 40;
    let (mut z80, mut mos6502) = (0, 0);
    for word in source.lines().flat_map(leading_words) {
        z80 += usize::from(is_in_list(word, Z80_ONLY));
        mos6502 += usize::from(is_in_list(word, MOS6502_ONLY) || word.starts_with('!'));
        if z80 + mos6502 == SAMPLE_SIZE {
            break;
        }
    }
    if z80 > 4 * mos6502 {
        Some(CpuKind::Z80)
    } else {
        (mos6502 > 4 * z80).then_some(CpuKind::Mos6502)
    }
}

/// The names in a line, outside its comment.
pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    (strip_comment(line).split(|c: char| !c.is_alphanumeric() && !"_.@".contains(c)))
        .filter(|word| !word.is_empty())
}

/// Whether the statement `code` uses `name` as an address, and not as an immediate operand.
pub(super) fn is_address_operand(cpu: CpuKind, code: &str, name: &str) -> bool {
    match cpu {
        CpuKind::Z80 => code.contains(&format!("({name}")),
        CpuKind::Mos6502 => !code.contains('#') || code.contains(['<', '>']),
    }
}

/// The first word of each line, which includes every label.
pub(super) fn first_words(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| words(line).next())
}

pub(super) fn mnemonics<'a>(cpu: CpuKind) -> impl Iterator<Item = &'a str> {
    let own = match cpu {
        CpuKind::Mos6502 => MOS6502_ONLY,
        CpuKind::Z80 => Z80_ONLY,
    };
    own.split(' ').chain(BOTH.split(' '))
}

/// The short word where a line's mnemonic would be, if the line has no word that is known.
pub(super) fn find_misspelled_mnemonic(line: &str) -> Option<&str> {
    let statement = strip_comment(line).rsplit(':').next()?;
    let is_known = |word| {
        is_keyword(word) || is_in_list(word, MOS6502_ONLY) || is_in_list(word, OTHER_SHORT_WORDS)
    };
    (statement.split_whitespace().next())
        .filter(|word| word.len() <= 5 && word.chars().all(|c| c.is_ascii_alphabetic()))
        .filter(|_| !leading_words(statement).any(is_known))
}

/// Whether a line makes data rather than instructions.
pub(super) fn is_data(line: &str) -> bool {
    leading_words(line).any(|word| {
        let directive = word.trim_start_matches('.').split('.').next();
        word.starts_with('!') && !is_in_list(word, "!for !if !do !while")
            || is_in_list(directive.unwrap_or_default(), DATA)
    })
}

/// The assembler that a source is for, if it is one that only `build` can run.
pub(super) fn detect_foreign_assembler(source: &str) -> Option<&'static str> {
    let directives = [
        ("DASM", "processor seg seg.u"),
        ("ca65", ".segment .proc .setcpu .import .export .res"),
        (
            "Kick Assembler",
            ".const .var .pc .label .namespace #import",
        ),
    ];
    directives
        .into_iter()
        .find(|(_, list)| has_directive(source, list))
        .map(|(name, _)| name)
}

fn is_mnemonic(word: &str) -> bool {
    is_in_list(word, Z80_ONLY) || is_in_list(word, BOTH)
}

fn is_keyword(word: &str) -> bool {
    is_mnemonic(word) || is_in_list(word, DIRECTIVES)
}
