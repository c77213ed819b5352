//! NVIDIA's libraries, through the functions of `baselines/libraries.cu`.

use super::compile;
use super::cuda::Array;
use crate::Result;
use cudarc::driver::sys::{CUdeviceptr, CUstream};
use cudarc::driver::{CudaStream, result};
use libloading::Library;

const SOURCE: (&str, &str) = (include_str!("../../baselines/libraries.cu"), "cu");

/// A call of one function of that file, which says what its arguments are.
pub(crate) struct Routine<'a> {
    /// The library that does the work.
    pub(crate) library: &'static str,
    pub(crate) function: &'static str,
    pub(crate) inputs: &'a [&'a [u8]],
    pub(crate) sizes: &'a [usize],
}

type Function = unsafe extern "C" fn(CUstream, *const CUdeviceptr, *const usize) -> i32;

/// A routine with its arrays on the device.
pub(crate) struct Vendor<'a> {
    stream: &'a CudaStream,
    routine: &'a Routine<'a>,
    function: Function,
    /// The output, the inputs, and what the output first held.
    arrays: Vec<Array>,
    output_bytes: usize,
}

impl<'a> Vendor<'a> {
    pub(crate) fn load(
        stream: &'a CudaStream,
        routine: &'a Routine<'a>,
        initial: &[u8],
    ) -> Result<Self> {
        stream.context().bind_to_thread()?;
        let (major, minor) = stream.context().compute_capability()?;
        let architecture = format!("-arch=sm_{major}{minor}");
        let options = ["-O3", "-std=c++17", "-shared", "-Xcompiler=-fPIC", &architecture];
        let options =
            [&options[..], &["-Xlinker=--no-as-needed", "-lcublas", "-lcusparse", "-lcufft"]]
                .concat();
        let build = |input: &_, output: &_| compile::run("nvcc", &options, input, output);
        let path = compile::cached(SOURCE, &options, build)?;
        // SAFETY: the initialisers are NVIDIA's, and all the file's functions have this type. The
        // library is never unloaded.
        let function = unsafe { *Box::leak(Box::new(Library::new(path)?)).get(routine.function)? };

        let upload = |bytes: &&[u8]| -> Result<Array> {
            let array = Array::new(bytes.len())?;
            array.write(bytes, stream).map(|()| array)
        };
        let contents = [&[initial], routine.inputs, &[initial]].concat();
        let arrays = contents.iter().map(upload).collect::<Result<_>>()?;
        Ok(Vendor { stream, routine, function, arrays, output_bytes: initial.len() })
    }

    /// Queues so many runs, and waits for them.
    pub(crate) fn run(&self, count: u32) -> Result<()> {
        let arrays: Vec<_> = self.arrays.iter().map(|array| array.0).collect();
        let Routine { function: name, sizes, .. } = self.routine;
        for _ in 0..count {
            // SAFETY: the workload gives the arrays and sizes that the function documents.
            match unsafe {
                (self.function)(self.stream.cu_stream(), arrays.as_ptr(), sizes.as_ptr())
            } {
                0 => {}
                code => return Err(format!("`{name}` failed with code {code}").into()),
            }
        }
        Ok(self.stream.synchronize()?)
    }

    /// Puts back what the output first held.
    pub(crate) fn reset(&self) -> Result<()> {
        let (to, from) = (self.arrays[0].0, self.arrays[self.arrays.len() - 1].0);
        // SAFETY: both allocations have this size.
        unsafe { result::memcpy_dtod_async(to, from, self.output_bytes, self.stream.cu_stream()) }?;
        Ok(self.stream.synchronize()?)
    }

    pub(crate) fn read_output(&self, bytes: &mut [u8]) -> Result<()> {
        self.arrays[0].read(bytes, self.stream)
    }
}
