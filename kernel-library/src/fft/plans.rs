//! Keeps the plans that were used last, for all threads and devices.

use crate::prelude::*;
use anykern_runtime::support::unrecorded;
use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_PLANS: usize = 256;
/// The bytes of tables that are kept, unless the newest plan is so large that [`ROOM_FOR`] is more.
const MAX_BYTES: usize = 256 << 20;
/// One call may need several plans of about one size.
const ROOM_FOR: usize = 4;

/// Tables on a device, for one length.
pub(super) trait Plan: Any + Send + Sync + Sized {
    fn make(device: &Device, len: usize) -> Result<Self>;

    fn bytes(&self) -> usize;

    /// The plan that is kept, or else a new one. Threads that ask at once may each make it.
    fn of(device: &Device, len: usize) -> Result<Arc<Self>> {
        if let Some(plan) = KEPT.find(device, len) {
            return Ok(plan);
        }
        let plan = Arc::new(unrecorded(|| Self::make(device, len))?);
        Ok(KEPT.find(device, len).unwrap_or_else(|| {
            KEPT.keep(Entry {
                device: device.clone(),
                len,
                bytes: plan.bytes(),
                plan: plan.clone(),
            });
            plan
        }))
    }
}

struct Entry {
    device: Device,
    len: usize,
    bytes: usize,
    plan: Arc<dyn Any + Send + Sync>,
}

/// The one that was used last comes last.
struct Kept(Mutex<Vec<Entry>>);

static KEPT: Kept = Kept(Mutex::new(Vec::new()));

impl Kept {
    fn lock(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find<P: Plan>(&self, device: &Device, len: usize) -> Option<Arc<P>> {
        let mut entries = self.lock();
        let fits =
            |entry: &Entry| entry.len == len && entry.device == *device && entry.plan.is::<P>();
        let position = entries.iter().rposition(fits)?;
        entries[position..].rotate_left(1);
        entries.last()?.plan.clone().downcast().ok()
    }

    fn keep(&self, entry: Entry) {
        let mut room = MAX_BYTES.max(entry.bytes.saturating_mul(ROOM_FOR));
        let mut entries = self.lock();
        entries.push(entry);
        let fit =
            entries.iter().rev().take(MAX_PLANS).take_while(|entry| {
                room.checked_sub(entry.bytes).map(|left| room = left).is_some()
            });
        let excess = entries.len() - fit.count();
        entries.drain(..excess);
    }
}

/// Frees the tables that earlier transforms have left on any device. Later ones make them again.
pub fn forget_plans() {
    KEPT.lock().clear();
}

#[test]
fn the_plans_used_longest_ago_go_first() {
    struct Empty;
    impl Plan for Empty {
        fn make(_: &Device, _: usize) -> Result<Empty> {
            Ok(Empty)
        }

        fn bytes(&self) -> usize {
            0
        }
    }
    let (kept, device) = (Kept(Mutex::default()), Device::open("check").unwrap());
    let keep =
        |len, bytes| kept.keep(Entry { device: device.clone(), len, bytes, plan: Arc::new(Empty) });
    let lengths = || kept.lock().iter().map(|entry| entry.len).collect::<Vec<_>>();
    (1..=4).for_each(|len| keep(len, MAX_BYTES / 4));
    assert!(kept.find::<Empty>(&device, 1).is_some() && kept.find::<Empty>(&device, 5).is_none());
    keep(5, 1);
    assert_eq!(lengths(), [3, 4, 1, 5]);
    keep(6, 2 * MAX_BYTES);
    assert_eq!(lengths(), [3, 4, 1, 5, 6]);
    (10..1000).for_each(|len| keep(len, 1));
    assert_eq!(lengths(), Vec::from_iter(1000 - MAX_PLANS..1000));
}
