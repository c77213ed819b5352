//! Adds a check after each operation that can make a NaN of numbers.
//!
//! A math function counts as one operation, since it may compute a NaN that it then discards.

use crate::ir::{
    Binary, Block, Builder, Compare, Exit, Function, Inst, Location, Module, Op, SiteId, Type,
    Unary, Value,
};
use crate::kernel::{FaultSite, Kernel};
use crate::math;
use crate::types::Primitive;
use std::mem;

pub(super) fn add_checks(Kernel { module, sites, .. }: &mut Kernel) {
    let name = |function: &Function| is_math(module, function).then(|| function.name.clone());
    let math_names: Vec<Option<String>> = module.functions.iter().map(name).collect();
    for (function, _) in module.functions.iter_mut().zip(&math_names).filter(|f| f.1.is_none()) {
        let mut b = Builder::rewriting(mem::replace(function, Function::new("")));
        let mut body = mem::replace(&mut b.function.body, Block::new(Exit::Unreachable));
        body.walk_blocks_mut(&mut |block| {
            b.open();
            for statement in mem::take(&mut block.statements) {
                let operation = Operation::of(&b.function, &statement.inst, &math_names);
                b.at = statement.at;
                b.push(statement.inst);
                if let Some(operation) = operation.filter(|_| statement.at.line != 0) {
                    let site = operation.site(&b.function, &module.files, statement.at);
                    operation.check(&mut b, SiteId(sites.len() as u32));
                    sites.push(site);
                }
            }
            block.statements = b.close(Exit::Unreachable).statements;
        });
        *function = b.function;
        function.body = body;
    }
}

fn is_math(module: &Module, function: &Function) -> bool {
    let mut all = true;
    function.body.walk(&mut |statement| {
        all &= statement.at.line == 0 || math::owns_file(&module.files[statement.at.file as usize]);
    });
    all
}

struct Operation {
    /// As the user would write it, with `{}` for each operand.
    pattern: String,
    operands: Vec<Value>,
    results: Vec<Value>,
}

impl Operation {
    fn of(function: &Function, inst: &Inst, math_names: &[Option<String>]) -> Option<Operation> {
        let is_float = |&value: &Value| function.ty(value).is_float();
        let mut operands = Vec::new();
        inst.operands(|&value| operands.extend(Some(value).filter(is_float)));
        operands.truncate(FaultSite::MAX_VALUES);
        let call = |name: &str| format!("{name}({})", vec!["{}"; operands.len()].join(", "));
        let pattern = match inst {
            Inst::Let(_, Op::Binary(Binary::Add, ..)) => "{} + {}".into(),
            Inst::Let(_, Op::Binary(Binary::Sub, ..)) => "{} - {}".into(),
            Inst::Let(_, Op::Binary(Binary::Mul, ..)) => "{} * {}".into(),
            Inst::Let(_, Op::Binary(Binary::Div, ..)) => "{} / {}".into(),
            Inst::Let(_, Op::Fma(..)) => call("mul_add"),
            Inst::Let(_, Op::Unary(Unary::Sqrt, _)) => call("sqrt"),
            Inst::Let(_, Op::Unary(Unary::FastLog2, _)) => call("log2"),
            Inst::Let(_, Op::Unary(Unary::FastSin, _)) => call("sin"),
            Inst::Let(_, Op::Unary(Unary::FastCos, _)) => call("cos"),
            Inst::Call { function, .. } => call(math_names[function.index()].as_ref()?),
            _ => return None,
        };
        let results: Vec<Value> = inst.results().iter().copied().filter(is_float).collect();
        (!results.is_empty() && !operands.is_empty()).then_some(Operation {
            pattern,
            operands,
            results,
        })
    }

    fn site(&self, function: &Function, files: &[String], at: Location) -> FaultSite {
        let primitive = |&value: &Value| match function.ty(value) {
            Type::F32 => Primitive::F32,
            _ => Primitive::F64,
        };
        FaultSite {
            file: files[at.file as usize].clone(),
            line: at.line,
            text: format!("`{}` makes a NaN", self.pattern).split("{}").map(String::from).collect(),
            holes: FaultSite::plain_holes(self.operands.len()),
            values: self.operands.iter().map(primitive).collect(),
        }
    }

    fn check(self, b: &mut Builder, site: SiteId) {
        let (given, made) = (any_nan(b, &self.operands), any_nan(b, &self.results));
        let numbers = b.unary(Unary::Not, made);
        let condition = b.binary(Binary::Or, numbers, given);
        b.push(Inst::Check { condition, site, values: self.operands });
    }
}

fn any_nan(b: &mut Builder, values: &[Value]) -> Value {
    let none = b.constant(Type::Bool, 0);
    values.iter().fold(none, |before, &value| {
        let nan = b.compare(Compare::Ne, value, value);
        b.binary(Binary::Or, before, nan)
    })
}
