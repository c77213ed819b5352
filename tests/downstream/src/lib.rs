//! One of each kind of item that the macros take, under strict lints, for another crate to use.

use anykern::prelude::*;
use std::ops::Sub;

/// For users that do not depend on anykern themselves.
pub use anykern as engine;

/// A point of the plane.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
pub struct Point<T> {
    /// Across.
    pub x: T,
    /// Up.
    pub y: T,
}

#[device]
impl<T: anykern::Float> Point<T> {
    /// The distance from the origin.
    pub fn length(&self) -> T {
        (square(self.x) + square(self.y)).sqrt()
    }
}

#[device]
impl<T: Sub<Output = T>> Sub for Point<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Point { x: self.x - other.x, y: self.y - other.y }
    }
}

#[device]
fn square<T: anykern::Float>(x: T) -> T {
    x * x
}

/// A part of the plane.
#[device]
pub trait Region {
    /// How far outside a point is. Inside it is negative.
    fn distance(&self, point: Point<f32>) -> f32;

    /// Whether a point is inside.
    fn holds(&self, point: Point<f32>) -> bool {
        self.distance(point) < 0.0
    }
}

/// The regions that this crate has.
#[derive(Clone, Copy, Debug, DeviceType)]
pub enum Figure {
    /// The centre and the radius.
    Disc(Point<f32>, f32),
    /// All below the horizontal axis.
    Ground,
}

#[device]
impl Region for Figure {
    fn distance(&self, point: Point<f32>) -> f32 {
        match *self {
            Figure::Disc(centre, radius) => (point - centre).length() - radius,
            Figure::Ground => point.y,
        }
    }
}

/// How many of the items pass a test.
#[device]
pub fn count<T>(items: &[T], test: impl Fn(&T) -> bool) -> usize {
    items.iter().filter(|item| test(item)).count()
}

/// How many regions hold each point.
#[kernel]
pub fn depth<R: Region>(point: &Point<f32>, regions: &[R]) -> usize {
    count(regions, |region| region.holds(*point))
}

/// Moves each point.
#[kernel]
pub fn shift(point: &mut Point<f32>, by: Point<f32>) {
    *point = *point - (Point::default() - by);
}

/// The length of a point's text.
#[host]
#[must_use]
pub fn text_len<T: Copy + std::fmt::Debug>(point: Point<T>) -> usize {
    format!("{point:?}").len()
}
