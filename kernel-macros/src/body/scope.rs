//! The locals and labels that are in scope.

use super::Walker;
use super::known::Known;
use crate::names;
use anykern_syntax::{Expr, ExprKind, LabelId, Local, LocalId, Variable};
use quote::quote;
use syn::{Ident, Lifetime};

#[derive(Default)]
pub(super) struct Scope {
    locals: Vec<Local>,
    visible: Vec<Binding>,
    /// For each enclosing closure, its first local and the outer ones that it uses.
    closures: Vec<(LocalId, Vec<LocalId>)>,
    /// Each local that has been assigned to or borrowed mutably as a whole, once for each time.
    pub(super) replaced: Vec<LocalId>,
    targets: Vec<Target>,
    labels: LabelId,
}

struct Binding {
    name: Ident,
    /// `name` as text, since comparing identifiers is slow.
    text: String,
    id: LocalId,
    known: Known,
}

/// What `break` can leave.
struct Target {
    name: Option<Lifetime>,
    is_loop: bool,
    id: LabelId,
}

impl Scope {
    pub(super) fn take_locals(&mut self) -> Vec<Local> {
        std::mem::take(&mut self.locals)
    }

    pub(super) fn declare(&mut self, name: &Ident, mutable: bool, known: Known) -> LocalId {
        let (id, text) = (self.locals.len() as LocalId, names::text(name));
        self.locals.push(Local { name: text.trim_start_matches("__").to_owned(), mutable });
        self.visible.push(Binding { name: name.clone(), text, id, known });
        id
    }

    /// The number of visible locals, as a mark for [`Scope::declared_in`].
    pub(super) fn mark(&self) -> usize {
        self.visible.len()
    }

    /// The local of this name, if it is among those declared between two marks.
    pub(super) fn declared_in(
        &self,
        marks: std::ops::Range<usize>,
        name: &Ident,
    ) -> Option<LocalId> {
        let text = names::text(name);
        self.visible[marks].iter().find(|binding| binding.text == text).map(|binding| binding.id)
    }

    fn candidates(&self, name: &Ident) -> impl Iterator<Item = &Binding> {
        let text = names::text(name);
        self.visible.iter().filter(move |binding| binding.text == text)
    }

    /// What holds for every local that the name could mean.
    pub(super) fn known(&self, name: &Ident) -> Known {
        let kinds = self.candidates(name).map(|binding| binding.known);
        kinds.reduce(|a, b| if a == b { a } else { Known::Nothing }).unwrap_or(Known::Nothing)
    }

    pub(super) fn note_replaced(&mut self, place: &Expr) {
        match &place.kind {
            ExprKind::Local { variable: Variable::Only { local } } => self.replaced.push(*local),
            ExprKind::Tuple { fields: parts } | ExprKind::Array { elements: parts } => {
                parts.iter().for_each(|part| self.note_replaced(part));
            }
            _ => {}
        }
    }

    pub(super) fn is_local(&self, name: &Ident) -> bool {
        self.candidates(name).next().is_some()
    }
}

/// If hygiene cannot be read, no two spans are alike, and rustc is asked about every shadowed name.
fn same_hygiene(a: &Ident, b: &Ident) -> bool {
    names::hygiene(a).is_some_and(|a| Some(a) == names::hygiene(b))
}

impl Walker<'_> {
    /// Runs `walk`, and then forgets the locals that it declared.
    pub(super) fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scope.mark();
        let result = walk(self);
        self.scope.visible.truncate(mark);
        result
    }

    /// Runs `walk` inside a closure, and gives the outer locals that it used.
    pub(super) fn capturing<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> (T, Vec<LocalId>) {
        self.scope.closures.push((self.scope.locals.len() as LocalId, Vec::new()));
        let result = self.scoped(walk);
        let (_, captures) = self.scope.closures.pop().expect("pushed above");
        (result, captures)
    }

    /// The local that a name means, if there is one.
    pub(super) fn variable(&mut self, name: &Ident) -> Option<Variable> {
        let mut candidates: Vec<_> =
            self.scope.candidates(name).map(|b| (b.name.clone(), b.id)).collect();
        let (latest, local) = candidates.last()?.clone();
        let variable = if candidates.len() == 1 || self.ak.is_none() || same_hygiene(&latest, name)
        {
            candidates = vec![(latest, local)];
            Variable::Only { local }
        } else {
            // Inside `macro_rules!`, equal names can be different variables. Let rustc choose.
            let lets = candidates.iter().map(|(name, id)| quote!(let #name = #id;));
            let site = self.site(name.span(), quote!(Site::Local({ #(#lets)* #name })))?;
            Variable::Shadowed { site }
        };
        for (first, captures) in &mut self.scope.closures {
            for &(_, id) in &candidates {
                if id < *first && !captures.contains(&id) {
                    captures.push(id);
                }
            }
        }
        Some(variable)
    }

    /// Runs `walk` inside a loop or a labelled block.
    pub(super) fn labelled<T>(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        walk: impl FnOnce(&mut Self) -> T,
    ) -> (LabelId, T) {
        let id = self.scope.labels;
        self.scope.labels += 1;
        self.scope.targets.push(Target {
            name: label.map(|label| label.name.clone()),
            is_loop,
            id,
        });
        let result = self.scoped(walk);
        self.scope.targets.pop();
        (id, result)
    }

    /// What a `break` or `continue` leaves. If there is nothing, rustc reports it.
    pub(super) fn target(&mut self, label: Option<&Lifetime>) -> LabelId {
        let mut targets = self.scope.targets.iter().rev();
        let Some(label) = label else {
            return targets.find(|target| target.is_loop).map_or(0, |target| target.id);
        };
        let mut named = targets.filter_map(|target| {
            target
                .name
                .as_ref()
                .filter(|name| name.ident == label.ident)
                .map(|name| (&name.ident, target.id))
        });
        let Some((innermost, id)) = named.next() else { return 0 };
        if named.next().is_some() && !same_hygiene(innermost, &label.ident) {
            self.reject(label, "two enclosing labels have this name; rename one");
        }
        id
    }
}
