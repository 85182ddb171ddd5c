//! The macros. Each hands `$crate` to the procedural one, whose output then works under any name for this crate.

/// Compiles a `.isel` file while the crate builds, and gives its [`Target`](crate::Target).
///
/// The path is relative to the folder of the crate's `Cargo.toml`. An error in the file fails the build, and a
/// change to it or to a file that it includes rebuilds the crate. Each evaluation decodes the tables, so keep the
/// result. If a file is reached through a symbolic link, every build checks it again.
///
/// ```text
/// let plain = isel::include_target!("targets/toy.isel");
/// let tuned = isel::include_target!("targets/tuned.isel", hooks { is_cheap = costs::is_cheap });
/// ```
///
/// A warning about the description comes under the `deprecated` lint, the only one that a macro can raise.
///
/// `hooks` binds each `hook` that the file declares to a function of exactly that signature.
#[macro_export]
macro_rules! include_target {
    ($($arguments:tt)*) => {
        $crate::__private::include_target!($crate $($arguments)*)
    };
}

/// As [`include_target!`](crate::include_target), with the text of the main file in place.
///
/// An `include` is relative to the Rust file. Bindings of hooks, if any, come first.
///
/// ```text
/// let tuned = isel::target! {
///     hooks { is_cheap = costs::is_cheap }
///
///     language 1;
///     include "toy.isel";
///     hook is_cheap(factor: i64) -> bool;
/// };
/// ```
#[macro_export]
macro_rules! target {
    ($($description:tt)*) => {
        $crate::__private::target_in_place!($crate $($description)*)
    };
}
