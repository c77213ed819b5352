//! The OpenCL backend of anykern.
