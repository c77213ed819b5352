//! The syntax tree that anykern's macros hand to its compiler.
