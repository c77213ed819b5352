//! Replaces operations by calls of the [`soft`](crate::soft) routines, one layer at a time.

use super::retype::retype;
use super::rewrite;
use crate::backend::Capabilities;
use crate::ir::{
    Binary, Block, Builder, Compare, Convert, Function, FunctionId, Inst, Location, Module, Op,
    Type, Unary, Value,
};
use crate::soft::{approximate, conversion, double, long, single};
use crate::types::Primitive;
use crate::{lower, passes};
use Type::{F32, F64, I32, I64};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;

/// One function that calls no other. It is lowered when it is first needed.
type Routine = &'static LazyLock<Function>;

macro_rules! routine {
    ($module:ident::$function:ident($($param:ident),*)) => {{
        static ROUTINE: LazyLock<Function> = LazyLock::new(|| {
            let mut module = Module::new(stringify!($function));
            let params = [$(Primitive::$param),*];
            module.entry = lower::routine::<$module::$function>(&mut module, &params);
            flattened(module)
        });
        &ROUTINE
    }};
}

/// Inlining lets the optimiser fold the formats, which are arguments, into constants.
fn flattened(mut module: Module) -> Function {
    let mut callees = module.callees_first();
    callees.pop();
    callees.into_iter().for_each(|callee| passes::inline_calls_of(&mut module, callee));
    passes::optimise(&mut module);
    assert!(module.memories_used()[module.entry.index()].is_empty(), "a routine has an array");
    let mut function = module.functions.swap_remove(module.entry.index());
    // Its lines are not among the files of the modules that it joins.
    function.body.walk_blocks_mut(&mut |block| {
        block.statements.iter_mut().for_each(|statement| statement.at = Location::default());
    });
    function
}

/// Leaves only the floats that the target has, and no operation on `I64` that pairs cannot do.
pub(super) fn link(module: &mut Module, target: &Capabilities) {
    let float64 = target.float64 && target.int64;
    if !target.fast_functions {
        replace(module, |op, _, _| fast_function(op));
    }
    if !target.exact_division32 && !module.fast_math {
        exact_division32(module, target.fma32);
    }
    if !target.fma32 {
        replace(module, |op, _, to| match (op, to, float64) {
            (Op::Fma(..), F32, true) => Some(routine!(single::mul_add_by_f64(F32, F32, F32))),
            (Op::Fma(..), F32, false) => Some(routine!(single::mul_add(U32, U32, U32))),
            _ => None,
        });
    }
    let keeps_division64 = target.exact_division64 || module.fast_math;
    replace(module, |op, from, to| {
        let stays = match op {
            Op::Fma(..) => target.fma64,
            Op::Binary(Binary::Div, ..) | Op::Unary(Unary::Sqrt, _) => keeps_division64,
            _ => true,
        };
        if float64 && stays { None } else { of_f64(op, from, to) }
    });
    if !float64 {
        retype(module, F64, I64, |b, op, _, operands| match op {
            Op::Select(..) => vec![b.select(operands[0][0], operands[1][0], operands[2][0])],
            // Only casts to and from the bits are left.
            _ => operands[0].clone(),
        });
    }
    if !target.int64 {
        replace(module, of_i64);
    }
}

fn fast_function(op: Op) -> Option<Routine> {
    Some(match op {
        Op::Unary(Unary::FastExp2, _) => routine!(approximate::exp2(F32)),
        Op::Unary(Unary::FastLog2, _) => routine!(approximate::log2(F32)),
        Op::Unary(Unary::FastSin, _) => routine!(approximate::sin(F32)),
        Op::Unary(Unary::FastCos, _) => routine!(approximate::cos(F32)),
        _ => return None,
    })
}

