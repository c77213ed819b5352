//! The fault: payloads of different variants overlap wrongly, or the tag goes stale when a value
//! changes variant.

use anykern::prelude::*;

#[derive(Clone, Copy, DeviceType)]
enum Reading {
    Missing,
    Level(f32),
    Pair(u8, i16),
    Wide { value: u64 },
}

#[device]
fn decode(x: u32) -> Option<Reading> {
    Some(match x % 5 {
        0 => return None,
        1 => Reading::Missing,
        2 => Reading::Level((x & 0xff) as f32 + 0.5),
        3 => Reading::Pair(x as u8, -((x & 0xff) as i16)),
        _ => Reading::Wide { value: (x as u64) << 20 | 3 },
    })
}

#[device]
pub(super) fn case(x: u32) -> u64 {
    let mut r = decode(x);
    if let Some(Reading::Level(level)) = r {
        if level > 30.0 {
            r = Some(Reading::Pair(level as u8, 7));
        }
    }
    let extra = x.checked_sub(10).unwrap_or(99) as u64;
    extra
        + match r {
            None => 1000,
            Some(Reading::Missing) => 2000,
            Some(Reading::Level(level)) => level.to_bits() as u64,
            Some(Reading::Pair(a, b)) => (a as u64) << 40 | (b as u16 as u64) << 16,
            Some(Reading::Wide { value }) => value,
        }
}
