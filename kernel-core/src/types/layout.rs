//! Sizes and offsets on the device, computed at compile time.

/// How a [`DeviceType`](super::DeviceType) is stored on every device.
///
/// Numbers and their aggregates keep the host's layout. Any other struct has its fields in order,
/// as in C. An enum is a `u32` that holds the variant's position, then the fields of each variant
/// in turn. Variants do not overlap, so every cell has one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// In bytes, a multiple of `align`.
    pub size: usize,
    /// In bytes.
    pub align: usize,
    /// Whether this is also the host's layout, and every bit pattern is a value.
    pub host: bool,
    /// Whether some bytes belong to no field. On the host those may be uninitialised.
    pub padded: bool,
}

impl Layout {
    /// The layout of `bool`.
    pub const BOOL: Layout = Layout { size: 1, align: 1, host: false, padded: false };

    /// The layout of an enum's tag.
    pub const TAG: Layout = Layout { size: 4, align: 4, host: false, padded: false };

    /// The layout of a number that takes `size` bytes on the device and is a `T` on the host.
    pub const fn number<T>(size: usize) -> Layout {
        let host = size_of::<T>() == size && align_of::<T>() == size;
        Layout { size, align: size, host: host && cfg!(target_endian = "little"), padded: false }
    }

    /// The layout of `len` of these.
    pub const fn array(self, len: usize) -> Layout {
        Layout { size: self.size * len, ..self }
    }

    /// The layout of the struct or tuple `T` and the offsets of its fields, given the layout of
    /// each field and its offset on the host.
    pub const fn of_struct<T, const N: usize>(
        fields: [Layout; N],
        host_offsets: [usize; N],
    ) -> (Layout, [usize; N]) {
        let (mut i, mut filled) = (0, 0);
        let mut padded = false;
        while i < N {
            let field = fields[i];
            // `repr(packed)` can misalign a field, and no device can load that.
            let aligned =
                host_offsets[i].is_multiple_of(field.align) && align_of::<T>() >= field.align;
            if !field.host || !aligned {
                return Layout::in_order(fields);
            }
            filled += field.size;
            padded |= field.padded;
            i += 1;
        }
        let size = size_of::<T>();
        let padded = padded || filled != size;
        (Layout { size, align: align_of::<T>(), host: true, padded }, host_offsets)
    }

    /// The layout and offsets of fields that follow one another.
    pub const fn in_order<const N: usize>(fields: [Layout; N]) -> (Layout, [usize; N]) {
        let mut offsets = [0; N];
        let (mut i, mut end, mut align) = (0, 0usize, 1);
        while i < N {
            offsets[i] = end.next_multiple_of(fields[i].align);
            end = offsets[i] + fields[i].size;
            if fields[i].align > align {
                align = fields[i].align;
            }
            i += 1;
        }
        (Layout { size: end.next_multiple_of(align), align, host: false, padded: true }, offsets)
    }
}
