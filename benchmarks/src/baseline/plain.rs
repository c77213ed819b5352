//! Plain Rust on rayon, as one would write it without a kernel: safe, and as vectorised as rustc
//! makes it. It has no fast-math form.

use super::call::Argument;
use super::{Call, Loaded, Tool};
use crate::Result;
use crate::workloads::on_host::{
    Body, Particle, advance, call_price, escape_time, gaussian_pairs, gravity,
};
use anykern::{Float, Thread};
use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};
use rayon::prelude::*;
use std::cell::RefCell;
use std::iter::Sum;

pub(super) struct Plain;

impl Tool for Plain {
    fn description(&self) -> String {
        format!("plain Rust on {} threads of rayon", rayon::current_num_threads())
    }

    fn load<'a>(&'a self, call: &'a Call<'a>, output_bytes: usize) -> Result<Box<dyn Loaded + 'a>> {
        let words = RefCell::new(vec![0; output_bytes.div_ceil(8)]);
        Ok(Box::new(Job { call, words, output_bytes }))
    }
}

struct Job<'a> {
    call: &'a Call<'a>,
    /// The output, aligned for any element.
    words: RefCell<Vec<u64>>,
    output_bytes: usize,
}

impl Loaded for Job<'_> {
    fn forms(&self) -> Vec<String> {
        vec!["par_iter".into()]
    }

    fn launch(&self, _form: usize) -> Result<()> {
        let mut words = self.words.borrow_mut();
        let output = &mut cast_slice_mut(&mut words)[..self.output_bytes];
        match self.call.kernel.rsplit_once("_f") {
            Some(("npb_ep", _)) => npb_ep(self.call, cast_slice_mut(output)),
            Some((name, "32")) => stream::<f32>(name, self.call, cast_slice_mut(output)),
            Some((name, _)) => stream::<f64>(name, self.call, cast_slice_mut(output)),
            None => return other(self.call, output),
        }
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn write_output(&self, bytes: &[u8]) -> Result<()> {
        cast_slice_mut(&mut self.words.borrow_mut())[..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read_output(&self, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&cast_slice(&self.words.borrow())[..bytes.len()]);
        Ok(())
    }
}

fn input<'a, T: Pod>(call: &Call<'a>, position: usize) -> &'a [T] {
    let Argument::Input(bytes) = call.arguments[position] else { unreachable!("it is an array") };
    cast_slice(bytes)
}

fn scalar<T: Pod>(call: &Call<'_>, position: usize) -> T {
    let Argument::Scalar(bits, size) = call.arguments[position] else { unreachable!("it is one") };
    pod_read_unaligned(&bits.to_ne_bytes()[..size])
}

fn stream<T: Float + Pod + Sum + Send + Sync>(name: &str, call: &Call<'_>, output: &mut [T]) {
    let array = |position| input::<T>(call, position).par_iter().copied();
    if name == "dot" {
        return output[0] = array(0).zip(array(1)).map(|(a, b)| a * b).sum();
    }
    let each = output.par_iter_mut().zip(array(0));
    match name {
        "copy" => each.for_each(|(to, a)| *to = a),
        "add" => each.zip(array(1)).for_each(|((to, a), b)| *to = a + b),
        "mul" => {
            let factor: T = scalar(call, 1);
            each.for_each(|(to, a)| *to = factor * a);
        }
        _ => {
            let factor: T = scalar(call, 2);
            each.zip(array(1)).for_each(|((to, b), c)| *to = b + factor * c);
        }
    }
}

fn npb_ep(call: &Call<'_>, output: &mut [[f64; 12]]) {
    let (threads, pairs) = (call.grid[0], scalar(call, 0));
    let batch = |i| {
        let (x, y, counts) = gaussian_pairs(Thread::at([i], [threads]), pairs);
        std::array::from_fn(|cell| {
            [x, y].get(cell).copied().unwrap_or_else(|| counts[cell - 2].into())
        })
    };
    let add = |a: [f64; 12], b: [f64; 12]| std::array::from_fn(|cell| a[cell] + b[cell]);
    output[0] = (0..threads).into_par_iter().map(batch).reduce(|| [0.0; 12], add);
}

fn each<T: Pod + Send>(output: &mut [u8], element: impl Fn(usize) -> T + Sync) {
    cast_slice_mut(output).par_iter_mut().enumerate().for_each(|(i, to)| *to = element(i));
}

fn rows<T: Pod + Send>(output: &mut [u8], width: usize, row: impl Fn(usize, &mut [T]) + Sync) {
    cast_slice_mut(output).par_chunks_mut(width).enumerate().for_each(|(i, to)| row(i, to));
}

