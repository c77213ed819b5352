//! The methods of `Option`, `Result` and `Ordering`.

use crate::front::{Method, Op, op};
use anykern_macros::builtin;
use std::cmp::Ordering;

impl<T> OptionMethods<T> for Option<T> {}
impl<T: Copy> OptionRefMethods<T> for Option<&T> {}
impl<T: Copy> OptionRefMethods<T> for Option<&mut T> {}
impl<T> NestedOptionMethods<T> for Option<Option<T>> {}
impl<T, E> ResultMethods<T, E> for Result<T, E> {}
impl OrderingMethods for Ordering {}

#[builtin]
pub trait OptionMethods<T>: Sized {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }
    fn is_none(&self) -> bool {
        matches!(self, None)
    }
    fn is_some_and<F: FnOnce(T) -> bool>(self, f: F) -> bool {
        self.map_or(false, f)
    }
    fn is_none_or<F: FnOnce(T) -> bool>(self, f: F) -> bool {
        self.map_or(true, f)
    }
    fn as_ref(&self) -> Option<&T> {
        match self {
            Some(x) => Some(x),
            None => None,
        }
    }
    fn as_mut(&mut self) -> Option<&mut T> {
        match self {
            Some(x) => Some(x),
            None => None,
        }
    }
    fn unwrap(self) -> T {
        match self {
            Some(x) => x,
            None => panic!("called `Option::unwrap()` on a `None` value"),
        }
    }
    fn expect(self, message: &str) -> T {
        match self {
            Some(x) => x,
            None => panic!("{message}"),
        }
    }
    fn unwrap_or(self, default: T) -> T {
        match self {
            Some(x) => x,
            None => default,
        }
    }
    fn unwrap_or_else<F: FnOnce() -> T>(self, f: F) -> T {
        match self {
            Some(x) => x,
            None => f(),
        }
    }
    fn unwrap_or_default(self, default: Given<Method<op::Default, T, ()>>) -> T
    where
        T: Op<op::Default, ()>,
    {
        self.unwrap_or_else(default)
    }
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        match self {
            Some(x) => Some(f(x)),
            None => None,
        }
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        match self {
            Some(x) => f(x),
            None => default,
        }
    }
    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Some(x) => f(x),
            None => default(),
        }
    }
    fn ok_or<E>(self, error: E) -> Result<T, E> {
        match self {
            Some(x) => Ok(x),
            None => Err(error),
        }
    }
    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        self.map_or_else(|| Err(error()), |x| Ok(x))
    }
    fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        match self {
            Some(x) => f(x),
            None => None,
        }
    }
    fn filter<P: FnOnce(&T) -> bool>(self, keep: P) -> Option<T> {
        self.and_then(|x| keep(&x).then_some(x))
    }
    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }
    fn or_else<F: FnOnce() -> Option<T>>(self, f: F) -> Option<T> {
        if self.is_some() { self } else { f() }
    }
    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() == other.is_some() { None } else { self.or(other) }
    }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        self.and_then(|x| other.map(|y| (x, y)))
    }
    fn take(&mut self) -> Option<T> {
        mem_replace(self, None)
    }
    fn replace(&mut self, value: T) -> Option<T> {
        mem_replace(self, Some(value))
    }
    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }
    fn get_or_insert(&mut self, value: T) -> &mut T {
        if self.is_none() {
            *self = Some(value);
        }
        self.as_mut().unwrap()
    }
    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, f: F) -> &mut T {
        if self.is_none() {
            *self = Some(f());
        }
        self.as_mut().unwrap()
    }
    fn iter(&self) -> std::option::Iter<'_, T> {
        Once { item: self.as_ref() }
    }
}

#[builtin]
pub trait OptionRefMethods<T>: Sized {
    fn copied(self) -> Option<T> {
        self.map(|x| *x)
    }
    fn cloned(self) -> Option<T> {
        self.copied()
    }
}

#[builtin]
pub trait NestedOptionMethods<T>: Sized {
    fn flatten(self) -> Option<T> {
        self?
    }
}

#[builtin]
impl Once {
    fn next(&mut self) {
        self.item.take()
    }
    fn next_back(&mut self) {
        self.item.take()
    }
    fn len(&self) {
        self.item.is_some() as usize
    }
}

#[builtin]
pub trait ResultMethods<T, E>: Sized {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }
    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }
    fn ok(self) -> Option<T> {
        match self {
            Ok(x) => Some(x),
            Err(_) => None,
        }
    }
    fn err(self) -> Option<E> {
        match self {
            Ok(_) => None,
            Err(error) => Some(error),
        }
    }
    fn unwrap(self) -> T {
        match self {
            Ok(x) => x,
            Err(error) => panic!("called `Result::unwrap()` on an `Err` value: {error:?}"),
        }
    }
    fn expect(self, message: &str) -> T {
        match self {
            Ok(x) => x,
            Err(error) => panic!("{message}: {error:?}"),
        }
    }
    fn unwrap_or(self, default: T) -> T {
        match self {
            Ok(x) => x,
            Err(_) => default,
        }
    }
    fn unwrap_or_else<F: FnOnce(E) -> T>(self, f: F) -> T {
        match self {
            Ok(x) => x,
            Err(error) => f(error),
        }
    }
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        self.and_then(|x| Ok(f(x)))
    }
    fn unwrap_or_default(self, default: Given<Method<op::Default, T, ()>>) -> T
    where
        T: Op<op::Default, ()>,
    {
        self.ok().unwrap_or_else(default)
    }
    fn is_ok_and<F: FnOnce(T) -> bool>(self, f: F) -> bool {
        self.map_or(false, f)
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        self.ok().map_or(default, f)
    }
    fn or_else<U, F: FnOnce(E) -> Result<T, U>>(self, f: F) -> Result<T, U> {
        match self {
            Ok(x) => Ok(x),
            Err(error) => f(error),
        }
    }
    fn map_err<U, F: FnOnce(E) -> U>(self, f: F) -> Result<T, U> {
        match self {
            Ok(x) => Ok(x),
            Err(error) => Err(f(error)),
        }
    }
    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        match self {
            Ok(x) => f(x),
            Err(error) => Err(error),
        }
    }
}

#[builtin]
pub trait OrderingMethods: Sized {
    fn is_eq(self) -> bool {
        matches!(self, Equal)
    }
    fn is_lt(self) -> bool {
        matches!(self, Less)
    }
    fn is_gt(self) -> bool {
        matches!(self, Greater)
    }
    fn is_ne(self) -> bool {
        !self.is_eq()
    }
    fn is_ge(self) -> bool {
        !self.is_lt()
    }
    fn is_le(self) -> bool {
        !self.is_gt()
    }
    fn reverse(self) -> Ordering {
        match self {
            Less => Greater,
            Equal => Equal,
            Greater => Less,
        }
    }
    fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }
    fn then_with<F: FnOnce() -> Ordering>(self, f: F) -> Ordering {
        if self.is_eq() { f() } else { self }
    }
}

#[builtin]
impl AnyOption {
    fn iterate(self) {
        Once { item: self }
    }
}
