//! How the interpreter calls the host.
//!
//! The device `check` runs a launch twice, and a function must be called once. So the dry run keeps
//! each answer, and the real one, on the same thread, takes an answer to the same question in place
//! of a call.

use super::Failure;
use crate::ir::HostId;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

/// A function, and the bytes of its arguments unless they are invalid.
type Question = (HostId, Option<Vec<u8>>);
type Answers = FxHashMap<Question, VecDeque<(Vec<u8>, Result<(), Failure>)>>;

thread_local! {
    static BETWEEN_RUNS: Cell<Answers> = Cell::default();
}

/// Drops the answers that a dry run on this thread has left.
pub fn forget_dry_run() {
    let _ = BETWEEN_RUNS.try_with(Cell::take);
}

/// The calls of one run. It holds the answers meanwhile, since a function may launch kernels too.
pub(crate) struct Journal {
    is_dry: bool,
    answers: RefCell<Answers>,
    /// The run has failed, so it makes no more calls.
    failure: Cell<Option<Failure>>,
}

impl Journal {
    pub(crate) fn open(is_dry: bool) -> Journal {
        let answers = BETWEEN_RUNS.try_with(Cell::take).unwrap_or_default().into();
        Journal { is_dry, answers, failure: Cell::new(None) }
    }

    /// As [`HostFunction::call`](super::HostFunction::call) does, for one lane.
    pub(crate) fn call(&self, id: HostId, words: &mut Vec<u32>) {
        let function = super::function(id).expect("the module is valid");
        let mut arguments = vec![0; function.arguments.ty.layout.size];
        function.arguments.write(words, 1, &mut arguments);
        let (question, mut answers) =
            ((id, (function.normalise)(&arguments)), self.answers.borrow_mut());
        let kept = answers.get_mut(&question).filter(|_| !self.is_dry);
        let (result, outcome) = kept.and_then(VecDeque::pop_front).unwrap_or_else(|| {
            let mut result = vec![0; function.result.ty.layout.size];
            let run = || function.run(&arguments, &mut result);
            let outcome = self.failure.get().map_or_else(run, Err);
            (result, outcome)
        });
        self.failure.set(self.failure.get().or(outcome.err()));
        words.resize(function.width(), 0);
        function.answer(&result, outcome, words, 1);
        if self.is_dry {
            let room_for_one = || VecDeque::with_capacity(1);
            answers.entry(question).or_insert_with(room_for_one).push_back((result, outcome));
        }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let mut answers = self.answers.take();
        if answers.values().all(VecDeque::is_empty) {
            answers = Answers::default();
        }
        let _ = BETWEEN_RUNS.try_with(|kept| kept.set(answers));
    }
}
