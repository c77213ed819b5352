//! The host's processors as a device. All work is done by the time that it is queued.

use crate::compile::{self, Tuning, compile};
use crate::executable::Executable;
use crate::isa::{self, Isa};
use crate::memory::{Memory, Turn, start_of};
use crate::program::{Dispatch, Program};
use crate::schedule;
use anykern_core::backend::{
    Backend, Capabilities, Code, DeviceInfo, DeviceKind, DriverError, Span,
};
use anykern_core::ir::Module;

/// What modules may use, with any instruction set.
pub const CAPABILITIES: Capabilities =
    Capabilities { lanes: true, fast_functions: false, widest_run: 0, ..Capabilities::ALL };

/// Lists the one device, or says why no machine code can run here.
pub fn probe() -> Result<Vec<DeviceInfo>, DriverError> {
    let best = Isa::best().ok_or_else(|| {
        unavailable("this processor is neither an x86-64 with AVX2 nor an AArch64")
    })?;
    Executable::new(&[0])?;
    Ok(vec![describe(chosen_isa().unwrap_or(best))])
}

/// Opens the device, with the best instruction set or the one that `ANYKERN_CPU_ISA` names.
pub fn open(ordinal: usize) -> Result<Cpu, DriverError> {
    if ordinal >= probe()?.len() {
        return Err(unavailable(format!("there is no CPU device {ordinal}")));
    }
    Ok(Cpu::new(chosen_isa()?, Tuning::default()))
}

/// The assembly of a device module, for the instruction set that [`open`] would use, or else for
/// the plainest. It needs no processor that could run it.
pub fn listing(module: &Module) -> Result<String, DriverError> {
    compile::list(chosen_isa().unwrap_or(Isa::PLAINEST).target(), module, Tuning::default())
}

fn unavailable(why: impl Into<String>) -> DriverError {
    DriverError::Unavailable(why.into())
}

fn chosen_isa() -> Result<Isa, DriverError> {
    let setting = std::env::var_os("ANYKERN_CPU_ISA").unwrap_or_default();
    Isa::named(setting.to_string_lossy().trim())
        .map_err(|why| unavailable(format!("ANYKERN_CPU_ISA: {why}")))
}

fn describe(isa: Isa) -> DeviceInfo {
    DeviceInfo {
        name: isa::processor_name(),
        driver: isa.to_string(),
        kind: DeviceKind::Cpu,
        memory: None,
    }
}

/// The CPU device.
#[derive(Debug)]
pub struct Cpu {
    isa: Isa,
    tuning: Tuning,
    info: DeviceInfo,
}

impl Cpu {
    /// The processor must have the instruction set.
    pub(crate) fn new(isa: Isa, tuning: Tuning) -> Cpu {
        assert!(isa.is_available());
        Cpu { isa, tuning, info: describe(isa) }
    }
}

impl Backend for Cpu {
    type Memory = Memory;
    type Program = Program;
    type Fence = ();

    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn capabilities(&self) -> &Capabilities {
        &CAPABILITIES
    }

    fn emit(&self, module: &Module) -> Result<Code, DriverError> {
        compile(self.isa.target(), module, self.tuning)
    }

    fn listing(&self, module: &Module) -> Result<Option<String>, DriverError> {
        compile::list(self.isa.target(), module, self.tuning).map(Some)
    }

    fn spilled_bytes(&self, program: &Program) -> u64 {
        compile::spilled_bytes(&program.0.image)
    }

    fn build(&self, code: &Code) -> Result<Program, DriverError> {
        Program::load(code)
    }

    fn allocate(&self, size: u64) -> Result<Memory, DriverError> {
        Memory::allocate(size)
    }

    fn allocate_unified(&self, size: u64) -> Result<Option<Memory>, DriverError> {
        Memory::allocate(size).map(Some)
    }

    fn map(&self, span: Span<'_, Memory>, _written: bool) -> Result<*mut u8, DriverError> {
        start_of(span)
    }

    unsafe fn borrow_host(&self, start: *mut u8, size: usize) -> Option<Memory> {
        // SAFETY: the caller's promise.
        Some(unsafe { Memory::borrowed(start, size) })
    }

    fn write(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        let _turn = Turn::take([(to, true)]);
        let to = start_of(Span { memory: to, offset, size: bytes.len() as u64 })?;
        // SAFETY: the span is inside its allocation, which nothing else uses now.
        unsafe { to.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    fn read(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        let _turn = Turn::take([(from, false)]);
        let from = start_of(Span { memory: from, offset, size: bytes.len() as u64 })?;
        // SAFETY: the span is inside its allocation, which nothing writes now.
        unsafe { from.copy_to(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    fn copy(&self, from: Span<'_, Memory>, to: Span<'_, Memory>) -> Result<(), DriverError> {
        let (source, target) = (start_of(from)?, start_of(Span { size: from.size, ..to })?);
        let _turn = Turn::take([(from.memory, false), (to.memory, true)]);
        // SAFETY: as in `write`.
        unsafe { source.copy_to(target, from.size as usize) };
        Ok(())
    }

    fn zero(&self, span: Span<'_, Memory>) -> Result<(), DriverError> {
        let start = start_of(span)?;
        let _turn = Turn::take([(span.memory, true)]);
        // SAFETY: as in `write`.
        unsafe { start.write_bytes(0, span.size as usize) };
        Ok(())
    }

    unsafe fn launch(
        &self,
        program: &Program,
        bindings: &[Span<'_, Memory>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        let dispatch =
            Dispatch::new(program, bindings, params, groups, self.tuning.uncached_bytes)?;
        let used = program.0.bindings.iter().map(|it| (bindings[it.binding as usize], it.written));
        let used = used.filter(|(span, _)| span.size != 0);
        let _turn = Turn::take(used.map(|(span, written)| (span.memory, written)));
        // SAFETY: the caller's promise, and nothing else conflicts with the launch now.
        unsafe { schedule::run(dispatch) }
    }

    fn fence(&self) -> Result<(), DriverError> {
        Ok(())
    }

    fn reached(&self, _: &()) -> Result<bool, DriverError> {
        Ok(true)
    }

    fn wait(&self, _: &()) -> Result<(), DriverError> {
        Ok(())
    }
}
