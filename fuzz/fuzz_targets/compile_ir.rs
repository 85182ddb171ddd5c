//! The code generator, on whatever the reader accepts. The input's length picks the target and the options.

#![no_main]

use isel::{Level, Options, RelocationModel, Target};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let targets: Vec<Target> = Target::built_in().collect();
    let mut rng = fastrand::Rng::with_seed(text.len() as u64);
    let mut options = Options::default();
    options.level = if rng.u8(..4) == 0 { Level::O0 } else { Level::O2 };
    options.relocation_model = if rng.bool() { RelocationModel::Pic } else { RelocationModel::Static };
    let target = &targets[rng.usize(..targets.len())];
    let outcome =
        isel::compile(text, target, &options).and_then(|_| isel::compile_object(text, target, &options));
    if let Err(diagnostics) = outcome {
        assert!(!diagnostics.to_string().is_empty());
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    isel_fuzz::mutate(data, size, max_size, seed)
});
