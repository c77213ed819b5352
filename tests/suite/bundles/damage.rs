//! Files that are not whole bundles.

use super::kernels::{advance, flip, ratio};
use super::{assert_has, built_in, load, refusal};
use anykern::{Bundle, Error, Target};
use anykern_core::testing::{Rng, seeds};
use std::sync::LazyLock;

const HEADER: usize = 24;

/// With types, guards, programs, derived kernels and IR.
static WHOLE: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let ratio =
        Bundle::builder(built_in([Target::Ptx, Target::Cpu])).kernel(ratio::source().for_sum());
    let others = Bundle::builder([Target::Cpu]).kernel(advance::source());
    let others = others.kernel(flip::source().group([4, 8])).strip(true);
    [ratio, others].map(|builder| builder.build().unwrap())
});

fn changed(at: usize, to: &[u8]) -> Vec<u8> {
    let mut bytes = WHOLE[0].clone();
    bytes[at..][..to.len()].copy_from_slice(to);
    bytes
}

/// With the size and the checksum that its contents call for.
fn mended(mut bytes: Vec<u8>) -> Vec<u8> {
    let (checksum, size) = (crc32fast::hash(&bytes[HEADER..]), bytes.len() as u64);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    bytes[16..HEADER].copy_from_slice(&size.to_le_bytes());
    bytes
}

#[test]
fn each_kind_of_damage_is_named_in_memory_and_in_a_file() {
    let (whole, folder) = (&WHOLE[0], tempfile::tempdir().unwrap());
    let path = folder.path().join("a kernel.akb");
    for (bytes, message) in [
        (Vec::new(), "is empty"),
        (b"version 1 of some other file, which is longer".to_vec(), "is not an anykern bundle"),
        (whole[..5].to_vec(), "is truncated: it has only 5 bytes"),
        (whole[..whole.len() - 1].to_vec(), "is truncated"),
        ([whole, &b"\n"[..]].concat(), "is damaged: more follows the end"),
        ([&b"\xef\xbb\xbf"[..], whole].concat(), "as when a file is saved as text"),
        (whole.iter().copied().filter(|&byte| byte != b'\r').collect(), "saved as text"),
        (changed(8, &[2]), "has format version 2, which needs a newer anykern"),
        (changed(8, &[0]), "is damaged: its header"),
        (changed(16, &[0xff; 8]), "is too large"),
        (changed(100, &[!whole[100]]), "is damaged: its checksum is wrong"),
        (mended(changed(HEADER, &[0xff; 4])), "is damaged: its index has 4294967295 bytes"),
        (mended([whole, &b"\n"[..]].concat()), "its code is not as its index says"),
    ] {
        assert_has(refusal(load(&bytes)), message);
        std::fs::write(&path, bytes).unwrap();
        let described = refusal(Bundle::describe(&path));
        [message, "a kernel.akb"].iter().for_each(|part| assert_has(&described, part));
    }

    std::fs::write(&path, whole).unwrap();
    // SAFETY: it has just been built.
    assert!(unsafe { Bundle::open(&path) }.unwrap().names().eq(["ratio"]));
    std::fs::File::options().write(true).open(&path).unwrap().set_len(1 << 30).unwrap();
    assert_has(refusal(Bundle::describe(&path)), "is too large: it has 1073741824 bytes");
    assert_has(refusal(Bundle::describe(folder.path())), "cannot read the file");
    assert_has(refusal(Bundle::describe(folder.path().join("none"))), "cannot read the file");
}

#[test]
fn the_reader_survives_any_bytes() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(0..1500) {
        let rng = &mut Rng::new(seed);
        let whole = &WHOLE[rng.below(2) as usize];
        let mut bytes = whole.clone();
        // The code that follows the index is the drivers' to read.
        let index = 4 + u32::from_le_bytes(*whole[HEADER..].first_chunk().unwrap());
        for _ in 0..=rng.below(3) {
            let at = HEADER + rng.below(index - 16) as usize;
            match rng.below(6) {
                0 => bytes[at] ^= 1 << rng.below(8),
                1 => bytes[at] = rng.below(256) as u8,
                2 => bytes[at] = bytes[at].wrapping_add(1),
                3 => bytes[at..][..1 + rng.below(9) as usize].fill(0xff),
                4 => bytes[at..][..16].rotate_left(1),
                _ => bytes.copy_within(at..at + 16, HEADER + rng.below(index - 16) as usize),
            }
        }
        if rng.percent(5) {
            bytes.truncate(HEADER + rng.below((whole.len() - HEADER) as u32) as usize);
        }
        assert!(bytes == *whole || load(&bytes).is_err(), "seed {seed}");
        // Nothing of it runs.
        match load(&mended(bytes)) {
            Ok(bundle) => accepted += usize::from(!bundle.to_string().is_empty()),
            Err(Error::Bundle { .. }) => refused += 1,
            Err(other) => panic!("seed {seed}: {other}"),
        }
    }
    println!("{accepted} were accepted, and {refused} refused");
}
