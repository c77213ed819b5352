//! `anykern::linalg` against its rivals.

use crate::selection::Workload;

pub(crate) const ALL: &[Workload] = &[];
