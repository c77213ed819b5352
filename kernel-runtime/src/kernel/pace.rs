//! Sizes dispatches for a device whose watchdog kills those that run for seconds.
//!
//! A kernel with loops may take any time, so its first large launch starts with a small piece, and
//! waits to time each one until they take about 50 ms. Later launches use that size without waiting,
//! until an integer argument or a length, which may count the loops, has doubled.

use anykern_core::backend::DeviceKind;
use std::time::Duration;

const TARGET: Duration = Duration::from_millis(50);
/// A piece of twice this still ends before Windows' two seconds.
const LONGEST_TO_DOUBLE: Duration = Duration::from_millis(800);

/// What is known of the speed of one variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pace {
    /// The most groups in one piece.
    pub(crate) groups: u64,
    /// Whether pieces need no more timing.
    pub(crate) settled: bool,
    /// What a piece of half this size took, if that was long.
    half: Option<Duration>,
}

impl Pace {
    /// For a kernel with loops, whose groups have so many hardware threads.
    pub(crate) fn unknown(kind: DeviceKind, group_threads: u64) -> Pace {
        let threads: u64 = if kind == DeviceKind::DiscreteGpu { 1 << 16 } else { 1 << 13 };
        Pace { groups: threads.div_ceil(group_threads), settled: false, half: None }
    }

    /// For a kernel without loops, which has so many statements for each of a group's threads.
    pub(crate) fn estimated(statements: u32, group_threads: u64) -> Pace {
        let threads = (1 << 35) / u64::from(statements).max(128);
        Pace { groups: (threads / group_threads).max(1), settled: true, half: None }
    }

    /// Learns from the time that a piece of `groups` groups took.
    pub(crate) fn after(self, groups: u64, time: Duration) -> Pace {
        if time < TARGET / 2 {
            let factor = (TARGET.as_micros() / time.as_micros().max(1)).min(16) as u64;
            return Pace {
                groups: self.groups.max(groups.saturating_mul(factor)),
                half: None,
                ..self
            };
        }
        // A piece that does not fill the device takes as long as its slowest thread, whatever its
        // size. Stopping there would waste most of the device, and shorten nothing.
        match self.half {
            Some(half) if time > half * 3 / 2 && time > 2 * TARGET => {
                Pace { groups: groups.div_ceil(2), settled: true, half: None }
            }
            Some(half) if time > half * 3 / 2 => Pace { settled: true, ..self },
            _ if time > LONGEST_TO_DOUBLE => Pace { settled: true, ..self },
            _ => Pace { groups: self.groups.saturating_mul(2), settled: false, half: Some(time) },
        }
    }
}

/// A variant's pace, and the launches that it holds for.
#[derive(Default)]
pub(crate) struct KnownPace {
    pace: Option<Pace>,
    /// The greatest value of each integer input when timing began.
    inputs: Vec<u64>,
}

impl KnownPace {
    /// The pace of a launch with these integer inputs. It is none if it has to be found afresh.
    pub(crate) fn for_inputs(
        &mut self,
        inputs: impl Iterator<Item = u64> + Clone,
    ) -> &mut Option<Pace> {
        self.inputs.resize(inputs.clone().count(), 0);
        if inputs.clone().zip(&self.inputs).any(|(now, &before)| now / 2 > before)
            || self.pace.is_none()
        {
            self.inputs.iter_mut().zip(inputs).for_each(|(before, now)| *before = now.max(*before));
            self.pace = None;
        }
        &mut self.pace
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The size that is settled on, for a device that runs `wave` groups at once in `micros`.
    fn settle(wave: u64, micros: u64) -> (u64, Duration) {
        let time = |groups: u64| Duration::from_micros(groups.div_ceil(wave) * micros);
        let mut pace = Pace::unknown(DeviceKind::IntegratedGpu, 128);
        while !pace.settled {
            assert!(time(pace.groups) < Duration::from_secs(2));
            pace = pace.after(pace.groups, time(pace.groups));
        }
        (pace.groups, time(pace.groups))
    }

    #[test]
    fn quick_threads_get_pieces_near_the_target() {
        for (wave, micros) in [(2048, 3), (16, 100), (1, 10), (500, 7000)] {
            assert!((TARGET / 2..=2 * TARGET).contains(&settle(wave, micros).1), "{wave} {micros}");
        }
    }

    #[test]
    fn slow_threads_still_fill_the_device() {
        assert_eq!(settle(2048, 300_000), (2048, Duration::from_millis(300)));
    }

    #[test]
    fn timing_starts_again_when_an_input_has_doubled() {
        let mut known = KnownPace::default();
        *known.for_inputs([100, 5].into_iter()) = Some(Pace::estimated(1, 1));
        assert!(known.for_inputs([200, 0].into_iter()).is_some());
        assert!(known.for_inputs([100, 12].into_iter()).is_none());
    }
}
