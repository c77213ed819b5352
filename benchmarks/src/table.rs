//! Prints the results as a Markdown table, each row as soon as it is known.

use crate::baseline::{Arithmetic, Tool};
use crate::contest::{Outcome, Work};
use anykern::Device;

pub(crate) struct Table {
    /// Our speed over the baseline's, for the rows that count towards a mean.
    ratios: Vec<(Arithmetic, f64)>,
}

impl Table {
    pub(crate) fn start(device: &Device, tool: Option<&dyn Tool>) -> Table {
        let against = tool.map_or("nothing".into(), Tool::description);
        println!("{device}, {}, against {against}\n", device.driver_version());
        row(["Workload", "anykern", "Rate", "Baseline", "Its best form", "Speed ratio"]);
        row(["---", "---:", "---:", "---:", "---", "---:"]);
        Table { ratios: Vec::new() }
    }

    pub(crate) fn add(&mut self, name: &str, outcome: &Outcome, in_mean: bool) {
        let (ours, rate) = (duration(outcome.seconds), rate(outcome.work, outcome.seconds));
        let Some((form, seconds)) = &outcome.baseline else {
            return row([name, &ours, &rate, "", "", ""]);
        };
        let ratio = seconds / outcome.seconds;
        row([name, &ours, &rate, &duration(*seconds), form, &format!("{ratio:.2}")]);
        if in_mean && !matches!(outcome.work, Work::Launch) {
            self.ratios.push((outcome.arithmetic, ratio));
        }
    }

    pub(crate) fn finish(self) {
        for (kind, label) in [(Arithmetic::Exact, "exact"), (Arithmetic::Fast, "`fast_math`")] {
            let ratios = self.ratios.iter().filter(|row| row.0 == kind);
            let logarithms: Vec<_> = ratios.map(|row| row.1.ln()).collect();
            if logarithms.len() > 1 {
                let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
                row([&format!("Geometric mean, {label}"), "", "", "", "", &format!("{mean:.2}")]);
            }
        }
    }
}

fn row([name, ours, rate, theirs, form, ratio]: [&str; 6]) {
    println!("| {name:27} | {ours:>9} | {rate:>18} | {theirs:>9} | {form:16} | {ratio:>11} |");
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", three_digits(seconds * 1e6)),
        _ => format!("{} ms", three_digits(seconds * 1e3)),
    }
}

fn rate(work: Work, seconds: f64) -> String {
    match work {
        Work::Bytes(count) => format!("{} GB/s", three_digits(count as f64 * 1e-9 / seconds)),
        Work::Items(count, unit) => {
            format!("{} G {unit}/s", three_digits(count as f64 * 1e-9 / seconds))
        }
        Work::Launch => String::new(),
    }
}

fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}
