//! The borrows and dereferences that Rust adds to reach a type, which is known by its name.

use super::place::Form;
use super::value::{Kind, Place, Value};
use super::{Lowered, Lowering};

/// The number of references around a type, and the type inside them.
pub(super) fn references(mut name: &str) -> (usize, &str) {
    let mut count = 0;
    while let Some(rest) = name.strip_prefix('&') {
        (count, name) = (count + 1, rest.strip_prefix("mut ").unwrap_or(rest));
    }
    (count, name)
}

impl Lowering {
    /// Borrows or dereferences a place until it has the named type.
    pub(super) fn adjust(&mut self, place: Place, ty: &str) -> Lowered {
        let (wanted, inner) = references(ty);
        let mut layers = vec![place];
        while let Some(target) = self.referent(&layers[layers.len() - 1])? {
            layers.push(target);
        }
        let innermost = &layers[layers.len() - 1];
        if let Form::Record(Kind::Struct(adt), _) | Form::Enum(adt) = self.form(innermost)? {
            let mut words = inner.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            if !ty.is_empty() && !words.any(|word| word == adt.own_name()) {
                return self.mismatch(&format!("a `{inner}`"));
            }
        }
        if wanted == 0 {
            return self.load(innermost);
        }
        let Some(position) = layers.len().checked_sub(wanted) else {
            return self.mismatch(&format!("a `{ty}`"));
        };
        let target = layers.swap_remove(position);
        if ty.starts_with("&mut") && matches!(target, Place::Value(Value::Ref(_))) {
            return self.reject(
                "this call may change the reference itself; write `(&mut name)` for its receiver",
            );
        }
        Ok(Value::reference(if ty.starts_with("&mut") { self.writable(target)? } else { target }))
    }

    /// What Rust does to a value where the named type is expected.
    pub(super) fn coerce(&mut self, value: Value, ty: &str) -> Lowered {
        if matches!(value, Value::Ref(_)) {
            self.adjust(Place::Value(value), ty)
        } else {
            Ok(value)
        }
    }
}
