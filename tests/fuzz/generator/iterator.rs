//! Chains of iterator adapters, over a few items.

use crate::Generator;
use crate::types::Ty;

/// An iterator that borrows no variable.
pub(crate) struct Chain {
    pub(crate) text: String,
    pub(crate) item: Ty,
    reversible: bool,
    exact_size: bool,
}

impl Generator {
    fn source(&mut self) -> Chain {
        let count = self.rng.usize(1..6);
        if self.percent(50) {
            let item = self.new_type(1);
            let array = self.expression(&Ty::Array(item.clone().into(), count.min(4)));
            let text = match self.rng.u32(..5) {
                0 | 1 => format!("{array}.into_iter()"),
                2 => format!("({{ {array} }}).iter().copied()"),
                3 => format!("({{ {array} }})[{}..].iter().copied()", self.index(count.min(4) + 1)),
                _ => format!("({{ {array} }}).chunks(2).map(|chunk| chunk[chunk.len() - 1])"),
            };
            return Chain { text, item, reversible: true, exact_size: true };
        }
        let (item, dots) = (self.integer(), self.one_of(&["..", "..", "..="]));
        let start = self.expression(&item);
        let text = match self.percent(50) {
            true => format!("(0{dots}{start} % {count})"),
            false => format!("({{ let s = {start}; s{dots}s.saturating_add({count}) }})"),
        };
        let exact_size = dots == ".." && !matches!(item, Ty::Integer("u64" | "i64"));
        Chain { text, item, reversible: true, exact_size }
    }

    pub(crate) fn chain(&mut self) -> Chain {
        let mut chain = self.source();
        while self.percent(55) {
            let item = chain.item.clone();
            // These adapters run backwards only if they know their length.
            let counted = chain.reversible && chain.exact_size;
            chain.text += &match self.rng.u32(..8) {
                0 if chain.reversible => ".rev()".into(),
                1 => {
                    chain.item = self.any_type();
                    format!(".map({})", self.pure_closure(&[item], &chain.item))
                }
                2 => {
                    chain.exact_size = false;
                    format!(".filter({})", self.pure_closure_with("&", &[item], &Ty::Bool))
                }
                3 => {
                    (chain.item, chain.reversible) = (Ty::Tuple(vec![Ty::USIZE, item]), counted);
                    ".enumerate()".into()
                }
                4 => {
                    let other = self.source();
                    chain.item = Ty::Tuple(vec![item, other.item]);
                    chain.exact_size &= other.exact_size;
                    chain.reversible = counted && other.exact_size;
                    format!(".zip({})", other.text)
                }
                _ => {
                    chain.reversible = counted;
                    let (method, least) = self.one_of(&[("take", 1), ("skip", 0), ("step_by", 1)]);
                    format!(".{method}({least} + {})", self.index(3))
                }
            };
        }
        chain
    }

    pub(crate) fn consumed_iterator(&mut self, ty: &Ty) -> String {
        let Chain { text, item, .. } = self.chain();
        let items = [item.clone()];
        match (ty, self.rng.u32(..5)) {
            (Ty::Bool, 0..4) => {
                let method = self.one_of(&["any", "all"]);
                format!("{text}.{method}({})", self.pure_closure(&items, ty))
            }
            (Ty::Integer(_), 0) => format!("({text}.count() as {ty})"),
            (Ty::Integer(_), 1) => {
                let test = self.pure_closure(&items, &Ty::Bool);
                format!("({text}.position({test}).unwrap_or(99) as {ty})")
            }
            (Ty::Integer(_) | Ty::Float(_), 2 | 3) => {
                let method = self.one_of(&["sum", "sum", "product"]);
                format!("{text}.map({}).{method}::<{ty}>()", self.pure_closure(&items, ty))
            }
            _ => {
                let start = self.expression(ty);
                format!("{text}.fold({start}, {})", self.pure_closure(&[ty.clone(), item], ty))
            }
        }
    }
}
