//! Which workloads a run asks for.

use crate::contest::{Bench, Outcome};
use crate::{Result, bundles, library, loops, overheads, workloads};

pub(crate) struct Workload {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&Bench) -> Result<Outcome>,
}

pub(crate) const fn workload(name: &'static str, run: fn(&Bench) -> Result<Outcome>) -> Workload {
    Workload { name, run }
}

/// The section whose ratios have a mean.
pub(crate) const KERNELS: &str = "kernels";

const SECTIONS: &[(&str, &[Workload])] = &[
    (KERNELS, workloads::ALL),
    ("further", workloads::FURTHER),
    ("overheads", overheads::ALL),
    ("library", library::algo::ALL),
    ("library", library::linalg::ALL),
    ("library", library::fft::ALL),
    ("library", library::random::ALL),
    ("loops", loops::ALL),
    ("bundles", bundles::ALL),
];

/// The workloads that any of the filters names, or all if there is none, each with its section.
pub(crate) fn matching(filters: &[String]) -> Result<Vec<(&'static str, &'static Workload)>> {
    let all =
        || SECTIONS.iter().flat_map(|&(section, all)| all.iter().map(move |it| (section, it)));
    let names = |filter: &String, (section, workload): (&str, &Workload)| {
        section == filter || workload.name.contains(filter)
    };
    if let Some(idle) = filters.iter().find(|filter| !all().any(|each| names(filter, each))) {
        let names: Vec<_> = all().map(|(_, each)| each.name).collect();
        return Err(format!("no workload has {idle:?} in its name: {}", names.join("; ")).into());
    }
    let wanted = |each| filters.is_empty() || filters.iter().any(|filter| names(filter, each));
    Ok(all().filter(|&each| wanted(each)).collect())
}
