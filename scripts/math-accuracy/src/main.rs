//! Prints the worst error of each math function, in ulps, and the arguments at which it occurs.
//!
//! `math-accuracy SAMPLES [--all-f32] [FUNCTION]...`
//!
//! Samples are compared with MPFR. With `--all-f32`, a function of one `f32` is also compared at
//! every argument with its `f64` form, on the best device. MPFR then measures both forms at the
//! worst argument of each block of 65,536.

mod functions;
mod sample;
mod sweep;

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
        let suspects = if flags.is_empty() { Ok(Vec::new()) } else { (function.suspects)() };
        let suspects = suspects.expect("the device runs the sweep");
        for format in [Format::Single, Format::Double] {
            let sampled = (0..samples).into_par_iter().map(|i| function.sample(format, i));
            let arguments = sampled.chain(suspects.par_iter().map(|&x| [x.into(), 0.0]));
            let errors = arguments.map(|args| (function.error(format, args), args));
            let worst = errors.reduce(Worst::default, worse);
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
        let below = exact.to_f64_round(rug::float::Round::Zero);
        let unit = format.ulp(sweep::scale(self.name == "ln_gamma", x, below));
        format.special_error(found, near).unwrap_or_else(|| ((exact - found) / unit).to_f64().abs())
    }
}
