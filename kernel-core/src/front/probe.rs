//! Questions that a witness puts to rustc's choice of methods, which prefers an inherent method to
//! a trait's, and a receiver as it is to a borrowed one.

use super::{Callee, Constants, Data, Declared, Def, Op, Site, Slot};
use super::{constant_site, never, op, without_arguments};
use std::any::type_name;
use std::marker::PhantomData;
use std::mem::needs_drop;

/// The marker `M` of a method whose `self` has the type `K`.
pub struct Taking<M, K: ?Sized>(PhantomData<(M, *const K)>);

impl<M: Def, K: ?Sized> Def for Taking<M, K> {
    fn callee() -> Callee {
        M::callee()
    }
}

/// The way from a receiver of type `R` to the stub with the marker `M`.
pub struct Way<R: ?Sized, M>(PhantomData<(*const R, M)>);

/// The way of one method call.
pub fn way<R: ?Sized, M>(_: Slot<R>, _: Slot<M>) -> Way<R, M> {
    never()
}

/// What the witness's own method of the real name gives. Any other that rustc finds is an error.
pub struct NoMethodWithoutDeviceAttribute;

/// Gives the types of `self` that rustc tried before it found the stub. A method of the real name
/// that takes one of them has no stub, and is what the host calls.
pub trait Passed: Sized {
    /// Two of them.
    type Types;

    /// A value of each.
    fn __passed(self) -> Self::Types {
        never()
    }
}

/// For every other way.
pub trait NonePassed: Sized {
    /// Values with no methods.
    fn __passed(self) -> (Unused, Unused) {
        never()
    }
}

type Unused = NoMethodWithoutDeviceAttribute;

impl<R: ?Sized, M> NonePassed for &Way<R, M> {}

macro_rules! ways {
    ($($receiver:ty => $taken:ty: $types:ty $(where $len:ident)?;)*) => {$(
        impl<'a, 'b, S: 'a + 'b, M $(, const $len: usize)?> Passed for Way<$receiver, Taking<M, $taken>> {
            type Types = $types;
        }
    )*};
}

