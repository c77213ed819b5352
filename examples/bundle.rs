//! Compiles kernels into a stripped bundle, and runs them from the file by name.
//!
//! `bundle [FILE [TARGET]...]`, as in `bundle kernels.akb sm_90 ptx cpu`. The two halves would be two
//! programs, and only the second would be shipped.

use anykern::{Bundle, Device, Target};
use std::error::Error;

mod author {
    use anykern::prelude::*;
    use anykern::{Bundle, Target};

    #[kernel]
    fn saxpy(a: f32, x: &f32, y: &mut f32) {
        *y += a * x;
    }

    #[kernel]
    fn square(x: &f32) -> f32 {
        x * x
    }

    pub(crate) fn compile(targets: Vec<Target>) -> anykern::Result<Vec<u8>> {
        let builder = Bundle::builder(targets).strip(true);
        builder.kernel(saxpy::source()).kernel(square::source().for_sum()).build()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().unwrap_or("kernels.akb".into());
    let mut targets: Vec<Target> = arguments.map(|name| name.parse()).collect::<Result<_, _>>()?;
    if targets.is_empty() {
        targets = vec![Target::Ptx, Target::OpenCl, Target::Wgsl, Target::Cpu];
    }
    std::fs::write(&path, author::compile(targets)?)?;

    // SAFETY: the file holds what the builder has just made.
    let bundle = unsafe { Bundle::open(&path) }?;
    println!("{path}: {bundle}\n");
    let (x, mut y) = (vec![1.0f32; 1000], vec![2.0f32; 1000]);
    bundle.kernel("saxpy")?.run((3.0f32, &x, &mut y))?;
    let total: f32 = bundle.kernel("square")?.sum((&y,))?;
    assert_eq!(total, 25_000.0);
    println!("1000 × (3 × 1 + 2)² = {total}, on {}", Device::best()?);
    Ok(())
}
