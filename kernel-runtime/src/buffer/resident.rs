//! Any array as a buffer, for the length of a call of the library.
//!
//! Such a call is many launches. A host array goes to the device once and comes back once, or is
//! used where it is if the device can do that.

use super::region::{self, Allocation, Region};
use super::{Buffer, BufferSlice, BufferSliceMut};
use crate::array::Place;
use crate::device::Staged;
use crate::host::{ElementType, HostSlice};
use crate::recording::tape;
use crate::shape::{self, Extents};
use crate::{Array, ArrayMut, Device, Error, Number, Result, ShapeOf};
use anykern_core::types::DeviceType;
use std::marker::PhantomData;
use std::sync::Arc;

/// An array on a device, whatever its rank. The borrow of the user's array lasts as long.
pub struct Resident<'a, T, const WRITTEN: bool> {
    storage: Storage<'a>,
    shape: Extents,
    element: PhantomData<T>,
}

/// An array that a call reads.
pub type Input<'a, T> = Resident<'a, T, false>;
/// An array that a call writes, and must [`finish`](Output::finish).
pub type Output<'a, T> = Resident<'a, T, true>;

enum Storage<'a> {
    Buffer(Region<'a>),
    InPlace(Arc<Allocation>),
    Copy(Arc<Allocation>, HostSlice<'a>),
}

/// The shape of any array.
pub fn shape_of<T>(array: &(impl Array<T> + ?Sized)) -> Vec<usize> {
    array.__borrow().0.shape().to_vec()
}

/// The device that holds an array, unless the host does.
pub fn home_of<T>(array: &(impl Array<T> + ?Sized)) -> Option<Device> {
    match array.__borrow().0 {
        Place::Device(region) => Some(region.device().clone()),
        Place::Host(_) => None,
    }
}

/// Where a call runs, given the name and the [home](home_of) of each of its arrays.
pub fn device_for(call: &str, arrays: &[(&str, Option<Device>)]) -> Result<Device> {
    let mut buffers = arrays.iter().filter_map(|(name, home)| Some((name, home.as_ref()?)));
    let Some((first, device)) = buffers.next() else { return Device::best() };
    match buffers.find(|&(_, home)| home != device) {
        Some((name, home)) => Err(Error::Argument {
            message: format!("`{call}`: `{first}` is on {device}, but `{name}` is on {home}"),
        }),
        None => Ok(device.clone()),
    }
}

/// A buffer for a call's own use. Its contents are unspecified.
pub fn scratch<T: DeviceType, const N: usize>(
    device: &Device,
    shape: impl ShapeOf<N>,
) -> Result<Buffer<T, N>> {
    Buffer::unspecified(device, shape::to_array(shape))
}

impl<'a> Storage<'a> {
    fn new(device: &Device, place: Place<'a>, keep_contents: bool) -> Result<Self> {
        let slice = match place {
            Place::Device(region) => return Ok(Storage::Buffer(region)),
            Place::Host(slice) => slice,
        };
        tape::refuse(format_args!("a call of the library on a host array"))?;
        let staged = Staged::buffer_for(device, &slice)?;
        if keep_contents {
            staged.upload(&slice)?;
        }
        Ok(match staged {
            Staged::InPlace { lease, .. } => Storage::InPlace(Allocation::of(lease)),
            Staged::Copy(lease) => Storage::Copy(Allocation::of(lease), slice),
        })
    }
}

impl<'a, T: DeviceType, const WRITTEN: bool> Resident<'a, T, WRITTEN> {
    fn of(device: &Device, place: Place<'a>, keep_contents: bool) -> Result<Self> {
        let shape = Extents::from_slice(place.shape());
        let storage = Storage::new(device, place, keep_contents)?;
        Ok(Resident { storage, shape, element: PhantomData })
    }

    /// The same bits as numbers of another type, which is as wide.
    pub fn cast<U: Number>(self) -> Resident<'a, U, WRITTEN>
    where
        T: Number,
    {
        assert_eq!(T::LAYOUT.size, U::LAYOUT.size);
        Resident { storage: self.storage, shape: self.shape, element: PhantomData }
    }

    /// The shape of the user's array.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements as one row.
    pub fn flat(&self) -> BufferSlice<'_, T> {
        self.shaped([self.shape.iter().product()])
    }

    /// The elements with a shape, which must have as many.
    pub fn shaped<const N: usize>(&self, shape: [usize; N]) -> BufferSlice<'_, T, N> {
        assert_eq!(shape::count(&shape), shape::count(&self.shape));
        let (allocation, offset) = match &self.storage {
            Storage::Buffer(region) => (region.allocation, region.offset),
            Storage::InPlace(allocation) | Storage::Copy(allocation, _) => (allocation, 0),
        };
        BufferSlice { allocation, offset, shape, element: PhantomData }
    }
}

impl<'a, T: DeviceType> Input<'a, T> {
    /// `device` is what [`device_for`] chose.
    pub fn read(device: &Device, array: &'a (impl Array<T> + ?Sized)) -> Result<Self> {
        Resident::of(device, array.__borrow().0, true)
    }
}

impl<'a, T: DeviceType> Output<'a, T> {
    /// For an array that the call changes.
    pub fn update(device: &Device, array: &'a mut (impl ArrayMut<T> + ?Sized)) -> Result<Self> {
        Resident::of(device, array.__borrow_mut().0, true)
    }

    /// For an array of which the call sets every element.
    pub fn overwrite(device: &Device, array: &'a mut (impl ArrayMut<T> + ?Sized)) -> Result<Self> {
        Resident::of(device, array.__borrow_mut().0, false)
    }

    /// As [`flat`](Resident::flat), to write.
    pub fn flat_mut(&mut self) -> BufferSliceMut<'_, T> {
        self.shaped_mut([self.shape.iter().product()])
    }

    /// As [`shaped`](Resident::shaped), to write.
    pub fn shaped_mut<const N: usize>(&mut self, shape: [usize; N]) -> BufferSliceMut<'_, T, N> {
        let BufferSlice { allocation, offset, shape, .. } = self.shaped(shape);
        BufferSliceMut { allocation, offset, shape, element: PhantomData }
    }

    /// Waits for a host array's contents, or their error. Work on a buffer stays queued.
    pub fn finish(self) -> Result<()> {
        let (shape, element) = (&self.shape[..], ElementType::of::<T>());
        match self.storage {
            Storage::Buffer(_) => Ok(()),
            Storage::InPlace(ref allocation) => {
                Region { allocation, offset: 0, shape, element }.verify()
            }
            Storage::Copy(ref allocation, slice) => {
                let from = Region { allocation, offset: 0, shape, element };
                region::copy(Place::Device(from), Place::Host(slice))
            }
        }
    }
}
