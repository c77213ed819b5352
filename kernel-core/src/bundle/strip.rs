//! Takes the user's names, paths and messages out of what a bundle holds.

use super::Part;
use crate::ir::{Location, Module};
use crate::kernel::FaultSite;

/// The words of the messages that are anykern's own. A message that has no others stays.
const OWN_WORDS: [&str; 5] = [
    "index out of bounds: the len is, but the shape is; axis 0 1 2 3 4 5 6 7 has length, its",
    "range start, end index out of range for slice of length",
    "slice index starts at, but ends",
    "attempt to divide, calculate the remainder by zero, with overflow, a divisor of",
    "called `Option::unwrap()` on a `None` value",
];

/// Leaves the module's own name, which its entry takes too.
pub fn strip_module(module: &mut Module) {
    module.files.clear();
    module.memories.iter_mut().for_each(|memory| memory.name.clear());
    for function in &mut module.functions {
        function.name.clear();
        function.names.clear();
        function.body.walk_blocks_mut(&mut |block| {
            block.statements.iter_mut().for_each(|statement| statement.at = Location::default());
        });
    }
    module.functions[module.entry.index()].name.clone_from(&module.name);
}

/// Strips all but the code of a part, and of those that are derived from it.
pub fn strip_part(part: &mut Part) {
    part.signature.arguments.iter_mut().for_each(|argument| argument.name.clear());
    part.sites.iter_mut().for_each(strip_site);
    part.derived.iter_mut().for_each(|(_, derived)| strip_part(derived));
}

/// The line stays, so that the author can find the check.
fn strip_site(site: &mut FaultSite) {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
    }

    site.file.clear();
    let text = site.text.join(" ");
    let is_made_of = |own: &str| {
        words(&text).next() == words(own).next()
            && text.is_ascii()
            && words(&text).all(|word| words(own).any(|known| known == word))
    };
    if OWN_WORDS.into_iter().any(is_made_of) {
        return;
    }
    let count = site.values.len();
    site.holes = FaultSite::plain_holes(count);
    site.text = vec![", ".into(); count + 1];
    site.text[count].clear();
    site.text[0] = format!("a check failed{}", if count > 0 { ", with the values " } else { "" });
}
