//! The CUDA backend of anykern.
