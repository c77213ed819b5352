//! The impls by which kernels reach the operators and conversions of other crates' types.

/// Implements the twin of one of core's traits. The lowering does the work, given any constant.
macro_rules! twin {
    ([$($generics:tt)*] $key:ident<$right:ty> for $ty:ty => $callee:expr) => {
        impl<$($generics)*> $crate::front::Op<$crate::front::op::$key, $right> for $ty {
            fn callee(_: &str) -> $crate::front::Callee {
                $callee
            }
        }
    };
    ([$($generics:tt)*] $key:ident<$right:ty> for $ty:ty, given $datum:expr) => {
        twin!([$($generics)*] $key<$right> for $ty =>
            $crate::front::Callee::Builtin($crate::front::Given::Datum($datum)));
    };
    ([$($generics:tt)*] $key:ident<$right:ty> for $ty:ty) => {
        twin!([$($generics)*] $key<$right> for $ty =>
            $crate::front::Callee::Builtin($crate::front::Given::Nothing));
    };
}
