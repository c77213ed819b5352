//! Launches: check the arguments, put them on the device, queue the kernel, and fetch results.
//!
//! Only the first few lines are generic, so a program with many kernels has one copy of the rest.
//! A launch on buffers whose kernel is compiled allocates nothing, and formats nothing.

mod argument;
mod call;
mod counted;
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
pub(crate) use argument::Role;
pub(crate) use counted::bad_count;
pub(crate) use recorded::RecordedLaunch;

use crate::array::Place;
use crate::buffer::Word;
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
use std::sync::Arc;

/// Where a kernel runs, and over what grid. What is not set follows from the arguments.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing runs until a launch is given its arguments"]
pub struct Launch {
    device: Option<Device>,
    grid: Option<Extents>,
    group: Option<Extents>,
    /// What cuts the grid short, or why it cannot.
    count: Option<Arc<Result<Word>>>,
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
        Launch { grid: Some(Extents::from_slice(shape.extents())), count: None, ..self }
    }

    /// Sets the shape of a group. The grid must be a multiple of it.
    pub fn group(self, shape: impl Shape) -> Self {
        Launch { group: Some(Extents::from_slice(shape.extents())), ..self }
    }

    /// Runs the kernel. With only buffers for arrays, it is queued.
    #[track_caller]
    pub fn run<K: KernelSource>(&self, arguments: &mut [Argument<'_>]) -> Result<()> {
        self.run_prepared(Prepared::of::<K>()?, arguments)
    }

    /// What each thread returns, in row-major order.
    #[track_caller]
    pub fn collect<K: KernelSource, R: DeviceType>(
        &self,
        arguments: &mut [Argument<'_>],
    ) -> Result<Vec<R>> {
        self.collect_prepared(Prepared::of::<K>()?, arguments)
    }

    /// The sum of what the threads return, added in an order that depends on their number alone.
    #[track_caller]
    pub fn sum<K: KernelSource, R: Summable>(&self, arguments: &mut [Argument<'_>]) -> Result<R> {
        self.total(Prepared::of::<K>()?, arguments, Reduction::Sum)
    }

    /// The least of what the threads return. NaN is passed over, unless all are NaN.
    #[track_caller]
    pub fn min<K: KernelSource, R: Number>(&self, arguments: &mut [Argument<'_>]) -> Result<R> {
        self.total(Prepared::of::<K>()?, arguments, Reduction::Min)
    }

    /// The greatest of what the threads return. NaN is passed over, unless all are NaN.
    #[track_caller]
    pub fn max<K: KernelSource, R: Number>(&self, arguments: &mut [Argument<'_>]) -> Result<R> {
        self.total(Prepared::of::<K>()?, arguments, Reduction::Max)
    }

    /// What the threads return, and `identity`, merged by the function `M` in an order that depends
    /// on their number alone.
    #[track_caller]
    pub fn reduce<K: KernelSource, M: KernelSource, R: DeviceType>(
        &self,
        identity: R,
        arguments: &mut [Argument<'_>],
    ) -> Result<R> {
        self.reduce_prepared(Prepared::of::<K>()?, Prepared::of::<M>()?, identity, arguments)
    }
}

/// The same for a kernel that has no type, since it may come from a bundle.
impl Launch {
    pub(crate) fn with_device(self, device: &Device) -> Self {
        Launch { device: Some(device.clone()), ..self }
    }

    pub(crate) fn given_group(&self) -> Option<&[usize]> {
        self.group.as_deref()
    }

    /// Where it will run, if its arguments agree on that.
    pub(crate) fn device_for(&self, arguments: &[Argument<'_>]) -> Result<Device> {
        self.given_device(arguments).map_or_else(Device::best, Ok)
    }

    fn given_device(&self, arguments: &[Argument<'_>]) -> Option<Device> {
        let mut homes = arguments.iter().filter_map(|argument| match &argument.place {
            Place::Device(region) => Some(region.device()),
            Place::Host(_) => None,
        });
        self.device.as_ref().or_else(|| homes.next()).cloned()
    }

    #[track_caller]
    pub(crate) fn run_prepared(
        &self,
        kernel: &'static Prepared,
        arguments: &mut [Argument<'_>],
    ) -> Result<()> {
        let call = Call::new(self, kernel, arguments, None)?;
        match self.count.as_deref() {
            Some(Ok(count)) if !call.partial => call.queue_counted(count, arguments),
            _ => call.run(arguments, None),
        }
    }

    #[track_caller]
    pub(crate) fn collect_prepared<R: DeviceType>(
        &self,
        kernel: &'static Prepared,
        arguments: &mut [Argument<'_>],
    ) -> Result<Vec<R>> {
        let call = self.returning::<R>(kernel, arguments)?;
        let run = |results: host::HostSlice<'_>| call.run(arguments, Some(results));
        // SAFETY: a launch that collects sets every result, and reads none.
        unsafe { host::filled_vec(&call.device, call.threads, run) }
    }

    #[track_caller]
    pub(crate) fn reduce_prepared<R: DeviceType>(
        &self,
        kernel: &'static Prepared,
        function: &'static Prepared,
        identity: R,
        arguments: &mut [Argument<'_>],
    ) -> Result<R> {
        let mut total: SmallVec<[u8; 128]> = smallvec![0; R::LAYOUT.size];
        identity.__encode(&mut total);
        let mut launch = self.clone();
        if function.calls_host() {
            let given = self.given_device(arguments);
            function
                .admit(launch.device.insert(given.map_or_else(|| function.best_device(), Ok)?))?;
        }
        launch.returning::<R>(kernel, arguments)?.merge(arguments, function, &mut total)?;
        host::decode_one(&total, 0)
    }

    #[track_caller]
    pub(crate) fn total<R: Summable>(
        &self,
        kernel: &'static Prepared,
        arguments: &mut [Argument<'_>],
        reduction: Reduction,
    ) -> Result<R> {
        let mut result: SmallVec<[u8; 128]> = smallvec![0; R::LAYOUT.size];
        self.returning::<R>(kernel, arguments)?.reduce(arguments, reduction, &mut result)?;
        host::decode_one(&result, 0)
    }

    #[track_caller]
    fn returning<R: DeviceType>(
        &self,
        kernel: &'static Prepared,
        arguments: &[Argument<'_>],
    ) -> Result<Call> {
        tape::refuse(format_args!("fetching what kernel `{}` returns", kernel.name()))?;
        Call::new(self, kernel, arguments, Some(ElementType::of::<R>()))
    }
}
