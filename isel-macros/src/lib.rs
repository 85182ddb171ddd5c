//! The macros that compile .isel files into a program. Internal to `isel`: no stable interface.
