//! Seeded randomness, and the values at which operations go wrong.

use crate::ir::Type;
use std::sync::LazyLock;

/// SplitMix64. The same seed gives the same numbers everywhere.
#[derive(Clone, Debug)]
pub struct Rng(u64);

impl Rng {
    /// Starts a stream.
    pub fn new(seed: u64) -> Rng {
        Rng(Rng(seed).bits())
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    /// A number in `0..end`.
    pub fn below(&mut self, end: u32) -> u32 {
        (((self.bits() >> 32) * u64::from(end)) >> 32) as u32
    }

    /// True in this many cases of a hundred.
    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    /// One of the items, of which there must be some.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize].clone()
    }

    /// Random bytes.
    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(len + 8);
        while bytes.len() < len {
            bytes.extend_from_slice(&self.bits().to_le_bytes());
        }
        bytes.truncate(len);
        bytes
    }

    /// The bits of a value: an edge value, a small one, or any.
    pub fn value(&mut self, ty: Type) -> u64 {
        let bits = match self.below(8) {
            0 | 1 => self.pick(edge_values(ty)),
            2 => self.bits(),
            3 if ty.is_float() => float(ty, f64::from(self.below(65)) / 4.0 - 8.0),
            _ if ty.is_float() => {
                let fraction = self.bits() as i64 as f64 / i64::MAX as f64;
                float(ty, fraction * f64::from(1 << self.below(12)) / 16.0)
            }
            3 | 4 => self.below(20).into(),
            5 => (self.bits() as i64 >> self.below(64)) as u64,
            _ => self.bits(),
        };
        bits & ty.mask()
    }
}

/// The bits of the float of this type that is nearest to `x`.
pub(super) fn float(ty: Type, x: f64) -> u64 {
    if ty == Type::F32 { (x as f32).to_bits().into() } else { x.to_bits() }
}

/// The bits of the values of a type that lie on some operation's boundary.
pub fn edge_values(ty: Type) -> &'static [u64] {
    static TABLES: LazyLock<[Vec<u64>; 4]> = LazyLock::new(|| {
        [integers(Type::I32), integers(Type::I64), floats(Type::F32), floats(Type::F64)]
    });
    match ty {
        Type::Bool => &[0, 1],
        Type::I32 => &TABLES[0],
        Type::I64 => &TABLES[1],
        Type::F32 => &TABLES[2],
        Type::F64 => &TABLES[3],
    }
}

fn integers(ty: Type) -> Vec<u64> {
    let mut values = vec![0, 1, 2, 3, 7, 10, 31, 32, 33, 63, 64, 65, 255, 256, 0xffff, 0x1_0000];
    values.extend([-1_i64, -2, -7, -32, -0x8000_0000, -0x1_0000_0000].map(|n| n as u64));
    for power in [31, 32, 63] {
        values.extend([(1 << power) - 1, 1 << power, (1 << power) + 1]);
    }
    // Ties when they become floats, and the neighbours of ties that rounding twice gets wrong.
    values.extend([(1 << 24) + 1, (1 << 24) + 3, 0x8000_0080, 0x8000_0081, (1 << 53) + 1]);
    values.extend([
        (1 << 63) + (1 << 39) + 1,
        (1 << 62) + (1 << 38) + 1,
        (1 << 63) + (1 << 10) + 1,
    ]);
    values.push(0x1234_5678_9abc_def1);
    values.iter_mut().for_each(|bits| *bits &= ty.mask());
    values.sort_unstable();
    values.dedup();
    values
}

fn floats(ty: Type) -> Vec<u64> {
    let sign = 1 << (ty.bits() - 1);
    let fraction_bits = if ty == Type::F32 { 23 } else { 52 };
    let (normal, infinity) = (1 << fraction_bits, float(ty, f64::INFINITY));
    let mut values = vec![0, 1, normal - 1, normal, infinity - 1, infinity];
    // A quiet NaN and a signalling one.
    values.extend([infinity | normal >> 1, infinity | 1]);
    values.extend([0.1, 1.5, 2.0, 2.5, 3.0].map(|x| float(ty, x)));
    for power in [-1, 0, fraction_bits, 31, 32, 63, 64] {
        let bits = float(ty, 2f64.powi(power));
        values.extend([bits - 1, bits]);
    }
    values.push(float(ty, 1.0) + 1);
    if ty == Type::F64 {
        // On the edges of f32: half way to its infinity, half its least value, and a tie.
        let beyond = f64::from(f32::MAX) + 2f64.powi(103);
        values.extend([beyond, 2f64.powi(-150), 1.0 + 2f64.powi(-24)].map(f64::to_bits));
    }
    values.iter().flat_map(|&bits| [bits, bits | sign]).collect()
}
