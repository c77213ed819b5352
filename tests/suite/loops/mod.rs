//! `parallel!`, against the same loop on the host.

mod captures;
mod elements;
mod nests;
mod ranges;
mod reductions;

/// Numbers whose sums depend on their order.
fn numbers(len: usize) -> Vec<f32> {
    (0..len).map(|i| (i * 7919 % 1009) as f32 / 97.0 - 3.0).collect()
}

/// For what only the front end decides: the first device, and any that compile in no time.
fn quick_devices() -> impl Iterator<Item = anykern::Device> {
    let all = crate::devices().into_iter().enumerate();
    all.filter(|(position, device)| *position == 0 || device.backend() == "cpu").map(|it| it.1)
}
