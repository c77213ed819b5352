//! What kernels print. Threads append records of raw numbers to a log, and the host formats them.
//!
//! The log is an array of 32-bit words in [`ExtraBinding::Log`]: a counter for each *tier*, and then
//! the tiers. A tier serves as many threads as all those before it, and has room for all that is
//! shown. So when all threads print, the part that survives is that of the first ones, whatever the
//! order in which they ran.
//!
//! A record is its `mark`, the thread's index, and the values of its site. A number of 64 bits
//! takes two words. A zero follows the last record of a tier that has overflowed.

mod format;

pub use format::{number, text};

use crate::ir::{SiteId, Space};
use crate::kernel::{FaultSite, Kernel};
use crate::mapping::ExtraBinding;

/// The words of records that one launch shows.
pub(crate) const CAPACITY: u32 = 1 << 20;
pub(crate) const TIER_WORDS: u32 = CAPACITY + 4;
pub(crate) const TIERS: u32 = 24;
/// The first tier has the threads whose indices fit so many bits.
pub(crate) const FIRST_TIER_BITS: u32 = 10;

/// The bytes at the start of a log that must be zeros.
pub const COUNTER_BYTES: u64 = 4 * TIERS as u64;

/// Where a record goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Out,
    /// Standard error.
    Err,
}

/// Whether a kernel needs a log.
pub fn prints(kernel: &Kernel) -> bool {
    let log = ExtraBinding::Log.number(&kernel.signature);
    let mut spaces = kernel.module.memories.iter().map(|memory| &memory.space);
    spaces.any(|space| matches!(space, Space::Global { binding, .. } if *binding == log))
}

/// The first word of a record, which is never zero.
pub(crate) fn mark(site: SiteId, stream: Stream) -> u32 {
    2 * (site.0 + 1) + stream as u32
}

pub(crate) fn tier(thread: u64) -> u32 {
    (u64::BITS - (thread >> FIRST_TIER_BITS).leading_zeros()).min(TIERS - 1)
}

fn tier_offset(tier: u32) -> u64 {
    COUNTER_BYTES + 4 * u64::from(tier * TIER_WORDS)
}

/// The bytes of the log for a grid of so many threads.
pub fn log_size(threads: u64) -> u64 {
    tier_offset(tier(threads.saturating_sub(1)) + 1)
}

/// A log that takes no records.
pub(crate) fn full_log() -> Vec<u8> {
    (CAPACITY + 1).to_le_bytes().repeat(TIERS as usize)
}

struct Record<'a> {
    thread: u64,
    stream: Stream,
    site: &'a FaultSite,
    values: Vec<u64>,
    words: usize,
}

impl<'a> Record<'a> {
    /// Takes one from the front of `words`.
    fn parse(sites: &'a [FaultSite], words: &mut &[[u8; 4]]) -> Option<Self> {
        let before = words.len();
        let mut take = |count: u32| {
            let halves = words.split_off(..count as usize)?.iter().rev();
            Some(halves.fold(0, |high, &low| high << 32 | u64::from(u32::from_le_bytes(low))))
        };
        let (mark, thread) = (take(1)?, take(2)?);
        let site = sites.get((mark as usize / 2).checked_sub(1)?)?;
        let values = site.values.iter().map(|ty| take(ty.bits().div_ceil(32)));
        let values = values.collect::<Option<_>>()?;
        let stream = if mark % 2 == Stream::Out as u64 { Stream::Out } else { Stream::Err };
        Some(Record { thread, stream, site, values, words: before - words.len() })
    }
}

/// Passes the text of a log to `show`, in the order of the threads. `read` fetches the bytes at an
/// offset of the log.
pub fn replay<E>(
    kernel: &str,
    sites: &[FaultSite],
    mut read: impl FnMut(u64, &mut [u8]) -> Result<(), E>,
    mut show: impl FnMut(Stream, &str),
) -> Result<(), E> {
    let mut counters = [0; COUNTER_BYTES as usize];
    read(0, &mut counters)?;
    let (mut room, mut stream, mut is_line_open) = (CAPACITY as usize, Stream::Out, false);
    for (tier, &counter) in (0..).zip(counters.as_chunks().0).filter(|(_, it)| **it != [0; 4]) {
        let used = u32::from_le_bytes(counter);
        let mut bytes = vec![0; 4 * used.min(CAPACITY) as usize];
        read(tier_offset(tier), &mut bytes)?;
        let mut words = bytes.as_chunks().0;
        let mut records: Vec<_> = std::iter::from_fn(|| Record::parse(sites, &mut words)).collect();
        records.sort_by_key(|record| record.thread);

        let mut is_cut = used > CAPACITY;
        for record in records {
            let Some(left) = room.checked_sub(record.words) else {
                is_cut = true;
                break;
            };
            let text = record.site.message(&record.values);
            show(record.stream, &text);
            (room, stream, is_line_open) = (left, record.stream, !text.ends_with('\n'));
        }
        if is_cut {
            let (end, limit) = (if is_line_open { "\n" } else { "" }, CAPACITY >> 18);
            let notice = format!(
                "{end}anykern: the output of kernel `{kernel}` is cut here, at its limit of {limit} \
                 MiB of records for one launch\n"
            );
            show(stream, &notice);
            break;
        }
    }
    Ok(())
}
