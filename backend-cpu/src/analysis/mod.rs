//! What the vectoriser must know before it starts. Nothing here depends on an instruction set.

mod bundles;
mod elements;
mod faults;
mod flow;
mod gang;
mod inline;
mod pressure;
mod roles;
mod shapes;

pub(crate) use bundles::{Bundles, Field};
pub(crate) use elements::address_by_element;
pub(crate) use faults::end_after_faults;
pub(crate) use flow::{Flow, Fork, Goal};
pub(crate) use gang::Gang;
pub(crate) use inline::inline_within;
pub(crate) use pressure::Pressure;
pub(crate) use roles::Role;
pub(crate) use shapes::{Shape, Shapes, stride_of};

use anykern_core::ir::Block;

/// The number of statements at any depth.
pub(crate) fn size(block: &Block) -> usize {
    let mut size = 0;
    block.walk(&mut |_| size += 1);
    size
}