fn of_f64(op: Op, from: Type, to: Type) -> Option<Routine> {
    Some(match (op, from) {
        (Op::Unary(op, _), F64) => match op {
            Unary::Neg => routine!(double::neg(U64)),
            Unary::Abs => routine!(double::abs(U64)),
            Unary::Sqrt => routine!(double::sqrt(U64)),
            Unary::Floor => routine!(double::floor(U64)),
            Unary::Ceil => routine!(double::ceil(U64)),
            Unary::Trunc => routine!(double::trunc(U64)),
            Unary::RoundEven => routine!(double::round_ties_even(U64)),
            _ => return None,
        },
        (Op::Binary(op, ..), F64) => match op {
            Binary::Add => routine!(double::add(U64, U64)),
            Binary::Sub => routine!(double::sub(U64, U64)),
            Binary::Mul => routine!(double::mul(U64, U64)),
            Binary::Div => routine!(double::div(U64, U64)),
            Binary::Min => routine!(double::min(U64, U64)),
            Binary::Max => routine!(double::max(U64, U64)),
            _ => return None,
        },
        (Op::Compare(op, ..), F64) => match op {
            Compare::Eq => routine!(double::eq(U64, U64)),
            Compare::Ne => routine!(double::ne(U64, U64)),
            Compare::Lt => routine!(double::lt(U64, U64)),
            Compare::Le => routine!(double::le(U64, U64)),
            _ => return None,
        },
        (Op::Fma(..), F64) => routine!(double::mul_add(U64, U64, U64)),
        (Op::Convert(op, _), _) => match (op, from, to) {
            (Convert::Float, F32, _) => routine!(conversion::f64_from_f32(U32)),
            (Convert::Float, F64, _) => routine!(conversion::f32_from_f64(U64)),
            (Convert::FromUnsigned, I32, F64) => routine!(conversion::f64_from_u32(U32)),
            (Convert::FromUnsigned, I64, F64) => routine!(conversion::f64_from_u64(U64)),
            (Convert::FromSigned, I32, F64) => routine!(conversion::f64_from_i32(I32)),
            (Convert::FromSigned, I64, F64) => routine!(conversion::f64_from_i64(I64)),
            (Convert::ToUnsigned, F64, I32) => routine!(conversion::u32_from_f64(U64)),
            (Convert::ToUnsigned, F64, I64) => routine!(conversion::u64_from_f64(U64)),
            (Convert::ToSigned, F64, I32) => routine!(conversion::i32_from_f64(U64)),
            (Convert::ToSigned, F64, I64) => routine!(conversion::i64_from_f64(U64)),
            _ => return None,
        },
        _ => return None,
    })
}

fn of_i64(op: Op, from: Type, to: Type) -> Option<Routine> {
    Some(match (op, from, to) {
        (Op::Binary(Binary::DivU, ..), I64, _) => routine!(long::div_unsigned(U64, U64)),
        (Op::Binary(Binary::DivS, ..), I64, _) => routine!(long::div_signed(I64, I64)),
        (Op::Binary(Binary::RemU, ..), I64, _) => routine!(long::rem_unsigned(U64, U64)),
        (Op::Binary(Binary::RemS, ..), I64, _) => routine!(long::rem_signed(I64, I64)),
        (Op::Convert(Convert::FromUnsigned, _), I64, _) => routine!(conversion::f32_from_u64(U64)),
        (Op::Convert(Convert::FromSigned, _), I64, _) => routine!(conversion::f32_from_i64(I64)),
        (Op::Convert(Convert::ToUnsigned, _), _, I64) => routine!(conversion::u64_from_f32(U32)),
        (Op::Convert(Convert::ToSigned, _), _, I64) => routine!(conversion::i64_from_f32(U32)),
        _ => return None,
    })
}

/// Replaces each operation for which `choose` has a routine. It gets the types of the first
/// operand and of the result. The operations inside the new routines stay.
fn replace(module: &mut Module, choose: impl Fn(Op, Type, Type) -> Option<Routine>) {
    let mut calls = Calls::after(module);
    for function in &mut module.functions {
        // Most functions need no routine, and are spared the rewriting.
        let routine = |function: &Function, inst: &Inst| {
            let &Inst::Let(result, op) = inst else { return None };
            let mut first = None;
            op.operands(|&operand| first = first.or(Some(operand)));
            Some((choose(op, function.ty(first?), function.ty(result))?, op, result))
        };
        let mut needed = false;
        function.body.walk(&mut |statement| needed |= routine(function, &statement.inst).is_some());
        if needed {
            rewrite::expand_function(function, |b, inst| {
                let (routine, op, result) = routine(&b.function, inst)?;
                let mut operands = Vec::new();
                op.operands(|&operand| operands.push(operand));
                Some(calls.call(b, routine, &operands, result))
            });
        }
    }
    calls.finish(module);
}

