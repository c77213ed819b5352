//! Keeps the manual's list of methods true.

use super::{Table, complex, float, integer, iterator, option, range, slice};

const MANUAL: &str = include_str!("../../../docs/language.md");

#[test]
fn the_manual_lists_just_the_methods_that_exist() {
    let rows: [(&str, &[Table]); 13] = [
        ("Integers", &[integer::INTEGER_METHODS]),
        ("Signed integers", &[integer::SIGNED_METHODS]),
        ("Unsigned integers", &[integer::UNSIGNED_METHODS]),
        ("`bool`", &[integer::BOOL_METHODS]),
        ("Floats", &[float::FLOAT_METHODS]),
        ("`T: Float`", &[float::GENERIC_FLOAT_METHODS]),
        ("`Complex`", &[complex::COMPLEX_METHODS]),
        ("`Option`", &[option::OPTION_METHODS, option::OPTION_REF_METHODS]),
        ("`Result`", &[option::RESULT_METHODS]),
        ("`Ordering`", &[option::ORDERING_METHODS]),
        ("Slices and arrays", &[slice::SLICE_METHODS, slice::ARRAY_METHODS]),
        ("Ranges", &[range::RANGE_METHODS, range::INCLUSIVE_METHODS]),
        ("Iterators", &[iterator::ITERATOR_METHODS]),
    ];
    for (subject, tables) in rows {
        let mut names: Vec<_> =
            tables.iter().copied().flatten().map(|method| method.name).collect();
        names.sort_unstable();
        let line = format!("| {subject} | `{}` |", names.join("` `"));
        assert!(MANUAL.lines().any(|listed| listed == line), "docs/language.md lacks:\n{line}");
    }
}
