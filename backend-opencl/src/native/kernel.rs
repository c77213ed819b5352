//! Builds and launches OpenCL C that we did not write.

use crate::device::{Memory, OpenCl};
use crate::handle::{Handle, failed, queued};
use crate::turns;
use anykern_core::backend::{DriverError, Span};
use anykern_core::native::{Argument, Interface, Native, Parameter, Refusal, Size, Takes};
use opencl3::{command_queue as queue, kernel, memory, program};
use std::ffi::{CString, c_void};
use std::ptr::{from_ref, null, null_mut};
use std::sync::{Mutex, PoisonError};

#[allow(unreachable_pub, reason = "an associated type names it")]
pub struct Kernel {
    /// Arguments are part of a kernel's state, so one launch at a time may set them.
    handle: Mutex<Handle>,
    /// The positions of the parameters that take an argument.
    given: Vec<u32>,
    /// Those of the `__local` pointers.
    local: Vec<u32>,
}

impl Native for OpenCl {
    type Kernel = Kernel;

    fn compile(
        &self,
        source: &str,
        entry: &str,
        options: &str,
    ) -> Result<(Kernel, Interface), Refusal> {
        let _turn = turns::take();
        let made = program::create_program_with_source(self.context.raw(), &[source]);
        // SAFETY: the program is new.
        let built =
            unsafe { Handle::new("clCreateProgramWithSource", made, program::release_program) }?;
        let options = CString::new(format!("-cl-kernel-arg-info {options}")).unwrap_or_default();
        self.build_program(&built, &options)?;
        let names = program::get_program_info(built.raw(), program::CL_PROGRAM_KERNEL_NAMES);
        let names = String::from(names.map_err(failed("clGetProgramInfo"))?);
        let names = names.split(';').map(str::trim).filter(|name| !name.is_empty());
        if !names.clone().any(|name| name == entry) {
            return Err(Refusal::no_entry(names));
        }
        let made = kernel::create_kernel(built.raw(), &CString::new(entry).unwrap_or_default());
        // SAFETY: the kernel is new. The driver keeps its program for it.
        let handle = unsafe { Handle::new("clCreateKernel", made, kernel::release_kernel) }?;

        let count = kernel::get_kernel_info(handle.raw(), kernel::CL_KERNEL_NUM_ARGS);
        let (mut parameters, mut given, mut local) = (Vec::new(), Vec::new(), Vec::new());
        for position in 0..u32::from(count.map_err(failed("clGetKernelInfo"))?) {
            let parameter = parameter(&handle, position).map_err(failed("clGetKernelArgInfo"))?;
            if parameter.is_some() { &mut given } else { &mut local }.push(position);
            parameters.extend(parameter);
        }
        let (device, what) = (self.found.device.id(), kernel::CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        let required = kernel::get_kernel_work_group_info(handle.raw(), device, what);
        let group =
            match Vec::<usize>::from(required.map_err(failed("clGetKernelWorkGroupInfo"))?)[..] {
                [x, y, z] if x * y * z != 0 => Some([x, y, z].map(|threads| threads as u32)),
                _ => None,
            };
        Ok((Kernel { handle: Mutex::new(handle), given, local }, Interface { parameters, group }))
    }

    /// A span that starts inside its buffer needs a sub-buffer, and those cannot be nested.
    fn can_bind(&self, span: Span<'_, Memory>) -> bool {
        if span.offset == 0 || span.size == 0 {
            return true;
        }
        let _turn = turns::take();
        let parent =
            memory::get_mem_object_info(span.memory.raw(), memory::CL_MEM_ASSOCIATED_MEMOBJECT);
        let bits = self.found.device.mem_base_addr_align();
        parent.is_ok_and(|parent| isize::from(parent) == 0)
            && bits.is_ok_and(|bits| span.offset.is_multiple_of(u64::from(bits / 8)))
    }

    unsafe fn run(
        &self,
        kernel: &Kernel,
        arguments: &[Argument<'_, Memory>],
        size: Size,
    ) -> Result<(), Refusal> {
        let problem = "a `__local` pointer needs `.shared_bytes(n)`, and nothing else takes them";
        Refusal::unless(kernel.local.is_empty() == (size.shared_bytes == 0), problem)?;
        let _turn = turns::take();
        // PoCL ends the process if there is not enough.
        let shared = u64::from(size.shared_bytes) * kernel.local.len() as u64;
        let limit = self.found.capabilities.max_shared_bytes;
        DriverError::within("bytes of shared memory", shared, limit.into())?;
        let handle = kernel.handle.lock().unwrap_or_else(PoisonError::into_inner);
        let set = |position: u32, size: usize, value: *const c_void| {
            // SAFETY: each value below has its size, or is null for local memory. The driver copies
            // it before it returns.
            unsafe { kernel::set_kernel_arg(handle.raw(), position, size, value) }
                .map_err(failed("clSetKernelArg"))
        };
        let mut parts = Vec::new();
        for (&position, argument) in kernel.given.iter().zip(arguments) {
            let buffer = match *argument {
                Argument::Value(ref bytes) => {
                    set(position, bytes.len(), bytes.as_ptr().cast())?;
                    continue;
                }
                Argument::Array(Span { size: 0, .. }) => null_mut(),
                Argument::Array(Span { offset: 0, memory, .. }) => memory.raw(),
                Argument::Array(span) => parts.push_mut(sub_buffer(span)?).raw(),
            };
            set(position, size_of_val(&buffer), from_ref(&buffer).cast())?;
        }
        for &position in &kernel.local {
            set(position, size.shared_bytes as usize, null())?;
        }

        let group = size.group.map(|group| group.map(|threads| threads as usize));
        let (grid, group) = (size.grid.as_ptr(), group.as_ref().map_or(null(), |it| it.as_ptr()));
        let (queue, raw) = (self.queue.raw(), handle.raw());
        // SAFETY: the sizes have three axes, and the caller vouches for the accesses.
        let event = unsafe {
            queue::enqueue_nd_range_kernel(queue, raw, size.axes, null(), grid, group, 0, null())
        };
        Ok(queued("clEnqueueNDRangeKernel", event).map(drop)?)
    }
}

fn sub_buffer(span: Span<'_, Memory>) -> Result<Handle, DriverError> {
    let region =
        memory::cl_buffer_region { origin: span.offset as usize, size: span.size as usize };
    let (kind, region) = (memory::CL_BUFFER_CREATE_TYPE_REGION, from_ref(&region).cast());
    // SAFETY: this kind takes a region, which the driver checks. The sub-buffer is new.
    unsafe {
        let made = memory::create_sub_buffer(span.memory.raw(), 0, kind, region);
        Handle::new("clCreateSubBuffer", made, memory::release_mem_object)
    }
}

/// None for a `__local` pointer.
fn parameter(kernel: &Handle, position: u32) -> Result<Option<Parameter>, i32> {
    let ask = |what| kernel::get_kernel_arg_info(kernel.raw(), position, what);
    let takes = match u32::from(ask(kernel::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?) {
        kernel::CL_KERNEL_ARG_ADDRESS_LOCAL => return Ok(None),
        kernel::CL_KERNEL_ARG_ADDRESS_PRIVATE => {
            let (size, float) =
                numbers(&String::from(ask(kernel::CL_KERNEL_ARG_TYPE_NAME)?)).unzip();
            Takes::Value { size, float }
        }
        // Much code leaves `const` off what it only reads.
        _ => Takes::Array { written: false },
    };
    Ok(Some(Parameter { name: ask(kernel::CL_KERNEL_ARG_NAME)?.into(), takes }))
}

/// The size of a scalar or a vector, and whether it is of floats. No driver tells that of a struct.
fn numbers(name: &str) -> Option<(usize, bool)> {
    let element = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let lanes = match &name[element.len()..] {
        "" => 1,
        "2" => 2,
        "3" | "4" => 4,
        "8" => 8,
        "16" => 16,
        _ => return None,
    };
    let (size, float) = match element {
        "char" | "uchar" => (1, false),
        "short" | "ushort" => (2, false),
        "int" | "uint" => (4, false),
        "long" | "ulong" => (8, false),
        "float" => (4, true),
        "double" => (8, true),
        _ => return None,
    };
    Some((lanes * size, float))
}

#[test]
fn a_vector_of_three_has_the_size_of_four() {
    let sizes = ["float3", "uchar16", "long", "int5", "Pair2"].map(numbers);
    assert_eq!(sizes, [Some((16, true)), Some((16, false)), Some((8, false)), None, None]);
}
