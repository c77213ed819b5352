//! Prints the worst error of each math function, in ulps, and the arguments at which it occurs.
//!
//! `math-accuracy SAMPLES [--all-f32] [FUNCTION]...`
//!
//! Samples are compared with MPFR. With `--all-f32`, a function of one `f32` is also compared at
//! every argument with an independent `f64` library, and MPFR measures the worst of them.

mod functions;
mod sample;

use functions::Function;
use rayon::prelude::*;
use rug::Float;
use sample::Format;
use std::process::ExitCode;

const BOUND: f64 = 2.0;

/// An error, and its arguments.
type Worst = (f64, [f64; 2]);

fn main() -> ExitCode {
    let mut args = std::env::args().skip(1);
    let Some(Ok(samples)) = args.next().map(|count| count.parse::<u64>()) else {
        eprintln!("usage: math-accuracy SAMPLES [--all-f32] [FUNCTION]...");
        return ExitCode::FAILURE;
    };
    let (flags, names): (Vec<_>, Vec<_>) = args.partition(|arg| arg == "--all-f32");
    let mut passed = true;
    for function in functions::all() {
        if !names.is_empty() && !names.iter().any(|name| name == function.name) {
            continue;
        }
        print!("{:9}", function.name);
        for format in [Format::Single, Format::Double] {
            let at = |args| (function.error(format, args), args);
            let sampled = (0..samples).into_par_iter().map(|i| at(function.sample(format, i)));
            let mut worst = sampled.reduce(Worst::default, worse);
            if format == Format::Single && !flags.is_empty() && function.has_one_argument() {
                worst = worse(worst, at(function.worst_of_all_f32().1));
            }
            let (error, [x, y]) = worst;
            let y = if function.has_one_argument() { String::new() } else { format!(", {y:e}") };
            print!("  {error:6.3} at {:48}", format!("{x:e}{y}"));
            passed &= error <= BOUND;
        }
        println!();
    }
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn worse(a: Worst, b: Worst) -> Worst {
    if b.0 > a.0 { b } else { a }
}

impl Function {
    fn error(&self, format: Format, [x, y]: [f64; 2]) -> f64 {
        let found = match format {
            Format::Single => (self.single)(x as f32, y as f32).into(),
            Format::Double => (self.double)(x, y),
        };
        let exact = (self.exact)(Float::with_val(128, x), Float::with_val(128, y));
        let near = exact.to_f64();
        let unit = format.ulp(self.scale(x, exact.to_f64_round(rug::float::Round::Zero)));
        format.special_error(found, near).unwrap_or_else(|| ((exact - found) / unit).to_f64().abs())
    }

    fn worst_of_all_f32(&self) -> Worst {
        let at = |bits| {
            let x = f64::from(f32::from_bits(bits));
            let (found, near) = (f64::from((self.single)(x as f32, 0.0)), (self.near)(x));
            let ulps = || (found - near).abs() / Format::Single.ulp(self.scale(x, near));
            (Format::Single.special_error(found, near).unwrap_or_else(ulps), [x, 0.0])
        };
        let block =
            |high: u32| (0..1 << 16).map(|low| at(high << 16 | low)).fold(Worst::default(), worse);
        (0..1 << 16).into_par_iter().map(block).reduce(Worst::default, worse)
    }

    /// The value whose ulp is the unit of error. Near its negative zeros, ln Γ has an absolute bound.
    fn scale(&self, x: f64, result: f64) -> f64 {
        if self.name == "ln_gamma" && x < -2.0 { result.abs().max(0.5) } else { result }
    }
}
