//! Indices as polynomials, to tell which iterations reach which elements.

use std::collections::BTreeMap;

/// A larger polynomial counts as unknown.
const MAX_TERMS: usize = 32;
const MAX_DEGREE: usize = 8;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Symbol {
    /// The loop's index along this axis.
    Index(usize),
    /// The text of something that is the same in all iterations.
    Fixed(String),
}

/// For each sorted product of symbols, its factor, which is not zero.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Polynomial(BTreeMap<Vec<Symbol>, i64>);

impl Polynomial {
    pub(super) fn constant(number: i64) -> Self {
        Polynomial((number != 0).then(|| (Vec::new(), number)).into_iter().collect())
    }

    pub(super) fn symbol(symbol: Symbol) -> Self {
        Polynomial([(vec![symbol], 1)].into())
    }

    fn with_term(mut self, mut product: Vec<Symbol>, factor: i64) -> Option<Self> {
        product.sort();
        let factor = self.0.remove(&product).unwrap_or(0).checked_add(factor)?;
        let fits = self.0.len() < MAX_TERMS && product.len() <= MAX_DEGREE;
        self.0.extend((factor != 0).then_some((product, factor)));
        fits.then_some(self)
    }

    pub(super) fn plus(&self, other: &Self) -> Option<Self> {
        other.0.iter().try_fold(self.clone(), |sum, (term, &n)| sum.with_term(term.clone(), n))
    }

    pub(super) fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.times(&Polynomial::constant(-1))?)
    }

    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        let mut pairs = self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b)));
        pairs.try_fold(Polynomial::default(), |sum, ((a, m), (b, &n))| {
            sum.with_term([&a[..], b].concat(), m.checked_mul(n)?)
        })
    }

    /// The axes whose indices it has.
    pub(super) fn axes(&self) -> impl Iterator<Item = usize> {
        self.0.keys().flatten().filter_map(|symbol| match symbol {
            Symbol::Index(axis) => Some(*axis),
            Symbol::Fixed(_) => None,
        })
    }

    /// The axes whose indices its value decides, given how many indices each axis spans.
    pub(super) fn decided_axes(&self, spans: &[Option<Polynomial>]) -> Vec<usize> {
        let mut strides: BTreeMap<usize, Polynomial> = BTreeMap::new();
        for (product, &factor) in &self.0 {
            match &product[..] {
                [Symbol::Index(_), Symbol::Index(_), ..] => return Vec::new(),
                [Symbol::Index(axis), rest @ ..] => {
                    strides.entry(*axis).or_default().0.insert(rest.to_vec(), factor);
                }
                _ => {}
            }
        }
        let strides: Vec<_> = strides.into_iter().map(|(axis, it)| (axis, it.unsigned())).collect();
        match nest(&strides, &Polynomial::constant(1), spans) {
            true => strides.into_iter().map(|(axis, _)| axis).collect(),
            false => Vec::new(),
        }
    }

    /// An index that runs backwards reaches as many elements as one that runs forwards.
    fn unsigned(mut self) -> Self {
        if self.0.values().all(|&factor| factor < 0) {
            self.0.values_mut().for_each(|factor| *factor = factor.saturating_neg());
        }
        self
    }

    /// It may say no where the answer is yes.
    fn is_at_least(&self, other: &Self) -> bool {
        self.minus(other).is_some_and(|excess| excess.0.values().all(|&factor| factor > 0))
    }
}

/// Whether the axes have an order in which each stride passes all that those before it `reach`.
fn nest(strides: &[(usize, Polynomial)], reach: &Polynomial, spans: &[Option<Polynomial>]) -> bool {
    (0..strides.len()).any(|next| {
        let mut rest = strides.to_vec();
        let (axis, stride) = rest.remove(next);
        let further = || stride.times(spans[axis].as_ref()?);
        stride.is_at_least(reach)
            && (rest.is_empty() || further().is_some_and(|reach| nest(&rest, &reach, spans)))
    })
}
