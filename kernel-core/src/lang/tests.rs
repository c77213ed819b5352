//! Keeps the manual's list of methods true.

use super::{Table, bytes, complex, float, integer, iterator, option, range, slice, sorting};

const MANUAL: &str = include_str!("../../../docs/language.md");

#[test]
fn the_manual_lists_just_the_methods_that_exist() {
    let rows: [(&str, &[Table]); 14] = [
        ("Numbers", &[bytes::BYTE_METHODS]),
        ("Integers", &[integer::INTEGER_METHODS]),
        ("Signed integers", &[integer::SIGNED_METHODS]),
        ("Unsigned integers", &[integer::UNSIGNED_METHODS]),
        ("`bool`", &[integer::BOOL_METHODS]),
        ("Floats", &[float::FLOAT_METHODS]),
        ("`T: Float`", &[float::GENERIC_FLOAT_METHODS]),
        ("`Complex`", &[complex::COMPLEX_METHODS]),
        (
            "`Option`",
            &[option::OPTION_METHODS, option::OPTION_REF_METHODS, option::NESTED_OPTION_METHODS],
        ),
        ("`Result`", &[option::RESULT_METHODS]),
        ("`Ordering`", &[option::ORDERING_METHODS]),
        ("Slices and arrays", &[slice::SLICE_METHODS, slice::ARRAY_METHODS, sorting::SORT_METHODS]),
        ("Ranges", &[range::RANGE_METHODS, range::INCLUSIVE_METHODS]),
        (
            "Iterators",
            &[iterator::ITERATOR_METHODS, iterator::PEEKABLE_METHODS, slice::CHUNKS_METHODS],
        ),
    ];
    for (subject, tables) in rows {
        let mut names: Vec<_> =
            tables.iter().copied().flatten().map(|method| method.name).collect();
        names.sort_unstable();
        let line = format!("| {subject} | `{}` |", names.join("` `"));
        assert!(MANUAL.lines().any(|listed| listed == line), "docs/language.md lacks:\n{line}");
    }
}
