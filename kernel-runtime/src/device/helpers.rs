//! Threads that sleep until they are asked to help with a copy.
//!
//! Starting a thread takes as long as copying a few MiB. rayon's will not do, since these wait for
//! the device, and a caller that waits for rayon runs the application's other jobs meanwhile.

use crate::lock;
use std::convert::Infallible;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};

/// A helper drops the sender once it has finished with the work.
struct Errand(&'static (dyn Fn() + Sync), Sender<Infallible>);

static IDLE: Mutex<Vec<Sender<Errand>>> = Mutex::new(Vec::new());

/// Its drop waits for the helpers, even while the caller unwinds.
struct Busy(Vec<(Sender<Errand>, Receiver<Infallible>)>);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.iter().for_each(|(_, finished)| _ = finished.recv());
        lock(&IDLE).extend(self.0.drain(..).map(|(helper, _)| helper));
    }
}

fn hire() -> Option<Sender<Errand>> {
    let idle = lock(&IDLE).pop();
    idle.or_else(|| {
        let (helper, errands) = mpsc::channel();
        let serve = move || errands.iter().for_each(|Errand(work, _unfinished)| work());
        std::thread::Builder::new().name("anykern copier".into()).spawn(serve).ok().map(|_| helper)
    })
}

/// Runs `work` on this thread, and on others up to so many in all, as far as they can be had.
pub(super) fn together(threads: usize, work: &(dyn Fn() + Sync)) {
    // SAFETY: only errands hold this, and `busy` waits until they have all been dropped.
    let shared =
        unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
    let mut busy = Busy(Vec::with_capacity(threads));
    for helper in (1..threads).map_while(|_| hire()) {
        let (unfinished, finished) = mpsc::channel();
        if helper.send(Errand(shared, unfinished)).is_ok() {
            busy.0.push((helper, finished));
        }
    }
    work();
}
