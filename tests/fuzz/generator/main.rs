//! Writes a random program for each seed of `ANYKERN_FUZZ_SEEDS`, such as `100..200`.
//!
//! A program is a few types and functions, and a kernel that calls the last function. It compiles,
//! it ends, and Rust defines all that it returns. It may panic. Functions mix their variables into a
//! hash `h`, so that few wrong values go unseen.

mod expression;
mod function;
mod iterator;
mod pattern;
mod scope;
mod statement;
mod templates;
mod types;

use std::path::PathBuf;
use std::{env, fs};

const USUAL_SEEDS: &str = "0..30";

/// The state of one program that is being written.
struct Generator {
    rng: fastrand::Rng,
    /// The field types of each struct, and of each variant of each enum.
    structs: Vec<Vec<types::Ty>>,
    enums: Vec<Vec<Vec<types::Ty>>>,
    functions: Vec<function::Signature>,
    scope: scope::Scope,
    names: u32,
    /// How many more expressions the function may have before all are leaves.
    fuel: u32,
    /// The expressions that enclose this one.
    depth: u32,
}

impl Generator {
    fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        self.rng.choice(items).cloned()
    }

    fn one_of<T: Clone>(&mut self, items: &[T]) -> T {
        self.pick(items).expect("there is a choice")
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// What `item` makes of each of the items, with commas between.
    fn list<T>(&mut self, items: &[T], mut item: impl FnMut(&mut Self, &T) -> String) -> String {
        items.iter().map(|each| item(self, each)).collect::<Vec<_>>().join(", ")
    }
}

fn main() {
    println!("cargo::rerun-if-env-changed=ANYKERN_FUZZ_SEEDS");
    let seeds = env::var("ANYKERN_FUZZ_SEEDS").unwrap_or_else(|_| USUAL_SEEDS.into());
    let range = |(start, end): (&str, &str)| Some(start.parse::<u64>().ok()?..end.parse().ok()?);
    let seeds = seeds.split_once("..").and_then(range).expect("ANYKERN_FUZZ_SEEDS is like 0..100");

    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let (mut modules, mut table) = (String::new(), String::new());
    for seed in seeds {
        let mut generator = Generator {
            rng: fastrand::Rng::with_seed(seed),
            structs: Vec::new(),
            enums: Vec::new(),
            functions: Vec::new(),
            scope: scope::Scope::default(),
            names: 0,
            fuel: 0,
            depth: 0,
        };
        let path = folder.join(format!("p{seed}.rs"));
        fs::write(&path, generator.program()).expect("the program can be written");
        modules += &format!("#[path = {path:?}] mod p{seed};\n");
        table += &format!("program!(p{seed}, {seed}, {}),\n", generator.functions.len());
    }
    let index = format!("{modules}pub(crate) const ALL: &[Program] = &[\n{table}];\n");
    fs::write(folder.join("index.rs"), index).expect("the index can be written");
}
