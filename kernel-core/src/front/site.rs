//! Sites: what rustc found out about a function, read from the slots of its witness.

use super::{Adt, Body, Callee, Data, Datum, Declared, Def, Methods, NoFunction, Op, Scalar, Slot};
use crate::types::Primitive;
use std::any::type_name;
use std::mem::needs_drop;

/// One fact that a tree refers to by number.
#[derive(Clone, Copy, Debug)]
pub enum Site {
    /// Which of several locals of one name is meant.
    Local(u32),
    /// The length of an array.
    Length(usize),
    /// The type of a literal or a cast.
    Scalar(Primitive),
    /// The name of a type to which values are coerced, or of a constructor.
    Type(&'static str),
    /// A position in [`Body::constants`].
    Constant(usize),
    /// The type of a struct literal or a variant.
    Adt(&'static Adt),
    /// In place of a constant: the function that builds the variant at this position.
    Constructor(&'static Adt, usize),
    /// In place of a constant or an `Adt`: the name of a type that has a destructor.
    Dropped(&'static str),
    /// What a call calls. It is lazy, since calls may form a cycle.
    Call(fn() -> Callee),
    /// The impl that an operator uses.
    Operator(Methods),
    /// Whether a compound assignment evaluates its right side first.
    RightFirst(bool),
    /// In place of a variant's name, of a constructor, or of a conversion that changes nothing.
    Unknown,
}

/// The values of a function's constants.
pub type Constants = Vec<Datum>;

/// A function with a tree.
pub fn body(tree: &'static [u8], sites: &[Site], constants: Constants) -> Callee {
    Callee::Body(Body { tree, sites: sites.to_vec(), constants })
}

/// Reads a [`Site::Scalar`].
pub fn scalar_site<T: Scalar>(_: Slot<T>) -> Site {
    Site::Scalar(T::PRIMITIVE)
}

/// Reads a [`Site::Length`].
pub fn length_site<T, const N: usize>(_: Slot<[T; N]>) -> Site {
    Site::Length(N)
}

/// Reads a [`Site::Type`].
pub fn type_site<T: ?Sized>() -> Site {
    Site::Type(type_name::<T>())
}

/// Reads the [`Site::Type`] of a constructor.
pub fn name_site<T>(_: Slot<T>) -> Site {
    type_site::<T>()
}

/// Reads a [`Site::Constant`].
pub fn constant_site<T: Data + ?Sized>(_: Slot<T>, value: &T, constants: &mut Constants) -> Site {
    if needs_drop::<T>() {
        return Site::Dropped(type_name::<T>());
    }
    constants.push(value.__datum());
    Site::Constant(constants.len() - 1)
}

/// Reads a [`Site::Adt`].
pub fn adt_site<T: Declared>(_: Slot<T>) -> Site {
    if needs_drop::<T>() { Site::Dropped(T::ADT.name) } else { Site::Adt(T::ADT) }
}

/// Reads a [`Site::Call`].
pub fn call_site<M: Def>(_: Slot<M>) -> Site {
    Site::Call(M::callee)
}

/// The marker of what a name in lower case means, whose type is `T`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use `{T}`",
    note = "a function needs `#[device]`, and the type of a constant `#[derive(DeviceType)]`"
)]
pub trait Item<T> {
    /// A [`Site::Call`] or a [`Site::Constant`].
    fn site(value: &T, constants: &mut Constants) -> Site;
}

impl<M: Def, T> Item<T> for M {
    fn site(_: &T, _: &mut Constants) -> Site {
        Site::Call(M::callee)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Item<T> for NoFunction {
    fn site(value: &T, constants: &mut Constants) -> Site {
        constant_site(Slot::NEW, value, constants)
    }
}

/// Reads the site of a function or a constant.
pub fn item_site<M: Item<T>, T>(_: Slot<M>, _: Slot<T>, item: &T, all: &mut Constants) -> Site {
    M::site(item, all)
}

/// Reads the [`Site::Call`] of a bare name that one of core's functions has too. `F` is the function,
/// and `S` its stub, which is that of core's unless `F` is marked.
pub fn imported_site<M: Def, F, S>(
    _: Slot<M>,
    _: Slot<F>,
    _: Slot<S>,
    module: &str,
    name: &str,
) -> Site {
    let real = type_name::<F>();
    let is_cores = real.starts_with(module) && last_segment(real) == name;
    if is_cores || !type_name::<S>().starts_with(crate::lang::functions::PATH) {
        Site::Call(M::callee)
    } else {
        Site::Call(|| Callee::Unmarked(type_name::<F>()))
    }
}

/// Reads a [`Site::Operator`].
pub fn operator_site<K, L: Op<K, R> + ?Sized, R: ?Sized>(_: Slot<L>, _: Slot<R>) -> Site {
    Site::Operator(L::callee)
}

/// The `a::A::B` of `a::A<T>::B<T>`.
pub(crate) fn without_arguments(path: &str) -> String {
    let (path, mut depth) = (path.split("::{{constructor}}").next().unwrap_or(path), 0);
    let outside = |&(at, letter): &(usize, char)| {
        let closes = letter == '>' && !path[..at].ends_with('-');
        depth += i32::from(letter == '<') - i32::from(closes);
        depth == 0 && !closes
    };
    path.char_indices().filter(outside).map(|(_, letter)| letter).collect()
}

/// The `B` of the same.
pub(crate) fn last_segment(path: &str) -> String {
    without_arguments(path).rsplit("::").next().unwrap_or_default().to_owned()
}
