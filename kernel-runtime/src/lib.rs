//! The runtime of anykern: devices, buffers and launches.
