//! The entry function: from a launch's inputs to a kernel's arguments, and from its result to cells.

use super::call::{Function, Resolved, Source};
use super::value::{Global, Kind, Len, Place, Value};
use super::{Lowered, Lowering, Nest, Stop};
use crate::front::{Callee, KernelDefinition, Routine};
use crate::ir::{self, Access, Builder, Exit, FunctionId, Module, Space, Type};
use crate::kernel::{Input, Kernel, Parameter, Passing, Rejection, Signature};
use crate::lang::ATOMIC;
use crate::types::{DataType, Field, Primitive, Structure};
use std::rc::Rc;

/// The largest element or result. Offsets inside one must fit the IR's 32 bits.
const MAX_TYPE_SIZE: usize = 1 << 30;
/// The lowering recurses once for each level of the user's expressions and calls.
const STACK_SIZE: usize = 256 << 20;

/// Which checks the lowering emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Whether integer overflow is a fault, as in a debug build.
    pub(super) overflow_checks: bool,
    /// Whether the code is ours and known not to fault.
    pub(super) trusted: bool,
}

impl Options {
    /// Those of a release build.
    pub const RELEASE: Options = Options { overflow_checks: false, trusted: false };
    /// Those of a debug build.
    pub const DEBUG: Options = Options { overflow_checks: true, trusted: false };
    pub(super) const TRUSTED: Options = Options { overflow_checks: false, trusted: true };
}

/// Lowers a kernel and all that it calls.
pub fn kernel(definition: fn() -> KernelDefinition, options: Options) -> Result<Kernel, Rejection> {
    on_large_stack(move || Lowering::new(Module::new(""), options).kernel(definition(), None))
}

pub(super) fn on_large_stack<T: Send + 'static>(
    lower: impl Fn() -> T + Copy + Send + 'static,
) -> T {
    match std::thread::Builder::new().stack_size(STACK_SIZE).spawn(lower) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => lower(),
    }
}

/// Adds one of our own `#[device]` functions to a module, with no checks. It takes scalars of these
/// types, and its results are the scalars in what it returns.
///
/// # Panics
/// If the function cannot be lowered.
pub fn routine<F: Routine>(module: &mut Module, params: &[Primitive]) -> FunctionId {
    any_routine(F::callee, module, params)
}

/// It is not generic, so that users' builds compile it once.
#[inline(never)]
fn any_routine(callee: fn() -> Callee, module: &mut Module, params: &[Primitive]) -> FunctionId {
    let mut lowering = Lowering::new(std::mem::replace(module, Module::new("")), Options::TRUSTED);
    let args = params.iter().map(|&ty| Value::scalar(ty, lowering.b.param(ty.ty()))).collect();
    let result = match lowering.call_outermost(callee, args) {
        Ok(result) => result,
        Err(Stop::Reject(at, message)) => panic!("line {} of a routine: {message}", at.line),
        Err(Stop::Exit(_)) => panic!("a routine never returns"),
    };
    *module = lowering.module;
    module.add_function(lowering.b.finish_returning(result.split().1))
}

impl Lowering {
    fn outermost(&mut self, callee: fn() -> Callee) -> Rc<super::Instance> {
        let Resolved::Body(instance) =
            self.resolve(&Function { name: "".into(), source: Source::Call(callee) })
        else {
            unreachable!("a free function has a body")
        };
        self.b.function.name.clone_from(&instance.tree.name);
        self.b.at = instance.location(instance.tree.at);
        instance
    }

    fn call_outermost(&mut self, callee: fn() -> Callee, args: Vec<Value>) -> Lowered {
        let instance = self.outermost(callee);
        self.inline(&instance, args)
    }

    pub(super) fn kernel(
        mut self,
        definition: KernelDefinition,
        nest: Option<&Nest>,
    ) -> Result<Kernel, Rejection> {
        self.module.fast_math = definition.fast_math;
        self.module.name = self.outermost(definition.function).tree.name.clone();
        self.input(Input::Index, Type::I64);
        let mut arguments = Vec::new();
        let exit = match self.thread(&definition, nest, &mut arguments) {
            Ok(cells) => Exit::Return(cells),
            Err(Stop::Exit(exit)) => exit,
            Err(Stop::Reject(at, message)) => {
                let file = self.module.files.swap_remove(at.file as usize);
                return Err(Rejection { kernel: self.module.name, file, line: at.line, message });
            }
        };
        let mut builder = std::mem::replace(&mut self.b, Builder::new(""));
        builder.function.results =
            definition.result.cells().iter().map(|cell| cell.primitive.cell().ty()).collect();
        self.module.entry = self.module.add_function(builder.finish(exit));
        let inputs = self.inputs.into_iter().map(|(input, _)| input).collect();
        let signature =
            Signature { arguments, inputs, result: definition.result, grid_rank: self.grid_rank };
        Ok(Kernel {
            module: self.module,
            signature,
            sites: self.faults.all,
            collectives: self.collectives,
        })
    }

