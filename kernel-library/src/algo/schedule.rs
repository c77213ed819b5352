//! What suits a device. No result depends on it.

use crate::prelude::*;
use anykern_runtime::DeviceKind;
use anykern_runtime::support::capabilities;
use std::array;

/// Whether a device does best when a group is one thread, which walks through a long block.
///
/// This crate's own tests take none to be so, and thus look for races in the kernels for GPUs.
pub(super) fn is_serial(device: &Device) -> bool {
    matches!(device.kind(), DeviceKind::Cpu | DeviceKind::Software) && !cfg!(test)
}

pub(super) fn can_share(device: &Device, bytes: usize) -> bool {
    bytes <= capabilities(device).max_shared_bytes as usize
}

/// Reads a thread's share of its group's tile, in an array of `len` words, so that neighbours read
/// neighbours. The `k`th is that at `k × group size + local index` in the tile, or else `absent`.
#[device]
pub(super) fn striped<const ITEMS: usize>(
    t: Thread,
    len: usize,
    absent: u32,
    word: impl Fn(usize) -> u32,
) -> [u32; ITEMS] {
    let first = t.group_index() * (ITEMS * t.group_size());
    let own = first + t.local_index();
    if first + ITEMS * t.group_size() <= len {
        return array::from_fn(|k| word(own + k * t.group_size()));
    }
    array::from_fn(|k| {
        let index = own + k * t.group_size();
        if index < len { word(index) } else { absent }
    })
}
