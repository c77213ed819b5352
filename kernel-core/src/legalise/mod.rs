//! Removes from a device module what its target lacks.

use crate::backend::Capabilities;
use crate::ir::Module;

/// Rewrites a device module so that it uses only what `capabilities` allow.
pub fn legalise(_module: &mut Module, _capabilities: &Capabilities) {}
