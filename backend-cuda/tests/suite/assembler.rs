//! A backend that gives each module's PTX to `ptxas`, and leaves the running to the interpreter.

use anykern_core::backend::{Backend, Capabilities, Code, DeviceInfo, DriverError, Span};
use anykern_core::interpret::Interpreter;
use anykern_core::ir::Module;
use anykern_cuda::ptx::{self, Target};
use std::io::Write;
use std::process::{Command, Stdio};

/// Gives a module's PTX, after `ptxas` has accepted it without a warning.
pub(crate) fn assemble(module: &Module) -> Result<String, DriverError> {
    let text = String::from_utf8(ptx::emit(module, Target::Maxwell)?.bytes).unwrap();
    let mut ptxas = Command::new("ptxas")
        .args(["--gpu-name=sm_75", "--opt-level=0", "--warning-as-error"])
        .args(["--output-file", if cfg!(windows) { "NUL" } else { "/dev/null" }, "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("ptxas is on the path: scripts/install-drivers puts it there");
    ptxas.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = ptxas.wait_with_output().unwrap();
    assert!(output.status.success(), "{text}\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(text)
}

pub(crate) struct Assembler(Interpreter);

impl Default for Assembler {
    fn default() -> Self {
        Assembler(Interpreter::with_capabilities(ptx::CAPABILITIES))
    }
}

type Memory = <Interpreter as Backend>::Memory;

impl Backend for Assembler {
    type Memory = Memory;
    type Program = <Interpreter as Backend>::Program;
    type Fence = ();

    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn capabilities(&self) -> &Capabilities {
        self.0.capabilities()
    }

    fn emit(&self, module: &Module) -> Result<Code, DriverError> {
        assemble(module)?;
        self.0.emit(module)
    }

    fn build(&self, code: &Code) -> Result<Self::Program, DriverError> {
        self.0.build(code)
    }

    fn allocate(&self, size: u64) -> Result<Memory, DriverError> {
        self.0.allocate(size)
    }

    fn write(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        self.0.write(to, offset, bytes)
    }

    fn read(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        self.0.read(from, offset, bytes)
    }

    fn copy(&self, from: Span<'_, Memory>, to: Span<'_, Memory>) -> Result<(), DriverError> {
        self.0.copy(from, to)
    }

    fn zero(&self, span: Span<'_, Memory>) -> Result<(), DriverError> {
        self.0.zero(span)
    }

    unsafe fn launch(
        &self,
        program: &Self::Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        // SAFETY: the caller makes the same promises.
        unsafe { self.0.launch(program, bindings, params, groups) }
    }

    fn fence(&self) -> Result<(), DriverError> {
        self.0.fence()
    }

    fn reached(&self, fence: &()) -> Result<bool, DriverError> {
        self.0.reached(fence)
    }

    fn wait(&self, fence: &()) -> Result<(), DriverError> {
        self.0.wait(fence)
    }
}
