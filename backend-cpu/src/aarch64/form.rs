//! How an instruction's operands become its 32 bits, and its text.

use crate::machine::{INTEGER, VECTOR, Width};
use regalloc2::RegClass;

/// What instructions of one family share.
#[derive(Clone, Copy)]
pub(super) struct Form {
    /// The operands as the GNU assembler reads them. `%i` is the immediate, and `%l` a label. A
    /// register is `%`, a letter for its spelling, and a letter for its field.
    ///
    /// | Spelling | Narrow | Wide |
    /// | --- | --- | --- |
    /// | `R` | `w1` | `x1` |
    /// | `V` | `v1.4s` | `v1.2d` |
    /// | `E` | `v1.s` | `v1.d` |
    /// | any other | that letter, and the number | the same |
    ///
    /// The fields are Arm's `d`, `n`, `m` and `a`, and `b` for both `n` and `m`.
    text: &'static str,
    /// For each register of the text, its class, and the lowest bit of each of its fields.
    registers: [(RegClass, u32); 4],
    /// The bits that make it work on 64 bits.
    wide: u32,
    pub(super) immediate: Immediate,
    /// Whether it reads its first register before it writes it.
    pub(super) updates: bool,
}

impl Form {
    pub(super) const fn new(text: &'static str) -> Form {
        let (bytes, mut registers) = (text.as_bytes(), [(INTEGER, 0); 4]);
        let (mut at, mut count) = (0, 0);
        while at < bytes.len() {
            if bytes[at] == b'%' && !matches!(bytes[at + 1], b'i' | b'l') {
                let class =
                    if matches!(bytes[at + 1], b'R' | b'w' | b'x') { INTEGER } else { VECTOR };
                let field = match bytes[at + 2] {
                    b'd' => 1,
                    b'n' => 1 << 5,
                    b'a' => 1 << 10,
                    b'm' => 1 << 16,
                    b'b' => 1 << 5 | 1 << 16,
                    _ => panic!("there is no such field"),
                };
                registers[count] = (class, field);
                count += 1;
            }
            at += 1;
        }
        Form { text, registers, wide: 0, immediate: Immediate::None, updates: false }
    }

    pub(super) const fn wide(self, wide: u32) -> Form {
        Form { wide, ..self }
    }

    pub(super) const fn with(self, immediate: Immediate) -> Form {
        Form { immediate, ..self }
    }

    pub(super) const fn updating(self) -> Form {
        Form { updates: true, ..self }
    }

    /// The class of the register at this position of the text.
    pub(super) fn class(&self, position: usize) -> RegClass {
        self.registers[position].0
    }

    /// The bits that operands add to an instruction, unless the immediate does not fit.
    pub(super) fn encode(&self, width: Width, registers: &[u8], immediate: i64) -> Option<u32> {
        let mut bits = width.choose(0, self.wide) | self.immediate.encode(width, immediate)?;
        for (&number, (_, field)) in registers.iter().zip(&self.registers) {
            bits |= u32::from(number) * field;
        }
        Some(bits)
    }

    pub(super) fn spell(
        &self,
        width: Width,
        registers: &[u8],
        immediate: i64,
        label: &str,
    ) -> String {
        let (mut pieces, mut numbers) = (self.text.split('%'), registers.iter());
        let mut text = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            text += &match piece.split_at(1) {
                ("i", rest) => self.immediate.spell(immediate) + rest,
                ("l", rest) => format!("{label}{rest}"),
                (spelling, rest) => {
                    let (before, after) = match spelling {
                        "R" => (width.choose("w", "x"), ""),
                        "V" => ("v", width.choose(".4s", ".2d")),
                        "E" => ("v", width.choose(".s", ".d")),
                        letter => (letter, ""),
                    };
                    let number = numbers.next().expect("each register has a number");
                    format!("{before}{number}{after}{}", &rest[1..])
                }
            };
        }
        text
    }
}

/// A condition on the flags, numbered as the processor does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Condition(pub(super) u8);

