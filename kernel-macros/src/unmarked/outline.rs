//! The types that one file declares, and its inherent `impl` blocks that have no mark.

use super::tokens::{self, Token, is_word};
use std::collections::HashMap;
use std::iter;

pub(super) struct Outline {
    /// One for each pair of braces, after that of the whole file.
    scopes: Vec<Scope>,
    /// By the name that they give their type, the bodies of the blocks.
    impls: HashMap<String, Vec<usize>>,
    /// By a type's name, those that `type` and `use` give it.
    aliases: HashMap<String, Vec<String>>,
    /// By its line, the variable that names a type which a macro declares.
    variables: HashMap<usize, String>,
}

#[derive(Default)]
struct Scope {
    parent: Option<usize>,
    /// The line of each struct and enum.
    types: HashMap<String, usize>,
    functions: Vec<String>,
}

impl Outline {
    pub(super) fn of(text: &str) -> Outline {
        let (tokens, mut scopes) = (tokens::of(text), vec![Scope::default()]);
        let (mut impls, mut aliases) = <(HashMap<_, Vec<_>>, HashMap<_, Vec<_>>)>::default();
        let mut variables = HashMap::new();
        let (mut open, mut is_marked, mut awaited) = (0, false, None::<(&str, usize)>);
        for (at, pair) in tokens.windows(2).enumerate() {
            let (before, next) = (at.checked_sub(1).map_or(";", |at| tokens[at].text), &pair[1]);
            match pair[0].text {
                "{" => {
                    scopes.push(Scope { parent: Some(open), ..Scope::default() });
                    open = scopes.len() - 1;
                    if let Some((name, _)) = awaited.take_if(|&mut (_, brace)| brace == at) {
                        impls.entry(name.to_owned()).or_default().push(open);
                    }
                }
                "}" => open = scopes[open].parent.unwrap_or(0),
                "device" | "host" => is_marked = true,
                "struct" | "enum" => {
                    let (name, line) = (next.text.to_owned(), pair[0].line);
                    variables.extend(name.starts_with('$').then(|| (line, name.clone())));
                    scopes[open].types.insert(name, line);
                }
                "fn" if is_word(next.text) => scopes[open].functions.push(next.text.into()),
                // Elsewhere it starts a type.
                "impl" if !is_marked && matches!(before, ";" | "{" | "}" | "]") => {
                    awaited = named_type(&tokens, at + 1, "{");
                }
                "type" if let Some((name, _)) = named_type(&tokens, at + 2, ";") => {
                    aliases.entry(name.to_owned()).or_default().push(next.text.to_owned());
                }
                "as" => aliases.entry(before.to_owned()).or_default().push(next.text.to_owned()),
                _ => {}
            }
            is_marked &= !matches!(pair[0].text, ";" | "{" | "}");
        }
        Outline { scopes, impls, aliases, variables }
    }

    /// `line` is that of the type's declaration, if this file has it.
    pub(super) fn methods_of(&self, name: &str, line: Option<usize>) -> Vec<&String> {
        let variable = line.and_then(|line| self.variables.get(&line));
        let spelt = variable.map_or(name, String::as_str);
        let mut methods = self.methods_by(spelt, line);
        if spelt != name {
            methods.extend(self.methods_by(name, None));
        }
        methods
    }

    fn methods_by(&self, name: &str, line: Option<usize>) -> Vec<&String> {
        let aliases = self.aliases.get(name).into_iter().flatten().map(String::as_str);
        let bodies = aliases.chain([name]).filter_map(|name| self.impls.get(name)).flatten();
        // A block is for the nearest type of that name, or else for one that is imported.
        let is_for_it = |&&body: &&usize| {
            let mut around = iter::successors(Some(body), |&scope| self.scopes[scope].parent);
            let nearest = around.find_map(|scope| self.scopes[scope].types.get(name));
            nearest.map_or(!name.starts_with('$'), |&declared| Some(declared) == line)
        };
        bodies.filter(is_for_it).flat_map(|&body| &self.scopes[body].functions).collect()
    }
}

/// The last name of the path that is written from `start` on, and the position of the `end` after it.
/// There is none for a trait's `impl`, or for another kind of type.
fn named_type<'a>(tokens: &[Token<'a>], start: usize, end: &str) -> Option<(&'a str, usize)> {
    let (mut depth, mut name, mut has_bounds) = (0_usize, None, false);
    for (at, &Token { text, .. }) in tokens.iter().enumerate().skip(start) {
        match text {
            "<" => depth += 1,
            ">" => depth = depth.checked_sub(1)?,
            _ if depth > 0 => {}
            _ if text == end => return name.zip(Some(at)),
            "where" => has_bounds = true,
            ":" | "=" => {}
            _ if has_bounds => {}
            _ if is_word(text) && text != "for" => name = Some(text),
            _ => return None,
        }
    }
    None
}

#[test]
fn only_unmarked_inherent_blocks_of_the_type_count() {
    let text = r###"pub struct V<T>(T);
        /* impl V { /* fn no() {} */ fn no() {} } */ // impl V { fn no() {} }
        const S: (&str, &str, char, u8) = ("\"; impl V { fn no() {} }", r#""; impl V {"#, '{', b'\'');
        impl<'a, T: Fn() -> u8, const N: usize> crate::V<(&'a T, A<{ N }>)> where for<'b> &'b T: Add, [T; N]: Eq {
            pub fn r#a(&self, _: fn(u8), _: impl V) { fn no() {} }
            #[inline] const fn b() {}
        }
        #[anykern::device] #[allow(unused)] impl V<u8> { fn no() {} }
        #[cfg(all())] impl V<i8> { fn c() -> impl V { fn no() {} } }
        impl<T> Trait for V<T> { fn no() {} }
        type Alias = self::V<f32>; impl Alias { fn d() {} }
        mod other { struct V; impl V { fn no() {} } }
        mod user { use super::V as W; impl W { fn é() {} } }
        macro_rules! declare { ($V:ident) => { struct $V; impl $V { fn e() {} } } }
        impl Made { fn f() {} }
        macro_rules! m { ($V:ty) => { impl $V { fn no() {} } } }
    "###;
    let outline = Outline::of(text);
    let mut found = outline.methods_of("V", Some(1));
    found.sort();
    assert_eq!(found, ["a", "b", "c", "d", "é"]);
    assert!(outline.methods_of("V", None).is_empty(), "this file's are for its own types");
    assert_eq!(outline.methods_of("Made", Some(14)), ["e", "f"]);
    for (end, _) in text.char_indices() {
        Outline::of(&text[..end]);
        Outline::of(&text[end..]);
    }
}
