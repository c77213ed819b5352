//! The bind groups of recent launches, since making one costs more than the rest of a launch.
//!
//! They keep their buffers alive, as queued work does, so they are kept only until the next fence.

use crate::driver::Driver;
use crate::queue::Range;
use anykern_core::backend::DriverError;
use std::collections::VecDeque;

const MAX_KEPT: usize = 64;

/// The newest is first.
#[derive(Default)]
pub(crate) struct BindGroups(VecDeque<Kept>);

struct Kept {
    layout: wgpu::BindGroupLayout,
    /// Each entry's buffer, offset and size.
    ranges: Vec<(wgpu::Buffer, u64, u64)>,
    group: wgpu::BindGroup,
}

impl BindGroups {
    /// A group with one range for each entry of the layout.
    pub(crate) fn get<'a>(
        &mut self,
        driver: &Driver,
        layout: &wgpu::BindGroupLayout,
        ranges: impl Iterator<Item = Range<'a>> + Clone,
    ) -> Result<&wgpu::BindGroup, DriverError> {
        let wanted = ranges.map(|Range { buffer, offset, size }| (buffer, offset, size));
        let fits = |kept: &Kept| {
            let same = |(a, b): (&(wgpu::Buffer, u64, u64), (&wgpu::Buffer, u64, u64))| {
                (&a.0, a.1, a.2) == b
            };
            kept.layout == *layout && kept.ranges.iter().zip(wanted.clone()).all(same)
        };
        if let Some(position) = self.0.iter().position(fits) {
            return driver.alive("set_bind_group").map(|()| &self.0[position].group);
        }

        let entry = |(binding, (buffer, offset, size))| {
            let range = wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) };
            wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(range) }
        };
        let entries: Vec<_> = (0..).zip(wanted.clone()).map(entry).collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        let group =
            driver.checked("create_bind_group", || driver.device.create_bind_group(&descriptor))?;
        let ranges = wanted.map(|(buffer, offset, size)| (buffer.clone(), offset, size)).collect();
        self.0.truncate(MAX_KEPT - 1);
        self.0.push_front(Kept { layout: layout.clone(), ranges, group });
        Ok(&self.0[0].group)
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
