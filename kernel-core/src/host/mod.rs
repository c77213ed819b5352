//! Functions marked `#[host]`, which the CPU backend and the interpreter call for their threads.
//!
//! The IR knows one by its number in this process. So no code holds an address, and cached code is
//! right in any process whose module has the same numbers.
//!
//! Arguments and results cross as 32-bit words: one for each [cell](DataType::cells), or two, the
//! low one first. Values are rebuilt by [`DeviceType::__decode`], so no bits make an invalid one.

mod failure;
mod journal;

pub use failure::Failure;
pub(crate) use journal::Journal;
pub use journal::forget_dry_run;

use crate::ir::{HostId, Inst, Location, Module};
use crate::types::{DataType, DeviceType};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::TypeId;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, OnceLock, PoisonError};

/// The most bytes in all the arguments, and in the result. Each word of them is a value of the IR.
pub(crate) const MAX_BYTES: usize = 16 << 10;

/// From the bytes of the arguments to those of the result. It gives nothing if the former are invalid.
type Body = dyn Fn(&[u8], &mut [u8]) -> Option<()> + Send + Sync;

/// One instance of a `#[host]` function.
pub struct HostFunction {
    /// What messages call it.
    pub name: &'static str,
    /// A tuple of them, or of tuples of 12 if they are more than that.
    pub(crate) arguments: Words,
    pub(crate) result: Words,
    body: Box<Body>,
    /// The same arguments, with zeros in the variants that they do not hold.
    normalise: fn(&[u8]) -> Option<Vec<u8>>,
}

/// A type, and where its words are among its bytes.
pub(crate) struct Words {
    pub(crate) ty: DataType,
    pub(crate) places: Vec<Range<usize>>,
}

impl Words {
    fn of<T: DeviceType>() -> Words {
        let (ty, mut places) = (DataType::of::<T>(), Vec::new());
        for cell in if ty.layout.size > MAX_BYTES { Vec::new() } else { ty.cells() } {
            let end = cell.offset + cell.primitive.cell().size() as usize;
            places.extend((cell.offset..end).step_by(4).map(|start| start..end.min(start + 4)));
        }
        Words { ty, places }
    }

    fn write(&self, words: &[u32], stride: usize, bytes: &mut [u8]) {
        for (nth, place) in self.places.iter().enumerate() {
            let word = words[nth * stride].to_le_bytes();
            match &mut bytes[place.start..place.end] {
                [a, b, c, d] => [*a, *b, *c, *d] = word,
                narrow => narrow.iter_mut().zip(word).for_each(|(to, from)| *to = from),
            }
        }
    }

    fn read(&self, bytes: &[u8], words: &mut [u32], stride: usize) {
        for (nth, place) in self.places.iter().enumerate() {
            words[nth * stride] = match bytes[place.start..place.end] {
                [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
                ref narrow => narrow.iter().rfold(0, |high, &low| high << 8 | u32::from(low)),
            };
        }
    }
}

impl HostFunction {
    /// The number of words that it takes or gives, whichever is more, and one for its status.
    pub fn width(&self) -> usize {
        self.arguments.places.len().max(self.result.places.len() + 1)
    }

    /// Makes one call for each of some `lanes`, in order, and none after one that has failed.
    ///
    /// `words` has a row of `stride` lanes for each word of its [`width`](HostFunction::width). A
    /// lane's arguments are replaced by its result and then its status: zero, or the failure's number.
    pub fn call(
        &self,
        words: &mut [u32],
        stride: usize,
        lanes: impl Iterator<Item = usize>,
    ) -> Result<(), Failure> {
        let split = self.arguments.ty.layout.size;
        let (mut bytes, mut outcome) = (vec![0; split + self.result.ty.layout.size], Ok(()));
        let (arguments, result) = bytes.split_at_mut(split);
        for lane in lanes {
            let words = &mut words[lane..];
            self.arguments.write(words, stride, arguments);
            result.fill(0);
            outcome = outcome.and_then(|()| self.run(arguments, result));
            self.answer(result, outcome, words, stride);
        }
        outcome
    }

    fn run(&self, arguments: &[u8], result: &mut [u8]) -> Result<(), Failure> {
        // The launch fails, so whoever goes on with the function's state has been told.
        catch_unwind(AssertUnwindSafe(|| (self.body)(arguments, result)))
            .map_err(Failure::of_panic)?
            .ok_or_else(Failure::of_invalid_argument)
    }

    fn answer(&self, result: &[u8], outcome: Result<(), Failure>, to: &mut [u32], stride: usize) {
        self.result.read(result, to, stride);
        to[self.result.places.len() * stride] = outcome.err().map_or(0, Failure::number);
    }
}

/// Row `n` has 2ⁿ entries. Threads that look one up take no lock.
static FUNCTIONS: [OnceLock<Box<[OnceLock<HostFunction>]>>; 33] = [const { OnceLock::new() }; 33];

fn row_and_column(id: HostId) -> (usize, usize) {
    let position = u64::from(id.0) + 1;
    (position.ilog2() as usize, (position - (1 << position.ilog2())) as usize)
}

/// The function with this number, if there is one.
pub fn function(id: HostId) -> Option<&'static HostFunction> {
    let (row, column) = row_and_column(id);
    FUNCTIONS[row].get()?[column].get()
}

/// Gives a function its number, which it keeps until the process ends.
pub(crate) fn register<A: DeviceType, R: DeviceType>(
    name: &'static str,
    body: fn(A) -> R,
) -> HostId {
    type Key = (&'static str, usize, TypeId);
    static NUMBERS: Mutex<FxHashMap<Key, HostId>> =
        Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

    let mut numbers = NUMBERS.lock().unwrap_or_else(PoisonError::into_inner);
    let next = HostId(numbers.len() as u32);
    let id = *numbers.entry((name, body as usize, TypeId::of::<fn(A) -> R>())).or_insert(next);
    let (row, column) = row_and_column(id);
    let row = FUNCTIONS[row].get_or_init(|| (0..1_u64 << row).map(|_| OnceLock::new()).collect());
    row[column].get_or_init(|| HostFunction {
        name,
        arguments: Words::of::<A>(),
        result: Words::of::<R>(),
        body: Box::new(move |arguments, result| {
            A::__decode(arguments).map(|arguments| body(arguments).__encode(result))
        }),
        normalise: |bytes| {
            let mut normal = vec![0; bytes.len()];
            A::__decode(bytes)?.__encode(&mut normal);
            Some(normal)
        },
    });
    id
}

/// A place where a module calls the host.
#[derive(Clone, Copy, Debug)]
pub struct HostCall {
    /// The function's name.
    pub name: &'static str,
    /// The line of the call.
    pub at: Location,
}

/// For each function of a [valid](crate::validate) module, the first call that it or a callee makes.
pub(crate) fn first_calls(module: &Module) -> Vec<Option<HostCall>> {
    let mut first = vec![None; module.functions.len()];
    for id in module.callees_first() {
        module.function(id).body.walk(&mut |statement| {
            first[id.index()] = first[id.index()].or(match statement.inst {
                Inst::Host { function: called, .. } => {
                    function(called).map(|called| HostCall { name: called.name, at: statement.at })
                }
                Inst::Call { function, .. } => first[function.index()],
                _ => None,
            });
        });
    }
    first
}

/// The first call of the host that a thread could make.
pub fn first_call(module: &Module) -> Option<HostCall> {
    first_calls(module)[module.entry.index()]
}
