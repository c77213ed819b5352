//! Calls: what a site leads to, and inlining.

use super::control::Way;
use super::expr::Use;
use super::value::{Kind, Place, Value};
use super::{Frame, Lowered, Lowering};
use crate::front::{Adt, Body, BuiltinMethod, Callee, Datum, Fields, Given, Methods, Site};
use crate::ir::{HostId, Location};
use crate::lang;
use anykern_syntax as tree;
use anykern_syntax::{Encode, Expr, ExprKind, Line, SiteId};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// How deep calls may nest, those of closures and iterators included.
const MAX_DEPTH: usize = 400;

pub(super) const RECURSION: &str =
    "kernels cannot use recursion; write a loop, with an array for a stack";

/// A function as a value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Function {
    pub(super) name: Rc<str>,
    pub(super) source: Source,
}

/// Where a function is found. Equal addresses mean equal code, and unequal ones cost only time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[allow(unpredictable_function_pointer_comparisons, reason = "either outcome is correct")]
pub(super) enum Source {
    /// In [`lang`], for a caller that is there too.
    Library,
    Call(fn() -> Callee),
    Impl(Methods),
    /// It builds the variant at this position.
    Constructor(&'static Adt, usize),
}

impl From<Function> for Value {
    fn from(function: Function) -> Value {
        Value::Record(Kind::Function(function), Rc::default())
    }
}

/// A function's tree, with its generic arguments known.
pub(super) struct Instance {
    pub(super) tree: Rc<tree::Function>,
    pub(super) sites: Vec<Site>,
    pub(super) constants: Vec<Datum>,
    /// The module's number for each of the tree's files.
    files: Vec<u32>,
    pub(super) is_library: bool,
}

impl Instance {
    /// The frame outside all functions has this one.
    pub(super) fn empty() -> Instance {
        let (at, kind) = (Line::default(), ExprKind::Tuple { fields: Vec::new() });
        let (name, files, locals, params) = Default::default();
        let tree = tree::Function {
            name,
            files,
            at,
            locals,
            params,
            result: None,
            body: Expr { at, kind },
        };
        Instance::of_library(Rc::new(tree))
    }

    fn of_library(tree: Rc<tree::Function>) -> Instance {
        Instance {
            tree,
            sites: Vec::new(),
            constants: Vec::new(),
            files: Vec::new(),
            is_library: true,
        }
    }

    pub(super) fn location(&self, at: Line) -> Location {
        Location { file: self.files[at.file as usize], line: at.line }
    }

    pub(super) fn type_name(&self, site: Option<SiteId>) -> Option<&'static str> {
        if let Site::Type(name) = self.sites[site? as usize] { Some(name) } else { None }
    }
}

/// A [`Callee`], decoded.
#[derive(Clone)]
pub(super) enum Resolved {
    Body(Rc<Instance>),
    Host(HostId),
    Builtin(Given),
    Trait(Methods),
    Fieldwise(Fields, Rc<[Methods]>),
    Missing,
    Hidden,
    Unmarked(&'static str),
}

#[derive(Default)]
pub(super) struct Callees {
    resolved: FxHashMap<Function, Resolved>,
    /// By the address of their bytes.
    trees: FxHashMap<*const [u8], Rc<tree::Function>>,
    library: FxHashMap<*const BuiltinMethod, Rc<Instance>>,
    depth: usize,
}

impl Callees {
    pub(super) fn of_library(&mut self, row: &'static BuiltinMethod) -> Rc<Instance> {
        let tree = self.tree(row.tree);
        self.library.entry(row).or_insert_with(|| Rc::new(Instance::of_library(tree))).clone()
    }

    /// Whether the kernel's own body is being lowered.
    pub(super) fn is_outermost(&self) -> bool {
        self.depth == 1
    }

    fn tree(&mut self, bytes: &'static [u8]) -> Rc<tree::Function> {
        let decode =
            || Rc::new(tree::Function::decode(&mut { bytes }).expect("the macros wrote this tree"));
        self.trees.entry(bytes).or_insert_with(decode).clone()
    }
}

impl Lowering {
    pub(super) fn resolve(&mut self, function: &Function) -> Resolved {
        if let Some(known) = self.callees.resolved.get(function) {
            return known.clone();
        }
        let callee = match function.source {
            Source::Library | Source::Constructor(..) => return Resolved::Builtin(Given::Nothing),
            Source::Call(callee) => callee(),
            Source::Impl(methods) => methods(&function.name),
        };
        let resolved = match callee {
            Callee::Body(body) => Resolved::Body(Rc::new(self.instance(body))),
            Callee::Host(id) => Resolved::Host(id),
            Callee::Builtin(given) => Resolved::Builtin(given),
            Callee::Trait(_, hides) if hides(&function.name) => Resolved::Hidden,
            Callee::Trait(methods, _) => Resolved::Trait(methods),
            Callee::Fieldwise(fields, methods) => Resolved::Fieldwise(fields, methods.into()),
            Callee::Missing => Resolved::Missing,
            Callee::Hidden => Resolved::Hidden,
            Callee::Unmarked(path) => Resolved::Unmarked(path),
        };
        self.callees.resolved.insert(function.clone(), resolved.clone());
        resolved
    }

    pub(super) fn is_builtin(&mut self, function: &Function) -> bool {
        matches!(self.resolve(function), Resolved::Builtin(_))
    }

