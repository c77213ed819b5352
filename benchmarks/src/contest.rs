//! One workload against its baseline: runs each once and checks it, then times both.

use crate::Result;
use crate::baseline::{Arithmetic, Call, Loaded, MAX_PARTIALS, Tool};
use crate::check::{Check, Element};
use crate::timing::{Effort, Runs, race};
use anykern::{Buffer, Device, DeviceKind};
use bytemuck::{cast_slice, cast_slice_mut};

/// What one run achieves.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// The least traffic to and from memory that it needs.
    Bytes(usize),
    /// So many of a thing, named in the plural.
    Items(usize, &'static str),
    /// Next to nothing: the time is overhead.
    Launch,
}

pub(crate) struct Outcome {
    pub(crate) work: Work,
    pub(crate) arithmetic: Arithmetic,
    pub(crate) seconds: f64,
    /// The name and the time of the baseline's fastest form.
    pub(crate) baseline: Option<(String, f64)>,
}

/// What both sides of a contest share.
pub(crate) struct Contest<'a, T> {
    pub(crate) work: Work,
    pub(crate) baseline: Call<'a>,
    pub(crate) check: Check<'a, T>,
}

/// A problem's size in a test, on a CPU, and on a GPU.
pub(crate) struct Sizes {
    pub(crate) small: usize,
    pub(crate) cpu: usize,
    pub(crate) gpu: usize,
}

pub(crate) struct Bench {
    pub(crate) device: Device,
    pub(crate) tool: Option<Box<dyn Tool>>,
    pub(crate) small: bool,
    /// That of the kernels and of their baselines.
    pub(crate) arithmetic: Arithmetic,
}

impl Bench {
    pub(crate) fn size(&self, sizes: Sizes) -> usize {
        match self.device.kind() {
            _ if self.small => sizes.small,
            DeviceKind::DiscreteGpu => sizes.gpu,
            _ => sizes.cpu,
        }
    }

    /// Compares kernels that overwrite an array. It starts as all ones in binary, a NaN.
    pub(crate) fn fill<T: Element, const N: usize>(
        &self,
        contest: Contest<'_, T>,
        shape: [usize; N],
        ours: impl FnMut(&mut Buffer<T, N>) -> anykern::Result<()>,
    ) -> Result<Outcome> {
        let mut poison = vec![T::zeroed(); shape.iter().product()];
        cast_slice_mut::<T, u8>(&mut poison).fill(0xff);
        self.update(contest, shape, poison, ours)
    }

    /// Compares kernels that change an array.
    pub(crate) fn update<T: Element, const N: usize>(
        &self,
        contest: Contest<'_, T>,
        shape: [usize; N],
        initial: Vec<T>,
        mut ours: impl FnMut(&mut Buffer<T, N>) -> anykern::Result<()>,
    ) -> Result<Outcome> {
        let mut output = self.device.upload(&initial)?.reshape(shape)?;
        ours(&mut output)?;
        (contest.check)(&output.to_vec()?, self.arithmetic)
            .map_err(|error| format!("anykern: {error}"))?;
        let runs = |count| {
            (0..count).try_for_each(|_| ours(&mut output))?;
            Ok(self.device.sync()?)
        };
        self.compare(contest, initial, Box::new(runs))
    }

    /// Compares reductions. Each run ends with its result on the host.
    pub(crate) fn reduce<T: Element>(
        &self,
        mut contest: Contest<'_, T>,
        mut ours: impl FnMut() -> anykern::Result<T>,
    ) -> Result<Outcome> {
        contest.baseline.partial_bytes = Some(size_of::<T>());
        (contest.check)(&[ours()?], self.arithmetic)
            .map_err(|error| format!("anykern: {error}"))?;
        let runs = |count| Ok((0..count).try_for_each(|_| ours().map(drop))?);
        self.compare(contest, vec![T::zeroed(); MAX_PARTIALS], Box::new(runs))
    }

    fn compare<T: Element>(
        &self,
        Contest { work, baseline: mut call, check }: Contest<'_, T>,
        mut output: Vec<T>,
        ours: Runs<'_>,
    ) -> Result<Outcome> {
        call.arithmetic = self.arithmetic;
        let effort = |usual| if self.small { Effort::GLANCE } else { usual };
        let outcome =
            |seconds, baseline| Outcome { work, arithmetic: call.arithmetic, seconds, baseline };
        let Some(tool) = &self.tool else {
            return Ok(outcome(race(&mut [ours], effort(Effort::FINAL))?[0], None));
        };
        let loaded = tool.load(&call, size_of_val(output.as_slice()))?;
        let (loaded, mut forms) = (&*loaded, loaded.forms());
        loaded.write_output(cast_slice(&output))?;
        let mut heat: Vec<_> = (0..forms.len()).map(|form| runs_of(loaded, &call, form)).collect();
        let times = race(&mut heat, effort(Effort::HEAT))?;
        let best = (0..forms.len()).min_by(|&a, &b| times[a].total_cmp(&times[b]));
        let best = best.ok_or("the device can run no form of the baseline")?;

        loaded.write_output(cast_slice(&output))?;
        loaded.launch(best)?;
        loaded.read_output(cast_slice_mut(&mut output))?;
        check(&output, tool.arithmetic(call.arithmetic))
            .map_err(|error| format!("the baseline: {error}"))?;

        let times = race(&mut [ours, runs_of(loaded, &call, best)], effort(Effort::FINAL))?;
        Ok(outcome(times[0], Some((forms.swap_remove(best), times[1]))))
    }
}

fn runs_of<'a>(loaded: &'a dyn Loaded, call: &Call<'_>, form: usize) -> Runs<'a> {
    let mut partials = call.partial_bytes.map(|bytes| vec![0; bytes * MAX_PARTIALS]);
    Box::new(move |count| {
        for _ in 0..count {
            loaded.launch(form)?;
            if let Some(partials) = &mut partials {
                loaded.read_output(partials)?;
            }
        }
        loaded.wait()
    })
}
