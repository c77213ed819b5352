//! Turns users' names into identifiers that every target accepts.

use rustc_hash::FxHashMap;

/// Hands out distinct ASCII identifiers that resemble the names that it is given.
///
/// Each begins with [`Namer::PREFIX`], as no keyword, built-in or macro of any target does, so no
/// list of them has to be kept up. An emitter's own identifiers must not begin with it.
#[derive(Clone, Debug, Default)]
pub struct Namer {
    /// Each identifier that is taken, with the last number that was tried after it.
    taken: FxHashMap<String, u32>,
}

impl Namer {
    /// What every identifier begins with.
    pub const PREFIX: &str = "k_";

    /// Longer names are cut, since drivers have limits and generic functions have long names.
    const MAX_LEN: usize = 48;

    /// A namer that has handed out nothing.
    pub fn new() -> Self {
        Namer::default()
    }

    /// An identifier that no earlier call gave.
    pub fn name(&mut self, wanted: &str) -> String {
        let stem = Namer::clean(wanted);
        let mut name = stem.clone();
        while self.taken.contains_key(&name) {
            let number = self.taken.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }

    /// Joins the ASCII words of a name. Two underscores in a row are reserved in some targets.
    fn clean(wanted: &str) -> String {
        let words = wanted.trim_start_matches("r#").split(|c: char| !c.is_ascii_alphanumeric());
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        stem.truncate(Namer::MAX_LEN);
        let stem = stem.trim_end_matches('_');
        format!("{}{}", Namer::PREFIX, if stem.is_empty() { "x" } else { stem })
    }
}

#[cfg(test)]
mod tests {
    use super::Namer;

    #[test]
    fn names_are_clean_and_distinct() {
        let mut namer = Namer::new();
        let wanted = ["float", "r#loop", "a_2", "a", "a", "__a", "θ", "", "*/ Vec<f32>::new\n"];
        let expected = ["float", "loop", "a_2", "a", "a_3", "a_4", "x", "x_2", "Vec_f32_new"]
            .map(|name| format!("k_{name}"));
        assert_eq!(wanted.map(|name| namer.name(name)), expected);
        assert!(namer.name(&"a_".repeat(500)).len() < 64);
    }
}
