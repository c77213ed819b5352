use anykern::prelude::*;

#[host]
fn total(values: &[f32]) -> f32 {
    values.iter().sum()
}

#[kernel]
fn totals(values: &[f32]) -> f32 {
    total(values)
}

fn main() {}
