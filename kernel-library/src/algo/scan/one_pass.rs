//! The scan of integers that reads and writes each once.
//!
//! A group publishes its tile's sum, and looks back over those of earlier tiles until one holds the sum
//! of all before it too. So it waits for other groups, which is safe only where those with lower indices
//! are sure to have begun. CUDA starts them in that order.

use crate::algo::schedule::striped;
use crate::algo::word::Word;
use crate::prelude::*;
use anykern_runtime::BufferSliceMut;
use anykern_runtime::support::capabilities;

const THREADS: usize = 128;
/// Odd, which keeps threads out of each other's banks.
const ITEMS: usize = 31;
const TILE: usize = THREADS * ITEMS;

// A tile's state is a sum below one of these flags. They change in one step, so no fence is needed.
const OF_TILE: u64 = 1 << 32;
const FROM_START: u64 = 2 << 32;

/// The interpreter of this crate's own tests keeps that order too.
pub(super) fn suits(device: &Device) -> bool {
    let in_order = device.backend() == "cuda" || (cfg!(test) && device.backend() == "check");
    in_order && capabilities(device).atomic64
}

pub(super) fn scan<W: Word>(mut x: BufferSliceMut<'_, W>, exclusive: bool) -> Result<()> {
    let (device, tiles) = (x.device(), x.len().div_ceil(TILE));
    let mut states = device.zeros::<u64, 1>(tiles)?;
    let launch = scan_in_one_pass::on(device).grid(tiles * THREADS).group(THREADS);
    launch.run(&mut x, exclusive, &mut states)
}

/// No check can fail here, so no group leaves others waiting.
#[kernel]
fn scan_in_one_pass<W: Word>(t: Thread, x: &mut [W], exclusive: bool, states: &[Atomic<u64>]) {
    let mut tile = t.shared::<[u32; TILE]>();
    let own = t.local_index();
    let loaded = striped::<ITEMS>(t, x.len(), 0, |i| x[i].widened() as u32);
    for k in 0..ITEMS {
        tile[k * THREADS + own] = loaded[k];
    }
    t.barrier();

    let mut sum = 0_u32;
    for k in 0..ITEMS {
        sum = sum.wrapping_add(tile[own * ITEMS + k]);
    }
    let within_tile = t.exclusive_scan(sum);
    let publish = |flag: u64, before: u32| {
        if own == THREADS - 1 {
            states[t.group_index()].store(flag | before.wrapping_add(sum) as u64);
        }
    };
    publish(OF_TILE, within_tile);
    let mut running = look_back(t, states).wrapping_add(within_tile);
    publish(FROM_START, running);

    for k in 0..ITEMS {
        let next = running.wrapping_add(tile[own * ITEMS + k]);
        tile[own * ITEMS + k] = if exclusive { running } else { next };
        running = next;
    }
    t.barrier();
    for k in 0..ITEMS {
        if let Some(element) = x.get_mut(t.group_index() * TILE + own + k * THREADS) {
            *element = W::truncated(tile[k * THREADS + own] as u64);
        }
    }
}

/// The sum of all tiles before the group's. Each thread watches one.
#[device]
fn look_back(t: Thread, states: &[Atomic<u64>]) -> u32 {
    let (own, mut end, mut sum) = (t.local_index(), t.group_index(), 0_u32);
    loop {
        let mut state = FROM_START;
        if let Some(watched) = states.get(end.wrapping_sub(own + 1)) {
            state = watched.load();
            while state == 0 {
                state = watched.load();
            }
        }
        let nearest = t.min(if state >= FROM_START { own as u32 } else { u32::MAX });
        sum = sum.wrapping_add(t.sum(if own as u32 <= nearest { state as u32 } else { 0 }));
        if nearest != u32::MAX {
            return sum;
        }
        end -= THREADS;
    }
}
