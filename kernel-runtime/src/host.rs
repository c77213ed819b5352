//! Values and slices in the host's memory, with their element type erased.
//!
//! A launch handles arguments of many types in one loop, and is compiled once, not for each kernel.

use crate::{Device, Error, Result, headroom};
use anykern_core::types::{DataType, DeviceType, Layout};
use std::alloc;
use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::slice;

/// What the runtime knows of a [`DeviceType`].
pub(crate) struct ElementType {
    pub(crate) id: TypeId,
    pub(crate) name: fn() -> &'static str,
    pub(crate) layout: Layout,
    host_size: usize,
    pub(crate) describe: fn() -> DataType,
    encode: unsafe fn(*mut u8, Run, &mut [u8]),
    decode: unsafe fn(*mut u8, Run, &[u8]) -> Result<()>,
}

impl ElementType {
    pub(crate) fn of<T: DeviceType>() -> &'static ElementType {
        const {
            &ElementType {
                id: TypeId::of::<T>(),
                name: type_name::<T>,
                layout: T::LAYOUT,
                host_size: size_of::<T>(),
                describe: DataType::of::<T>,
                encode: encode::<T>,
                decode: decode::<T>,
            }
        }
    }
}

/// Elements at even distances, which follow one another in row-major order.
#[derive(Clone, Copy)]
struct Run {
    /// The row-major position of the first.
    index: usize,
    len: usize,
    /// In elements, from the start of the array.
    offset: isize,
    stride: isize,
}

impl Run {
    fn element<T>(self, start: *mut u8, nth: usize) -> *mut T {
        start.cast::<T>().wrapping_offset(self.offset + nth as isize * self.stride)
    }
}

/// # Safety
/// The run must be of live elements of `T`.
unsafe fn encode<T: DeviceType>(start: *mut u8, run: Run, bytes: &mut [u8]) {
    for nth in 0..run.len {
        // SAFETY: the caller's promise.
        unsafe { &*run.element::<T>(start, nth) }.__encode(&mut bytes[nth * T::LAYOUT.size..]);
    }
}

/// # Safety
/// The run must be of room for elements of `T`, which nobody else uses.
unsafe fn decode<T: DeviceType>(start: *mut u8, run: Run, bytes: &[u8]) -> Result<()> {
    for nth in 0..run.len {
        let value = decode_one::<T>(&bytes[nth * T::LAYOUT.size..], run.index + nth)?;
        // SAFETY: the caller's promise.
        unsafe { run.element::<T>(start, nth).write(value) };
    }
    Ok(())
}

/// Reads the value at the start of `bytes`, which is element `index` of its array.
pub fn decode_one<T: DeviceType>(bytes: &[u8], index: usize) -> Result<T> {
    T::__decode(bytes).ok_or_else(|| Error::InvalidValue { ty: type_name::<T>(), index })
}

/// A `&[T]` or a `&mut [T]`, or another library's borrow of an array.
pub(crate) struct HostSlice<'a> {
    start: *mut u8,
    len: usize,
    /// None for a single row.
    shape: Option<&'a [usize]>,
    /// In elements. None if they follow one another in row-major order.
    strides: Option<&'a [isize]>,
    element: &'static ElementType,
    writable: bool,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: a `DeviceType` is `Send` and `Sync`, and the one method that writes through a shared
// reference leaves it to its caller to keep others away.
unsafe impl Sync for HostSlice<'_> {}

impl<'a> HostSlice<'a> {
    pub(crate) fn new<T: DeviceType>(values: &'a [T]) -> Self {
        HostSlice::from_raw(values.as_ptr().cast_mut(), values.len(), false)
    }

    pub(crate) fn new_mut<T: DeviceType>(values: &'a mut [T]) -> Self {
        HostSlice::from_raw(values.as_mut_ptr(), values.len(), true)
    }

    fn from_raw<T: DeviceType>(start: *mut T, len: usize, writable: bool) -> Self {
        let element = ElementType::of::<T>();
        HostSlice {
            start: start.cast(),
            len,
            shape: None,
            strides: None,
            element,
            writable,
            borrow: PhantomData,
        }
    }

    /// # Safety
    /// These must describe elements that are borrowed for `'a`. If they are `writable`, the borrow
    /// must be mutable, and no two of them may be in one place.
    #[cfg(feature = "ndarray")]
    pub(crate) unsafe fn strided<T: DeviceType>(
        start: *mut T,
        shape: &'a [usize],
        strides: Option<&'a [isize]>,
        writable: bool,
    ) -> Self {
        let dense = HostSlice::from_raw(start, shape.iter().product(), writable);
        HostSlice { shape: Some(shape), strides, ..dense }
    }

    pub(crate) fn with_shape(self, shape: &'a [usize]) -> Self {
        assert_eq!(shape.iter().product::<usize>(), self.len);
        HostSlice { shape: Some(shape), ..self }
    }

    pub(crate) fn is_strided(&self) -> bool {
        self.strides.is_some()
    }

    /// Keeps only the elements of this shape from `first` on. With strides, those must be all.
    pub(crate) fn keep(&mut self, first: usize, shape: &'a [usize]) {
        let len: usize = shape.iter().product();
        assert!(first <= self.len && len <= self.len - first);
        assert!(!self.is_strided() || self.shape() == shape);
        self.start = self.start.wrapping_add(first * self.element.host_size);
        (self.len, self.shape) = (len, Some(shape));
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn shape(&self) -> &[usize] {
        self.shape.unwrap_or(slice::from_ref(&self.len))
    }

    pub(crate) fn element(&self) -> &'static ElementType {
        self.element
    }

