//! Trees as bytes. One static string costs rustc far less than the calls that would build a tree.

use std::rc::Rc;

/// A part of a tree. The encoding is private to one version of these crates.
pub trait Encode: Sized {
    /// Appends the encoding.
    fn encode(&self, out: &mut Vec<u8>);

    /// Reads from the start of `bytes` and advances it. Fails on bytes that `encode` did not write.
    fn decode(bytes: &mut &[u8]) -> Option<Self>;
}

impl Encode for u64 {
    fn encode(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = *bytes.split_off_first()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }
}

impl Encode for u32 {
    fn encode(&self, out: &mut Vec<u8>) {
        u64::from(*self).encode(out);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        u64::decode(bytes)?.try_into().ok()
    }
}

impl Encode for bool {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some(*bytes.split_off_first()? != 0)
    }
}

impl Encode for String {
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u64).encode(out);
        out.extend(self.as_bytes());
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let len = u32::decode(bytes)? as usize;
        String::from_utf8(bytes.split_off(..len)?.to_vec()).ok()
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u64).encode(out);
        self.iter().for_each(|element| element.encode(out));
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        (0..u32::decode(bytes)?).map(|_| T::decode(bytes)).collect()
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.is_some().encode(out);
        self.iter().for_each(|value| value.encode(out));
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        if bool::decode(bytes)? { T::decode(bytes).map(Some) } else { Some(None) }
    }
}

impl<A: Encode, B: Encode> Encode for (A, B) {
    fn encode(&self, out: &mut Vec<u8>) {
        self.0.encode(out);
        self.1.encode(out);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::decode(bytes)?, B::decode(bytes)?))
    }
}

macro_rules! pointers {
    ($($pointer:ident)*) => {$(
        impl<T: Encode> Encode for $pointer<T> {
            fn encode(&self, out: &mut Vec<u8>) {
                T::encode(self, out);
            }

            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                T::decode(bytes).map($pointer::new)
            }
        }
    )*};
}
pointers!(Box Rc);

/// Declares public structs and enums together with their encoding.
macro_rules! nodes {
    () => {};
    ($(#[$meta:meta])* struct $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $ty:ty),* $(,)?
    } $($rest:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name { $($(#[$field_meta])* pub $field: $ty),* }

        impl Encode for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                $(self.$field.encode(out);)*
            }

            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: Encode::decode(bytes)?),* })
            }
        }

        nodes!($($rest)*);
    };
    ($(#[$meta:meta])* enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident $({ $($field:ident: $ty:ty),* $(,)? })?),* $(,)?
    } $($rest:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name { $($(#[$variant_meta])* $variant $({ $($field: $ty),* })?),* }

        const _: () = {
            enum Tag { $($variant),* }

            impl Encode for $name {
                fn encode(&self, out: &mut Vec<u8>) {
                    match self {$(
                        $name::$variant $({ $($field),* })? => {
                            out.push(Tag::$variant as u8);
                            $($($field.encode(out);)*)?
                        }
                    )*}
                }

                fn decode(bytes: &mut &[u8]) -> Option<Self> {
                    let tag = *bytes.split_off_first()?;
                    $(if tag == Tag::$variant as u8 {
                        return Some($name::$variant $({ $($field: Encode::decode(bytes)?),* })?);
                    })*
                    None
                }
            }
        };

        nodes!($($rest)*);
    };
}
pub(crate) use nodes;
