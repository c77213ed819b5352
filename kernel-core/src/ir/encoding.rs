//! Modules as compact bytes, which only the same version of this crate reads.
//!
//! Numbers are LEB128. A list is its length and its items, and an enum its variant's position in
//! the lists below and its fields.

use super::{
    Access, Address, AtomicOp, Binary, Block, Cell, Compare, Convert, Exit, Function, FunctionId,
    Inst, Label, Location, Memory, MemoryId, Module, Op, SiteId, Space, Statement, Type, Unary,
    Value,
};
use std::sync::Arc;

impl Module {
    /// The module as bytes. Equal modules give equal bytes.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.put(&mut bytes);
        bytes
    }

    /// Reads what [`encode`](Module::encode) wrote. Other bytes give `None`, or a module that has
    /// yet to be validated.
    pub fn decode(bytes: &[u8]) -> Option<Module> {
        let mut reader = Reader { bytes, depth: 0 };
        Module::take(&mut reader).filter(|_| reader.bytes.is_empty())
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    /// The number of open blocks.
    depth: u32,
}

impl Reader<'_> {
    /// Damaged bytes must not overflow the stack, nor ask for huge tables of labels.
    const MAX_DEPTH: u32 = 4096;
    const MAX_LABELS: u32 = 1 << 24;
}

trait Encoded: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(from: &mut Reader<'_>) -> Option<Self>;
}

impl Encoded for u8 {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        from.bytes.split_off_first().copied()
    }
}

impl Encoded for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = u8::take(from)?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }
}

/// Encodes a type as another one.
macro_rules! encode_as {
    ($($ty:ty: $wire:ty, |$this:pat_param| $to:expr, |$read:ident| $from:expr;)*) => {$(
        impl Encoded for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                let $this = self;
                <$wire>::put(&$to, out);
            }

            fn take(from: &mut Reader<'_>) -> Option<Self> {
                let $read = <$wire>::take(from)?;
                $from
            }
        }
    )*};
}

encode_as! {
    u32: u64, |&n| n.into(), |n| n.try_into().ok();
    bool: u8, |&flag| flag.into(), |n| (n < 2).then_some(n == 1);
    String: Vec<u8>, |text| text.as_bytes().to_vec(), |bytes| String::from_utf8(bytes).ok();
    [u32; 3]: Vec<u32>, |axes| axes.to_vec(), |axes| axes.try_into().ok();
    Arc<[u64]>: Vec<u64>, |values| values.to_vec(), |values| Some(values.into());
    Option<u32>: Vec<u32>, |n| n.as_slice().to_vec(), |n| Some(n.first().copied());
    Option<u64>: Vec<u64>, |bits| bits.as_slice().to_vec(), |bits| Some(bits.first().copied());
    Value: u32, |id| id.0, |n| Some(Value(n));
    Label: u32, |id| id.0, |n| Some(Label(n));
    FunctionId: u32, |id| id.0, |n| Some(FunctionId(n));
    MemoryId: u32, |id| id.0, |n| Some(MemoryId(n));
    SiteId: u32, |id| id.0, |n| Some(SiteId(n));
}

impl<T: Encoded> Encoded for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let mut items = Vec::new();
        for _ in 0..u64::take(from)? {
            items.push(T::take(from)?);
        }
        Some(items)
    }
}

impl<A: Encoded, B: Encoded> Encoded for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        Some((A::take(from)?, B::take(from)?))
    }
}

macro_rules! encode_structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Encoded for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn take(from: &mut Reader<'_>) -> Option<Self> {
                Some($ty { $($field: Encoded::take(from)?),* })
            }
        }
    )*};
}

encode_structs! {
    Module { name, functions, entry, memories, files, group, fast_math, fault_binding }
    Memory { name, space }
    Statement { inst, at }
    Location { file, line }
    Address { memory, cell, index, stride, offset }
}