    pub(super) fn is_missing(&mut self, function: &Function) -> bool {
        matches!(self.resolve(function), Resolved::Missing)
    }

    fn instance(&mut self, body: Body) -> Instance {
        let (tree, known) = (self.callees.tree(body.tree), &mut self.module.files);
        let number = |file: &String| {
            known.iter().position(|other| other == file).unwrap_or_else(|| {
                known.push(file.clone());
                known.len() - 1
            }) as u32
        };
        let files = tree.files.iter().map(number).collect();
        Instance { tree, sites: body.sites, constants: body.constants, files, is_library: false }
    }

    pub(super) fn invoke(&mut self, function: &Function, mut args: Vec<Value>) -> Lowered {
        let name = &*function.name;
        match (self.resolve(function), function.source) {
            (_, Source::Constructor(adt, position)) => Ok(self.variant(adt, position, args.into())),
            (Resolved::Body(instance), _) => self.call_instance(&instance, args),
            (Resolved::Host(id), _) => self.call_host(id, args),
            (Resolved::Trait(methods), _) => {
                let name = match name {
                    "into" => "from",
                    "try_into" => "try_from",
                    name => name,
                };
                self.invoke(&Function { name: name.into(), source: Source::Impl(methods) }, args)
            }
            (Resolved::Unmarked(path), _) => self.reject(format!("`{path}` needs `#[device]`")),
            (Resolved::Hidden, _) => self.reject(format!(
                "`{name}` is both a trait's method and an inherent one, which the host prefers; rename the trait's, or put `#[device]` on the inherent `impl` too"
            )),
            (resolved, Source::Impl(methods)) => self.trait_method(name, methods, &resolved, args),
            (_, Source::Library) => self.library_function(name, args),
            (Resolved::Builtin(given), _) => {
                args.extend(self.given(&given)?);
                let own = self.foreign_function(&given, name, args.len());
                match own.or_else(|| lang::methods_of(lang::FUNCTIONS).find(|row| row.name == name)) {
                    Some(row) => self.call_row(lang::FUNCTIONS, Some(row), name, args),
                    None if args.is_empty() => self.reject(format!("kernels do not have `{name}`")),
                    None => {
                        let bound = self.bind_method(name, Place::Value(args.remove(0)), false)?;
                        self.call_bound(bound, name, args)
                    }
                }
            }
            _ => self.reject(format!("kernels cannot call `{name}`")),
        }
    }

    pub(super) fn method_call(
        &mut self,
        function: &Function,
        receiver: &Expr,
        args: &[Expr],
    ) -> Lowered {
        let name = &*function.name;
        let receiver = match self.resolve(function) {
            Resolved::Builtin(given) => {
                let used = if lang::may_write(name) { Use::MaybeWrite } else { Use::Read };
                let place = self.place(receiver, used)?;
                let bound = self.bind_method(name, place, function.source == Source::Library)?;
                let mut args = self.exprs(args)?;
                args.extend(self.given(&given)?);
                return self.call_bound(bound, name, args);
            }
            Resolved::Body(instance) => {
                let ty = instance
                    .type_name(instance.tree.params.first().and_then(|param| param.ty))
                    .unwrap_or_default();
                let place = self.place(receiver, Use::writing_if(ty.starts_with("&mut")))?;
                self.adjust(place, ty)?
            }
            Resolved::Host(id) => {
                let place = self.place(receiver, Use::Read)?;
                self.host_receiver(id, place)?
            }
            _ => {
                let place = self.place(receiver, Use::Read)?;
                if super::traits::borrows_operands(name) {
                    Value::reference(place)
                } else {
                    self.load(&place)?
                }
            }
        };
        let args = [Ok(receiver)]
            .into_iter()
            .chain(args.iter().map(|arg| self.expr(arg)))
            .collect::<Lowered<_>>()?;
        self.invoke(function, args)
    }

    /// Runs `body` as a call of a function or of one of its closures.
    pub(super) fn in_frame(
        &mut self,
        frame: Frame,
        result: Option<&'static str>,
        body: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        if self.callees.depth == MAX_DEPTH {
            return self.reject(format!("calls nest more than {MAX_DEPTH} deep here; {RECURSION}"));
        }
        self.callees.depth += 1;
        let caller = std::mem::replace(&mut self.frame, frame);
        let value = self.leavable(Way::Return(result), |this, _| {
            let value = body(this)?;
            result.map_or(Ok(value.clone()), |ty| this.coerce(value, ty))
        });
        self.frame = caller;
        self.callees.depth -= 1;
        value
    }

    pub(super) fn inline(&mut self, instance: &Rc<Instance>, args: Vec<Value>) -> Lowered {
        let tree = &instance.tree;
        self.in_frame(Frame::new(instance.clone()), instance.type_name(tree.result), |this| {
            this.on_line(tree.at, |this| this.bind_arguments(&tree.params, args))?;
            this.expr(&tree.body)
        })
    }

    pub(super) fn bind_arguments(
        &mut self,
        params: &[tree::Typed],
        args: Vec<Value>,
    ) -> Lowered<()> {
        if params.len() != args.len() {
            return self.mismatch(&format!("{} arguments", params.len()));
        }
        params.iter().zip(args).try_for_each(|(param, arg)| self.bind_typed(param, arg))
    }
}
