//! Kernels that use another crate's items, and the errors of programs that must not compile.

use anykern::prelude::*;
use anykern_downstream::{count as how_many, depth, shift, Figure, Point, Region};

#[derive(Clone, Copy, DeviceType)]
struct Outside(Figure);

#[device]
impl Region for Outside {
    fn distance(&self, point: Point<f32>) -> f32 {
        -self.0.distance(point)
    }
}

#[kernel]
fn within(radius: &f32, points: &[Point<f32>]) -> usize {
    how_many(points, |point| (*point - Point { x: 1.0, y: 0.0 }).length() <= *radius)
}

#[test]
fn items_work_across_crates() -> anykern::Result<()> {
    let device = &Device::open("check")?;
    let mut points = [(3.0, 4.0), (0.0, -1.0), (-1.0, 0.5)].map(|(x, y)| Point { x, y });
    shift::on(device).run(&mut points, Point { x: 1.0, y: 0.0 })?;
    assert_eq!(within::on(device).collect(&[1.0, 2.0, 5.0], &points)?, [1, 2, 3]);

    let figures = [Figure::Ground, Figure::Disc(Point::default(), 2.0)];
    assert_eq!(depth::on(device).collect(&points, &figures)?, [0, 2, 1]);
    assert_eq!(depth::on(device).collect(&points, &figures.map(Outside))?, [2, 0, 1]);
    Ok(())
}

#[test]
fn anykern_may_be_reached_through_another_crate() -> anykern::Result<()> {
    use anykern_downstream::engine;

    #[derive(Clone, Copy, DeviceType)]
    #[device_type(crate = engine)]
    struct Factor(u32);

    #[device(crate = engine)]
    fn times(x: u32, factor: Factor) -> u32 {
        x * factor.0
    }

    #[kernel(crate = engine)]
    fn scale(x: &mut u32, factor: Factor) {
        *x = times(*x, factor);
    }

    let (device, mut x) = (&Device::open("check")?, [1, 2]);
    scale::on(device).run(&mut x, Factor(3))?;
    let total = engine::parallel!(crate = engine, device = device, sum for x in &x { *x })?;
    assert_eq!(total, 9);
    Ok(())
}

#[test]
fn another_crates_host_function_can_be_called() {
    #[kernel]
    fn width(x: &i8) -> usize {
        anykern_downstream::text_len(Point { x: *x, y: 0 })
    }
    assert_eq!(width::on(&Device::open("check").unwrap()).collect(&[1, -10]), Ok(vec![20, 22]));
}

#[test]
fn the_prelude_hides_no_method_of_a_serialiser() {
    trait Codec: Sized {
        fn encode(&self) -> u8 {
            7
        }

        fn decode(_: u8) -> Option<Self> {
            None
        }
    }

    impl Codec for u32 {}
    assert_eq!(u32::decode(1_u32.encode()), None);
}

#[test]
fn each_mistake_has_its_error() {
    trybuild::TestCases::new().compile_fail("tests/errors/*.rs");
}
