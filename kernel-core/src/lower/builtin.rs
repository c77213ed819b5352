//! Calls of what [`lang`] declares, found by their name and their receiver.

use super::call::{Function, Source};
use super::place::Form;
use super::value::{Place, Value};
use super::{Lowered, Lowering};
use crate::front::{BuiltinMethod, Given, Receiver};
use crate::lang;

/// A built-in method, with its receiver ready.
pub(super) struct Bound {
    owner: String,
    row: Option<&'static BuiltinMethod>,
    receiver: Value,
}

impl Lowering {
    pub(super) fn given(&mut self, given: &Given) -> Lowered<Option<Value>> {
        match given {
            Given::Nothing => Ok(None),
            Given::Shared(_) => self.reject(super::group::SHARED_NEEDS_A_LET),
            Given::Datum(datum) => self.datum(datum).map(Some),
            Given::Method(methods, name) => {
                Ok(Some(Function { name: (*name).into(), source: Source::Impl(*methods) }.into()))
            }
        }
    }

    /// Finds a built-in method. Only the library may call one that no table lists.
    pub(super) fn bind_method(
        &mut self,
        name: &str,
        place: Place,
        from_library: bool,
    ) -> Lowered<Bound> {
        let target = self.strip(place.clone())?;
        let form = self.form(&target)?;
        let owner = super::native::owner(&form).to_owned();
        let row = lang::methods_of(&owner).find(|row| row.name == name);
        let receiver = match (name, row.map(|row| row.receiver)) {
            ("clone", _) => {
                let original = self.referent(&place)?.unwrap_or(place);
                return Ok(Bound { owner, row: None, receiver: self.load(&original)? });
            }
            ("into_iter", _) => self.load(&place)?,
            // A reference to an iterator is an iterator too.
            (_, Some(Receiver::Value)) if lang::is_iterator(&owner) => self.load(&place)?,
            (_, Some(Receiver::Value)) => self.load(&target)?,
            (_, Some(Receiver::Mutable)) => Value::reference(self.writable(target)?),
            (_, None) if !from_library => {
                return self
                    .reject(format!("kernels do not have the method `{name}` on this type"));
            }
            (_, None) if matches!(form, Form::Scalar(_)) => self.load(&target)?,
            _ => Value::reference(target),
        };
        Ok(Bound { owner, row, receiver })
    }

    pub(super) fn call_bound(
        &mut self,
        Bound { owner, row, receiver }: Bound,
        name: &str,
        mut args: Vec<Value>,
    ) -> Lowered {
        args.insert(0, receiver);
        self.call_row(&owner, row, name, args)
    }

    /// Calls a method of [`lang`] on the first argument.
    pub(super) fn builtin_method(&mut self, name: &str, mut args: Vec<Value>) -> Lowered {
        let bound = self.bind_method(name, Place::Value(args.remove(0)), true)?;
        self.call_bound(bound, name, args)
    }

    /// Calls a function of [`lang`] that has no receiver.
    pub(super) fn library_function(&mut self, name: &str, args: Vec<Value>) -> Lowered {
        let row =
            lang::helpers().chain(lang::methods_of(lang::FUNCTIONS)).find(|row| row.name == name);
        self.call_row(lang::FUNCTIONS, row, name, args)
    }

    pub(super) fn call_row(
        &mut self,
        owner: &str,
        row: Option<&'static BuiltinMethod>,
        name: &str,
        args: Vec<Value>,
    ) -> Lowered {
        let Some(row) = row.filter(|row| !row.tree.is_empty()) else {
            return self.native(owner, name, args);
        };
        let instance = self.callees.of_library(row);
        self.inline(&instance, args)
    }
}
