use super::{numbers, quick_devices};
use crate::devices;
use anykern::prelude::*;
use anykern::{Error, Float, Result, parallel};

#[test]
fn a_loop_mixes_with_kernels_on_host_arrays_and_buffers() -> Result<()> {
    #[kernel]
    fn negate(y: &mut f32) {
        *y = -*y;
    }

    for device in devices() {
        let (a, n) = (3.0, 1003);
        let (x, mut y) = (numbers(n), device.full([n], 2.0)?);
        parallel!(for i in 0..n {
            y[i] += a * x[i];
        })?;
        negate::run(&mut y)?;
        assert_eq!(y.to_vec()?, x.iter().map(|x| -(2.0 + a * x)).collect::<Vec<_>>(), "{device}");
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Spring {
    stiffness: f32,
    rest: Option<f32>,
}

#[device]
impl Spring {
    fn force(&self, x: f32) -> f32 {
        self.stiffness * (self.rest.unwrap_or(0.0) - x)
    }

    fn tighten(&mut self, by: f32) -> f32 {
        self.stiffness += by;
        self.stiffness
    }
}

#[device]
fn ends(row: &[f32]) -> f32 {
    row[0] + row[row.len() - 1]
}

#[device]
fn halve(x: f32) -> f32 {
    0.5 * x
}

#[device]
fn set(row: &mut [f32], at: usize, value: f32) {
    row[at] = value;
}

const WEIGHTS: [f32; 3] = [0.25, 0.5, 0.125];

struct Grid {
    values: Vec<f32>,
    name: String,
}

struct Model {
    dt: f32,
    spring: Spring,
    grid: Grid,
    device: Device,
}

impl Model {
    const DRAG: f32 = 0.75;

    fn step(&mut self, x: &[f32], scale: &f32, out: &mut [f32], check: bool) -> Result<()> {
        let (owned, pair, table) = (numbers(5), (2_u8, 1.5_f32), [1.0, 2.0, 4.0]);
        macro_rules! each {
            ($($body:tt)*) => {
                match check {
                    true => Ok($($body)*),
                    false => parallel!(device = &self.device, $($body)*),
                }
            };
        }
        each!(for i in 0..x.len() {
            let Spring { stiffness, .. } = self.spring;
            let other = Spring { stiffness, rest: Some(pair.1) };
            let mut total = ends(x) + ends(&owned) * *scale + scale + table[i % 3] * WEIGHTS[i % 3];
            for value in &owned {
                total += value * x[i].abs();
            }
            total += owned.iter().copied().map(halve).sum::<f32>() + f32::from(pair.0);
            self.grid.values[i] +=
                self.dt * self.spring.force(x[i]) * Self::DRAG + other.force(total);
            assert!(self.dt > 0.0, "{scale}");
            set(out, x.len() - 1 - i, self.grid.values[i]);
        })
    }
}

#[test]
fn fields_references_helpers_and_constants_mean_what_they_do_on_the_host() -> Result<()> {
    for device in quick_devices() {
        let run = |check| -> Result<_> {
            let grid = Grid { values: numbers(70), name: "any".into() };
            let spring = Spring { stiffness: 2.5, rest: None };
            let (mut model, mut out) =
                (Model { dt: 0.1, spring, grid, device: device.clone() }, [0.0; 67]);
            model.step(&numbers(67), &1.25, &mut out, check)?;
            Ok((model.grid.values, model.grid.name, out))
        };
        assert_eq!(run(false)?, run(true)?, "{device}");
    }
    Ok(())
}

fn axpy<T: Float, const N: usize>(
    device: &Device,
    a: T,
    x: &[T; N],
    y: &mut Buffer<T>,
) -> Result<T> {
    parallel!(device = device, sum for i in 0..N {
        y[i] += a * x[i].abs() + T::from_usize(N);
        y[i]
    })
}

#[test]
fn each_instance_of_a_generic_function_has_its_own_kernel() -> Result<()> {
    for device in quick_devices() {
        assert_eq!(axpy(&device, 2.0_f32, &[1.0, -2.0], &mut device.zeros(2)?)?, 10.0);
        assert_eq!(axpy(&device, 2.0_f64, &[1.0; 40], &mut device.zeros(40)?)?, 1680.0);
    }
    Ok(())
}

#[test]
fn methods_change_elements() -> Result<()> {
    for device in quick_devices() {
        let mut springs = vec![Spring { stiffness: 1.0, rest: None }; 9];
        let (mut lent, mut seen) = (springs.clone(), [0.0; 9]);
        let borrowed = &mut lent[..];
        parallel!(
            device = &device,
            for i in 0..9 {
                springs[i].tighten(i as f32);
                springs[i].rest = Some(1.0);
                seen[i] = borrowed[i].tighten(2.0);
            }
        )?;
        assert_eq!(springs[8], Spring { stiffness: 9.0, rest: Some(1.0) });
        assert_eq!((lent[8].stiffness, seen), (3.0, [3.0; 9]));
    }
    Ok(())
}

#[device]
fn corner(u: View<f32, 2>) -> f32 {
    u[[0, u.shape()[1] - 1]]
}

#[test]
fn views_ndarrays_and_buffers_have_their_axes() -> Result<()> {
    let (values, [h, w]) = (numbers(35), [5, 7]);
    for device in quick_devices() {
        let (view, buffer) =
            (View::new(&values, [h, w])?, device.upload(&values)?.reshape([h, w])?);
        let transposed =
            ndarray::Array2::from_shape_fn((w, h), |(j, i)| view[[i, j]]).reversed_axes();
        let mut out = ndarray::Array2::zeros((w, h)).reversed_axes();
        parallel!(for [i, j] in buffer.shape() {
            out[[i, j]] = view[[i, j]] + transposed[[i, j]] + corner(buffer);
        })?;
        assert_eq!(out, transposed.map(|x| x + x + values[6]), "{device}");
    }
    Ok(())
}

#[test]
fn atomic_methods_make_an_array_atomic() -> Result<()> {
    for device in quick_devices() {
        let mut bins = vec![0_u32; 3];
        parallel!(
            device = &device,
            for i in 0..1000 {
                bins[i % 3].fetch_add(1);
            }
        )?;
        assert_eq!(bins, [334, 333, 333]);
    }
    Ok(())
}

#[test]
fn a_fault_names_the_line_in_the_body() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (numbers(9), numbers(10));
        let expected = line!() + 5;
        let outcome = parallel!(
            device = &device,
            for i in 0..10 {
                y[i] = 1.0;
                y[i] += x[i];
            }
        );
        let Err(Error::Fault { file, line, thread, message, .. }) = outcome else {
            panic!("{outcome:?}")
        };
        assert_eq!((file.as_str(), line, thread), (file!(), expected, 9));
        assert_eq!(message, "index out of bounds: the len is 9 but the index is 9");
    }
    Ok(())
}

#[test]
fn a_macro_keeps_its_own_variables_apart() -> Result<()> {
    macro_rules! assign {
        ($device:expr, $to:ident, $value:expr) => {
            parallel!(
                device = $device,
                for i in 0..$to.len() {
                    $to[i] = $value + i;
                }
            )
        };
    }
    let (i, mut y) = (10, [0; 3]);
    assign!(&devices()[0], y, i)?;
    assert_eq!(y, [10, 11, 12]);
    Ok(())
}
