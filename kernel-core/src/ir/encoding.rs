//! Modules as bytes, for the cache and for bundles.
//!
//! Users store bundles, so this is frozen: a new operation takes a new number, and nothing that has
//! one may change its fields or its meaning. `docs/bundle-format.md` has the same tables.

use super::{
    Access, Address, AtomicOp, Binary, Block, Cell, Compare, Convert, Exit, Function, FunctionId,
    HostId, Inst, Label, Location, Memory, MemoryId, Module, Op, SiteId, Space, Statement, Type,
    Unary, Value,
};
use crate::wire::{Encoded, Reader, encode_as, encode_enums, encode_structs};

const MAX_DEPTH: u32 = 4096;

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
        Reader::whole(bytes).ok()
    }
}

encode_as! {
    Value: u32, |id| id.0, |n| Some(Value(n));
    Label: u32, |id| id.0, |n| Some(Label(n));
    FunctionId: u32, |id| id.0, |n| Some(FunctionId(n));
    HostId: u32, |id| id.0, |n| Some(HostId(n));
    MemoryId: u32, |id| id.0, |n| Some(MemoryId(n));
    SiteId: u32, |id| id.0, |n| Some(SiteId(n));
}

encode_structs! {
    Module { name, functions, entry, memories, files, group, fast_math, fault_binding }
    Memory { name, space }
    Statement { inst, at }
    Location { file, line }
    Address { memory, cell, index, stride, offset }
}

encode_enums! {
    Type: 0 Bool, 1 I32, 2 I64, 3 F32, 4 F64;
    Cell: 0 Bool, 1 U8, 2 U16, 3 I32, 4 I64, 5 F32, 6 F64;
    Access: 0 Read, 1 Own, 2 Racy;
    Space: 0 Global { binding, access }, 1 Constant { cell, values }, 2 Shared { cell, len },
        3 Private { cell, len };
    AtomicOp: 0 Load, 1 Swap, 2 CompareExchange(expected), 3 Add, 4 AddFloat, 5 And, 6 Or, 7 Xor,
        8 MinU, 9 MinS, 10 MaxU, 11 MaxS;
    Unary: 0 Not, 1 CountOnes, 2 LeadingZeros, 3 TrailingZeros, 4 ReverseBits, 5 Neg, 6 Abs, 7 Sqrt,
        8 Floor, 9 Ceil, 10 Trunc, 11 RoundEven, 12 FastExp2, 13 FastLog2, 14 FastSin, 15 FastCos;
    Binary: 0 Add, 1 Sub, 2 Mul, 3 Div, 4 DivU, 5 DivS, 6 RemU, 7 RemS, 8 MulHighU, 9 MulHighS,
        10 And, 11 Or, 12 Xor, 13 Shl, 14 ShrU, 15 ShrS, 16 RotateLeft, 17 MinU, 18 MinS, 19 MaxU,
        20 MaxS, 21 Min, 22 Max;
    Compare: 0 Eq, 1 Ne, 2 LtU, 3 LeU, 4 LtS, 5 LeS, 6 Lt, 7 Le;
    Convert: 0 ZeroExtend, 1 SignExtend, 2 Truncate, 3 FromUnsigned, 4 FromSigned, 5 ToUnsigned,
        6 ToSigned, 7 Float, 8 Bitcast;
    Op: 0 Unary(op, a), 1 Binary(op, a, b), 2 Compare(op, a, b), 3 Convert(op, a), 4 Fma(a, b, c),
        5 Select(a, b, c), 6 GroupId(axis), 7 LocalId(axis);
    Inst: 0 Let(result, op), 1 Load { address, results }, 2 Store { address, values },
        3 Atomic { op, address, operand, result }, 4 Forget(memory), 5 Barrier,
        6 Check { condition, site, values }, 7 Call { function, args, results },
        8 If { condition, then, otherwise, results },
        9 Loop { label, params, initial, body, results }, 10 Scope { label, body, results },
        11 Host { function, args, results };
    Exit: 0 Yield(values), 1 Break(label, values), 2 Continue(label, values), 3 Return(values),
        4 Unreachable;
}

impl Encoded for Block {
    fn put(&self, out: &mut Vec<u8>) {
        self.statements.put(out);
        self.exit.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        from.nested(MAX_DEPTH, |from| {
            Some(Block { statements: Vec::take(from)?, exit: Exit::take(from)? })
        })
    }
}

impl Encoded for Function {
    fn put(&self, out: &mut Vec<u8>) {
        let values = (0..self.value_count() as u32).map(Value);
        let name = |value| Some((value, self.names.get(&value)?.clone()));
        self.name.put(out);
        values.clone().map(|v| (self.ty(v), self.as_constant(v))).collect::<Vec<_>>().put(out);
        values.filter_map(name).collect::<Vec<_>>().put(out);
        self.label_count().put(out);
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
        for _ in 0..from.table_size()? {
            function.new_label();
        }
        function.params = Vec::take(from)?;
        function.results = Vec::take(from)?;
        function.body = Block::take(from)?;
        Some(function)
    }
}
