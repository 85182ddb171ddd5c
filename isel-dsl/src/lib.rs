//! Compiles and checks .isel files. Internal to `isel`: no stable interface.
