//! One invalid module for each kind of rule.
