//! Runs each workload beside its hand-written baseline, checks both results, and prints a table of
//! ratios. `docs/performance.md` has the method and the figures.

mod baseline;
mod bundles;
mod check;
mod contest;
mod data;
mod library;
mod loops;
mod overheads;
mod selection;
mod table;
mod timing;
mod workloads;

use anykern::Device;
use baseline::Arithmetic;
use contest::Bench;
use std::process::ExitCode;
use table::Table;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const USAGE: &str = "\
usage: anykern-benchmarks [--against TOOL] [--fast-math] [--small] [WORKLOAD...]

  ANYKERN_DEVICE   the device to measure; without it, the best one
  --against TOOL   the baseline: cuda, opencl, wgsl, ispc, ispc-avx2, rayon or none; by default the device's own
  --fast-math      `fast_math` kernels against fast-math baselines, and not exact against exact
  --small          sizes that test the results, and say nothing about speed
  WORKLOAD         runs only the workloads whose names contain this, or a whole section, such as kernels";

fn main() -> ExitCode {
    overheads::as_child().unwrap_or_else(run).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<()> {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    let against: Option<String> = arguments.opt_value_from_str("--against")?;
    let arithmetic =
        if arguments.contains("--fast-math") { Arithmetic::Fast } else { Arithmetic::Exact };
    let small = arguments.contains("--small");
    let filters: Vec<_> = arguments.finish().iter().map(|it| it.display().to_string()).collect();
    let chosen = selection::matching(&filters).map_err(|error| format!("{error}\n\n{USAGE}"))?;

    let device = Device::best()?;
    let tool = baseline::open(against.as_deref(), &device)?;
    let mut table = Table::start(&device, tool.as_deref());
    let (bench, mut failures) = (Bench { device, tool, small, arithmetic }, 0);
    for (section, workload) in chosen {
        match (workload.run)(&bench) {
            Ok(outcome) => table.add(workload.name, &outcome, section == selection::KERNELS),
            Err(error) => {
                eprintln!("{}: {error}", workload.name);
                failures += 1;
            }
        }
    }
    table.finish();
    if failures == 0 { Ok(()) } else { Err(format!("{failures} of the workloads failed").into()) }
}
