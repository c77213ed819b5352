//! The fault: a struct copy aliases its source, or a write to a nested field lands in a temporary
//! and is lost.

use anykern::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Span {
    low: u32,
    high: u32,
}

#[derive(Clone, Copy, DeviceType)]
struct Track {
    span: Span,
    hits: u32,
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let seed = Track { span: Span { low: x & 0xff, high: 300 }, hits: 1 };
    let mut tracks = [seed; 2];
    let i = (x & 1) as usize;
    let saved = tracks[i];
    tracks[i].span.low += 40;
    let mut other = Track { hits: 6, ..tracks[i] };
    other.span = Span { low: other.span.high, high: other.span.low };
    tracks[1 - i].hits += other.hits;
    let fields = [
        saved.span.low,
        tracks[0].span.low,
        tracks[1].span.low,
        other.span.low,
        other.span.high,
        tracks[0].hits,
    ];
    let mut h = 0u64;
    for k in 0..6 {
        h = h * 512 + fields[k] as u64;
    }
    h
}
