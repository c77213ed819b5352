//! Lends arrays to foreign code.
//!
//! Such code checks nothing, and may rely on what our kernels have computed, as a sparse product
//! relies on its indices. So it never sees what a failed launch left behind, even though the host
//! must then wait to learn whether a launch has failed.

use crate::array::Place;
use crate::device::{Lease, Span};
use crate::launch::Role;
use crate::recording::tape;
use crate::support::argument_error;
use crate::{Argument, Device, Error, Result, lock};

/// Gives `work` a span for each array, in their order. A host array, or a span that the code cannot
/// bind, is copied in and back.
///
/// If an array carries an error, `work` does not run. The arrays to write then carry the error too,
/// and it is returned as well unless it `may_travel`.
pub(super) fn lend<R>(
    call: &str,
    device: &Device,
    arguments: &mut [Argument<'_>],
    may_travel: bool,
    can_bind: impl Fn(Span<'_>) -> bool,
    work: impl FnOnce(&[Span<'_>]) -> Result<R>,
) -> Result<Option<R>> {
    if tape::is_on() {
        let message = format!("`{call}` cannot be recorded, since it is not anykern's own code");
        return Err(Error::Unrecordable { message });
    }
    if !are_sound(call, device, arguments, may_travel)? {
        return Ok(None);
    }

    let is_array = |argument: &Argument<'_>| argument.role != Role::Value;
    let arrays = || arguments.iter().filter(|it| is_array(it)).map(|argument| &argument.place);
    let copies =
        arrays().map(|place| copy_of(device, place, &can_bind)).collect::<Result<Vec<_>>>()?;
    let spans = arrays().zip(&copies).filter_map(|(place, copy)| match (place, copy) {
        (_, Some(lease)) => Some(lease.span()),
        (Place::Device(region), None) => Some(region.span()),
        (Place::Host(_), None) => None,
    });
    device.note_queued(0)?;
    let result = work(&spans.collect::<Vec<_>>())?;

    for (argument, copy) in arguments.iter_mut().filter(|it| is_array(it)).zip(&copies) {
        let Some(lease) = copy.as_ref().filter(|_| argument.role == Role::Write) else { continue };
        match &mut argument.place {
            Place::Host(slice) => device.read(lease.span(), slice)?,
            Place::Device(region) => device.copy_from(device, lease.span(), region.span())?,
        }
    }
    Ok(Some(result))
}

/// As [`lend`], to a closure that takes the handles of `N` arrays.
pub(super) fn lend_arrays<R, const N: usize>(
    call: &str,
    device: &Device,
    arguments: &mut [Argument<'_>],
    work: impl FnOnce([Span<'_>; N]) -> Result<R>,
) -> Result<R> {
    if let Some(at) = arguments.iter().position(|argument| argument.role == Role::Value) {
        return Err(argument_error(call, format_args!("argument {} is not an array", at + 1)));
    } else if arguments.len() != N {
        let problem =
            format_args!("the closure takes {N} arrays, but {} are lent", arguments.len());
        return Err(argument_error(call, problem));
    }
    let work = |spans: &[Span<'_>]| work(std::array::from_fn(|at| spans[at]));
    let result = lend(call, device, arguments, false, |_| true, work)?;
    Ok(result.expect("an error that may not travel is returned"))
}

/// Whether the buffers are free of errors. Waits for the launches that may have left one.
fn are_sound(
    call: &str,
    device: &Device,
    arguments: &[Argument<'_>],
    may_travel: bool,
) -> Result<bool> {
    let buffers = arguments.iter().enumerate().filter_map(|(at, argument)| match argument.place {
        Place::Device(region) => Some((at, region, argument.role)),
        Place::Host(_) => None,
    });
    if let Some((at, region, _)) = buffers.clone().find(|(_, region, _)| region.device() != device)
    {
        let problem =
            format_args!("it runs on {device}, but argument {} is on {}", at + 1, region.device());
        return Err(argument_error(call, problem));
    }
    let taint = || device.inherit(buffers.clone().map(|(_, region, _)| &region.allocation.taint));
    if !device.is_spoilt(taint())? {
        return Ok(true);
    }
    let taint = taint();
    for (_, region, _) in buffers.filter(|&(.., role)| role == Role::Write) {
        *lock(&region.allocation.taint) = taint.clone();
    }
    if may_travel { Ok(false) } else { device.verify(taint).map(|()| false) }
}

fn copy_of(
    device: &Device,
    place: &Place<'_>,
    can_bind: impl Fn(Span<'_>) -> bool,
) -> Result<Option<Lease>> {
    match place {
        Place::Device(region) if can_bind(region.span()) => Ok(None),
        Place::Device(region) => {
            let lease = device.lease(region.span().size)?;
            device.copy_from(device, region.span(), lease.span()).map(|()| Some(lease))
        }
        Place::Host(slice) => {
            let lease = device.lease(slice.device_size())?;
            device.write(slice, lease.span()).map(|()| Some(lease))
        }
    }
}
