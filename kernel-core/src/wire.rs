//! Compact bytes for the IR and for bundles. Users store these, so no encoding may ever change.
//!
//! Numbers are LEB128. A list is its length and its items, an option is a list of at most one, a
//! struct is its fields, and an enum is the number that it is given here and its fields.

use std::sync::Arc;

pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    /// The number of open [nested](Reader::nested) items.
    depth: u32,
    /// What is left for tables that take no bytes here.
    allowance: usize,
}

impl<'a> Reader<'a> {
    /// Reads all of `bytes`. It fails with the number of them that it had read by then.
    pub(crate) fn whole<T: Encoded>(bytes: &'a [u8]) -> Result<T, usize> {
        let mut reader = Reader { bytes, depth: 0, allowance: (1 << 16) + bytes.len() };
        let value = T::take(&mut reader).filter(|_| reader.bytes.is_empty());
        value.ok_or(bytes.len() - reader.bytes.len())
    }

    /// Reads an item that may hold others of its kind. Damaged bytes must not overflow the stack.
    pub(crate) fn nested<T>(
        &mut self,
        max_depth: u32,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= max_depth)?;
        let item = read(self);
        self.depth -= 1;
        item
    }

    /// Reads the size of a table whose entries are not stored. Damaged bytes must not make it huge.
    pub(crate) fn table_size(&mut self) -> Option<usize> {
        let size = usize::take(self)?;
        self.allowance = self.allowance.checked_sub(size)?;
        Some(size)
    }
}

pub(crate) trait Encoded: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(from: &mut Reader<'_>) -> Option<Self>;

    fn put_all(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.put(out));
    }

    /// Each item takes a byte or more, so a false count ends with the bytes.
    fn take_many(count: usize, from: &mut Reader<'_>) -> Option<Vec<Self>> {
        (0..count).map(|_| Self::take(from)).collect()
    }
}

impl Encoded for u8 {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        from.bytes.split_off_first().copied()
    }

    fn put_all(items: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(items);
    }

    fn take_many(count: usize, from: &mut Reader<'_>) -> Option<Vec<u8>> {
        from.bytes.split_off(..count).map(<[u8]>::to_vec)
    }
}

impl Encoded for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = u8::take(from)?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }
}

impl<T: Encoded> Encoded for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        T::put_all(self, out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        T::take_many(usize::take(from)?, from)
    }
}

impl<T: Encoded> Encoded for Arc<[T]> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        T::put_all(self, out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        Vec::<T>::take(from).map(Arc::from)
    }
}

impl<T: Encoded> Encoded for [T; 3] {
    fn put(&self, out: &mut Vec<u8>) {
        T::put_all(self, out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        Some([T::take(from)?, T::take(from)?, T::take(from)?])
    }
}

impl<T: Encoded> Encoded for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        T::put_all(self.as_slice(), out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        if bool::take(from)? { T::take(from).map(Some) } else { Some(None) }
    }
}

impl<A: Encoded, B: Encoded> Encoded for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        Some((A::take(from)?, B::take(from)?))
    }
}

/// Encodes a type as another one.
macro_rules! encode_as {
    ($($ty:ty: $wire:ty, |$this:pat_param| $to:expr, |$read:pat_param| $from:expr;)*) => {$(
        impl $crate::wire::Encoded for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                let $this = self;
                <$wire as $crate::wire::Encoded>::put(&$to, out);
            }

            fn take(from: &mut $crate::wire::Reader<'_>) -> Option<Self> {
                let $read = <$wire as $crate::wire::Encoded>::take(from)?;
                $from
            }
        }
    )*};
}
pub(crate) use encode_as;

encode_as! {
    u32: u64, |&n| n.into(), |n| n.try_into().ok();
    usize: u64, |&n| n as u64, |n| n.try_into().ok();
    bool: u8, |&flag| flag.into(), |n| (n < 2).then_some(n == 1);
    String: Vec<u8>, |text| text.as_bytes().to_vec(), |bytes| String::from_utf8(bytes).ok();
}

macro_rules! encode_structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl $crate::wire::Encoded for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::wire::Encoded::put(&self.$field, out);)*
            }

            fn take(from: &mut $crate::wire::Reader<'_>) -> Option<Self> {
                Some($ty { $($field: $crate::wire::Encoded::take(from)?),* })
            }
        }
    )*};
}
pub(crate) use encode_structs;

/// Each variant has its number, and its fields named as in a pattern. A number is never reused.
macro_rules! encode_enums {
    ($($ty:ident:
        $($tag:literal $variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),*;
    )*) => {$(
        impl $crate::wire::Encoded for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                match self {$(
                    $ty::$variant $(($($item),*))? $({ $($field),* })? => {
                        out.push($tag);
                        $($($crate::wire::Encoded::put($item, out);)*)?
                        $($($crate::wire::Encoded::put($field, out);)*)?
                    }
                )*}
            }

            fn take(from: &mut $crate::wire::Reader<'_>) -> Option<Self> {
                match <u8 as $crate::wire::Encoded>::take(from)? {
                    $($tag => {
                        $($(let $item = $crate::wire::Encoded::take(from)?;)*)?
                        $($(let $field = $crate::wire::Encoded::take(from)?;)*)?
                        Some($ty::$variant $(($($item),*))? $({ $($field),* })?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
}
pub(crate) use encode_enums;
