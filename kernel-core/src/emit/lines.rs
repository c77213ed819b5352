//! Says which lines of the user's source the emitted text comes from.

use crate::ir::{Location, Module};

/// Follows the statements of one function. A module without files gives no lines.
#[derive(Clone, Debug)]
pub struct Lines<'a> {
    files: &'a [String],
    last: Location,
}

impl<'a> Lines<'a> {
    /// For a function of this module.
    pub fn new(module: &'a Module) -> Self {
        Lines { files: &module.files, last: Location::default() }
    }

    /// `file.rs:12`, unless the statement before came from there too. Any comment can hold it.
    pub fn advance(&mut self, at: Location) -> Option<String> {
        let path = self.files.get(at.file as usize).filter(|_| at.line != 0 && at != self.last)?;
        self.last = at;
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let plain = |c: char| if c.is_ascii_alphanumeric() || ".-".contains(c) { c } else { '_' };
        Some(format!("{}:{}", name.chars().map(plain).collect::<String>(), at.line))
    }
}

#[test]
fn each_line_is_named_once_and_stays_text() {
    let at = |line| Location { file: 0, line };
    assert_eq!(Lines::new(&Module::new("")).advance(at(3)), None);
    let module = Module { files: vec!["src\\a b*\n?.rs".into()], ..Module::new("") };
    let mut lines = Lines::new(&module);
    let named = [3, 3, 0, 3, 4].map(|line| lines.advance(at(line)).unwrap_or_default());
    assert_eq!(named, ["a_b___.rs:3", "", "", "", "a_b___.rs:4"]);
}
