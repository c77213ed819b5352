//! What the expansion of `parallel!` refers to.
//!
//! A loop has two kernels, and a launch needs one. Where each array that is indexed only by the
//! loop's own indices covers their ranges, it is cut to those, and the kernel is the one that `&T`
//! and `&mut T` parameters would give. Otherwise the kernel takes whole arrays, and checks indices.

mod axis;
mod capture;
mod verb;

pub use axis::Axis;
pub use capture::{Atomically, Axes, ByType, Changed, Flat, LendMut, LendShared, any, array};
pub use verb::{Max, Min, Run, Sum};

use super::argument::Role;
use crate::array::Place;
use crate::buffer::Region;
use crate::kernel::Prepared;
use crate::shape::{self, Extents};
use crate::{Argument, Error, Launch, Result};
use anykern_core::front::{self, Callee, Datum, KernelDefinition};
use anykern_core::kernel::{Kernel, KernelSource, Parameter, Passing, Rejection};
use anykern_core::lower::{self, Counter, Nest, Options};
use anykern_core::types::DataType;
use axis::{Extent, Index};
use capture::{Passed, PassedAs};
use std::any::type_name;
use std::marker::PhantomData;
use verb::{ResultFor, Verb};

/// Has no size, and carries the type `Seen` into the body. `Of` says what has that type.
pub struct Kind<Seen, Of>(PhantomData<fn() -> (Seen, Of)>);

impl<Seen, Of> Clone for Kind<Seen, Of> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Seen, Of> Copy for Kind<Seen, Of> {}

impl<Seen, Of> Kind<Seen, Of> {
    const NEW: Self = Kind(PhantomData);

    /// For code that never runs.
    pub fn value(self) -> Seen {
        front::never()
    }

    /// Gives a variable this type.
    pub fn is_of(self, _: &Seen) {}
}

/// Whether each iteration uses only its own element of an array.
#[derive(Clone, Copy, PartialEq)]
pub enum Own {
    /// It may use any.
    No,
    /// Yes, but the body needs the whole array all the same.
    InWhole,
    /// The next one of a flat array.
    Flat,
    /// The one at the loop's indices.
    Shaped,
}

/// A capture, as the lowering needs it.
pub struct Capture {
    parameter: Parameter,
    seen_as: &'static str,
    own: Own,
}

impl<Seen, P: Passed> Kind<Seen, PassedAs<P>> {
    /// Forgets the type.
    pub fn describe(self, name: &str, own: Own) -> Capture {
        let ((ty, passing), name) = (P::described(), name.to_owned());
        Capture { parameter: Parameter { name, ty, passing }, seen_as: type_name::<Seen>(), own }
    }
}

impl<I: Index> Kind<I, Counter> {
    /// Forgets the type. Gives the parameter that brings the start, unless that is known.
    pub fn describe(self, start: Option<u64>) -> (Counter, Option<Parameter>) {
        let range = front::parameter::<(I, usize)>("range", Passing::Value);
        (Counter { ty: I::PRIMITIVE, start }, range.filter(|_| start.is_none()))
    }
}

/// All that is known of a loop before it runs.
pub struct Body {
    /// Takes the captures, the indices, and in a reduction what `continue` gives.
    pub callee: Callee,
    /// In the order of the launch's first arguments.
    pub captures: Vec<Capture>,
    /// The slowest first.
    pub counters: Vec<(Counter, Option<Parameter>)>,
    /// As in `#[kernel(fast_math)]`.
    pub fast_math: bool,
}

/// The kernel of the loop that a closure of type `F` describes, on arrays that are `CUT` or whole.
/// Only [`launch`] names it.
struct Loop<F, R, V, const CUT: bool>(PhantomData<(F, R, V)>);

impl<F, R: 'static, V: Verb<R>, const CUT: bool> Loop<F, R, V, CUT>
where
    F: Fn() -> Body + Copy + Send + 'static,
{
    fn body() -> Body {
        const {
            assert!(
                size_of::<F>() == 0,
                "in a parallel loop, a name with a capital is a constant; give the variable a lower-case name"
            )
        };
        // SAFETY: `F` has no size, and `launch` has been given one, which may be copied and sent.
        let describe: F = unsafe { std::mem::zeroed() };
        describe()
    }

    fn describe() -> (KernelDefinition, Nest) {
        define(Self::body(), || Self::body().callee, V::result(), V::skipped(), CUT)
    }
}

// SAFETY: the lowering checks every index but those of own elements, whose arrays `Call` compares
// with the grid, and it marks each argument that is stored to as written.
unsafe impl<F, R: 'static, V: Verb<R>, const CUT: bool> KernelSource for Loop<F, R, V, CUT>
where
    F: Fn() -> Body + Copy + Send + 'static,
{
    fn lower() -> Result<Kernel, Rejection> {
        lower::nest(Self::describe, Options::RELEASE)
    }

    fn lower_with_overflow_checks() -> Result<Kernel, Rejection> {
        lower::nest(Self::describe, Options::DEBUG)
    }
}

