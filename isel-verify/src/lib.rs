//! The checks that need other programs, and that a build therefore never runs: `isel verify`, which proves rules
//! with a solver, `isel suggest`, which finds them, and `isel test`, which runs instructions on a processor.
//! Internal to `isel`: no stable interface.

pub mod children;
pub mod exercise;
pub mod graph;
pub mod prove;
pub mod suggest;
