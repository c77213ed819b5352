use anykern::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Metres(f32);

impl Metres {
    #[device]
    fn doubled(self) -> f32 {
        2.0 * self.0
    }
}

#[device]
impl std::iter::Sum for Metres {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        Metres(all.map(|it| it.0).sum())
    }
}

fn main() {}
