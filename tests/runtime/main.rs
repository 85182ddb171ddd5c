//! The runtime library. Each C file here compares it with the host's libraries, on the seeds in `ISEL_SEEDS` or on one.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use testkit::{Job, chosen_seeds, root};

/// What the runtime may use without providing it: the symbols of the description, the linker and the program.
const GIVEN: &str = "__write_byte __read_byte _exit __disable_interrupts __restore_interrupts main __data_start \
    __data_end __data_load __bss_start __bss_end __init_array_start __init_array_end __fini_array_start \
    __fini_array_end __heap_start __heap_end";

fn sources() -> Vec<PathBuf> {
    let files = fs::read_dir(root().join("runtime")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|end| end == "c")).collect()
}

fn provided_by(source: &Path) -> BTreeSet<String> {
    let text = fs::read_to_string(source).unwrap();
    let lines = text.lines().filter_map(|line| line.strip_prefix("// Provides:"));
    lines.flat_map(str::split_whitespace).map(String::from).collect()
}

/// Compiles every source into `folder`, where any warning is an error.
fn compile(folder: &Path, flags: &[&str]) -> Result<()> {
    let clang = Job::new("clang-22").args(["-c", "-ffreestanding", "-fno-builtin", "-ffunction-sections"]);
    let clang =
        clang.args(["-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror", "-nostdlibinc"]).args(flags);
    clang.arg("-I").arg(root().join("runtime/include")).args(sources()).folder(folder).run()?;
    Ok(())
}

#[test]
fn each_file_lists_what_it_provides() -> Result<()> {
    let known: BTreeSet<String> = sources()
        .iter()
        .flat_map(|source| provided_by(source))
        .chain(GIVEN.split(' ').map(String::from))
        .collect();
    // Only the first has every type.
    for triple in ["riscv64", "riscv32", "msp430", "avr"] {
        let folder = tempfile::tempdir()?;
        compile(folder.path(), &["-target", triple, "-emit-llvm", "-Wno-avr-rtlib-linking-quirks"])?;
        for source in sources() {
            let module = folder.path().join(source.with_extension("bc").file_name().unwrap());
            let listing =
                Job::new("llvm-nm-22").args(["--extern-only", "--portability"]).arg(module).run()?.text();
            let mut defined = BTreeSet::new();
            for line in listing.lines() {
                match line.split(' ').collect::<Vec<_>>()[..] {
                    [name, "U", ..] => {
                        assert!(known.contains(name), "nothing provides {name} for {source:?}")
                    }
                    [name, "W" | "V", ..] => _ = defined.insert(name.to_owned()),
                    _ => panic!("in {source:?}, this is not weak: {line}"),
                }
            }
            let listed = provided_by(&source);
            assert!(defined.is_subset(&listed), "{source:?} doesn't list {:?}", &defined - &listed);
            assert!(triple != "riscv64" || defined == listed, "{source:?} lacks {:?}", &listed - &defined);
        }
    }
    Ok(())
}

/// The runtime as an archive for the host, with `ours_` before each name.
static ARCHIVE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("runtime");
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    compile(&folder, &["-Os", "-fno-pic"]).unwrap();
    let pack = "llvm-ar-22 rc ours.a *.o && llvm-objcopy-22 --prefix-symbols=ours_ ours.a";
    Job::new("sh").args(["-c", pack]).folder(&folder).run().unwrap();
    folder.join("ours.a")
});

fn agrees_with_host(name: &str, arguments: &[&str], seconds: u32) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (source, program) = (root().join(format!("tests/runtime/{name}.c")), folder.path().join(name));
    let gcc = Job::new("gcc").args([
        "-O1",
        "-w",
        "-fno-builtin",
        "-ffp-contract=off",
        "-no-pie",
        "-Wl,--gc-sections",
    ]);
    gcc.arg(source).arg(&*ARCHIVE).args(["-lm", "-o"]).arg(&program).run()?;
    for seed in chosen_seeds()?.unwrap_or(0..1) {
        Job::new(&program).arg(seed.to_string()).args(arguments).seconds(seconds).run()?;
    }
    Ok(())
}

#[test]
fn integer_routines_agree_with_the_host() -> Result<()> {
    agrees_with_host("integers", &[], 120)
}

#[test]
fn float_routines_agree_with_the_host() -> Result<()> {
    agrees_with_host("floats", &[], 120)
}

#[test]
fn printf_agrees_with_the_host() -> Result<()> {
    agrees_with_host("printf", &[], 120)
}

#[test]
fn the_rest_of_the_library_agrees_with_the_host() -> Result<()> {
    agrees_with_host("library", &[], 120)
}

#[test]
#[ignore = "takes hours"]
fn every_pair_of_16_bits_and_every_float_agrees_with_the_host() -> Result<()> {
    const A_DAY: u32 = 24 * 60 * 60;
    agrees_with_host("integers", &["exhaustive"], A_DAY)?;
    agrees_with_host("floats", &["exhaustive"], A_DAY)
}