    /// Where its first element is.
    pub(crate) fn address(&self) -> usize {
        self.start.addr()
    }

    /// The size on a device, which may be more than on the host.
    pub(crate) fn device_size(&self) -> u64 {
        (self.len as u64).saturating_mul(self.element.layout.size as u64)
    }

    /// The address, if a kernel can use the elements where they are.
    pub(crate) fn in_place(&self) -> Option<*mut u8> {
        (self.element.layout.host && self.strides.is_none()).then_some(self.start)
    }

    /// Whether the host's bytes are the device's, and all of them are initialised.
    pub(crate) fn is_plain(&self) -> bool {
        self.in_place().is_some() && !self.element.layout.padded
    }

    /// The bytes of some elements, as a device stores them. `room` serves for a conversion.
    pub(crate) fn bytes<'b>(&'b self, range: Range<usize>, room: &'b mut Vec<u8>) -> &'b [u8] {
        let (start, size) = self.bytes_at(&range);
        if self.is_plain() {
            // SAFETY: the elements are borrowed, and a plain type has no uninitialised bytes.
            return unsafe { slice::from_raw_parts(start, size) };
        }
        room.clear();
        room.resize(size, 0);
        self.encode(range, room);
        room
    }

    /// Sets some elements to what `fill` writes, as a device stores them. It stops at the first
    /// invalid one.
    ///
    /// # Safety
    /// Nothing else may use these elements meanwhile.
    pub(crate) unsafe fn set_bytes(
        &self,
        range: Range<usize>,
        room: &mut Vec<u8>,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        assert!(self.writable);
        let (start, size) = self.bytes_at(&range);
        if self.is_plain() {
            // SAFETY: the elements are borrowed mutably, and any bytes are a value of a plain type.
            return fill(unsafe { slice::from_raw_parts_mut(start, size) });
        }
        room.resize(size, 0);
        fill(room)?;
        // SAFETY: `element` is the type of the mutably borrowed array, which has that run.
        let decode = |(run, at)| unsafe { (self.element.decode)(self.start, run, &room[at..]) };
        self.runs(range).try_for_each(decode)
    }

    /// The address of some elements if they are plain, and their size on a device.
    fn bytes_at(&self, range: &Range<usize>) -> (*mut u8, usize) {
        assert!(range.start <= range.end && range.end <= self.len);
        let size = self.element.layout.size;
        (self.start.wrapping_add(range.start * size), range.len() * size)
    }

    /// Writes some elements to the start of `bytes`, as a device stores them.
    pub(crate) fn encode(&self, range: Range<usize>, bytes: &mut [u8]) {
        for (run, at) in self.runs(range) {
            // SAFETY: `element` is the type of the borrowed array, which has that run.
            unsafe { (self.element.encode)(self.start, run, &mut bytes[at..]) }
        }
    }

    /// The runs that make up a range of elements, each with where its bytes start among theirs.
    fn runs(&self, range: Range<usize>) -> impl Iterator<Item = (Run, usize)> {
        assert!(range.end <= self.len);
        let (shape, strides) = match self.strides {
            Some(strides) => (self.shape(), strides),
            None => (slice::from_ref(&self.len), &[1][..]),
        };
        let mut index = range.start;
        std::iter::from_fn(move || {
            let (&width, &stride) =
                shape.last().zip(strides.last()).filter(|_| index < range.end)?;
            let (mut offset, mut rest) = (0, index);
            for (extent, stride) in shape.iter().zip(strides).rev() {
                offset += (rest % extent) as isize * stride;
                rest /= extent;
            }
            let len = (width - index % width).min(range.end - index);
            let run = Run { index, len, offset, stride };
            index += len;
            Some((run, (run.index - range.start) * self.element.layout.size))
        })
    }
}

/// Makes a `Vec` whose elements `fill` sets. Running out of memory is an error.
///
/// # Safety
/// `fill` must not read elements through [`HostSlice::encode`], and must set all of them if it
/// succeeds.
pub(crate) unsafe fn filled_vec<T: DeviceType>(
    device: &Device,
    len: usize,
    fill: impl FnOnce(HostSlice<'_>) -> Result<()>,
) -> Result<Vec<T>> {
    let mut values = device.making_room(|| zeroed_room::<T>(len))?;
    fill(HostSlice::from_raw(values.as_mut_ptr(), len, true))?;
    // SAFETY: `fill` has set every element.
    unsafe { values.set_len(len) };
    Ok(values)
}

/// An empty `Vec` with room for `len` elements. Zeroed, the room can be handed out as bytes.
fn zeroed_room<T>(len: usize) -> Result<Vec<T>> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    let out_of_memory = || Error::OutOfMemory { bytes: Some(bytes) };
    let layout = alloc::Layout::array::<T>(len).map_err(|_| out_of_memory())?;
    if bytes == 0 {
        return Ok(Vec::new());
    } else if bytes >= headroom::STRIDE && !headroom::fits(bytes) {
        return Err(out_of_memory());
    }
    // SAFETY: the size is not zero.
    let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or_else(out_of_memory)?;
    // SAFETY: the global allocator gave this room for `len` elements.
    Ok(unsafe { Vec::from_raw_parts(start.as_ptr().cast(), 0, len) })
}
