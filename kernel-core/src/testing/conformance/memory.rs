//! The primitives that move bytes, and fences.

use super::assert_all_equal;
use crate::backend::{Backend, DriverError, Span};
use crate::testing::Rng;

pub(super) fn check(backend: &impl Backend) {
    for size in [16, 272, 70_000] {
        random_transfers(backend, size).expect("a transfer failed");
    }
    // Each thread has its own allocations, so their order in the one queue does not matter.
    std::thread::scope(|scope| {
        for size in [48, 64, 1024] {
            scope.spawn(move || random_transfers(backend, size).expect("a transfer failed"));
        }
    });
    fences(backend).expect("a fence failed");
    transfers_aside(backend).expect("a transfer beside the queue failed");
    let refusal = backend.allocate(1 << 60).err();
    let refused = matches!(refusal, Some(DriverError::OutOfMemory | DriverError::Limit { .. }));
    assert!(refused, "an allocation of 2⁶⁰ bytes gave {refusal:?}");
    random_transfers(backend, 32).expect("the device does not work after it refused an allocation");
}

/// Does the same to two allocations and to two vectors, at any offsets and sizes.
fn random_transfers<B: Backend>(backend: &B, size: u32) -> Result<(), DriverError> {
    let mut rng = Rng::new(size.into());
    let memories = [backend.allocate(size.into())?, backend.allocate(size.into())?];
    let mut models = [rng.bytes(size as usize), rng.bytes(size as usize)];
    let span = |i: usize, offset: usize, size: usize| Span {
        memory: &memories[i],
        offset: offset as u64,
        size: size as u64,
    };
    for (memory, model) in memories.iter().zip(&models) {
        backend.write(memory, 0, model)?;
    }
    for step in 0..80 {
        let longest = rng.pick(&[3, 15, size]);
        let len = 1 + rng.below(longest);
        let [at, from] = [(); 2].map(|()| rng.below(size - len + 1) as usize);
        let (i, len) = (rng.below(2) as usize, len as usize);
        match rng.below(4) {
            0 => {
                let bytes = rng.bytes(len);
                backend.write(&memories[i], at as u64, &bytes)?;
                models[i][at..][..len].copy_from_slice(&bytes);
            }
            1 => {
                backend.copy(span(1 - i, from, len), span(i, at, len))?;
                let bytes = models[1 - i][from..][..len].to_vec();
                models[i][at..][..len].copy_from_slice(&bytes);
            }
            2 => {
                let (at, len) = (at / 4 * 4, len.next_multiple_of(4));
                backend.zero(span(i, at, len))?;
                models[i][at..][..len].fill(0);
            }
            _ => {
                let mut bytes = vec![0; len];
                backend.read(&memories[i], at as u64, &mut bytes)?;
                assert_all_equal(&bytes, &models[i][at..][..len], &format!("a read at byte {at}"));
            }
        }
        if step % 8 == 7 {
            for (memory, model) in memories.iter().zip(&models) {
                let mut bytes = vec![0; model.len()];
                backend.read(memory, 0, &mut bytes)?;
                assert_all_equal(&bytes, model, &format!("{size} bytes after step {step}"));
            }
        }
    }
    Ok(())
}

/// Three threads each write and read a part of one allocation.
fn transfers_aside(backend: &impl Backend) -> Result<(), DriverError> {
    let memory = &backend.allocate(6 << 20)?;
    backend.wait(&backend.fence()?)?;
    let round_trip = |offset: u64, size: usize| {
        let mut bytes = Rng::new(offset).bytes(4099).repeat(size.div_ceil(4099));
        bytes.truncate(size);
        let mut found = vec![0; size];
        backend.write_aside(memory, offset, &bytes)?;
        backend.read(memory, offset, &mut found)?;
        assert!(found == bytes, "{size} bytes were written wrongly");
        found.fill(0);
        backend.read_aside(memory, offset, &mut found)?;
        assert!(found == bytes, "{size} bytes were read wrongly");
        Ok(())
    };
    std::thread::scope(|scope| {
        [(0, 16), (17, 70_001), (1 << 17, (5 << 20) + 4)]
            .map(|(offset, size)| scope.spawn(move || round_trip(offset, size)))
            .into_iter()
            .try_for_each(|thread| thread.join().expect("a thread panicked"))
    })
}

fn fences(backend: &impl Backend) -> Result<(), DriverError> {
    let idle = backend.fence()?;
    backend.wait(&idle)?;
    let memory = backend.allocate(1 << 20)?;
    let zero = || backend.zero(Span { memory: &memory, offset: 0, size: 1 << 20 });
    zero()?;
    let earlier = backend.fence()?;
    zero()?;
    let later = backend.fence()?;
    backend.wait(&later)?;
    assert!(
        backend.reached(&earlier)? && backend.reached(&later)?,
        "a passed fence is not reached"
    );
    backend.wait(&earlier)?;

    // Asking must be enough: nothing else prods the device here.
    zero()?;
    let polled = backend.fence()?;
    drop(memory);
    let start = std::time::Instant::now();
    while !backend.reached(&polled)? {
        assert!(start.elapsed().as_secs() < 120, "a fence that is only polled is never reached");
        std::thread::yield_now();
    }
    Ok(())
}
