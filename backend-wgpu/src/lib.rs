//! The wgpu backend of anykern.
