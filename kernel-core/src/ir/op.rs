//! Pure operations, each with its awkward inputs.
//!
//! Integer arithmetic wraps. Float arithmetic rounds to nearest, ties to even, keeps subnormals,
//! and is never fused or reordered unless the module is `fast_math`. The sign and payload of a NaN
//! that an operation makes are unspecified.

use super::Value;

/// What an [`Inst::Let`](super::Inst::Let) computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The operand and the result have one type.
    Unary(Unary, Value),
    /// Both operands and the result have one type.
    Binary(Binary, Value, Value),
    /// The operands have one type, and the result is `Bool`.
    Compare(Compare, Value, Value),
    /// Converts to the type of the result.
    Convert(Convert, Value),
    /// `a × b + c` of floats, rounded once.
    Fma(Value, Value, Value),
    /// The second operand if the first is true, else the third. Any type.
    Select(Value, Value, Value),
    /// The group's position in the dispatch along axis 0, 1 or 2, as `I32`. Entry function only.
    GroupId(u8),
    /// The thread's position in its group along axis 0, 1 or 2, as `I32`. Entry function only.
    LocalId(u8),
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Flips every bit of a `Bool` or an integer.
    Not,
    /// Counts the set bits of an integer.
    CountOnes,
    /// Of zero, the width.
    LeadingZeros,
    /// Of zero, the width.
    TrailingZeros,
    /// Mirrors the bits of an integer.
    ReverseBits,
    /// Flips the sign of a float, of a zero too.
    Neg,
    /// Clears the sign of a float.
    Abs,
    /// Correctly rounded. Of −0, −0; below that, NaN.
    Sqrt,
    /// Rounds a float down. This and the next three keep the sign of a zero result.
    Floor,
    /// Rounds a float up.
    Ceil,
    /// Rounds a float toward zero.
    Trunc,
    /// Rounds a float to the nearest integer, ties to even.
    RoundEven,
    /// The hardware's approximate 2ˣ. This and the next three take `F32`, in `fast_math` modules.
    FastExp2,
    /// The hardware's approximate log₂.
    FastLog2,
    /// The hardware's approximate sine.
    FastSin,
    /// The hardware's approximate cosine.
    FastCos,
}

/// An operation on two values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// Integers or floats.
    Add,
    /// Integers or floats.
    Sub,
    /// Integers or floats.
    Mul,
    /// Floats, correctly rounded.
    Div,
    /// Never runs with a zero divisor.
    DivU,
    /// Rounds toward zero. Never runs with a zero divisor, nor with the minimum over −1.
    DivS,
    /// Never runs with a zero divisor.
    RemU,
    /// Has the dividend's sign. Never runs with a zero divisor, nor with the minimum over −1.
    RemS,
    /// The upper half of the unsigned product.
    MulHighU,
    /// The upper half of the signed product.
    MulHighS,
    /// Integers or `Bool`.
    And,
    /// Integers or `Bool`.
    Or,
    /// Integers or `Bool`.
    Xor,
    /// The amount is taken modulo the width, here and in the next three.
    Shl,
    /// Shifts zeros in.
    ShrU,
    /// Shifts the sign in.
    ShrS,
    /// Rotates toward the top bit.
    RotateLeft,
    /// The smaller, as unsigned.
    MinU,
    /// The smaller, as signed.
    MinS,
    /// The larger, as unsigned.
    MaxU,
    /// The larger, as signed.
    MaxS,
    /// The smaller float, with −0 below +0. If one operand is NaN, the other.
    Min,
    /// The larger float, with −0 below +0. If one operand is NaN, the other.
    Max,
}

/// A comparison. Swap the operands for "greater".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    /// Integers or floats. False on NaN; the two zeros are equal.
    Eq,
    /// Integers or floats. True on NaN.
    Ne,
    /// Less, as unsigned.
    LtU,
    /// Less or equal, as unsigned.
    LeU,
    /// Less, as signed.
    LtS,
    /// Less or equal, as signed.
    LeS,
    /// Floats. False on NaN.
    Lt,
    /// Floats. False on NaN.
    Le,
}

/// A change of type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Convert {
    /// `Bool` to either integer, or `I32` to `I64`.
    ZeroExtend,
    /// `I32` to `I64`.
    SignExtend,
    /// `I64` to `I32`.
    Truncate,
    /// An unsigned integer to either float, rounded once.
    FromUnsigned,
    /// A signed integer to either float, rounded once.
    FromSigned,
    /// A float to either integer: toward zero, saturating, and NaN gives 0.
    ToUnsigned,
    /// A float to either integer: toward zero, saturating, and NaN gives 0.
    ToSigned,
    /// `F32` to `F64`, or back with rounding.
    Float,
    /// Between an integer and the float of its width.
    Bitcast,
}
