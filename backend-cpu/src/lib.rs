//! The CPU backend of anykern.
