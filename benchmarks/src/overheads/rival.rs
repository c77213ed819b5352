//! The functions of `baselines/overheads.cu`.

use super::{arrays, check};
use crate::Result;
use crate::baseline::compile;
use crate::contest::Bench;
use libloading::Library;
use std::cell::RefCell;

const SOURCE: (&str, &str) = (include_str!("../../baselines/overheads.cu"), "cu");

type Function = unsafe extern "C" fn(i32, *mut f32, *mut f32, usize) -> i32;

/// CUDA C++ with its own arrays. There may be one at a time.
pub(super) struct Rival {
    library: &'static Library,
    /// `x` and `y`.
    pub(super) host: RefCell<[Vec<f32>; 2]>,
}

impl Rival {
    /// None unless the run is against CUDA.
    pub(super) fn open(bench: &Bench, len: usize) -> Result<Option<Rival>> {
        let Some(stream) = bench.tool.as_ref().and_then(|tool| tool.cuda()) else {
            return Ok(None);
        };
        stream.context().bind_to_thread()?;
        let (major, minor) = stream.context().compute_capability()?;
        let architecture = format!("-arch=sm_{major}{minor}");
        let options = ["-O3", "-std=c++17", "-shared", "-Xcompiler=-fPIC", &architecture];
        let build = |input: &_, output: &_| compile::run("nvcc", &options, input, output);
        let path = compile::cached(SOURCE, &options, build)?;
        // SAFETY: the initialisers are NVIDIA's. The library is never unloaded.
        let library = Box::leak(Box::new(unsafe { Library::new(path) }?));
        let rival = Rival { library, host: arrays(len).into() };
        rival.call("prepare", 0)?;
        Ok(Some(rival))
    }

    pub(super) fn call(&self, name: &str, how: u32) -> Result<()> {
        let [x, y] = &mut *self.host.borrow_mut();
        // SAFETY: all the file's functions have this type, and the arrays have the length that
        // `prepare` was given.
        match unsafe {
            self.library.get::<Function>(name)?(how as i32, x.as_mut_ptr(), y.as_mut_ptr(), y.len())
        } {
            0 => Ok(()),
            code => Err(format!("`{name}` failed with code {code}").into()),
        }
    }

    /// Checks the device's `y` after so many runs of saxpy.
    pub(super) fn check(&self, runs: u32) -> Result<()> {
        self.call("download", 0)?;
        check("CUDA C++", &self.host.borrow()[1], runs)
    }
}
