//! Times contenders by the host's clock, in turns, so that drift and noise strike them alike.

use crate::Result;
use std::time::Instant;

/// Queues so many runs of one piece of work, and waits for them.
pub(crate) type Runs<'a> = Box<dyn FnMut(u32) -> Result<()> + 'a>;

/// How long to measure.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    rounds: u32,
    /// A batch lasts about this long, beside which the wait at its end is short.
    batch_seconds: f64,
}

impl Effort {
    pub(crate) const GLANCE: Effort = Effort { rounds: 1, batch_seconds: 0.0 };
    pub(crate) const HEAT: Effort = Effort { rounds: 2, batch_seconds: 0.003 };
    pub(crate) const FINAL: Effort = Effort { rounds: 7, batch_seconds: 0.008 };
    /// For work that cannot be repeated without preparation.
    pub(crate) const ONE_BY_ONE: Effort = Effort { rounds: 9, batch_seconds: 0.0 };
}

/// The least time in seconds that one run of each contender took, on average over a batch.
pub(crate) fn race(contenders: &mut [Runs<'_>], effort: Effort) -> Result<Vec<f64>> {
    let mut least = vec![f64::INFINITY; contenders.len()];
    // The first round has batches of one, and sizes the others.
    for _ in 0..=effort.rounds {
        for (runs, least) in contenders.iter_mut().zip(&mut least) {
            let count = ((effort.batch_seconds / *least) as u32).max(1);
            let start = Instant::now();
            runs(count)?;
            *least = least.min(start.elapsed().as_secs_f64() / f64::from(count));
        }
    }
    Ok(least)
}
