//! A report as text.

use super::Report;
use super::report::rate;
use crate::Device;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kernels =
            self.kernels.iter().map(|it| (&*it.name, &it.device, it.calls, it.time, it.bytes));
        let copies = (self.copies.iter())
            .map(|it| (it.direction.name(), &it.device, it.calls, it.time, it.bytes));
        let (mut rows, mut devices) = (Vec::<Vec<String>>::new(), Vec::<&Device>::new());
        for (title, all) in [("kernel", Vec::from_iter(kernels)), ("copy", Vec::from_iter(copies))]
        {
            if !all.is_empty() {
                let titles = [title, "device", "calls", "time", "mean", "bytes", "GB/s"];
                rows.extend([Vec::new(), titles.map(String::from).into()]);
            }
            for (name, device, calls, total, moved) in all {
                devices.extend((!devices.contains(&device)).then_some(device));
                let (mean, rate) = (total.div_f64(calls.max(1) as f64), rate(moved, total));
                let figures = [time(total), time(mean), bytes(moved), three_digits(rate)];
                rows.push(
                    [[name.into(), device.id(), calls.to_string()].into(), Vec::from(figures)]
                        .concat(),
                );
            }
        }
        let compiled = |name: &str, total: String| vec![name.into(), "".into(), "".into(), total];
        if !self.compilations.is_empty() {
            rows.extend([Vec::new(), compiled("compile", "time".into())]);
        }
        rows.extend(self.compilations.iter().map(|it| compiled(&it.name, time(it.time))));

        let devices = Vec::from_iter(devices.iter().map(ToString::to_string)).join(", ");
        match devices.is_empty() {
            true => writeln!(f, "anykern profile: nothing ran")?,
            false => writeln!(f, "anykern profile of {devices}")?,
        }
        table(f, &rows)?;
        if !self.advice.is_empty() {
            writeln!(f, "\nadvice")?;
        }
        self.advice.iter().try_for_each(|advice| writeln!(f, "{advice}"))
    }
}

/// The first two columns are words, and the others figures.
fn table(f: &mut Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    let width = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell: &String| cell.chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    for row in rows {
        for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
            match column {
                0 => write!(f, "{cell:width$}")?,
                1 => write!(f, "  {cell:width$}")?,
                _ => write!(f, "  {cell:>width$}")?,
            }
        }
        writeln!(f)?;
    }
    Ok(())
}

fn time(time: Duration) -> String {
    scaled(time.as_secs_f64() * 1e6, &["us", "ms", "s"])
}

pub(super) fn bytes(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        _ => scaled(bytes as f64 / 1e3, &["kB", "MB", "GB", "TB", "PB"]),
    }
}

/// Each unit is a thousand of the one before.
fn scaled(amount: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if amount >= 999.5 && !larger.is_empty() => scaled(amount / 1e3, larger),
        _ => format!("{} {}", three_digits(amount), units[0]),
    }
}

fn three_digits(amount: f64) -> String {
    let decimals = [99.95, 9.995, 0.9995].iter().filter(|&&limit| amount < limit).count();
    format!("{amount:.decimals$}")
}

#[test]
fn figures_keep_three_digits() {
    let times = [0, 2_346, 999_600, 12_340_000, 7_200_000_000_000].map(Duration::from_nanos);
    assert_eq!(times.map(time), ["0.000 us", "2.35 us", "1.00 ms", "12.3 ms", "7200 s"]);
    assert_eq!([12, 4096, 805_306_368].map(bytes), ["12 B", "4.10 kB", "805 MB"]);
}