fn other(call: &Call<'_>, output: &mut [u8]) -> Result<()> {
    let (n, floats) = (call.grid[0], |position| input::<f32>(call, position));
    match call.kernel {
        "nbody" => {
            let (bodies, softening) = (input::<Body>(call, 0), scalar(call, 1));
            each(output, |i| gravity(&bodies[i], bodies, softening));
        }
        "mandelbrot" => {
            let (pitch, limit) = (scalar(call, 0), scalar(call, 1));
            each(output, |at| escape_time([at / n, at % n], pitch, limit));
        }
        "black_scholes" => {
            let ([spot, strike, years], rate, volatility) =
                ([0, 1, 2].map(floats), scalar(call, 3), scalar(call, 4));
            each(output, |i| call_price(spot[i], strike[i], years[i], rate, volatility));
        }
        "stencil_2d" => {
            let u = floats(0);
            rows(output, n, |i, next| {
                let row = |i: usize| &u[i * n..][..n];
                next.copy_from_slice(row(i));
                if i != 0 && i != n - 1 {
                    let [above, here, below] = [i - 1, i, i + 1].map(row);
                    for j in 1..n - 1 {
                        next[j] = 0.2 * (here[j] + above[j] + below[j] + here[j - 1] + here[j + 1]);
                    }
                }
            });
        }
        "stencil_3d" => {
            let u = floats(0);
            rows(output, n, |at, next| {
                let row = |at: usize| &u[at * n..][..n];
                next.copy_from_slice(row(at));
                if [at / n, at % n].iter().all(|i| (1..n - 1).contains(i)) {
                    let [here, a, b, c, d] = [at, at - n, at + n, at - 1, at + 1].map(row);
                    for k in 1..n - 1 {
                        let around = a[k] + b[k] + c[k] + d[k] + here[k - 1] + here[k + 1];
                        next[k] = 0.4 * here[k] + 0.1 * around;
                    }
                }
            });
        }
        // A row at a time, which rustc vectorises. Each sum keeps its order.
        "matmul_naive" | "matmul_tiled" => {
            let [a, b] = [0, 1].map(floats);
            rows(output, n, |i, sums: &mut [f32]| {
                sums.fill(0.0);
                for (factor, row) in a[i * n..][..n].iter().zip(b.chunks(n)) {
                    sums.iter_mut().zip(row).for_each(|(sum, b)| *sum += factor * b);
                }
            });
        }
        "transpose" => {
            let a = floats(0);
            rows(output, n, |i, row| (0..n).for_each(|j| row[j] = a[j * n + i]));
        }
        "histogram" => {
            let (bins, scale) = (cast_slice_mut::<u8, u32>(output), scalar::<f32>(call, 1));
            let count = |samples: &[f32]| {
                let mut own = vec![0; bins.len()];
                samples.iter().for_each(|sample| own[(sample * scale) as usize] += 1);
                own
            };
            let share = n.div_ceil(rayon::current_num_threads());
            for own in floats(0).par_chunks(share).map(count).collect::<Vec<Vec<u32>>>() {
                bins.iter_mut().zip(own).for_each(|(bin, more)| *bin += more);
            }
        }
        "spmv" => {
            let ([starts, columns], [values, x]) =
                ([0, 1].map(|position| input::<u32>(call, position)), [2, 3].map(floats));
            each(output, |row| {
                let entries = starts[row] as usize..starts[row + 1] as usize;
                let entries = values[entries.clone()].iter().zip(&columns[entries]);
                entries.map(|(value, &column)| value * x[column as usize]).sum::<f32>()
            });
        }
        "particles" => {
            let dt = scalar(call, 0);
            cast_slice_mut::<u8, Particle>(output).par_iter_mut().for_each(|it| advance(it, dt));
        }
        "box_blur" => {
            let (image, radius, n) = (floats(0), scalar::<i32>(call, 1), scalar::<i32>(call, 2));
            let around = |at: usize| {
                (-radius..radius + 1).map(move |step| (at as i32 + step).clamp(0, n - 1) as usize)
            };
            rows(output, n as usize, |i, row: &mut [f32]| {
                for (j, sum) in row.iter_mut().enumerate() {
                    *sum = 0.0;
                    for line in around(i).map(|i| &image[i * n as usize..]) {
                        around(j).for_each(|j| *sum += line[j]);
                    }
                }
            });
        }
        name => return Err(format!("plain Rust has no `{name}`").into()),
    }
    Ok(())
}
