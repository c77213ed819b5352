//! CUDA C++: `nvcc` makes machine code for the very GPU, and the driver's API launches it.

use super::call::{Argument, Dispatch};
use super::{Call, Loaded, Tool, compile};
use crate::Result;
use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
use cudarc::driver::sys::{self, CUdeviceptr, CUfunction, CUmodule};
use cudarc::driver::{CudaContext, CudaStream, result};
use std::ffi::{CString, c_void};
use std::sync::Arc;

const SOURCE: (&str, &str) = (include_str!("../../baselines/kernels.cu"), "cu");

pub(super) struct Cuda {
    stream: Arc<CudaStream>,
    /// For each kind of arithmetic.
    modules: [CUmodule; 2],
}

impl Cuda {
    /// Opens the first GPU that has this name.
    pub(super) fn open(name: &str) -> Result<Cuda> {
        // SAFETY: this loads NVIDIA's library, whose initialisers we have to trust.
        if !unsafe { sys::is_culib_present() } {
            return Err(
                "CUDA C++ needs NVIDIA's driver. Install it, or pass `--against none`".into()
            );
        }
        let mut contexts = (0..CudaContext::device_count()? as usize).flat_map(CudaContext::new);
        let context = contexts
            .find(|context| context.name().is_ok_and(|other| other == name))
            .ok_or(format!("CUDA has no device called {name}"))?;
        let (major, minor) = context.compute_capability()?;
        let architecture = format!("-arch=sm_{major}{minor}");
        let load = |arithmetic: &[&str]| -> Result<CUmodule> {
            let options = [&["-O3", "-std=c++17", "-cubin", &architecture], arithmetic].concat();
            let build = |input: &_, output: &_| compile::run("nvcc", &options, input, output);
            let image = std::fs::read(compile::cached(SOURCE, &options, build)?)?;
            // SAFETY: `nvcc` made the image.
            Ok(unsafe { result::module::load_data(image.as_ptr().cast()) }?)
        };
        let modules = [load(&["-fmad=false"])?, load(&["-use_fast_math", "-DFAST_MATH"])?];
        Ok(Cuda { stream: context.new_stream()?, modules })
    }
}

impl Tool for Cuda {
    fn description(&self) -> String {
        "CUDA C++".into()
    }

    fn cuda(&self) -> Option<&CudaStream> {
        Some(&self.stream)
    }

    fn load<'a>(&'a self, call: &'a Call<'a>, output_bytes: usize) -> Result<Box<dyn Loaded + 'a>> {
        let (module, name) = (self.modules[call.arithmetic as usize], CString::new(call.kernel)?);
        // SAFETY: the module is never unloaded.
        let (function, max_threads) = unsafe {
            let function = result::module::get_function(module, name)?;
            let limit = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
            (function, result::function::get_function_attribute(function, limit)?)
        };
        let mut arrays = vec![Array::new(output_bytes)?];
        let mut values = vec![arrays[0].0];
        for argument in &call.arguments {
            values.push(match *argument {
                Argument::Input(bytes) => {
                    arrays.push(Array::new(bytes.len())?);
                    let array = &arrays[arrays.len() - 1];
                    array.write(bytes, &self.stream)?;
                    array.0
                }
                Argument::Scalar(bits, _) => bits,
            });
        }
        let dispatches = call.dispatches(max_threads as usize);
        Ok(Box::new(Kernel { stream: &self.stream, function, dispatches, arrays, values }))
    }
}

/// An address on the device, and the bytes that were allocated there.
pub(super) struct Array(pub(super) CUdeviceptr, usize);

impl Array {
    pub(super) fn new(bytes: usize) -> Result<Array> {
        // SAFETY: the memory is written before it is read.
        Ok(Array(unsafe { result::malloc_sync(bytes) }?, bytes))
    }

    pub(super) fn read(&self, bytes: &mut [u8], stream: &CudaStream) -> Result<()> {
        assert_eq!(bytes.len(), self.1);
        // SAFETY: the sizes agree, and the copy has ended when this returns.
        unsafe { result::memcpy_dtoh_async(bytes, self.0, stream.cu_stream()) }?;
        Ok(stream.synchronize()?)
    }

    pub(super) fn write(&self, bytes: &[u8], stream: &CudaStream) -> Result<()> {
        assert_eq!(bytes.len(), self.1);
        // SAFETY: the sizes agree, and the copy has ended when this returns.
        unsafe { result::memcpy_htod_async(self.0, bytes, stream.cu_stream()) }?;
        Ok(stream.synchronize()?)
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and the driver first waits for the work that uses it.
        _ = unsafe { result::free_sync(self.0) };
    }
}

struct Kernel<'a> {
    stream: &'a CudaStream,
    function: CUfunction,
    dispatches: Vec<Dispatch>,
    /// The output, then the inputs.
    arrays: Vec<Array>,
    values: Vec<u64>,
}

impl Loaded for Kernel<'_> {
    fn forms(&self) -> Vec<String> {
        self.dispatches.iter().map(Dispatch::name).collect()
    }

    fn launch(&self, form: usize) -> Result<()> {
        let mut pointers = [std::ptr::null_mut::<c_void>(); 8];
        for (position, value) in self.values.iter().enumerate() {
            pointers[position] = std::ptr::from_ref(value).cast_mut().cast();
        }
        let Dispatch { group, groups } = self.dispatches[form];
        let [group, groups] = [group, groups].map(|sizes| sizes.map(|size| size as u32).into());
        let stream = self.stream.cu_stream();
        // SAFETY: see `Call::new`. The driver only reads the arguments.
        Ok(unsafe {
            result::launch_kernel(self.function, groups, group, 0, stream, &mut pointers)
        }?)
    }

    fn wait(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    fn write_output(&self, bytes: &[u8]) -> Result<()> {
        self.arrays[0].write(bytes, self.stream)
    }

    fn read_output(&self, bytes: &mut [u8]) -> Result<()> {
        self.arrays[0].read(bytes, self.stream)
    }
}