fn define(
    body: Body,
    function: fn() -> Callee,
    result: DataType,
    skipped: Option<Datum>,
    is_cut: bool,
) -> (KernelDefinition, Nest) {
    let Body { captures, counters, fast_math, .. } = body;
    let capture = |Capture { mut parameter, seen_as, own }| {
        let mut is_element = false;
        if let Passing::Slice { written } | Passing::View { written, .. } = parameter.passing
            && matches!(own, Own::Flat | Own::Shaped)
            && is_cut
        {
            (parameter.passing, is_element) = (Passing::Element { written }, true);
        }
        (Some(parameter), lower::Capture { seen_as, is_element, is_disjoint: own != Own::No })
    };
    let (mut parameters, captures): (Vec<_>, _) = captures.into_iter().map(capture).unzip();
    let (counters, ranges): (_, Vec<_>) = counters.into_iter().unzip();
    parameters.extend(ranges.into_iter().filter(Option::is_some));
    (
        KernelDefinition { function, parameters, result, fast_math },
        Nest { captures, counters, skipped },
    )
}

/// Runs a loop.
#[track_caller]
pub fn launch<F, R: 'static, V: Verb<R>, const AXES: usize, const N: usize>(
    launch: Launch,
    axes: [Extent; AXES],
    arguments: [(Argument<'_>, Own); N],
    _: Kind<R, ResultFor<V>>,
    _: F,
) -> Result<R>
where
    F: Fn() -> Body + Copy + Send + 'static,
{
    let grid = grid(&axes)?;
    let launch = Launch { grid: Some(grid.clone()), ..launch };
    let owns: [Own; N] = std::array::from_fn(|position| arguments[position].1);
    let mut arguments = arguments.map(|(argument, _)| argument);
    if cut(&mut arguments, &owns, &axes, &grid) {
        settle_roles(&mut arguments, Prepared::of::<Loop<F, R, V, true>>()?);
        V::apply::<Loop<F, R, V, true>>(&launch, &mut arguments)
    } else {
        settle_roles(&mut arguments, Prepared::of::<Loop<F, R, V, false>>()?);
        V::apply::<Loop<F, R, V, false>>(&launch, &mut arguments)
    }
}

fn grid(axes: &[Extent]) -> Result<Extents> {
    let grid: Extents = axes.iter().map(Extent::len).collect::<Result<_>>()?;
    let threads = shape::count(&grid)?;
    match axes.iter().zip(&grid).find_map(|(axis, &len)| axis.race.filter(|_| len > 1)) {
        Some([kernel, message]) if threads > 0 => {
            Err(Error::Race { kernel: kernel.into(), message: message.into() })
        }
        _ => Ok(grid),
    }
}

/// Leaves of each array of own elements just those, in the grid's shape, if all have them in a row.
fn cut<'a>(
    arguments: &mut [Argument<'a>],
    owns: &[Own],
    axes: &[Extent],
    grid: &'a [usize],
) -> bool {
    let starts_at_zero = axes.iter().all(|axis| axis.start == 0);
    let part = |place: &Place<'a>, own: Own| {
        let (first, len) = (usize::try_from(axes[0].start).ok()?, grid.iter().product::<usize>());
        let fits = match own {
            Own::Shaped if grid.len() > 1 => starts_at_zero && place.shape() == grid,
            Own::Shaped if place.shape().len() != 1 => false,
            _ => first.checked_add(len)? <= place.len(),
        };
        let is_dense = !matches!(place, Place::Host(slice) if slice.is_strided());
        (fits && (is_dense || first == 0 && place.shape() == grid)).then_some(first)
    };
    let is_own = |argument: &Argument<'_>, own: Own| {
        argument.role != Role::Value && matches!(own, Own::Flat | Own::Shaped)
    };
    let mut all = arguments.iter().zip(owns);
    if all.any(|(argument, &own)| is_own(argument, own) && part(&argument.place, own).is_none()) {
        return false;
    }
    for (argument, &own) in arguments.iter_mut().zip(owns) {
        let first = part(&argument.place, own).filter(|_| is_own(argument, own));
        match (&mut argument.place, first) {
            (_, None) => {}
            (Place::Host(slice), Some(first)) => slice.keep(first, grid),
            (Place::Device(region), Some(first)) => {
                let offset = region.offset + (first * region.element.layout.size) as u64;
                *region = Region { offset, shape: grid, ..*region };
            }
        }
    }
    true
}

/// Spares the arrays that the body could write, but does not, their way back from the device.
fn settle_roles(arguments: &mut [Argument<'_>], kernel: &Prepared) {
    for (argument, parameter) in arguments.iter_mut().zip(&kernel.signature().arguments) {
        if let Passing::Element { written: false }
        | Passing::Slice { written: false }
        | Passing::View { written: false, .. } = parameter.passing
        {
            argument.role = Role::Read;
        }
    }
}