fn exact_division32(module: &mut Module, has_fma: bool) {
    let (divide, root) = match has_fma {
        true => (routine!(single::div_by_fma(F32, F32)), routine!(single::sqrt_by_fma(F32))),
        false => (routine!(single::div(U32, U32)), routine!(single::sqrt(U32))),
    };
    let mut calls = Calls::after(module);
    for function in &mut module.functions {
        let paired = if has_fma { inverse_roots(function) } else { FxHashSet::default() };
        rewrite::expand_function(function, |b, inst| {
            let &Inst::Let(result, op) = inst else { return None };
            Some(match (op, b.ty(result), paired.contains(&result)) {
                // The division gets the radicand in place of the root.
                (Op::Unary(Unary::Sqrt, x), F32, true) => vec![x],
                (Op::Binary(Binary::Div, _, x), F32, true) => {
                    calls.call(b, routine!(single::inverse_sqrt_by_fma(F32)), &[x], result)
                }
                (Op::Unary(Unary::Sqrt, x), F32, _) => calls.call(b, root, &[x], result),
                (Op::Binary(Binary::Div, x, y), F32, _) => calls.call(b, divide, &[x, y], result),
                _ => return None,
            })
        });
    }
    calls.finish(module);
}

/// Both results of each `1.0 / x.sqrt()` whose root has no other use.
fn inverse_roots(function: &Function) -> FxHashSet<Value> {
    fn count_uses(block: &Block, uses: &mut [u32]) {
        for statement in &block.statements {
            statement.inst.operands(|value| uses[value.index()] += 1);
            statement.inst.blocks(|inner| count_uses(inner, uses));
        }
        block.exit.values().iter().for_each(|value| uses[value.index()] += 1);
    }
    let mut uses = vec![0; function.value_count()];
    count_uses(&function.body, &mut uses);
    let is_one = |x| function.as_constant(x) == Some(1f32.to_bits().into());
    let (mut roots, mut paired) = (FxHashSet::default(), FxHashSet::default());
    function.body.walk(&mut |statement| match statement.inst {
        Inst::Let(root, Op::Unary(Unary::Sqrt, _)) if uses[root.index()] == 1 => {
            roots.insert(root);
        }
        Inst::Let(result, Op::Binary(Binary::Div, x, y)) if is_one(x) && roots.contains(&y) => {
            paired.extend([result, y]);
        }
        _ => {}
    });
    paired
}

/// The routines that one layer has called so far.
struct Calls {
    first: usize,
    functions: Vec<Function>,
    ids: FxHashMap<*const LazyLock<Function>, FunctionId>,
}

impl Calls {
    fn after(module: &Module) -> Calls {
        Calls { first: module.functions.len(), functions: Vec::new(), ids: FxHashMap::default() }
    }

    /// Computes what stands for `result`. Where the routine has an integer for a float, it is the bits.
    fn call(
        &mut self,
        b: &mut Builder,
        routine: Routine,
        operands: &[Value],
        result: Value,
    ) -> Vec<Value> {
        let id = *self.ids.entry(routine).or_insert_with(|| {
            self.functions.push(Function::clone(routine));
            FunctionId((self.first + self.functions.len() - 1) as u32)
        });
        let cast = |b: &mut Builder, value, to| match b.ty(value) == to {
            true => value,
            false => b.convert(Convert::Bitcast, value, to),
        };
        let pairs = operands.iter().zip(&routine.params);
        let args = pairs.map(|(&operand, &param)| cast(b, operand, routine.ty(param))).collect();
        let (found, ty) = (b.call(id, args, &routine.results)[0], b.ty(result));
        vec![cast(b, found, ty)]
    }

    fn finish(mut self, module: &mut Module) {
        module.functions.append(&mut self.functions);
    }
}
