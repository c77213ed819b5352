//! OpenCL C, built by the device's driver.

use super::call::{Argument, Dispatch};
use super::{Call, Loaded, Tool};
use crate::Result;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{self, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::cell::RefCell;
use std::ptr::{from_ref, null, null_mut};

const SOURCE: &str = include_str!("../../baselines/kernels.cl");

pub(super) struct OpenCl {
    /// For each kind of arithmetic.
    programs: [Program; 2],
    queue: CommandQueue,
    context: Context,
}

impl OpenCl {
    /// Opens the first device that has this name.
    pub(super) fn open(name: &str) -> Result<OpenCl> {
        let mut devices = get_all_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new);
        let device = devices
            .find(|device| device.name().is_ok_and(|other| other.trim() == name))
            .ok_or(format!("OpenCL has no device called {name}"))?;
        let context = Context::from_device(&device)?;
        let build = |options| Program::create_and_build_from_source(&context, SOURCE, options);
        let programs = [
            build("-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt")?,
            build("-cl-std=CL1.2 -cl-fast-relaxed-math -DFAST_MATH")?,
        ];
        #[allow(deprecated, reason = "its successor needs OpenCL 2.0")]
        let queue = CommandQueue::create_default(&context, 0)?;
        Ok(OpenCl { programs, queue, context })
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer<u8>> {
        // SAFETY: no host pointer is passed.
        Ok(unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, null_mut()) }?)
    }

    fn write(&self, buffer: &mut Buffer<u8>, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call blocks, and the driver checks the range.
        unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, bytes, &[]) }?;
        Ok(())
    }
}

impl Tool for OpenCl {
    fn description(&self) -> String {
        "OpenCL C".into()
    }

    fn load<'a>(&'a self, call: &'a Call<'a>, output_bytes: usize) -> Result<Box<dyn Loaded + 'a>> {
        let kernel = kernel::Kernel::create(&self.programs[call.arithmetic as usize], call.kernel)?;
        let (output, mut inputs) = (self.allocate(output_bytes)?, Vec::new());
        // SAFETY: each value has the size that is given, and the driver copies it.
        unsafe {
            kernel.set_arg(0, &output.get())?;
            for (position, argument) in (1..).zip(&call.arguments) {
                match argument {
                    Argument::Input(bytes) => {
                        let mut input = self.allocate(bytes.len())?;
                        self.write(&mut input, bytes)?;
                        kernel.set_arg(position, &input.get())?;
                        inputs.push(input);
                    }
                    Argument::Scalar(bits, size) => {
                        set_kernel_arg(kernel.get(), position, *size, from_ref(bits).cast())
                            .map_err(opencl3::error_codes::ClError)?;
                    }
                }
            }
        }
        let max_threads = kernel.get_work_group_size(self.context.default_device())?;
        let dispatches = call.dispatches(max_threads.min(1024));
        let output = output.into();
        Ok(Box::new(Kernel { tool: self, kernel, dispatches, output, _inputs: inputs }))
    }
}

struct Kernel<'a> {
    tool: &'a OpenCl,
    kernel: kernel::Kernel,
    dispatches: Vec<Dispatch>,
    output: RefCell<Buffer<u8>>,
    _inputs: Vec<Buffer<u8>>,
}

impl Loaded for Kernel<'_> {
    fn forms(&self) -> Vec<String> {
        self.dispatches.iter().map(Dispatch::name).collect()
    }

    fn launch(&self, form: usize) -> Result<()> {
        let Dispatch { group, groups } = &self.dispatches[form];
        let threads = [0, 1, 2].map(|axis| group[axis] * groups[axis]);
        let (kernel, threads, group) = (self.kernel.get(), threads.as_ptr(), group.as_ptr());
        // SAFETY: see `Call::new`. Both sizes have three axes.
        unsafe { self.tool.queue.enqueue_nd_range_kernel(kernel, 3, null(), threads, group, &[]) }?;
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        Ok(self.tool.queue.finish()?)
    }

    fn write_output(&self, bytes: &[u8]) -> Result<()> {
        self.tool.write(&mut self.output.borrow_mut(), bytes)
    }

    fn read_output(&self, bytes: &mut [u8]) -> Result<()> {
        let output = self.output.borrow();
        // SAFETY: the call blocks, and the driver checks the range.
        unsafe { self.tool.queue.enqueue_read_buffer(&output, CL_BLOCKING, 0, bytes, &[]) }?;
        Ok(())
    }
}