    /// The body of the entry function. Gives the cells of its result.
    fn thread(
        &mut self,
        definition: &KernelDefinition,
        nest: Option<&Nest>,
        arguments: &mut Vec<Parameter>,
    ) -> Lowered<Vec<ir::Value>> {
        let types = definition.parameters.iter().flatten().map(|parameter| &parameter.ty);
        if types.chain([&definition.result]).any(|ty| ty.layout.size > MAX_TYPE_SIZE) {
            return self.reject(format!(
                "an argument, an element or a result has at most {MAX_TYPE_SIZE} bytes"
            ));
        }
        let mut args = Vec::new();
        for parameter in &definition.parameters {
            let Some(mut parameter) = parameter.clone() else {
                args.push(Value::Record(Kind::library("Thread", &[]), Rc::default()));
                continue;
            };
            let seen = parameter.ty.clone();
            if let Structure::Record(Some(adt), fields) = &seen.structure
                && **adt == ATOMIC
                && let Passing::Slice { written } | Passing::View { written, .. } =
                    &mut parameter.passing
            {
                (parameter.ty, *written) = (fields[0].ty.clone(), true);
            }
            args.push(self.argument(arguments.len(), &parameter, &seen)?);
            arguments.push(parameter);
        }
        self.log.follow(arguments);
        if let Some(nest) = nest {
            args = self.nest_arguments(nest, args)?;
        }
        let (result, mut cells) = (self.call_outermost(definition.function, args)?, Vec::new());
        self.cells_of(&definition.result, Some(&result), &mut cells)?;
        Ok(cells)
    }

    /// `ty` is the type of its elements as threads see them.
    fn argument(&mut self, position: usize, parameter: &Parameter, ty: &DataType) -> Lowered {
        let Parameter { name, passing, .. } = parameter;
        let access = match *passing {
            Passing::Value => {
                let mut cells = (0..).map(|cell| Input::Cell { argument: position, cell });
                let mut next = |this: &mut Self, ty| this.input(cells.next().expect("no end"), ty);
                return self.from_cells(ty, &mut next);
            }
            Passing::Element { written: true } => Access::Own,
            Passing::Slice { written: true } | Passing::View { written: true, .. } => Access::Racy,
            _ => Access::Read,
        };
        let memory =
            self.module.add_memory(name, Space::Global { binding: position as u32, access });
        let index = match passing {
            Passing::Element { .. } => self.input(Input::Index, Type::I64),
            _ => self.index_constant(0),
        };
        let first = Place::Global(Global {
            memory,
            index,
            stride: ty.layout.size.max(1) as u32,
            offset: 0,
            ty: ty.clone(),
        });
        match passing {
            Passing::ValueInMemory => self.load(&first),
            Passing::Element { .. } => Ok(Value::reference(first)),
            _ => {
                let len = self.input(Input::Len(position), Type::I64);
                let elements = Value::reference(Place::Run(Rc::new(first), Len::Dynamic(len)));
                match *passing {
                    Passing::View { rank, .. } => self.view(elements, position, rank),
                    _ => Ok(elements),
                }
            }
        }
    }

    /// A value, from the `cells` of the asked types in the order of [`DataType::cells`].
    #[expect(clippy::wrong_self_convention, reason = "it converts the cells, not the lowering")]
    pub(super) fn from_cells(
        &mut self,
        ty: &DataType,
        cells: &mut dyn FnMut(&mut Self, Type) -> ir::Value,
    ) -> Lowered {
        let mut next = |this: &mut Self, ty: Primitive| {
            let cell = cells(this, ty.cell().ty());
            this.decode_cell(ty, cell)
        };
        let tag =
            matches!(ty.structure, Structure::Enum(..)).then(|| next(self, Primitive::U32).ir);
        if let Structure::Primitive(ty) = ty.structure {
            return Ok(Value::Scalar(next(self, ty)));
        }
        let mut all = |this: &mut Self, fields: &[Field]| -> Lowered<Rc<[Value]>> {
            fields.iter().map(|field| this.from_cells(&field.ty, cells)).collect()
        };
        match (&ty.structure, tag) {
            (Structure::Record(adt, fields), _) => {
                Ok(Value::Record(adt.map_or(Kind::Tuple, Kind::Struct), all(self, fields)?))
            }
            (Structure::Enum(adt, variants), Some(tag)) => Ok(Value::Enum(
                adt,
                tag,
                variants
                    .iter()
                    .map(|fields| all(self, fields).map(Some))
                    .collect::<Lowered<_>>()?,
            )),
            (Structure::Array(element, len), _) => {
                self.array_of(self.array_len(*len)?, |this, _| this.from_cells(element, cells))
            }
            _ => unreachable!("handled above"),
        }
    }

    /// Appends the cells of a value. A variant that it cannot be has no value, and gives zeros.
    pub(super) fn cells_of(
        &mut self,
        ty: &DataType,
        value: Option<&Value>,
        cells: &mut Vec<ir::Value>,
    ) -> Lowered<()> {
        let all =
            |this: &mut Self, fields: &[Field], values: Option<&[Value]>, cells: &mut Vec<_>| {
                (0..fields.len()).try_for_each(|i| {
                    this.cells_of(&fields[i].ty, values.map(|values| &values[i]), cells)
                })
            };
        match (&ty.structure, value) {
            (_, None) => cells.extend(
                ty.cells().iter().map(|cell| self.b.constant(cell.primitive.cell().ty(), 0)),
            ),
            (Structure::Primitive(_), Some(Value::Scalar(scalar))) => {
                cells.push(self.encode_cell(*scalar))
            }
            (Structure::Record(_, fields), Some(Value::Record(_, values))) => {
                all(self, fields, Some(values), cells)?
            }
            (Structure::Enum(_, variants), Some(Value::Enum(_, tag, values))) => {
                cells.push(*tag);
                variants
                    .iter()
                    .zip(&values[..])
                    .try_for_each(|(fields, values)| all(self, fields, values.as_deref(), cells))?;
            }
            (Structure::Array(element, _), Some(array @ &Value::Array(_, len))) => {
                self.elements(array, len)?
                    .iter()
                    .try_for_each(|value| self.cells_of(element, Some(value), cells))?;
            }
            _ => return self.mismatch("a result of the declared type"),
        }
        Ok(())
    }
}
