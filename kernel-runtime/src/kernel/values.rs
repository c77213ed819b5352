//! `#[kernel(specialise(..))]`: one kernel for each value of some arguments.

use super::{Derivation, Prepared};
use crate::{Error, Result};
use anykern_core::kernel::{Input, Passing};
use anykern_core::passes;
use smallvec::SmallVec;

/// The bits of the inputs that are fixed, in their order.
pub(super) type Cells = SmallVec<[u64; 32]>;

impl Prepared {
    /// The kernel for a launch, where `read` gives the bits of a cell of an argument.
    pub(crate) fn for_values(
        &self,
        mut read: impl FnMut(usize, usize) -> u64,
    ) -> Result<&Prepared> {
        if self.needs_values.is_empty() {
            return Ok(self);
        }
        let fixed = || {
            let inputs = self.signature().inputs.iter().enumerate();
            inputs.filter_map(|(position, input)| match *input {
                Input::Cell { argument, cell } if self.needs_values.contains(&argument) => {
                    Some((position, argument, cell))
                }
                _ => None,
            })
        };
        let cells: Cells = fixed().map(|(_, argument, cell)| read(argument, cell)).collect();
        self.derive(Derivation::Values(cells.clone()), || {
            self.check_values_are_small()?;
            let mut kernel = self.kernel.clone();
            passes::fix_params(&mut kernel.module, fixed().map(|input| input.0).zip(cells));
            Prepared { needs_group: self.needs_group, ..Prepared::new(kernel)? }
                .optimised_if_complete()
        })
    }

    fn check_values_are_small(&self) -> Result<()> {
        let mut arguments = self.needs_values.iter().map(|&at| &self.signature().arguments[at]);
        match arguments.find(|argument| argument.passing != Passing::Value) {
            Some(large) => Err(Error::Argument {
                message: format!(
                    "`{}` of kernel `{}` has {} bytes, which is too large to specialise for",
                    large.name,
                    self.name(),
                    large.ty.layout.size
                ),
            }),
            None => Ok(()),
        }
    }
}
