//! What the environment asks of the tests.

use std::ops::Range;
use std::str::FromStr;

fn variable<T: FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} cannot be {text:?}")))
}

/// The devices to test, by the names that `Device::open` takes. One that is missing must fail.
///
/// Unless `ANYKERN_TEST_DEVICES` lists them, they are `check` and those of `cpu`, `opencl` and
/// `wgpu` that are among `built_in`.
pub fn devices(built_in: &[&str]) -> Vec<String> {
    let Some(list) = variable::<String>("ANYKERN_TEST_DEVICES") else {
        let usual = ["cpu", "opencl", "wgpu"].into_iter().filter(|name| built_in.contains(name));
        return std::iter::once("check").chain(usual).map(String::from).collect();
    };
    let names: Vec<String> = list.split(',').map(|name| name.trim().into()).collect();
    for name in &names {
        assert!(parse(name).is_some(), "ANYKERN_TEST_DEVICES has no device like {name:?}");
    }
    names
}

/// The ordinals of the devices to test that belong to one backend, such as `"opencl"`.
pub fn ordinals(backend: &str) -> Vec<usize> {
    let names = devices(&[backend]);
    let devices = names.iter().filter_map(|name| parse(name));
    devices.filter(|&(name, _)| name == backend).map(|(_, ordinal)| ordinal).collect()
}

fn parse(device: &str) -> Option<(&str, usize)> {
    let (backend, ordinal) = device.split_once(':').unwrap_or((device, "0"));
    let known = ["check", "cpu", "cuda", "opencl", "wgpu"].contains(&backend);
    known.then_some((backend, ordinal.parse().ok()?))
}

/// A test's usual seeds, as `ANYKERN_TEST_SCALE` and `ANYKERN_TEST_SEED` change them.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let first = variable::<u64>("ANYKERN_TEST_SEED");
    let count = match variable::<f64>("ANYKERN_TEST_SCALE") {
        Some(scale) => (((usual.end - usual.start) as f64 * scale) as u64).max(1),
        None if first.is_some() => 1,
        None => usual.end - usual.start,
    };
    let first = first.unwrap_or(usual.start);
    first..first.saturating_add(count)
}
