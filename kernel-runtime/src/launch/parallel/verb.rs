//! What becomes of the values of a loop's body.

use super::Kind;
use crate::{Argument, Launch, Number, Result, Summable};
use anykern_core::front::Datum;
use anykern_core::kernel::KernelSource;
use anykern_core::types::{DataType, Primitive};
use std::marker::PhantomData;

/// Marks the [`Kind`] of a body's value, which goes to the [`Verb`] `V`.
pub struct ResultFor<V>(PhantomData<V>);

/// What is done with the values of a loop's body, which are `R`s.
pub trait Verb<R>: 'static {
    /// The description of `R`.
    fn result() -> DataType;

    /// What an iteration gives that ends in `continue`.
    fn skipped() -> Option<Datum>;

    /// Launches the kernel.
    #[track_caller]
    fn apply<K: KernelSource>(launch: &Launch, arguments: &mut [Argument<'_>]) -> Result<R>;
}

/// Nothing is.
pub struct Run;

impl Run {
    /// The type of the body.
    pub fn kind() -> Kind<(), ResultFor<Run>> {
        Kind::NEW
    }
}

impl Verb<()> for Run {
    fn result() -> DataType {
        DataType::of::<()>()
    }

    fn skipped() -> Option<Datum> {
        None
    }

    fn apply<K: KernelSource>(launch: &Launch, arguments: &mut [Argument<'_>]) -> Result<()> {
        launch.run::<K>(arguments)
    }
}

macro_rules! reductions {
    ($($name:ident: $bound:ident, $method:ident, $skipped:expr;)*) => {$(
        #[doc = concat!("`", stringify!($method), "` is.")]
        pub struct $name;

        impl $name {
            /// The type of the body, which is still open.
            pub fn kind<R>() -> Kind<R, ResultFor<$name>> {
                Kind::NEW
            }
        }

        impl<R: $bound> Verb<R> for $name {
            fn result() -> DataType {
                DataType::of::<R>()
            }

            fn skipped() -> Option<Datum> {
                R::__decode(&vec![0; R::LAYOUT.size]).map(|zero| zero.__datum()).map($skipped)
            }

            fn apply<K: KernelSource>(launch: &Launch, arguments: &mut [Argument<'_>]) -> Result<R> {
                launch.$method::<K, R>(arguments)
            }
        }
    )*};
}

reductions! {
    Sum: Summable, sum, |zero| zero;
    Min: Number, min, |zero| passed_over(zero, true);
    Max: Number, max, |zero| passed_over(zero, false);
}

/// The number of this one's type that a minimum, or else a maximum, takes no notice of.
fn passed_over(number: Datum, by_minimum: bool) -> Datum {
    let Datum::Primitive(ty, _) = number else { return number };
    let greatest = u64::MAX >> (64 - ty.bits() + u32::from(ty.is_signed()));
    let bits = match ty {
        Primitive::F32 => f32::NAN.to_bits().into(),
        Primitive::F64 => f64::NAN.to_bits(),
        _ if by_minimum => greatest,
        _ => ty.extend(!greatest),
    };
    Datum::Primitive(ty, bits)
}
