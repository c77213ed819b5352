use anykern::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Length(f32);

impl Length {
    fn double(self) -> f32 {
        2.0 * self.0
    }
}

#[kernel]
fn doubles(x: &Length) -> f32 {
    x.double()
}

fn main() {}
