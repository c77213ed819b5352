//! Iterators that wrap other iterators.

use anykern_macros::builtin;

#[builtin]
impl Rev {
    fn next(&mut self) {
        self.inner.next_back()
    }
    fn next_back(&mut self) {
        self.inner.next()
    }
    fn len(&self) {
        self.inner.len()
    }
    fn has_items(&self) {
        is_indexed(self.inner)
    }
    fn is_pure(&self) {
        self.inner.is_pure()
    }
    fn item(&mut self, position: usize) {
        self.inner.item(self.inner.len() - 1 - position)
    }
}

#[builtin]
impl Map {
    fn next(&mut self) {
        Some((self.f)(self.inner.next()?))
    }
    fn next_back(&mut self) {
        Some((self.f)(self.inner.next_back()?))
    }
    fn len(&self) {
        self.inner.len()
    }
    fn has_items(&self) {
        is_indexed(self.inner)
    }
    fn item(&mut self, position: usize) {
        (self.f)(self.inner.item(position))
    }
}

#[builtin]
impl Enumerate {
    fn next(&mut self) {
        let (item, position) = (self.inner.next()?, self.count);
        self.count = position + 1;
        Some((position, item))
    }
    fn next_back(&mut self) {
        let item = self.inner.next_back()?;
        Some((self.count + self.inner.len(), item))
    }
    fn len(&self) {
        self.inner.len()
    }
    fn has_items(&self) {
        is_indexed(self.inner)
    }
    fn is_pure(&self) {
        self.inner.is_pure()
    }
    fn item(&mut self, position: usize) {
        (self.count + position, self.inner.item(position))
    }
}

#[builtin]
impl Zip {
    fn next(&mut self) {
        Some((self.a.next()?, self.b.next()?))
    }
    fn next_back(&mut self) {
        let len = self.len();
        drop_back(&mut self.a, len);
        drop_back(&mut self.b, len);
        Some((self.a.next_back()?, self.b.next_back()?))
    }
    fn len(&self) {
        self.a.len().min(self.b.len())
    }
    fn has_items(&self) {
        is_indexed(self.a) && self.a.is_pure() && is_indexed(self.b) && self.b.is_pure()
    }
    fn is_pure(&self) {
        true
    }
    fn item(&mut self, position: usize) {
        (self.a.item(position), self.b.item(position))
    }
}

#[builtin]
impl Chain {
    fn next(&mut self) {
        if !self.a_ended {
            let item = self.a.next();
            if item.is_some() {
                return item;
            }
            self.a_ended = true;
        }
        if self.b_ended { None } else { self.b.next() }
    }
    fn next_back(&mut self) {
        if !self.b_ended {
            let item = self.b.next_back();
            if item.is_some() {
                return item;
            }
            self.b_ended = true;
        }
        if self.a_ended { None } else { self.a.next_back() }
    }
}

#[builtin]
impl FilterMap {
    fn next(&mut self) {
        self.inner.find_map(&mut self.f)
    }
    fn next_back(&mut self) {
        self.inner.by_ref().rev().find_map(&mut self.f)
    }
}

#[builtin]
impl FlatMap {
    fn next(&mut self) {
        loop {
            if let Some(current) = &mut self.front {
                let item = current.next();
                if item.is_some() {
                    return item;
                }
            }
            let Some(outer) = (if self.ended { None } else { self.inner.next() }) else {
                self.ended = true;
                return if let Some(rest) = &mut self.back { rest.next() } else { None };
            };
            self.front = Some((self.f)(outer).into_iter());
        }
    }
    fn next_back(&mut self) {
        loop {
            if let Some(current) = &mut self.back {
                let item = current.next_back();
                if item.is_some() {
                    return item;
                }
            }
            let Some(outer) = (if self.ended { None } else { self.inner.next_back() }) else {
                self.ended = true;
                return if let Some(rest) = &mut self.front { rest.next_back() } else { None };
            };
            self.back = Some((self.f)(outer).into_iter());
        }
    }
}

#[builtin]
impl Take {
    fn next(&mut self) {
        if self.left == 0 {
            return None;
        }
        self.left -= 1;
        self.inner.next()
    }
    fn next_back(&mut self) {
        if self.left == 0 {
            return None;
        }
        drop_back(&mut self.inner, self.left);
        self.left -= 1;
        self.inner.next_back()
    }
    fn len(&self) {
        self.inner.len().min(self.left)
    }
    fn has_items(&self) {
        is_indexed(self.inner) && self.inner.is_pure()
    }
    fn is_pure(&self) {
        true
    }
    fn item(&mut self, position: usize) {
        self.inner.item(position)
    }
}

#[builtin]
impl Skip {
    fn next(&mut self) {
        if self.pending > 0 && !self.inner.advance(mem_replace(&mut self.pending, 0)) {
            return None;
        }
        self.inner.next()
    }
    fn next_back(&mut self) {
        if self.len() > 0 { self.inner.next_back() } else { None }
    }
    fn len(&self) {
        self.inner.len().saturating_sub(self.pending)
    }
    fn has_items(&self) {
        is_indexed(self.inner) && self.inner.is_pure()
    }
    fn is_pure(&self) {
        true
    }
    fn item(&mut self, position: usize) {
        self.inner.item(self.pending + position)
    }
}

#[builtin]
impl StepBy {
    fn next(&mut self) {
        self.inner.nth(if mem_replace(&mut self.started, true) { self.gap } else { 0 })
    }
    fn next_back(&mut self) {
        let len = self.len();
        if len == 0 {
            return None;
        }
        drop_back(&mut self.inner, len * (self.gap + 1) - if self.started { 0 } else { self.gap });
        self.inner.next_back()
    }
    fn len(&self) {
        if self.started {
            self.inner.len() / (self.gap + 1)
        } else {
            self.inner.len().div_ceil(self.gap + 1)
        }
    }
    fn has_items(&self) {
        is_indexed(self.inner) && self.inner.is_pure()
    }
    fn is_pure(&self) {
        true
    }
    fn item(&mut self, position: usize) {
        self.inner.item(position * (self.gap + 1) + if self.started { self.gap } else { 0 })
    }
}

#[builtin]
impl TakeWhile {
    fn next(&mut self) {
        if self.ended {
            return None;
        }
        let item = self.inner.next()?;
        self.ended = !(self.keep)(&item);
        if self.ended { None } else { Some(item) }
    }
}

#[builtin]
impl SkipWhile {
    fn next(&mut self) {
        loop {
            let item = self.inner.next()?;
            if self.started || !(self.skip)(&item) {
                self.started = true;
                return Some(item);
            }
        }
    }
}

#[builtin]
impl FromFn {
    fn next(&mut self) {
        (self.f)()
    }
}

#[builtin]
impl Cycle {
    fn next(&mut self) {
        let item = self.inner.next();
        if item.is_some() {
            return item;
        }
        self.inner = self.original;
        self.inner.next()
    }
}

#[builtin]
impl Peekable {
    fn next(&mut self) {
        match self.peeked.take() {
            Some(item) => item,
            None => self.inner.next(),
        }
    }
}
