//! Lets a software driver finish its work before the process ends.
//!
//! Such a driver compiles and runs kernels on threads of its own. `exit` destroys its compiler's
//! globals under them, and the process then dies of a signal.

use super::Device;
use crate::lock;
use std::cell::RefCell;
use std::sync::Mutex;

/// Devices that are waited for when this is dropped.
#[derive(Default)]
struct Pending(Vec<Device>);

impl Pending {
    /// Says whether the device is new.
    fn add(&mut self, device: &Device) -> bool {
        let new = !self.0.contains(device);
        self.0.extend(new.then(|| device.clone()));
        new
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let devices = std::mem::take(&mut self.0);
        // Drivers use thread-locals, and this thread's are going.
        let wait = move || devices.iter().for_each(|device| _ = device.driver().finish());
        _ = std::thread::Builder::new().spawn(wait).map(|waiter| waiter.join());
    }
}

thread_local! {
    /// `exit` drops these first, even ahead of the globals that a driver made a moment ago.
    static OF_THIS_THREAD: RefCell<Pending> = RefCell::default();
}

/// For work that was queued by threads which are still alive.
static OF_ALL_THREADS: Mutex<Pending> = Mutex::new(Pending(Vec::new()));

extern "C" fn wait_for_all() {
    let pending = std::mem::take(&mut *lock(&OF_ALL_THREADS));
    drop(pending);
}

/// Notes that this thread queues work on a device.
pub(super) fn wait_before_ending(device: &Device) {
    let new_here = OF_THIS_THREAD.try_with(|pending| pending.borrow_mut().add(device));
    if new_here != Ok(false) && lock(&OF_ALL_THREADS).add(device) {
        // SAFETY: the function does not unwind. It is registered after the driver was started, and
        // so runs ahead of the driver's own.
        unsafe { libc::atexit(wait_for_all) };
    }
}
