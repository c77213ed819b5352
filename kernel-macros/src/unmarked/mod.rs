//! Finds a type's inherent methods that have no mark, and constants, in the text of a package.
//!
//! `item::hiding` asks rustc wherever an `impl` names one type. Code that is generic over
//! the type cannot see such a method, and a call cannot name its receiver's type, so there only the
//! text can tell. What is found never chooses a method: it only makes a launch refuse a call.

mod outline;
mod tokens;

use crate::{editor, names};
use outline::Outline;
use proc_macro2::Span;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs, path};
use syn::{Data, DeriveInput};

/// The folders of a package in which cargo looks for code.
const FOLDERS: [&str; 4] = ["src", "tests", "examples", "benches"];

struct File {
    path: PathBuf,
    text: String,
    outline: OnceCell<Outline>,
}

thread_local! {
    /// By the folder or the file that was read. rustc runs once for each build of a crate.
    static FILES: RefCell<HashMap<PathBuf, Vec<File>>> = RefCell::default();
}

/// Their names.
pub(crate) fn methods_of(input: &DeriveInput) -> Vec<String> {
    let keyword = match &input.data {
        Data::Struct(data) => data.struct_token.span,
        Data::Enum(data) => data.enum_token.span,
        Data::Union(data) => data.union_token.span,
    };
    // The name and the keyword are apart if a macro declares the type.
    let Some(named_in) = file_of(input.ident.span()) else { return Vec::new() };
    let (name, declared_in) = (names::text(&input.ident), file_of(keyword));
    with_files_around(named_in, |files| {
        let methods = files.iter().flat_map(|File { path, text, outline }| {
            let line = (declared_in.as_ref() == Some(path)).then(|| keyword.unwrap().line());
            match line.is_some() || text.contains(&name) {
                true => outline.get_or_init(|| Outline::of(text)).methods_of(&name, line),
                false => Vec::new(),
            }
        });
        let mut methods: Vec<String> = methods.cloned().collect();
        methods.sort();
        methods.dedup();
        methods
    })
}

/// Whether a constant or a static has this name, anywhere in the text around it.
pub(crate) fn has_constant(name: &syn::Ident) -> bool {
    let declarations = ["const", "static"].map(|keyword| format!("{keyword} {name}:"));
    let declares = |file: &File| declarations.iter().any(|text| file.text.contains(text));
    file_of(name.span()).is_some_and(|it| with_files_around(it, |all| all.iter().any(declares)))
}

fn with_files_around<T>(file: PathBuf, look: impl FnOnce(&[File]) -> T) -> T {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let mut folders = FOLDERS.iter().map(|folder| package.join(folder));
    let root = folders.find(|folder| file.starts_with(folder)).unwrap_or(file);
    FILES.with_borrow_mut(|known| look(known.entry(root).or_insert_with_key(|root| read(root))))
}

fn file_of(span: Span) -> Option<PathBuf> {
    path::absolute((!editor::is_asking()).then(|| span.unwrap().local_file())??).ok()
}

/// The Rust files at or under a path, but for those of other packages.
fn read(path: &Path) -> Vec<File> {
    if path.extension().is_some_and(|extension| extension == "rs") {
        let file = |text| File { path: path.into(), text, outline: OnceCell::new() };
        return fs::read_to_string(path).map(file).into_iter().collect();
    }
    let entries = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_ours = |path: &PathBuf| {
        !(path.is_dir() && (path.is_symlink() || path.join("Cargo.toml").exists()))
    };
    entries.filter(is_ours).flat_map(|path| read(&path)).collect()
}
