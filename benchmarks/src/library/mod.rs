//! The library against NVIDIA's on a GPU, and against the usual crates on the CPU.

pub(crate) mod algo;
pub(crate) mod fft;
pub(crate) mod linalg;
pub(crate) mod random;

use crate::Result;
use crate::baseline::{Arithmetic, Routine, Vendor};
use crate::contest::{Bench, Outcome, Work};
use crate::timing::{Effort, Runs, race};
use anykern::{Buffer, DeviceKind, DeviceType};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::cell::RefCell;

type HostJob<'a, T> = &'a dyn Fn(&mut [T]);

/// One job that writes an array, and the rivals that do it too.
struct Match<'a, T, const N: usize> {
    work: Work,
    shape: [usize; N],
    /// What the array holds before a run.
    initial: &'a [T],
    /// Whether a run reads that too, so that it must be put back each time, off the clock.
    in_place: bool,
    check: &'a dyn Fn(&[T]) -> Result<()>,
    on_gpu: Routine<'a>,
    /// A crate's name, and the job done with it on all threads.
    on_cpu: (&'static str, HostJob<'a, T>),
}

impl<T: DeviceType + Pod, const N: usize> Match<'_, T, N> {
    /// Checks both sides, and times them.
    fn play(
        self,
        bench: &Bench,
        mut ours: impl FnMut(&mut Buffer<T, N>) -> anykern::Result<()>,
    ) -> Result<Outcome> {
        let Match { work, shape, initial, in_place, check, on_gpu, on_cpu } = self;
        let device = &bench.device;
        let original = device.upload(initial)?;
        let output = RefCell::new(device.upload(&original)?.reshape(shape)?);
        ours(&mut output.borrow_mut())?;
        check(&output.borrow().to_vec()?).map_err(|error| format!("anykern: {error}"))?;

        let theirs = RefCell::new(initial.to_vec());
        let stream = bench.tool.as_ref().and_then(|tool| tool.cuda());
        let vendor = stream.map(|it| Vendor::load(it, &on_gpu, cast_slice(initial))).transpose()?;
        let mut sides: Vec<[Runs<'_>; 2]> = vec![[
            Box::new(|_| Ok(output.borrow_mut().copy_from(&original).and(device.sync())?)),
            Box::new(|count| {
                (0..count).try_for_each(|_| ours(&mut output.borrow_mut()))?;
                Ok(device.sync()?)
            }),
        ]];

        let rival = if let Some(vendor) = &vendor {
            vendor.run(1)?;
            vendor.read_output(cast_slice_mut(&mut theirs.borrow_mut()))?;
            sides.push([Box::new(|_| vendor.reset()), Box::new(|count| vendor.run(count))]);
            Some(on_gpu.library)
        } else if device.kind() == DeviceKind::Cpu {
            on_cpu.1(&mut theirs.borrow_mut());
            let reset = |_| {
                theirs.borrow_mut().copy_from_slice(initial);
                Ok(())
            };
            let runs = |count| {
                (0..count).for_each(|_| on_cpu.1(&mut theirs.borrow_mut()));
                Ok(())
            };
            sides.push([Box::new(reset), Box::new(runs)]);
            Some(on_cpu.0)
        } else {
            None
        };
        if let Some(rival) = rival {
            check(&theirs.borrow()).map_err(|error| format!("{rival}: {error}"))?;
        }

        // Putting the array back takes its turn in the race, and its time is not looked at.
        let (skipped, effort) = if in_place { (0, Effort::ONE_BY_ONE) } else { (1, Effort::FINAL) };
        let mut turns: Vec<_> =
            sides.into_iter().flat_map(|it| it.into_iter().skip(skipped)).collect();
        let times = race(&mut turns, if bench.small { Effort::GLANCE } else { effort })?;
        let (seconds, last) = (times[1 - skipped], times[times.len() - 1]);
        let baseline = rival.map(|name| (name.into(), last));
        Ok(Outcome { work, arithmetic: Arithmetic::Exact, seconds, baseline })
    }
}
