//! The settings and the places of threads. `tests/suite/check` tries whole kernels.

use super::Options;
use super::place::Shape;
use crate::kernel::Input;
use crate::mapping::GroupShape;

#[test]
fn settings_change_the_default() {
    assert_eq!(Options::parse(""), Ok(Options::default()));
    let changed = Options { races: true, overflow: false, nan: true };
    assert_eq!(Options::parse(" NaN, no-overflow"), Ok(changed));
    assert_eq!(Options::parse("nan,race"), Err("race"));
}

#[test]
fn threads_are_counted_group_by_group() {
    let tiles = Shape::new(&[4, 6], GroupShape::new(&[2, 3]));
    let indices: Vec<u64> = (0..14).map(|thread| tiles.place(thread).index).collect();
    assert_eq!(indices, [0, 1, 2, 6, 7, 8, 3, 4, 5, 9, 10, 11, 12, 13]);
    let inputs = [Input::Coordinate, Input::GroupCoordinate, Input::LocalCoordinate];
    let pairs = inputs.map(|input| [0, 1].map(|axis| tiles.place(11).input(input(axis))));
    assert_eq!(pairs, [[1, 5], [0, 1], [1, 2]]);

    let place = Shape::new(&[4, 6], GroupShape::new(&[8])).place(19);
    let inputs = [Input::Index, Input::Coordinate(0), Input::GroupIndex, Input::LocalIndex];
    assert_eq!(inputs.map(|input| place.input(input)), [19, 3, 2, 3]);
}