/// Each variant's fields are named as in a pattern.
macro_rules! encode_enums {
    ($($ty:ident: $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),*;)*) => {$(
        const _: () = {
            enum Tag { $($variant),* }

            impl Encoded for $ty {
                fn put(&self, out: &mut Vec<u8>) {
                    match self {$(
                        $ty::$variant $(($($item),*))? $({ $($field),* })? => {
                            out.push(Tag::$variant as u8);
                            $($($item.put(out);)*)?
                            $($($field.put(out);)*)?
                        }
                    )*}
                }

                fn take(from: &mut Reader<'_>) -> Option<Self> {
                    let tag = u8::take(from)?;
                    $(if tag == Tag::$variant as u8 {
                        $($(let $item = Encoded::take(from)?;)*)?
                        $($(let $field = Encoded::take(from)?;)*)?
                        return Some($ty::$variant $(($($item),*))? $({ $($field),* })?);
                    })*
                    None
                }
            }
        };
    )*};
}

encode_enums! {
    Type: Bool, I32, I64, F32, F64;
    Cell: Bool, U8, U16, I32, I64, F32, F64;
    Access: Read, Own, Racy;
    Space: Global { binding, access }, Constant { cell, values }, Shared { cell, len },
        Private { cell, len };
    AtomicOp: Load, Swap, CompareExchange(expected), Add, AddFloat, And, Or, Xor, MinU, MinS, MaxU, MaxS;
    Unary: Not, CountOnes, LeadingZeros, TrailingZeros, ReverseBits, Neg, Abs, Sqrt, Floor, Ceil,
        Trunc, RoundEven, FastExp2, FastLog2, FastSin, FastCos;
    Binary: Add, Sub, Mul, Div, DivU, DivS, RemU, RemS, MulHighU, MulHighS, And, Or, Xor, Shl, ShrU,
        ShrS, RotateLeft, MinU, MinS, MaxU, MaxS, Min, Max;
    Compare: Eq, Ne, LtU, LeU, LtS, LeS, Lt, Le;
    Convert: ZeroExtend, SignExtend, Truncate, FromUnsigned, FromSigned, ToUnsigned, ToSigned,
        Float, Bitcast;
    Op: Unary(op, a), Binary(op, a, b), Compare(op, a, b), Convert(op, a), Fma(a, b, c),
        Select(a, b, c), GroupId(axis), LocalId(axis);
    Inst: Let(result, op), Load { address, results }, Store { address, values },
        Atomic { op, address, operand, result }, Forget(memory), Barrier,
        Check { condition, site, values }, Call { function, args, results },
        If { condition, then, otherwise, results }, Loop { label, params, initial, body, results },
        Scope { label, body, results };
    Exit: Yield(values), Break(label, values), Continue(label, values), Return(values), Unreachable;
}

impl Encoded for Block {
    fn put(&self, out: &mut Vec<u8>) {
        self.statements.put(out);
        self.exit.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        from.depth = Some(from.depth + 1).filter(|&depth| depth <= Reader::MAX_DEPTH)?;
        let block = Block { statements: Vec::take(from)?, exit: Exit::take(from)? };
        from.depth -= 1;
        Some(block)
    }
}

impl Encoded for Function {
    fn put(&self, out: &mut Vec<u8>) {
        let values = (0..self.value_count() as u32).map(Value);
        let name = |value| Some((value, self.names.get(&value)?.clone()));
        self.name.put(out);
        values.clone().map(|v| (self.ty(v), self.as_constant(v))).collect::<Vec<_>>().put(out);
        values.filter_map(name).collect::<Vec<_>>().put(out);
        (self.label_count() as u32).put(out);
        self.params.put(out);
        self.results.put(out);
        self.body.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let mut function = Function::new(String::take(from)?);
        for (ty, constant) in Vec::take(from)? {
            match constant {
                Some(bits) => function.constant(ty, bits),
                None => function.new_value(ty),
            };
        }
        function.names = Vec::take(from)?.into_iter().collect();
        for _ in 0..u32::take(from).filter(|&count| count <= Reader::MAX_LABELS)? {
            function.new_label();
        }
        function.params = Vec::take(from)?;
        function.results = Vec::take(from)?;
        function.body = Block::take(from)?;
        Some(function)
    }
}
