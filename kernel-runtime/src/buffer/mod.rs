/// An array on a device.
pub struct Buffer<T, const N: usize = 1>([T; N]);

pub(crate) struct Region<'a> {
    pub(crate) shape: &'a [usize],
    pub(crate) element: &'static crate::host::ElementType,
}
