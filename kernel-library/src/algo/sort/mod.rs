//! A radix sort, from the lowest byte of the keys to the highest.
//!
//! Each pass counts the digits of each piece of the array, scans the counts to learn where each piece's
//! keys of each digit go, and moves them there in order. A piece is a thread's block, or a group's tile.

mod blocks;
mod tiles;

use super::device_for_pair;
use super::word::{Format, Word, with_word};
use crate::prelude::*;
use anykern_runtime::support::{Output, device_for, home_of, scratch};
use anykern_runtime::{BufferSliceMut, Number};

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;

/// Sorts numbers in ascending order.
///
/// Floats are ordered as by [`f64::total_cmp`]: −0.0 comes before 0.0, and NaN last, or first if its
/// sign is set.
pub fn sort<K: Number>(keys: &mut (impl ArrayMut<K> + ?Sized)) -> Result<()> {
    let device = device_for("algo::sort", &[("keys", home_of(keys))])?;
    let keys = Output::update(&device, keys)?;
    let mut nothing = scratch::<(), 1>(&device, [keys.flat().len()])?;
    sort_numbers(keys, nothing.slice_mut(..)?)
}

/// Sorts keys as [`sort`] does, and moves each value with its key. Equal keys keep their order.
///
/// # Errors
/// The arrays must have one shape.
pub fn sort_by_key<K: Number, V: DeviceType>(
    keys: &mut (impl ArrayMut<K> + ?Sized),
    values: &mut (impl ArrayMut<V> + ?Sized),
) -> Result<()> {
    let device = device_for_pair("algo::sort_by_key", ("keys", keys), ("values", values))?;
    let mut values = Output::update(&device, values)?;
    sort_numbers(Output::update(&device, keys)?, values.flat_mut())?;
    values.finish()
}

/// Keys, and as many values.
struct Pairs<'a, W, V> {
    keys: BufferSliceMut<'a, W>,
    values: BufferSliceMut<'a, V>,
}

fn sort_numbers<K: Number, V: DeviceType>(
    keys: Output<'_, K>,
    values: BufferSliceMut<'_, V>,
) -> Result<()> {
    with_word!(K as W => {
        let mut keys = keys.cast::<W>();
        sort_words(Pairs { keys: keys.flat_mut(), values }, Format::of::<K>())?;
        keys.finish()
    })
}

fn sort_words<W: Word, V: DeviceType>(pairs: Pairs<'_, W, V>, format: Format) -> Result<()> {
    let (device, len) = (&pairs.keys.device().clone(), pairs.keys.len());
    if len < 2 {
        return Ok(());
    }
    let (mut keys, mut values) = (scratch(device, [len])?, scratch(device, [len])?);
    let (mut from, mut to) =
        (pairs, Pairs { keys: keys.slice_mut(..)?, values: values.slice_mut(..)? });
    let pass = if tiles::suit(device, len) { tiles::pass } else { blocks::pass };
    for shift in (0..W::BITS).step_by(DIGIT_BITS as usize) {
        pass(&from, &mut to, format, shift)?;
        (from, to) = (to, from);
    }
    if W::BITS == DIGIT_BITS {
        from.keys.copy_to(&mut to.keys)?;
        from.values.copy_to(&mut to.values)?;
    }
    Ok(())
}

/// The digit that starts at bit `shift` of a key's rank.
#[device]
fn digit<W: Word>(key: W, format: Format, shift: u32) -> u32 {
    let rank = format.rank(key);
    let half = if W::BITS > 32 && shift >= 32 { (rank >> 32) as u32 } else { rank as u32 };
    (half >> (shift % 32)) % DIGITS as u32
}
