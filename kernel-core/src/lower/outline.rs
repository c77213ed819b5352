//! `#[device]` functions as functions of the IR, one for each shape of the arguments.
//!
//! A small variable that is borrowed goes in as a copy, and comes back if the borrow is `&mut`. So
//! calls with different variables share one function, and nested calls cost no more than their
//! text. Anything else is passed as the place it is. A call that neither way serves is inlined.

use super::call::{Instance, RECURSION};
use super::value::{ById, Kind, Place, Value};
use super::{Lowered, Lowering, Options, Stop, UNREACHABLE};
use crate::ir::{self, Builder, Exit, FunctionId, Type};
use crate::kernel::Input;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most scalars in a variable or an array that is passed as a copy.
const MAX_COPIED: u64 = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    instance: ById<Instance>,
    /// The shape of the tuple of all arguments.
    arguments: Value,
    /// The positions of those that are copied back.
    returned: Vec<usize>,
    options: Options,
}

#[derive(Clone)]
enum State {
    Open,
    Inline,
    Done(Rc<Outline>),
}

struct Outline {
    id: FunctionId,
    inputs: Vec<(Input, Type)>,
    /// The shape of the result and of what is copied back, unless it never returns.
    results: Option<Value>,
}

#[derive(Default)]
pub(super) struct Outlined(FxHashMap<Key, State>);

impl Lowering {
    pub(super) fn call_instance(&mut self, instance: &Rc<Instance>, args: Vec<Value>) -> Lowered {
        let (mut coerced, mut passed, mut returned) = (Vec::new(), Vec::new(), Vec::new());
        for (position, arg) in args.into_iter().enumerate() {
            let ty =
                instance.type_name(instance.tree.params.get(position).and_then(|param| param.ty));
            let arg = ty.map_or(Ok(arg.clone()), |ty| self.coerce(arg, ty))?;
            let copy = match (&arg, ty) {
                (Value::Ref(place), Some(ty)) if self.is_small(place, 1) => {
                    returned.extend(ty.starts_with("&mut").then(|| (position, place.clone())));
                    Value::reference(Place::Value(self.peek(place)?))
                }
                _ => arg.clone(),
            };
            passed.push(self.pack(&copy)?);
            coerced.push(arg);
        }
        let (arguments, mut parts) = Value::tuple(passed).split();
        let mut is_settled = true;
        arguments.nodes(&mut |node| is_settled &= self.nodes.is_complete(node));
        let positions = returned.iter().map(|(position, _)| *position).collect();
        let key = Key {
            instance: ById(instance.clone()),
            arguments,
            returned: positions,
            options: self.options,
        };
        let outline = match if is_settled { self.outline(key, &parts)? } else { State::Inline } {
            State::Open => {
                return self.reject(format!("`{}` calls itself; {RECURSION}", instance.tree.name));
            }
            State::Inline => return self.inline(instance, coerced),
            State::Done(outline) => outline,
        };

        parts.extend(outline.inputs.iter().map(|&(input, ty)| self.input(input, ty)));
        let results = self.b.call(outline.id, parts, &self.module.function(outline.id).results);
        let results =
            self.unpack(&outline.results.as_ref().ok_or(UNREACHABLE)?.filled(&results))?;
        for ((_, place), value) in returned.iter().zip(results.fields().skip(1)) {
            self.store(place, value)?;
        }
        results.fields().next().cloned().ok_or(UNREACHABLE)
    }

    /// Whether so many instances of a thread's own variable are few enough to copy.
    fn is_small(&self, place: &Place, count: u32) -> bool {
        let Place::Local(node, _) = *place else { return false };
        self.nodes[node].is_private()
            && self.nodes.size(node).is_some_and(|size| size * u64::from(count) <= MAX_COPIED)
    }

    fn outline(&mut self, key: Key, parts: &[ir::Value]) -> Lowered<State> {
        if let Some(known) = self.outlined.0.get(&key) {
            return Ok(known.clone());
        }
        self.outlined.0.insert(key.clone(), State::Open);
        let mut builder = Builder::new(key.instance.0.tree.name.clone());
        let params: Vec<_> = parts.iter().map(|&part| builder.param(self.b.ty(part))).collect();
        builder.at = self.b.at;
        let (caller, caller_inputs) =
            (std::mem::replace(&mut self.b, builder), std::mem::take(&mut self.inputs));
        let start = self.nodes.tick();
        let results = self.outlined_body(&key, &params);
        let (builder, inputs) = (
            std::mem::replace(&mut self.b, caller),
            std::mem::replace(&mut self.inputs, caller_inputs),
        );

        let inputs = inputs.into_iter().map(|(input, value)| (input, builder.ty(value))).collect();
        let state = match results {
            Ok(results) if self.names_node_since(&results, start) => State::Inline,
            Ok(results) => {
                let (shape, parts) = results.split();
                let id = self.module.add_function(builder.finish_returning(parts));
                State::Done(Rc::new(Outline { id, inputs, results: Some(shape) }))
            }
            Err(Stop::Exit(_)) => {
                let id = self.module.add_function(builder.finish(Exit::Unreachable));
                State::Done(Rc::new(Outline { id, inputs, results: None }))
            }
            Err(rejection) => return Err(rejection),
        };
        self.outlined.0.insert(key, state.clone());
        Ok(state)
    }

    fn outlined_body(&mut self, key: &Key, params: &[ir::Value]) -> Lowered {
        let mut args: Vec<_> =
            self.unpack(&key.arguments.filled(params))?.fields().cloned().collect();
        let mut copies = Vec::new();
        for &position in &key.returned {
            let copy = self
                .strip(Place::Value(args[position].clone()))
                .and_then(|value| self.writable(value))?;
            args[position] = Value::reference(copy.clone());
            copies.push(copy);
        }
        let mut results = vec![self.inline(&key.instance.0, args)?];
        for copy in &copies {
            results.push(self.peek(copy)?);
        }
        self.pack(&Value::tuple(results))
    }

    fn names_node_since(&self, value: &Value, time: u32) -> bool {
        let mut found = false;
        value.nodes(&mut |node| found |= self.nodes[node].born > time);
        found
    }

    /// Spells out the short arrays in a value, so that its shape does not say where they are.
    fn pack(&mut self, value: &Value) -> Lowered {
        match value {
            Value::Array(first, len) if self.is_small(first, *len) => {
                let elements = self.elements(value, *len)?;
                self.pack(&Value::Record(Kind::Elements, elements))
            }
            Value::Array(first, len) if let Place::Value(element) = &**first => {
                Ok(Value::Array(Rc::new(Place::Value(self.pack(element)?)), *len))
            }
            Value::Ref(place) if let Place::Value(target) = &**place => {
                Ok(Value::reference(Place::Value(self.pack(target)?)))
            }
            _ => value.with_fields(|field| self.pack(field)),
        }
    }

    fn unpack(&mut self, value: &Value) -> Lowered {
        match value {
            Value::Record(Kind::Elements, elements) => {
                self.array_of(elements.len() as u32, |this, i| this.unpack(&elements[i as usize]))
            }
            Value::Array(first, len) if let Place::Value(element) = &**first => {
                Ok(Value::Array(Rc::new(Place::Value(self.unpack(element)?)), *len))
            }
            Value::Ref(place) if let Place::Value(target) = &**place => {
                Ok(Value::reference(Place::Value(self.unpack(target)?)))
            }
            _ => value.with_fields(|field| self.unpack(field)),
        }
    }
}
