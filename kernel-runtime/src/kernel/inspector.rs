//! The forms of a kernel that the device `check` makes its dry runs with.

use super::{Chain, Prepared};
use crate::{Error, Result, lock};
use anykern_core::inspect::{Inspection, Options};
use anykern_core::kernel::{Kernel, KernelSource, Rejection};
use anykern_core::mapping::GroupShape;
use anykern_core::validate;

type Lower = fn() -> Result<Kernel, Rejection>;

/// The ways to lower a user's kernel.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) plain: Lower,
    with_overflow_checks: Lower,
    pub(super) specialised: &'static [usize],
}

impl Source {
    pub(super) fn of<K: KernelSource>() -> Source {
        Source {
            plain: K::lower,
            with_overflow_checks: K::lower_with_overflow_checks,
            specialised: K::SPECIALISED,
        }
    }
}

/// Only a user's kernel has a source.
#[derive(Default)]
pub(super) struct Inspector {
    pub(super) source: Option<Source>,
    inspections: Chain<(Option<GroupShape>, Options, Inspection)>,
}

impl Prepared {
    /// One from a bundle has none, and so gets no dry run.
    pub(crate) fn has_source(&self) -> bool {
        self.inspector.source.is_some()
    }

    /// For a user's kernel that is not specialised for its group.
    pub(crate) fn inspection(
        &self,
        group: Option<GroupShape>,
        options: Options,
    ) -> Result<&Inspection> {
        let Inspector { source, inspections } = &self.inspector;
        let group = group.filter(|_| self.needs_group);
        let _compiling = lock(&self.compiling);
        if let Some(known) = inspections.iter().find(|known| (known.0, known.1) == (group, options))
        {
            return Ok(&known.2);
        }
        let source = source.ok_or_else(|| Error::bug("an internal kernel is inspected"))?;
        let lower = if options.overflow { source.with_overflow_checks } else { source.plain };
        let kernel = lower().map_err(Error::from_rejection)?;
        validate::thread_module(&kernel.module).map_err(Error::bug)?;
        let inspection = Inspection::new(kernel, &self.kernel.sites, group, options);
        Ok(&inspections.push((group, options, inspection)).2)
    }
}
