//! The methods of `View` and `ViewMut`, which the runtime defines.
//!
//! Here both are `View { elements, shape }`. `at(index)` checks nothing.

use anykern_macros::builtin;

#[builtin]
pub trait ViewMethods<'a, T: 'a, const N: usize> {
    fn shape(&self) -> [usize; N] {
        self.shape
    }
    fn len(&self) -> usize {
        self.elements.len()
    }
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    fn as_slice(&self) -> &'a [T] {
        self.elements
    }
    fn get(&self, index: [usize; N]) -> Option<&'a T> {
        if self.has(index) { Some(self.at(index)) } else { None }
    }
}

#[builtin]
pub trait ViewMutMethods<'a, T: 'a, V, const N: usize> {
    fn as_view(&self) -> V {
        *self
    }
    fn as_mut_slice(&mut self) -> &'a mut [T] {
        self.elements
    }
    fn get_mut(&mut self, index: [usize; N]) -> Option<&'a mut T> {
        self.get(index)
    }
}
