//! The attributes and the derive of anykern. They know no types and no device.
//!
//! A marked function stays as it is, and gains a *companion*: its syntax tree as bytes, and a
//! *witness*, a copy of its body that rustc type-checks but never runs. The witness passes each
//! literal, operand and call through a `Slot`, so that inference fills in the tree's sites.
//! Calls in the witness go to *stubs*, which have the callee's signature and one more slot.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

mod body;
mod companion;
mod editor;
mod generics;
mod item;
mod manual;
mod names;
mod options;
mod parallel;
mod unmarked;

use options::Options;
use proc_macro::TokenStream;
use quote::ToTokens;
use syn::{DeriveInput, Error, Item, parse_macro_input};

/// Makes a function launchable on any device. It also stays an ordinary Rust function.
///
/// The function is the work of one thread. For `fn name`, this declares:
///
/// | Call | Effect |
/// | --- | --- |
/// | `name::run(..)` | Runs a kernel that returns nothing |
/// | `name::sum(..)`, `min`, `max`, `collect`, `reduce::<merge>(identity, ..)` | Run one that returns a value, and combine its results |
/// | `name::on(&device).grid(shape).group(shape)` | Sets what the arguments do not say, before any of those |
/// | `name::source()` | The kernel, to be compiled ahead of time |
///
/// | The kernel declares | A thread gets | The launch passes |
/// | --- | --- | --- |
/// | `T` | the same value as every other | `T` |
/// | `&T`, `&mut T` | its own element | `&array`, `&mut array` |
/// | `&[T]`, `&mut [T]`, `View<T, N>`, `ViewMut<T, N>` | the whole array | `&array`, `&mut array` |
/// | `&[Atomic<T>]` | the whole array, as atomics | `&mut array` of `T` |
/// | `Thread` | its place in the grid | nothing |
///
/// - `#[kernel(fast_math)]` allows fused and approximate float instructions.
/// - `#[kernel(specialise(a, b))]` compiles the kernel for each value of those parameters.
/// - `#[kernel(crate = path)]` names anykern where it is reached through another crate.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, input: TokenStream) -> TokenStream {
    attribute(options, input, true, |options, item| match item {
        Item::Fn(function) if !item::is_method(&function) => {
            item::kernel::expand(options, function)
        }
        other => Err(Error::new_spanned(other, "`#[kernel]` goes on a free function")),
    })
}

/// Lets kernels use a function, an `impl` block, a trait, or a struct or enum that never leaves
/// the kernel. The item also stays ordinary host code.
///
/// Above a `#[derive]`, it makes `PartialEq`, `PartialOrd`, `Ord` and `Default` work in kernels.
/// `#[device(crate = path)]` names anykern where it is reached through another crate.
#[proc_macro_attribute]
pub fn device(options: TokenStream, input: TokenStream) -> TokenStream {
    attribute(options, input, false, |options, item| match item {
        Item::Fn(function) if item::is_method(&function) => {
            Err(Error::new_spanned(function.sig, "`#[device]` goes on the whole `impl` block"))
        }
        Item::Fn(function) => Ok(item::function::expand(options, &function)),
        Item::Impl(block) => item::impl_block::expand(options, block),
        Item::Trait(declaration) => Ok(item::trait_declaration::expand(options, declaration)),
        Item::Struct(data) => item::data::expand(options, &data.into()),
        Item::Enum(data) => item::data::expand(options, &data.into()),
        other => Err(Error::new_spanned(
            other,
            "`#[device]` goes on a function, an `impl` block, a trait, a struct or an enum",
        )),
    })
}

/// Lets kernels on the CPU call a function whose body is any Rust, or the functions of an `impl` block.
///
/// It takes and returns `DeviceType`s, never references. Each thread that reaches a call makes it
/// once, on any of the host's threads, and a panic in it is the launch's error. A launch on host
/// arrays with no device picks the CPU for such a kernel, and other devices refuse it. The manual's
/// page is "Host functions".
///
/// `#[host(crate = path)]` names anykern where the dependency has been renamed.
#[proc_macro_attribute]
pub fn host(options: TokenStream, input: TokenStream) -> TokenStream {
    attribute(options, input, false, |options, item| match item {
        Item::Fn(function) => item::host::function(options, &function),
        Item::Impl(block) => item::host::impl_block(options, &block),
        other => Err(Error::new_spanned(
            other,
            "`#[host]` goes on a function with a body, which may call C, or on an `impl` block",
        )),
    })
}

/// Lets a `Copy` struct or enum be an argument, an array's element or a result of a kernel.
///
/// `#[device_type(crate = path)]` names anykern where it is reached through another crate.
#[proc_macro_derive(DeviceType, attributes(device_type))]
pub fn derive_device_type(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    item::device_type::expand(&input).unwrap_or_else(Error::into_compile_error).into()
}

/// Runs the iterations of a `for` loop at once, on a device, and gives an `anykern::Result`.
///
/// ```text
/// parallel!(for i in 0..n { y[i] += a * x[i]; })?;
/// parallel!(for (p, f) in particles.iter_mut().zip(&forces) { p.push(*f, dt); })?;
/// parallel!(for (i, j) in (0..h, 0..w) { to[[j, i]] = from[[i, j]]; })?;
/// let energy = parallel!(sum for i in 0..n { 0.5 * m[i] * v[i] * v[i] })?; // Or `min`, or `max`.
/// ```
///
/// The body is kernel code. It may read the numbers and other `DeviceType`s around it, and read and
/// write the elements of host arrays and `Buffer`s. Before the loop may stand `device = &device,`
/// `fast_math,` and `crate = path,`. The manual's page is "Parallel loops".
#[proc_macro]
pub fn parallel(input: TokenStream) -> TokenStream {
    parallel::expand(input.into()).into()
}

/// Declares the methods that kernels have on one of core's types. For anykern's own use.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn builtin(options: TokenStream, input: TokenStream) -> TokenStream {
    item::builtin::expand(parse_macro_input!(input), options.to_string() == "free").into()
}

/// Declares a module for each page of the manual, for rustdoc. For anykern's own use.
#[doc(hidden)]
#[proc_macro]
pub fn manual(_: TokenStream) -> TokenStream {
    let failed = |error| Error::new(proc_macro2::Span::call_site(), error).into_compile_error();
    manual::pages().unwrap_or_else(failed).into()
}

/// Expands an attribute. On an error the item is kept, which spares the user errors at its uses.
fn attribute(
    options: TokenStream,
    input: TokenStream,
    is_kernel: bool,
    expand: impl FnOnce(&Options, Item) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    // If this fails, rustc has its own and better report of the syntax error.
    let Ok(item) = syn::parse::<Item>(input.clone()) else { return input };
    let expanded =
        Options::parse(options.into(), is_kernel).and_then(|options| expand(&options, item));
    let keep_item = |error: Error| {
        let mut tokens = proc_macro2::TokenStream::from(input);
        error.into_compile_error().to_tokens(&mut tokens);
        tokens
    };
    expanded.unwrap_or_else(keep_item).into()
}
