//! Launches.
#![allow(missing_docs, unused)]

mod argument;

pub use argument::Argument;

use crate::shape::Extents;
use crate::{Device, Error, Number, Result, Shape, Summable};
use anykern_core::kernel::KernelSource;
use anykern_core::types::DeviceType;

#[derive(Clone, Debug, Default)]
pub struct Launch {
    device: Option<Device>,
    grid: Option<Extents>,
    group: Option<Extents>,
}

impl Launch {
    pub fn new() -> Self {
        Launch::default()
    }
    pub fn on(device: &Device) -> Self {
        Launch { device: Some(device.clone()), ..Launch::default() }
    }
    pub fn grid(self, shape: impl Shape) -> Self {
        Launch { grid: Some(shape.extents().into()), ..self }
    }
    pub fn group(self, shape: impl Shape) -> Self {
        Launch { group: Some(shape.extents().into()), ..self }
    }
    pub fn run<K: KernelSource>(&self, arguments: &mut [Argument<'_>]) -> Result<()> {
        todo!()
    }
    pub fn sum<K: KernelSource, R: Summable>(&self, arguments: &mut [Argument<'_>]) -> Result<R> {
        todo!()
    }
    pub fn min<K: KernelSource, R: Number>(&self, arguments: &mut [Argument<'_>]) -> Result<R> {
        todo!()
    }
    pub fn max<K: KernelSource, R: Number>(&self, arguments: &mut [Argument<'_>]) -> Result<R> {
        todo!()
    }
    pub fn collect<K: KernelSource, R: DeviceType>(
        &self,
        arguments: &mut [Argument<'_>],
    ) -> Result<Vec<R>> {
        todo!()
    }
}
