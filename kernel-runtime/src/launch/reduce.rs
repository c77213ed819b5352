//! The course of a launch that reduces: partial results for each block, then the tree over those.

use super::Argument;
use super::call::Call;
use super::pass::Pass;
use super::staging::Staging;
use crate::device::{INBOX_BYTES, Record, Results, Span, Taint};
use crate::kernel::Prepared;
use crate::{Error, Result};
use anykern_core::mapping::{BLOCK, GroupShape, Merge, Partials, Plan, Reduction};
use std::mem::take;
use std::ops::Range;
use std::sync::Mutex;

/// The threads in a group that folds. Folding is little work, and small groups spread it over more cores.
const FOLDERS: usize = 64;
/// The most memory that the results of heavy threads take, on their way to being reduced.
const STAGE_BYTES: u64 = 128 << 20;
/// The most memory that the totals of a merge take. The tests of this crate run on the interpreter.
const TOTALS_BYTES: u64 = if cfg!(test) { 1 << 10 } else { 32 << 20 };

/// What makes partial results of the results of threads.
#[derive(Clone, Copy)]
enum Combiner {
    Fixed(Reduction),
    Function(&'static Prepared),
}

impl Combiner {
    /// The kernel that a plan for a reduction runs in place of this one.
    fn around(self, kernel: &'static Prepared) -> Result<&'static Prepared> {
        match self {
            Combiner::Fixed(_) => Ok(kernel),
            Combiner::Function(function) => kernel.merged(function),
        }
    }

    fn plan(self, pass: &Pass<'_>) -> Plan {
        let reduction = match self {
            Combiner::Fixed(reduction) => Some(reduction),
            Combiner::Function(_) => None,
        };
        Plan::for_reduction(pass.job(), reduction)
    }

    /// The bytes of the partial results of whole blocks of a kernel's threads.
    fn bytes(self, kernel: &Prepared, threads: u64) -> u64 {
        let (count, size) = match self {
            Combiner::Fixed(how) => (threads / u64::from(BLOCK), kernel.partials(how).size()),
            Combiner::Function(_) => {
                (Merge::totals(threads), kernel.signature().result.layout.size)
            }
        };
        count * size as u64
    }
}

impl Call {
    /// Writes the total to `result`, which holds zeros, as a device stores it.
    pub(super) fn reduce(
        &self,
        arguments: &mut [Argument<'_>],
        reduction: Reduction,
        result: &mut [u8],
    ) -> Result<()> {
        match (self.threads, reduction) {
            (0, Reduction::Sum) => return self.verify_inputs(arguments),
            (0, _) => return Err(Error::Empty { kernel: self.kernel.name().into() }),
            _ if result.is_empty() => return self.run_and_wait(arguments),
            _ => {}
        }
        let layout = self.kernel.partials(reduction);
        let size = layout.size() as u64;
        let mut count = (self.threads as u64).div_ceil(BLOCK.into());
        let is_for_host = |count: u64| count == 1 || count.saturating_mul(size) <= INBOX_BYTES;
        let room = |count: u64| self.device.results(count.saturating_mul(size), is_for_host(count));
        let mut partials = room(count)?;
        let mut staging = Staging::default();
        let combiner = Combiner::Fixed(reduction);
        let (pass, all) = (self.begin(arguments, &mut staging)?, 0..self.threads as u64);
        let mut taint = self.reduce_blocks(arguments, &pass, all, combiner, partials.span())?;
        drop(pass);
        while !is_for_host(count) {
            let kernel = self.kernel.folding(reduction)?;
            let folded = count.div_ceil(kernel.fan_in(Partials::FAN_IN));
            partials = self.fold(kernel, &partials, room(folded)?, [count, folded], &mut taint)?;
            count = folded;
        }

        let mut bytes = vec![0; (count * size) as usize];
        partials.fetch(&mut bytes)?;
        self.device.verify(taint)?;
        layout.finish(&bytes, result);
        staging.copy_back(arguments, |_| false)
    }

    /// Merges the results into `total`, which holds the identity as a device stores it.
    pub(super) fn merge(
        &self,
        arguments: &mut [Argument<'_>],
        function: &'static Prepared,
        total: &mut [u8],
    ) -> Result<()> {
        let folding = function.folding_with_itself()?;
        let fan_in = folding.fan_in(function.as_merge()?.fan_in());
        if function.signature().result != self.kernel.signature().result {
            let (function, kernel) = (function.name(), self.kernel.name());
            let message = format!("`{function}` does not merge what kernel `{kernel}` returns");
            return Err(Error::Argument { message });
        }
        if self.threads == 0 || total.is_empty() {
            return self.run_and_wait(arguments);
        }
        let mut staging = Staging::default();
        let pass = self.begin(arguments, &mut staging)?;
        let (threads, size) = (self.threads as u64, total.len() as u64);
        let to_one = |mut totals: Results, mut count: u64, is_root: bool, taint: &mut Taint| {
            while count > 1 {
                let folded = count.div_ceil(fan_in);
                let to = self.device.results(folded * size, is_root && folded == 1)?;
                totals = self.fold(folding, &totals, to, [count, folded], taint)?;
                count = folded;
            }
            Result::Ok(totals)
        };

        // The tree is made one subtree at a time, from a power of two of the totals.
        let (count, per_block) = (Merge::totals(threads) + 1, Merge::totals(BLOCK.into()));
        let width = match self.kernel.should_stage(pass.job()) {
            true => count.next_power_of_two().max(per_block),
            false => 1 << (TOTALS_BYTES / size).max(per_block).ilog2(),
        };
        let (subtrees, mut taint) = (count.div_ceil(width), Taint::Clean);
        let subtree = |n: u64, taint: &mut Taint| {
            let own = width.min(count - n * width);
            let totals = self.device.results(own.saturating_mul(size), false)?;
            if n + 1 == subtrees {
                self.device.write_bytes(totals.span(), ((own - 1) * size) as usize, total)?;
            }
            let [first, end] = [n, n + 1]
                .map(|n| threads.min((n * width / per_block).saturating_mul(BLOCK.into())));
            let combiner = Combiner::Function(function);
            let made = self.reduce_blocks(arguments, &pass, first..end, combiner, totals.span())?;
            *taint = self.device.inherit([take(taint), made].map(Mutex::new).iter());
            to_one(totals, own, subtrees == 1, taint)
        };
        let root = if subtrees == 1 {
            subtree(0, &mut taint)?
        } else {
            let roots = self.device.results(subtrees * size, false)?;
            for n in 0..subtrees {
                let (root, to) =
                    (subtree(n, &mut taint)?, Span { offset: n * size, size, ..roots.span() });
                self.device.copy_from(&self.device, root.span(), to)?;
            }
            to_one(roots, subtrees, true, &mut taint)?
        };
        drop(pass);

        root.fetch(total)?;
        self.device.verify(taint)?;
        staging.copy_back(arguments, |_| false)
    }

    /// For a reduction that has nothing to combine.
    fn run_and_wait(&self, arguments: &mut [Argument<'_>]) -> Result<()> {
        self.run(arguments, None)?;
        self.verify_inputs(arguments)
    }

    /// Puts the host's arrays on the device.
    fn begin<'a>(
        &'a self,
        arguments: &[Argument<'a>],
        staging: &'a mut Staging,
    ) -> Result<Pass<'a>> {
        staging.prepare(self, arguments)?;
        let pass = Pass::new(self, arguments, staging)?;
        staging.upload(arguments, |at| pass.form.profile.overwrites[at] && !self.partial)?;
        Ok(pass)
    }

    /// The range is the whole grid, but for a merge that takes one pass.
    fn reduce_blocks(
        &self,
        arguments: &[Argument<'_>],
        pass: &Pass<'_>,
        range: Range<u64>,
        combiner: Combiner,
        partials: Span<'_>,
    ) -> Result<Taint> {
        if self.kernel.should_stage(pass.job()) {
            return self.in_two_passes(arguments, pass, combiner, partials);
        }
        let mut pass = pass.reborrow().with_kernel(combiner.around(self.kernel)?)?;
        pass.bind_output(partials, true);
        let variant = pass.compile(combiner.plan(&pass))?;
        self.track(arguments, pass.faults(), &|record| pass.queue(variant, range.clone(), record))
    }

    /// Collects the results of a batch of threads and reduces those, batch after batch.
    fn in_two_passes(
        &self,
        arguments: &[Argument<'_>],
        pass: &Pass<'_>,
        combiner: Combiner,
        partials: Span<'_>,
    ) -> Result<Taint> {
        let threads = self.threads as u64;
        let size = self.kernel.signature().result.layout.size;
        // Four blocks keep the partial results of each batch aligned.
        let unit = 4 * u64::from(BLOCK);
        let (plan, batch) = match pass.job().profile.uses_group {
            true => (Plan::for_run(pass.job(), self.group, Some(size)), threads),
            false => {
                let bytes = STAGE_BYTES.min(pass.job().capabilities.max_binding_bytes);
                (Plan::flat(pass.job(), Some(size)), (bytes / size as u64 / unit).max(1) * unit)
            }
        };
        let batch = batch.min(threads);
        let results = self.device.lease(batch.saturating_mul(size as u64))?;

        let mut collecting = pass.reborrow();
        collecting.bind_output(results.span(), true);
        let collect = collecting.compile(plan)?;
        let (loader, grid) = (combiner.around(self.kernel.loading()?)?, [batch as usize]);
        let mut loading = Pass::unbound(&self.device, loader, &grid, batch)?;
        loading.bind(0, results.span(), true);
        loading.bind_output(partials, true);
        let load = loading.compile(combiner.plan(&loading))?;

        let mut taint = Taint::Clean;
        for first in (0..threads).step_by(batch as usize) {
            let len = batch.min(threads - first);
            let queue =
                |record: Option<Record<'_>>| collecting.queue(collect, first..first + len, record);
            let collected = self.track(arguments, collecting.faults(), &queue)?;
            let offset = combiner.bytes(self.kernel, first);
            loading.bind_output(Span { offset, size: partials.size - offset, ..partials }, true);
            let inputs = [taint, collected].map(Mutex::new);
            let queue = |record: Option<Record<'_>>| loading.queue(load, 0..len, record);
            taint = self.device.track(loading.faults(), inputs.iter(), &queue)?;
        }
        Ok(taint)
    }

    /// Takes the tree a few levels further, from `count` partial results to `folded`.
    fn fold(
        &self,
        kernel: &'static Prepared,
        from: &Results,
        to: Results,
        [count, folded]: [u64; 2],
        taint: &mut Taint,
    ) -> Result<Results> {
        let grid = [folded as usize];
        let mut pass = Pass::unbound(&self.device, kernel, &grid, count)?;
        pass.bind(0, from.span(), true);
        pass.bind(1, to.span(), true);
        let variant =
            pass.compile(Plan::for_run(pass.job(), Some(GroupShape::new(&[FOLDERS])), None))?;
        let inputs = [Mutex::new(take(taint))];
        let queue = |record: Option<Record<'_>>| pass.queue(variant, 0..folded, record);
        *taint = self.device.track(pass.faults(), inputs.iter(), &queue)?;
        drop(pass);
        Ok(to)
    }
}
