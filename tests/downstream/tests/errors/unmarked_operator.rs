use anykern::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Length(f32);

#[device]
impl std::ops::Mul<Length> for f32 {
    type Output = f32;

    fn mul(self, length: Length) -> f32 {
        self * length.0
    }
}

impl std::ops::Mul<Length> for f64 {
    type Output = f32;

    fn mul(self, _: Length) -> f32 {
        0.0
    }
}

#[kernel]
fn doubles(x: &Length) -> f32 {
    2.0 * *x
}

fn main() {}