impl Condition {
    pub(super) const EQUAL: Condition = Condition(0);
    pub(super) const NOT_EQUAL: Condition = Condition(1);
    pub(super) const LOWER: Condition = Condition(3);
    pub(super) const LOWER_OR_SAME: Condition = Condition(9);
    pub(super) const LESS: Condition = Condition(11);
    pub(super) const LESS_OR_EQUAL: Condition = Condition(13);

    const NAMES: [&str; 14] =
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

    pub(super) fn inverse(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

/// What an instruction's one number means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Immediate {
    /// It is zero.
    None,
    /// A number in a field of its own, which starts at this bit.
    At(u8),
    /// Twelve bits, perhaps moved up by twelve.
    Arithmetic,
    /// A rotated run of ones, repeated.
    Pattern,
    /// Sixteen bits, and above them which sixteen of a register they are.
    Piece,
    /// The bytes from the base of an access of this many bytes.
    Offset(u8),
    ShiftLeft,
    ShiftRight,
    LanesLeft,
    LanesRight,
    /// A lane to move to or from a register.
    Lane,
    /// A lane to load or store.
    MemoryLane,
    /// A [`Condition`], in the field that starts at this bit.
    Condition(u8),
    /// A [`Condition`], whose inverse is encoded.
    InverseCondition,
}

impl Immediate {
    pub(super) fn encode(self, width: Width, value: i64) -> Option<u32> {
        let (bits, small) = (width.choose(32, 64), value as u32);
        Some(match self {
            Immediate::None if value == 0 => 0,
            Immediate::At(field) | Immediate::Condition(field) => small << field,
            Immediate::InverseCondition => (small ^ 1) << 12,
            Immediate::Arithmetic if value & !0xfff == 0 => small << 10,
            Immediate::Arithmetic if value & !0xff_f000 == 0 => 1 << 22 | small >> 2,
            Immediate::Pattern => pattern(width, value as u64)?,
            Immediate::Piece => small << 5,
            Immediate::Offset(size) => match (value / i64::from(size), value % i64::from(size)) {
                (steps @ 0..4096, 0) => 1 << 24 | (steps as u32) << 10,
                _ if (-256..256).contains(&value) => (small & 0x1ff) << 12,
                _ => return None,
            },
            Immediate::ShiftLeft => ((bits - small) % bits) << 16 | (bits - 1 - small) << 10,
            Immediate::ShiftRight => small << 16 | (bits - 1) << 10,
            Immediate::LanesLeft => (bits + small) << 16,
            Immediate::LanesRight => (2 * bits - small) << 16,
            Immediate::Lane => ((2 * small + 1) * bits / 8) << 16,
            Immediate::MemoryLane => {
                let quarter = small * bits / 32;
                (quarter / 2) << 30 | (quarter % 2) << 12
            }
            Immediate::None | Immediate::Arithmetic => return None,
        })
    }

    fn spell(self, value: i64) -> String {
        match self {
            Immediate::Condition(_) | Immediate::InverseCondition => {
                Condition::NAMES[value as usize].into()
            }
            Immediate::Pattern => format!("{value:#x}"),
            Immediate::Piece if value >> 16 != 0 => {
                format!("{:#x}, lsl #{}", value & 0xffff, 16 * (value >> 16))
            }
            _ => value.to_string(),
        }
    }
}

/// The fields of a logical instruction for this constant, if it has any.
fn pattern(width: Width, bits: u64) -> Option<u32> {
    let bits = width.choose(bits << 32 | bits & 0xffff_ffff, bits);
    // The lowest one that starts a run. Neither no ones nor all ones have such.
    let start = std::num::NonZero::new(bits & !bits.rotate_left(1))?.trailing_zeros();
    let aligned = bits.rotate_right(start);
    let ones = aligned.trailing_ones();
    let period = ones + (aligned >> ones).trailing_zeros().min(64 - ones);
    if bits.rotate_right(period % 64) != bits || !period.is_power_of_two() {
        return None;
    }
    let (rotation, size) = (start.wrapping_neg() % period, (2 * period).wrapping_neg() & 0x3f);
    Some((period / 64) << 22 | rotation << 16 | (size | (ones - 1)) << 10)
}
