//! The attributes and the derive of anykern.
