use anykern::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Length(f32);

#[device]
impl Length {
    fn double(&self) -> f32 {
        2.0 * self.0
    }
}

trait Plain {
    fn double(self) -> f32;
}

impl Plain for Length {
    fn double(self) -> f32 {
        0.0
    }
}

#[kernel]
fn doubles(x: Length) -> f32 {
    x.double()
}

fn main() {}
