//! Lets a test run pretend that its devices can do less than they can.

use crate::backend::Capabilities;

/// A comma list of the fields of [`Capabilities`] to switch off, such as `int64,fma32`.
const VARIABLE: &str = "ANYKERN_TEST_WITHOUT";

/// These capabilities, less those that `ANYKERN_TEST_WITHOUT` lists.
pub fn reduced_for_tests(capabilities: &Capabilities) -> Capabilities {
    without(capabilities, &std::env::var(VARIABLE).unwrap_or_default())
}

/// These capabilities, less those in a comma list.
///
/// # Panics
/// If the list has an unknown name, since the run would not test what it was meant to.
pub fn without(capabilities: &Capabilities, names: &str) -> Capabilities {
    let mut left = capabilities.clone();
    for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        match name {
            "int64" => {
                (left.int64, left.atomic64, left.float64) = (false, false, false);
                left.max_binding_bytes = left.max_binding_bytes.min(u32::MAX.into());
            }
            "atomic64" => left.atomic64 = false,
            "float_atomics" => left.float_atomics = false,
            "float64" => left.float64 = false,
            "fma32" => left.fma32 = false,
            "fma64" => left.fma64 = false,
            "exact_division32" => left.exact_division32 = false,
            "exact_division64" => left.exact_division64 = false,
            "mul_high" => left.mul_high = false,
            "fast_functions" => left.fast_functions = false,
            "narrow_cells" => left.narrow_cells = false,
            "far_exits" => left.far_exits = false,
            "widest_run" => left.widest_run = 0,
            _ => panic!("`{name}` is not a capability that {VARIABLE} can list"),
        }
    }
    left
}
