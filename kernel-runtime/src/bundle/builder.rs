//! Chooses what goes into a bundle.

use super::source::{Recipe, distinct};
use super::{Source, Target, file, refusal, writer};
use crate::Result;
use crate::kernel::worker;

/// The kernels and targets of a [`Bundle`](crate::Bundle) that is yet to be compiled.
#[derive(Clone, Debug)]
#[must_use = "nothing is compiled until `build` is called"]
pub struct BundleBuilder {
    targets: Vec<Target>,
    recipes: Vec<Recipe>,
    strips: bool,
}

impl BundleBuilder {
    pub(super) fn new(targets: impl IntoIterator<Item = Target>) -> Self {
        let mut targets = distinct(targets);
        targets.sort();
        BundleBuilder { targets, recipes: Vec::new(), strips: false }
    }

    /// Adds a kernel, such as `saxpy::source()`.
    pub fn kernel<R>(mut self, source: Source<R>) -> Self {
        self.recipes.push(source.recipe);
        self
    }

    /// Whether to leave out every path, message and name but those of the kernels. It is off at first.
    pub fn strip(self, strips: bool) -> Self {
        BundleBuilder { strips, ..self }
    }

    /// Compiles the kernels, and gives the bytes of the file. It opens no device.
    ///
    /// # Errors
    /// If two kernels have one name, if one prints or lacks a shape for its group, if no device accepts
    /// it, or if a target's cargo feature or `ptxas` is missing.
    pub fn build(&self) -> Result<Vec<u8>> {
        if self.targets.is_empty() || self.recipes.is_empty() {
            return Err(refusal("a bundle needs at least one target and one kernel"));
        }
        worker::run(|| file::encode(&writer::contents(&self.recipes, &self.targets, self.strips)?))
    }
}
