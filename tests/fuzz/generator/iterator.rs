//! Chains of iterator adapters, over a few items.

use crate::Generator;
use crate::types::Ty;

/// An iterator that borrows no variable.
pub(crate) struct Chain {
    pub(crate) text: String,
    pub(crate) item: Ty,
    pub(crate) reversible: bool,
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
                _ => {
                    let method = self.one_of(&["chunks", "chunks_exact", "windows"]);
                    let size = self.index(3);
                    format!("({{ {array} }}).{method}(1 + {size}).map(|part| part[part.len() / 2])")
                }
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
            chain.text += &match self.rng.u32(..12) {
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
                5 => {
                    chain.exact_size = false;
                    let other = self.expression(&Ty::Array(item.into(), 2));
                    format!(".chain({other})")
                }
                6 => {
                    (chain.reversible, chain.exact_size) = (false, false);
                    let method = self.one_of(&["take_while", "skip_while"]);
                    format!(".{method}({})", self.pure_closure_with("&", &[item], &Ty::Bool))
                }
                7 => {
                    (chain.item, chain.exact_size) = (self.new_type(1), false);
                    let found = Ty::Option(chain.item.clone().into());
                    format!(".filter_map({})", self.pure_closure(&[item], &found))
                }
                8 => {
                    (chain.item, chain.reversible, chain.exact_size) =
                        (self.number(), false, false);
                    let several = Ty::Array(chain.item.clone().into(), 2);
                    format!(".flat_map({})", self.pure_closure(&[item], &several))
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
        match (ty, self.rng.u32(..7)) {
            (_, 5 | 6) => {
                let (key, mapped) = (self.integer(), self.pure_closure(&items, ty));
                let own = [ty.clone()];
                let one = match self.rng.u32(..6) {
                    0 => "last()".into(),
                    1 => format!("nth({})", self.index(4)),
                    2 => format!("find({})", self.pure_closure_with("&", &own, &Ty::Bool)),
                    3 => format!("min_by_key({})", self.pure_closure_with("&", &own, &key)),
                    4 => format!("max_by_key({})", self.pure_closure_with("&", &own, &key)),
                    _ => format!("reduce({})", self.pure_closure(&[ty.clone(), ty.clone()], ty)),
                };
                format!("{text}.map({mapped}).{one}.unwrap_or({})", self.expression(ty))
            }
            (Ty::Bool, 0..=3) => {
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
