//! Launches: check the arguments, put them on the device, queue the kernel, and fetch results.
//!
//! Only the first few lines are generic, so a program with many kernels has one copy of the rest.
//! A launch on buffers whose kernel is compiled allocates nothing, and formats nothing.

mod argument;
mod call;
mod dispatch;
mod inspect;
mod log;
mod overlap;
pub mod parallel;
mod pass;
mod recorded;
mod reduce;
mod staging;

pub use argument::Argument;
pub(crate) use recorded::RecordedLaunch;

use crate::host::{self, ElementType};
use crate::kernel::Prepared;
use crate::recording::tape;
use crate::shape::Extents;
use crate::{Device, Number, Result, Shape, Summable};
use anykern_core::kernel::KernelSource;
use anykern_core::mapping::Reduction;
use anykern_core::types::DeviceType;
use call::Call;
use smallvec::{SmallVec, smallvec};

/// Where a kernel runs, and over what grid. What is not set follows from the arguments.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing runs until a launch is given its arguments"]
pub struct Launch {
    device: Option<Device>,
    grid: Option<Extents>,
    group: Option<Extents>,
}

impl Launch {
    /// On the device of the buffers among the arguments, or else on the best one.
    pub fn new() -> Self {
        Launch::default()
    }

    /// On this device.
    pub fn on(device: &Device) -> Self {
        Launch { device: Some(device.clone()), ..Launch::default() }
    }

    /// Sets the shape of the grid of threads.
    pub fn grid(self, shape: impl Shape) -> Self {
        Launch { grid: Some(Extents::from_slice(shape.extents())), ..self }
    }

    /// Sets the shape of a group. The grid must be a multiple of it.
    pub fn group(self, shape: impl Shape) -> Self {
        Launch { group: Some(Extents::from_slice(shape.extents())), ..self }
    }

    /// Runs the kernel. With only buffers for arrays, it is queued.
    pub fn run<K: KernelSource>(&self, arguments: &mut [Argument<'_>]) -> Result<()> {
        Call::new(self, Prepared::of::<K>()?, arguments, None)?.run(arguments, None)
    }

    /// What each thread returns, in row-major order.
    pub fn collect<K: KernelSource, R: DeviceType>(
        &self,
        arguments: &mut [Argument<'_>],
    ) -> Result<Vec<R>> {
        let call = self.returning::<K, R>(arguments)?;
        let run = |results: host::HostSlice<'_>| call.run(arguments, Some(results));
        // SAFETY: a launch that collects sets every result, and reads none.
        unsafe { host::filled_vec(&call.device, call.threads, run) }
    }

    /// The sum of what the threads return, added in an order that depends on their number alone.
    pub fn sum<K: KernelSource, R: Summable>(&self, arguments: &mut [Argument<'_>]) -> Result<R> {
        self.total::<K, R>(arguments, Reduction::Sum)
    }

    /// The least of what the threads return. NaN is passed over, unless all are NaN.
    pub fn min<K: KernelSource, R: Number>(&self, arguments: &mut [Argument<'_>]) -> Result<R> {
        self.total::<K, R>(arguments, Reduction::Min)
    }

    /// The greatest of what the threads return. NaN is passed over, unless all are NaN.
    pub fn max<K: KernelSource, R: Number>(&self, arguments: &mut [Argument<'_>]) -> Result<R> {
        self.total::<K, R>(arguments, Reduction::Max)
    }

    /// What the threads return, and `identity`, merged by the function `M` in an order that depends
    /// on their number alone.
    pub fn reduce<K: KernelSource, M: KernelSource, R: DeviceType>(
        &self,
        identity: R,
        arguments: &mut [Argument<'_>],
    ) -> Result<R> {
        let mut total: SmallVec<[u8; 128]> = smallvec![0; R::LAYOUT.size];
        identity.encode(&mut total);
        self.returning::<K, R>(arguments)?.merge(arguments, Prepared::of::<M>()?, &mut total)?;
        host::decode_one(&total, 0)
    }

    fn total<K: KernelSource, R: Summable>(
        &self,
        arguments: &mut [Argument<'_>],
        reduction: Reduction,
    ) -> Result<R> {
        let mut result: SmallVec<[u8; 128]> = smallvec![0; R::LAYOUT.size];
        self.returning::<K, R>(arguments)?.reduce(arguments, reduction, &mut result)?;
        host::decode_one(&result, 0)
    }

    fn returning<K: KernelSource, R: DeviceType>(
        &self,
        arguments: &[Argument<'_>],
    ) -> Result<Call> {
        let kernel = Prepared::of::<K>()?;
        tape::refuse(format_args!("fetching what kernel `{}` returns", kernel.name()))?;
        Call::new(self, kernel, arguments, Some(ElementType::of::<R>()))
    }
}
