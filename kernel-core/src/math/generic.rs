//! The functions as users call them, for either format.

use super::{double, single};
use crate::front::Operand;
use crate::lang::Float;
use anykern_macros::{builtin, device};

/// Each function calls a hidden method. On the host that is the routine of its format. In a kernel
/// it is the float method of the same name, which the lowering gives the same routine.
macro_rules! functions {
    (for $T:ident: $($(#[$doc:meta])* $name:ident $hidden:ident($x:ident $(, $y:ident: $ty:ty)?) -> $result:ty;)*) => {
        /// A supertrait of [`Float`].
        #[allow(missing_docs, reason = "each method is the function of that name")]
        pub trait Routines<$T>: RoutineMethods<$T> {
            $(#[doc(hidden)] fn $hidden(self $(, $y: $ty)?) -> $result;)*
        }

        #[builtin]
        #[allow(missing_docs, reason = "these are the stubs of `Routines`")]
        pub trait RoutineMethods<$T>: Sized + Operand {
            $(#[doc(hidden)] fn $hidden(self $(, $y: $ty)?) -> $result { self.$name($($y)?) })*
        }

        functions!(@impl $T = f32, single: $($name $hidden($($y: $ty)?) -> $result;)*);
        functions!(@impl $T = f64, double: $($name $hidden($($y: $ty)?) -> $result;)*);

        $(
            $(#[$doc])*
            #[device]
            pub fn $name<$T: Float>($x: $T $(, $y: $ty)?) -> $result {
                $x.$hidden($($y)?)
            }
        )*
    };
    (@impl $T:ident = $real:ty, $format:ident: $($name:ident $hidden:ident($($y:ident: $ty:ty)?) -> $result:ty;)*) => {
        const _: () = {
            type $T = $real;

            impl RoutineMethods<$T> for $T {}

            impl Routines<$T> for $T {
                $(fn $hidden(self $(, $y: $ty)?) -> $result {
                    $format::$name(self $(, $y)?)
                })*
            }
        };
    };
}

functions! {
    for T:
    /// eˣ.
    exp __exp(x) -> T;
    /// 2ˣ.
    exp2 __exp2(x) -> T;
    /// eˣ − 1, which keeps its precision near zero.
    exp_m1 __exp_m1(x) -> T;
    /// The natural logarithm.
    ln __ln(x) -> T;
    /// ln(1 + x), which keeps its precision near zero.
    ln_1p __ln_1p(x) -> T;
    /// The logarithm to base 2.
    log2 __log2(x) -> T;
    /// The logarithm to base 10.
    log10 __log10(x) -> T;
    /// The logarithm to any base.
    log __log(x, base: T) -> T;
    /// x to the power y.
    powf __powf(x, y: T) -> T;
    /// x to the power n.
    powi __powi(x, n: i32) -> T;
    /// The cube root.
    cbrt __cbrt(x) -> T;
    /// √(x² + y²), with no overflow or underflow on the way.
    hypot __hypot(x, y: T) -> T;
    /// The sine of an angle in radians.
    sin __sin(x) -> T;
    /// The cosine of an angle in radians.
    cos __cos(x) -> T;
    /// The sine and the cosine, for little more than the cost of one.
    sin_cos __sin_cos(x) -> (T, T);
    /// The tangent of an angle in radians.
    tan __tan(x) -> T;
    /// The arcsine, in radians.
    asin __asin(x) -> T;
    /// The arccosine, in radians.
    acos __acos(x) -> T;
    /// The arctangent, in radians.
    atan __atan(x) -> T;
    /// The angle of the point (x, y), in radians from −π to π.
    atan2 __atan2(y, x: T) -> T;
    /// The hyperbolic sine.
    sinh __sinh(x) -> T;
    /// The hyperbolic cosine.
    cosh __cosh(x) -> T;
    /// The hyperbolic tangent.
    tanh __tanh(x) -> T;
    /// The inverse hyperbolic sine.
    asinh __asinh(x) -> T;
    /// The inverse hyperbolic cosine.
    acosh __acosh(x) -> T;
    /// The inverse hyperbolic tangent.
    atanh __atanh(x) -> T;
    /// The error function.
    erf __erf(x) -> T;
    /// 1 − erf x, which keeps its precision where erf x is near 1.
    erfc __erfc(x) -> T;
    /// Γ(x). It is NaN at the negative integers.
    gamma __gamma(x) -> T;
    /// ln |Γ(x)|. It is +∞ at zero and the negative integers.
    ln_gamma __ln_gamma(x) -> T;
}
