//! Every plan against the thread module itself.
