use super::{numbers, quick_devices};
use crate::devices;
use anykern::{Error, Result, parallel};

#[test]
fn iterators_go_through_arrays_as_on_the_host() -> Result<()> {
    for device in devices() {
        for (x_len, y_len) in [(300, 300), (300, 7), (7, 300), (0, 5)] {
            let (x, mut expected) = (numbers(x_len), vec![1.0; y_len]);
            let mut y = device.upload(&expected)?;
            for (i, (y, x)) in expected.iter_mut().zip(&x).enumerate() {
                *y += x * i as f32;
            }
            parallel!(for (i, (y, x)) in y.iter_mut().zip(&x).enumerate() {
                *y += x * i as f32;
            })?;
            assert_eq!(y.to_vec()?, expected, "{device}");
        }
    }
    Ok(())
}

#[test]
fn arrays_may_be_fields_references_and_parts() -> Result<()> {
    struct Swarm {
        points: Vec<(u32, u32)>,
        step: u32,
    }

    for device in quick_devices() {
        let mut swarm = Swarm { points: vec![(1, 2), (3, 4), (5, 6)], step: 10 };
        parallel!(
            device = &device,
            for (x, y) in &mut swarm.points {
                *x += *y * swarm.step;
            }
        )?;
        assert_eq!(swarm.points, [(21, 2), (43, 4), (65, 6)]);

        // The pattern's names hide those of the arrays, and `i` the variable in the range.
        let (i, a, b): (usize, &[usize], &[usize]) = (1, &[1, 2, 3, 4], &[10, 20]);
        let total = parallel!(device = &device, sum for (i, (b, &a)) in a[i..].iter().copied().zip(b).enumerate() {
            1000 * i + a * b
        })?;
        assert_eq!(total, 1080);
    }
    Ok(())
}

#[test]
fn chunks_are_those_of_a_slice() -> Result<()> {
    for device in quick_devices() {
        let sums = |x: &mut [u32], size: usize| {
            parallel!(
                device = &device,
                for row in x.chunks_mut(size) {
                    row[0] = row.iter().sum();
                }
            )?;
            parallel!(device = &device, sum for row in x.chunks_exact(size) { row[0] })
        };
        for size in [1, 3, 7, 8, usize::MAX] {
            let (mut x, mut expected) = ([1, 2, 3, 4, 5, 6, 7], [1, 2, 3, 4, 5, 6, 7]);
            expected.chunks_mut(size).for_each(|row| row[0] = row.iter().sum());
            let total: u32 = expected.chunks_exact(size).map(|row| row[0]).sum();
            assert_eq!((sums(&mut x, size)?, x), (total, expected), "{device}");
        }
        let outcome = sums(&mut [1, 2], 0);
        assert!(
            matches!(outcome, Err(Error::Fault { message, .. }) if message.contains("non-zero"))
        );
    }
    Ok(())
}
