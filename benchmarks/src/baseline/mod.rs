//! Builds and runs the hand-written kernels of `baselines/`. They are compiled when they are first
//! needed, so this crate builds without any of their tools.

mod call;
pub(crate) mod compile;
mod cuda;
mod ispc;
mod opencl;
mod plain;
mod vendor;
#[cfg(feature = "wgpu")]
mod wgsl;

pub(crate) use call::{Arithmetic, Call, MAX_PARTIALS};
pub(crate) use vendor::{Routine, Vendor};

use crate::Result;
use anykern::Device;

/// A language with its compiler and its device.
pub(crate) trait Tool {
    fn description(&self) -> String;

    /// What its kernels do to floats, when a call asks for this.
    fn arithmetic(&self, asked: Arithmetic) -> Arithmetic {
        asked
    }

    /// The stream on which NVIDIA's libraries compete, if this tool has them.
    fn cuda(&self) -> Option<&cudarc::driver::CudaStream> {
        None
    }

    /// Finds a call's kernel, and puts its inputs where the kernel reads them.
    fn load<'a>(&'a self, call: &'a Call<'a>, output_bytes: usize) -> Result<Box<dyn Loaded + 'a>>;
}

/// A baseline that is ready to run.
pub(crate) trait Loaded {
    /// The names of the ways to run it: shapes of a group, or widths of a gang.
    fn forms(&self) -> Vec<String>;
    fn launch(&self, form: usize) -> Result<()>;
    fn wait(&self) -> Result<()>;
    fn write_output(&self, bytes: &[u8]) -> Result<()>;
    fn read_output(&self, bytes: &mut [u8]) -> Result<()>;
}

/// Opens the tool with this name, or else the one that competes with the device's backend.
pub(crate) fn open(name: Option<&str>, device: &Device) -> Result<Option<Box<dyn Tool>>> {
    let own = match device.backend() {
        "cuda" => "cuda",
        "opencl" => "opencl",
        "wgpu" => "wgsl",
        _ => "ispc",
    };
    Ok(Some(match name.unwrap_or(own) {
        "cuda" => Box::new(cuda::Cuda::open(device.name())?),
        "opencl" => Box::new(opencl::OpenCl::open(device.name())?),
        #[cfg(feature = "wgpu")]
        "wgsl" => Box::new(wgsl::Wgsl::open(device.name())?),
        "ispc" => Box::new(ispc::Ispc::open(true)?),
        "ispc-avx2" => Box::new(ispc::Ispc::open(false)?),
        "rayon" => Box::new(plain::Plain),
        "none" => return Ok(None),
        other => return Err(format!("there is no baseline called {other:?}; see --help").into()),
    }))
}
