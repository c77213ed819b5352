//! Small kernels, written in IR.

use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Exit, Inst, Module, SiteId, Space, Type, Value,
};
use anykern_core::kernel::{
    FaultSite, Input, Kernel, KernelSource, Parameter, Passing, Rejection, Signature,
};
use anykern_core::types::{DataType, DeviceType, Primitive};

/// A kernel whose arrays hold `u32`s.
pub(super) struct Draft {
    b: Builder,
    module: Module,
    signature: Signature,
    sites: Vec<FaultSite>,
    index: Value,
}

impl Draft {
    fn new(name: &str) -> Draft {
        let (mut b, result) = (Builder::new(name), DataType::of::<()>());
        let signature = Signature {
            arguments: Vec::new(),
            inputs: vec![Input::Index],
            result,
            grid_rank: None,
        };
        let index = b.param(Type::I64);
        Draft { b, module: Module::new(name), signature, sites: Vec::new(), index }
    }

    fn argument(&mut self, name: &str, passing: Passing) -> usize {
        let ty = DataType::of::<u32>();
        self.signature.arguments.push(Parameter { name: name.into(), ty, passing });
        self.signature.arguments.len() - 1
    }

    fn input(&mut self, input: Input, ty: Type) -> Value {
        self.signature.inputs.push(input);
        self.b.param(ty)
    }

    fn value(&mut self, name: &str) -> Value {
        let argument = self.argument(name, Passing::Value);
        self.input(Input::Cell { argument, cell: 0 }, Type::I32)
    }

    fn element(&mut self, name: &str, written: bool) -> Address {
        let binding = self.argument(name, Passing::Element { written }) as u32;
        let access = if written { Access::Own } else { Access::Read };
        let memory = self.module.add_memory(name, Space::Global { binding, access });
        Address::element(memory, Cell::I32, self.index)
    }

    fn finish<R: DeviceType>(mut self, results: Vec<Value>) -> Kernel {
        self.module.add_function(self.b.finish_returning(results));
        let signature = Signature { result: DataType::of::<R>(), ..self.signature };
        Kernel { module: self.module, signature, sites: self.sites, collectives: Vec::new() }
    }
}

macro_rules! kernel {
    ($(#[$doc:meta])* $name:ident -> $result:ty, |$k:ident| $body:block) => {
        $(#[$doc])*
        pub(super) struct $name;

        // SAFETY: each of these touches only its own elements, or checks its index first.
        unsafe impl KernelSource for $name {
            fn lower() -> Result<Kernel, Rejection> {
                let mut $k = Draft::new(stringify!($name));
                let results = $body;
                Ok($k.finish::<$result>(results))
            }
        }
    };
}

kernel! {
    /// `*y += a * x`
    Axpy -> (), |k| {
        let (a, x, y) = (k.value("a"), k.element("x", false), k.element("y", true));
        let (x, old) = (k.b.load(x), k.b.load(y));
        let product = k.b.binary(Binary::Mul, a, x);
        let sum = k.b.binary(Binary::Add, old, product);
        k.b.store(y, sum);
        Vec::new()
    }
}

kernel! {
    /// `*y /= x`
    Divide -> (), |k| {
        let (x, y) = (k.element("x", false), k.element("y", true));
        let (x, old) = (k.b.load(x), k.b.load(y));
        let condition = k.b.compare_with(Compare::Ne, x, 0);
        k.b.push(Inst::Check { condition, site: SiteId(0), values: vec![old] });
        let (text, values) = (vec!["cannot divide ".into(), " by zero".into()], vec![Primitive::U32]);
        k.sites.push(FaultSite { file: "divide.rs".into(), line: 7, text, values });
        let quotient = k.b.binary(Binary::DivU, old, x);
        k.b.store(y, quotient);
        Vec::new()
    }
}

kernel! {
    /// Adds one to `*y`, `n` times over, and returns it.
    Count -> u32, |k| {
        let (n, y) = (k.value("n"), k.element("y", true));
        let start = k.b.load(y);
        let end = k.b.repeat(vec![n, start], &[Type::I32], |b, label, params| {
            let done = b.compare_with(Compare::Eq, params[0], 0);
            b.if_then(done, |_| Exit::Break(label, vec![params[1]]));
            let left = b.binary_with(Binary::Sub, params[0], 1);
            Exit::Continue(label, vec![left, b.binary_with(Binary::Add, params[1], 1)])
        });
        k.b.store(y, end[0]);
        end
    }
}

kernel! {
    /// Returns `*x`.
    Load -> u32, |k| {
        let x = k.element("x", false);
        vec![k.b.load(x)]
    }
}

kernel! {
    /// Returns `a + b`.
    Add -> u32, |k| {
        let (a, b) = (k.value("a"), k.value("b"));
        vec![k.b.binary(Binary::Add, a, b)]
    }
}
