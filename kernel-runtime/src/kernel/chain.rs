//! A short list that only grows, so that launches read it without a lock.

use std::sync::OnceLock;

pub(super) struct Chain<T>(OnceLock<Box<(T, Chain<T>)>>);

impl<T> Default for Chain<T> {
    fn default() -> Self {
        Chain(OnceLock::new())
    }
}

impl<T> Chain<T> {
    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.0.get(), |link| link.1.0.get()).map(|link| &link.0)
    }

    pub(super) fn push(&self, item: T) -> &T {
        let (mut end, mut item) = (self, Some(item));
        loop {
            let new = || Box::new((item.take().expect("taken once"), Chain::default()));
            let link = end.0.get_or_init(new);
            if item.is_none() {
                return &link.0;
            }
            end = &link.1;
        }
    }
}
