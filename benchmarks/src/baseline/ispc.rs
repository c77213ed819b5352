//! ISPC: a shared library for each width of gang, called on rayon's threads as anykern's code is.

use super::call::Argument;
use super::{Call, Loaded, MAX_PARTIALS, Tool, compile};
use crate::Result;
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use libloading::Library;
use rayon::prelude::*;
use std::cell::RefCell;
use std::path::Path;

const SOURCE: (&str, &str) = (include_str!("../../baselines/kernels.ispc"), "ispc");
const AVX2: &[&str] = &["avx2-i32x8", "avx2-i32x16"];
const AVX512: &[&str] = &["avx512skx-i32x16", "avx512skx-i16x32", "avx512skx-i8x64"];

/// Enough parts to even out the threads' loads.
const PARTS_PER_THREAD: usize = 16;

pub(super) struct Ispc {
    /// Each target, with its library for each kind of arithmetic.
    targets: Vec<(&'static str, [Library; 2])>,
}

impl Ispc {
    pub(super) fn open(may_use_avx512: bool) -> Result<Ispc> {
        let mut targets = Vec::new();
        for target in supported_targets(may_use_avx512) {
            let exact = library(target, &["--opt=disable-fma"])?;
            let fast = library(target, &["--opt=fast-math", "--math-lib=fast", "-DFAST_MATH"])?;
            targets.push((target, [exact, fast]));
        }
        if targets.is_empty() {
            return Err("the ISPC baselines need AVX2. Pass `--against none`".into());
        }
        Ok(Ispc { targets })
    }
}

fn supported_targets(may_use_avx512: bool) -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let [avx2, avx512] = [is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512bw")];
    #[cfg(not(target_arch = "x86_64"))]
    let [avx2, avx512] = [false; 2];
    [if avx2 { AVX2 } else { &[] }, if avx512 && may_use_avx512 { AVX512 } else { &[] }].concat()
}

fn library(target: &str, arithmetic: &[&str]) -> Result<Library> {
    let target = format!("--target={target}");
    let options = [&["-O3", "--pic", "--woff", &target], arithmetic].concat();
    let path = compile::cached(SOURCE, &options, |input: &Path, output: &Path| {
        let object = input.with_extension("o");
        compile::run("ispc", &options, input, &object)?;
        compile::run("cc", &["-shared"], &object, output)
    })?;
    // SAFETY: ISPC's libraries have no initialisers.
    Ok(unsafe { Library::new(path) }?)
}

impl Tool for Ispc {
    fn description(&self) -> String {
        format!("ISPC on {} threads", rayon::current_num_threads())
    }

    fn load<'a>(&'a self, call: &'a Call<'a>, output_bytes: usize) -> Result<Box<dyn Loaded + 'a>> {
        let mut functions = Vec::new();
        for (target, libraries) in &self.targets {
            // SAFETY: `invoke` gives the function its true type.
            functions
                .push((*target, *unsafe { libraries[call.arithmetic as usize].get(call.kernel) }?));
        }
        let arguments = call.arguments.iter().map(|argument| match argument {
            Argument::Input(bytes) => aligned(bytes),
            Argument::Scalar(bits, _) => aligned(&bits.to_ne_bytes()),
        });
        let output = aligned(&vec![0; output_bytes]).into();
        Ok(Box::new(Kernel { call, functions, output, arguments: arguments.collect() }))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

fn aligned(bytes: &[u8]) -> Vec<CacheLine> {
    let mut lines = vec![CacheLine::zeroed(); bytes.len().div_ceil(64)];
    cast_slice_mut(&mut lines)[..bytes.len()].copy_from_slice(bytes);
    lines
}

type Function = unsafe extern "C" fn();

struct Kernel<'a> {
    call: &'a Call<'a>,
    functions: Vec<(&'static str, Function)>,
    output: RefCell<Vec<CacheLine>>,
    arguments: Vec<Vec<CacheLine>>,
}

impl Loaded for Kernel<'_> {
    fn forms(&self) -> Vec<String> {
        self.functions.iter().map(|&(target, _)| target.into()).collect()
    }

    fn launch(&self, form: usize) -> Result<()> {
        let (function, extent) = (self.functions[form].1, self.call.grid[0]);
        let output = self.output.borrow_mut().as_mut_ptr().expose_provenance();
        let rest: Vec<_> =
            self.arguments.iter().map(|it| it.as_ptr().expose_provenance()).collect();
        let parts = (PARTS_PER_THREAD * rayon::current_num_threads()).min(MAX_PARTIALS);
        // A part is a whole number of the widest gangs, or of tiles.
        let unit = if self.call.grid.len() == 1 { 64 } else { self.call.least_height() };
        let step = extent.div_ceil(parts).next_multiple_of(unit);
        let partial_bytes = self.call.partial_bytes.unwrap_or(0);
        (0..extent.div_ceil(step)).into_par_iter().for_each(|part| {
            let range = [part, part + 1].map(|edge| (edge * step).min(extent) as i32);
            // SAFETY: see `Call::new`. Parts write to different places, or use atomics.
            unsafe { invoke(function, range, output + part * partial_bytes, &rest) };
        });
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn write_output(&self, bytes: &[u8]) -> Result<()> {
        cast_slice_mut(&mut self.output.borrow_mut())[..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read_output(&self, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&cast_slice(&self.output.borrow())[..bytes.len()]);
        Ok(())
    }
}

/// # Safety
/// The function must take two `int`s and then these addresses, which must be valid for it.
unsafe fn invoke(function: Function, [begin, end]: [i32; 2], output: usize, rest: &[usize]) {
    macro_rules! by_arity {
        (@address $name:ident) => { usize };
        ($([$($name:ident),*]),*) => {
            match *rest {
                $([$($name),*] => {
                    type Typed = unsafe extern "C" fn(i32, i32, usize, $(by_arity!(@address $name)),*);
                    // SAFETY: the caller vouches for the signature.
                    unsafe { std::mem::transmute::<Function, Typed>(function)(begin, end, output, $($name),*) }
                })*
                _ => unreachable!("no baseline takes {} arguments", rest.len()),
            }
        };
    }
    by_arity!([a, b], [a, b, c], [a, b, c, d], [a, b, c, d, e], [a, b, c, d, e, f]);
}
