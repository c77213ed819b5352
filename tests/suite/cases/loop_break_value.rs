//! The fault: the value of `break` is lost or goes to the wrong loop, and a loop that always
//! breaks yields invalid code.

use anykern::prelude::*;

#[device]
pub(super) fn case(x: u32) -> u64 {
    let once = loop {
        break x & 7;
    };
    let mut n = x % 50 + 1;
    let mut steps = 0u32;
    let (why, last) = 'search: loop {
        let odd = loop {
            if steps >= 20 {
                break 'search (2u32, n);
            }
            steps += 1;
            if n & 1 == 1 {
                break n;
            }
            n /= 2;
        };
        if odd == 1 {
            break (1, steps);
        }
        n = odd * 3 + 1;
    };
    (last as u64) << 8 | (why as u64) << 4 | once as u64
}