ways! {
    S => &'a S: (S, Unused);
    S => &'a mut S: (S, &'a S);
    &'a S => S: (&'a S, &'a &'a S);
    &'a mut S => S: (&'a mut S, Unused);
    &'a mut S => &'b S: (&'a mut S, S);
    &'a &'b S => S: (&'a &'a S, &'b S);
    [S; N] => &'a [S]: ([S; N], &'a [S; N]) where N;
    &'a [S; N] => &'b [S]: (&'a [S; N], [S; N]) where N;
}

/// Shows the struct or enum behind any references.
pub trait Behind {
    /// Its slot.
    fn __slot(&self) -> Slot<Self> {
        Slot::NEW
    }
}

impl<T: Declared> Behind for T {}

/// The variants of `T`.
pub struct Variants<T>(PhantomData<T>);

/// The variants of the type in a slot.
pub fn variants<T>(_: Slot<T>) -> Variants<T> {
    Variants(PhantomData)
}

impl<T: Declared + Data> Variants<T> {
    /// Reads the declared name of the variant that a pattern matches, by trying a value of each.
    pub fn __name_site(self, matches: fn(&T) -> bool) -> Site {
        let mut untried = Vec::new();
        for (position, variant) in T::ADT.variants.iter().enumerate() {
            let can_try = T::ADT.is_enum && !needs_drop::<T>();
            match can_try.then(|| T::__example(position)).flatten() {
                Some(example) if matches(&example) => return Site::Type(variant.name),
                Some(_) => {}
                None => untried.push(variant.name),
            }
        }
        if let [only] = untried[..] { Site::Type(only) } else { Site::Unknown }
    }
}

/// For a type whose values cannot be made.
pub trait Untried<T>: Sized {
    /// Nothing is known.
    fn __name_site(self, _: fn(&T) -> bool) -> Site {
        Site::Unknown
    }
}

impl<T> Untried<T> for Variants<T> {}

/// The unmarked inherent methods of `T`, as far as its bounds show them.
pub struct Listed<T: ?Sized>(PhantomData<*const T>);

/// Those of the type in a slot.
pub fn listed<T: ?Sized>(_: Slot<T>) -> Listed<T> {
    Listed(PhantomData)
}

impl<T: Declared + ?Sized> Listed<T> {
    /// Whether one has this name.
    pub fn __has(self, method: &str) -> bool {
        T::__UNMARKED.contains(&method)
    }
}

/// For a generic parameter or a reference.
pub trait ListedAsData {
    /// Whether one has this name.
    fn __has(self, method: &str) -> bool;
}

impl<T: Data + ?Sized> ListedAsData for Listed<T> {
    fn __has(self, method: &str) -> bool {
        T::__UNMARKED.contains(&method)
    }
}

/// For all other types.
pub trait Unlisted: Sized {
    /// None is known.
    fn __has(self, _: &str) -> bool {
        false
    }
}

impl<T: ?Sized> Unlisted for &Listed<T> {}

/// The site of a call, unless its method `is_hidden`.
pub fn unless_hidden(call: Site, is_hidden: bool) -> Site {
    if is_hidden { Site::Call(|| Callee::Hidden) } else { call }
}

/// The two sides of `+=` or a sibling.
pub struct Sides<L: ?Sized, R: ?Sized>(PhantomData<(*const L, *const R)>);

/// The sides in two slots.
pub fn sides<L: ?Sized, R: ?Sized>(_: Slot<L>, _: Slot<R>) -> Sides<L, R> {
    Sides(PhantomData)
}

/// A primitive, and no generic parameter that stands for one.
pub trait Concrete {}

impl<L: Concrete, R: Concrete> Sides<L, R> {
    /// Rust's own operator evaluates its right side first.
    pub fn __order_site(self) -> Site {
        Site::RightFirst(true)
    }
}

/// For all other sides.
pub trait Overloaded: Sized {
    /// A trait's method takes its arguments in order.
    fn __order_site(self) -> Site {
        Site::RightFirst(false)
    }
}

impl<L: ?Sized, R: ?Sized> Overloaded for Sides<L, R> {}

/// The error that `?` meets, and the one that it returns.
pub struct Errors<E, F>(PhantomData<(E, F)>);

/// The errors in two slots.
pub fn errors<E, F>(_: Slot<E>, _: Slot<F>) -> Errors<E, F> {
    Errors(PhantomData)
}

// This is tried first, since the other would give an integer of open type that of `F`.
impl<E, F: Op<op::From, E>> Errors<E, F> {
    /// The impl of `From`, unless the two are one type.
    pub fn __conversion_site(self) -> Site {
        if type_name::<E>() == type_name::<F>() { Site::Unknown } else { Site::Operator(F::callee) }
    }
}

/// For an error of any other type, which is returned as it is.
pub trait Unconverted: Sized {
    /// No conversion.
    fn __conversion_site(self) -> Site {
        Site::Unknown
    }
}

impl<E> Unconverted for Errors<E, E> {}

/// What a name with a capital means.
pub struct Capitalised<T: ?Sized>(PhantomData<*const T>);

/// The one whose type is in a slot.
pub fn capitalised<T: ?Sized>(_: Slot<T>) -> Capitalised<T> {
    Capitalised(PhantomData)
}

/// A function that takes the fields `A`.
pub trait Constructor<T, A>: Sized {
    /// Its variant, unless it is some other function.
    fn __value_site(self, _: &T, _: &mut Constants) -> Site;
}

macro_rules! constructors {
    ($($n:tt $value:ident $ty:ident)*) => {
        impl<T: Fn($($ty),*) -> R, R: Declared, $($ty),*> Constructor<T, (R, $($ty,)*)> for Capitalised<T> {
            fn __value_site(self, _: &T, _: &mut Constants) -> Site {
                constructor_site::<R>(type_name::<T>())
            }
        }
    };
}
crate::for_each_tuple!(constructors);

fn constructor_site<R: Declared>(function: &'static str) -> Site {
    let (function, ty) = (without_arguments(function), without_arguments(type_name::<R>()));
    let builds = |variant: &super::Variant| match R::ADT.is_enum {
        true => function == format!("{ty}::{}", variant.name),
        false => function == ty && variant.fields.first() == Some(&"0"),
    };
    match R::ADT.variants.iter().position(builds) {
        _ if needs_drop::<R>() => Site::Dropped(R::ADT.name),
        Some(position) => Site::Constructor(R::ADT, position),
        None => Site::Unknown,
    }
}

/// For all that cannot be called.
pub trait Constant<T: ?Sized>: Sized {
    /// Its value.
    fn __value_site(self, value: &T, constants: &mut Constants) -> Site
    where
        T: Data,
    {
        constant_site(Slot::NEW, value, constants)
    }
}

impl<T: ?Sized> Constant<T> for &Capitalised<T> {}
