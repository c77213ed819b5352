//! EP, of the NAS Parallel Benchmarks: it turns uniform random numbers into Gaussian pairs, and
//! counts them in square rings. Give it a class: S, W, A or B.

use anykern::prelude::*;
use std::process::ExitCode;
use std::time::Instant;

/// The generator is x ← 5¹³ x mod 2⁴⁶.
const MULTIPLIER: u64 = 5_u64.pow(13);
const MODULUS: u64 = 1 << 46;
const SEED: u64 = 271_828_183;
const PAIRS_PER_THREAD: usize = 1024;

/// Each class, the log₂ of its pairs, and NASA's sums of X and Y.
#[expect(clippy::excessive_precision, reason = "the digits are as published")]
const CLASSES: [(&str, u32, f64, f64); 4] = [
    ("S", 24, -3.247834652034740e+3, -6.958407078382297e+3),
    ("W", 25, -2.863319731645753e+3, -6.320053679109499e+3),
    ("A", 28, -4.295875165629892e+3, -1.580732573678431e+4),
    ("B", 30, 4.033815542441498e+4, -2.660669192809235e+4),
];

#[device]
struct Generator {
    state: u64,
}

#[device]
impl Generator {
    /// The generator after so many draws.
    fn after(mut draws: usize) -> Self {
        let (mut state, mut power) = (SEED, MULTIPLIER);
        while draws > 0 {
            if draws % 2 == 1 {
                state = state.wrapping_mul(power) % MODULUS;
            }
            power = power.wrapping_mul(power) % MODULUS;
            draws /= 2;
        }
        Generator { state }
    }

    /// A number between 0 and 1.
    fn draw(&mut self) -> f64 {
        self.state = self.state.wrapping_mul(MULTIPLIER) % MODULUS;
        self.state as f64 / MODULUS as f64
    }
}

/// The sums of X and Y, and the count of each ring, over one thread's share of the pairs.
#[kernel]
fn gaussian_pairs(thread: Thread) -> (f64, f64, [u32; 10]) {
    let mut random = Generator::after(2 * PAIRS_PER_THREAD * thread.index());
    let (mut sum_x, mut sum_y, mut counts) = (0.0, 0.0, [0; 10]);
    for _ in 0..PAIRS_PER_THREAD {
        let (x, y) = (2.0 * random.draw() - 1.0, 2.0 * random.draw() - 1.0);
        let t = x * x + y * y;
        if t <= 1.0 {
            let factor = (-2.0 * t.ln() / t).sqrt();
            let (x, y) = (x * factor, y * factor);
            counts[x.abs().max(y.abs()) as usize] += 1;
            sum_x += x;
            sum_y += y;
        }
    }
    (sum_x, sum_y, counts)
}

/// Returns whether the sums are NASA's.
fn run(class: &str, pairs: usize, published: [f64; 2]) -> anykern::Result<bool> {
    let device = Device::best()?;
    println!("NPB EP, class {class}: {pairs} pairs on {device}");

    let start = Instant::now();
    let (sum_x, sum_y, counts) =
        gaussian_pairs::on(&device).grid(pairs / PAIRS_PER_THREAD).sum()?;
    let seconds = start.elapsed().as_secs_f64();

    println!("sum of X  {sum_x:.15e}\nsum of Y  {sum_y:.15e}");
    for (ring, count) in counts.iter().enumerate() {
        println!("count {ring}   {count}");
    }
    println!("time      {seconds:.3} s, with compilation");
    let agrees = |(found, wanted): (f64, f64)| ((found - wanted) / wanted).abs() <= 1e-8;
    Ok([sum_x, sum_y].into_iter().zip(published).all(agrees))
}

fn main() -> ExitCode {
    let asked = std::env::args_os().nth(1).unwrap_or("S".into());
    let Some(&(class, log, x, y)) = CLASSES.iter().find(|row| asked.eq_ignore_ascii_case(row.0))
    else {
        eprintln!("there is no class {asked:?}; give S, W, A or B");
        return ExitCode::from(2);
    };
    match run(class, 1 << log, [x, y]) {
        Ok(true) => {
            println!("verified: the sums are NASA's");
            return ExitCode::SUCCESS;
        }
        Ok(false) => eprintln!("FAILED: NASA's sums are {x:.15e} and {y:.15e}"),
        Err(error) => eprintln!("{error}"),
    }
    ExitCode::FAILURE
}
