//! `cargo xtask install`: installs the command as users do, outside the checkout, and builds a crate against it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use testkit::{Job, X86, root};

use crate::cache::listing;

const IR: &str =
    "define i64 @f(i64 %a, i64 %b) {\n  %c = call i64 @llvm.smax.i64(i64 %a, i64 %b)\n  ret i64 %c\n}";
const NEW_INSTRUCTION: &str = r#"
def MAX : Inst { outs = (GPR:$d); ins = (GPR:$s, GPR:$t); asm = "max $d, $s, $t"; sem = (smax $s, $t); }"#;
const WRONG_RULE: &str = "\npat wrong: (smin<i64> $a, $b) => (MAX $a, $b);";

/// Where `isel` is to be had.
struct Source {
    install_flags: Vec<String>,
    /// What a manifest says of it.
    dependency: String,
    /// Cargo's flags that stand in for a registry.
    patches: Vec<String>,
}

pub fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let [git, crates, target]: [PathBuf; 3] =
        ["git", "crates", "target"].map(|name| scratch.path().join(name));
    for (source, folder) in [(repository(&git)?, &git), (packages(&crates)?, &crates)] {
        install_and_compile(&source, folder, &target)?;
        build_outside_crate(&source, &folder.join("outside"), &target)?;
        println!("installed, and built a crate against, {}", source.dependency);
        if folder == &crates {
            build_toy(&source, folder, &target)?;
            println!("built the toy language against it");
        }
    }
    Ok(())
}

/// Cargo at its quickest, building in `target`.
fn cargo(command: &str, source: &Source, target: &Path) -> Job {
    let settings = [
        "profile.dev.debug=false",
        "profile.dev.build-override.debug=false",
        "profile.dev.package.isel-simulate.opt-level=0",
        "build.incremental=false",
    ];
    let job = Job::new(env!("CARGO")).args([command, "--target-dir"]).arg(target).seconds(1800);
    job.args(settings.map(|setting| format!("--config={setting}"))).args(&source.patches)
}

/// A repository of the files as they are now, whether or not they are committed.
fn repository(folder: &Path) -> Result<Source> {
    let path = folder.join("isel.git");
    Job::new("git").args(["init", "--bare", "--quiet"]).arg(&path).run()?;
    let git = || Job::new("git").arg("--git-dir").arg(&path).arg("--work-tree").arg(root()).folder(root());
    git().args(["add", "--all"]).run()?;
    let author =
        ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
    git().args(author).args(["commit", "--quiet", "--message=Test"]).run()?;
    let url = format!("file://{}", path.display());
    Ok(Source {
        dependency: format!("git = {url:?}, default-features = false"),
        install_flags: vec!["--git".into(), url, "isel".into()],
        patches: Vec::new(),
    })
}

/// The crates that `cargo package` makes, unpacked.
fn packages(folder: &Path) -> Result<Source> {
    let made = folder.join("made");
    Job::new(env!("CARGO"))
        .args([
            "package",
            "--workspace",
            "--exclude=isel-fuzz",
            "--exclude=testkit",
            "--exclude=xtask",
            "--target-dir",
        ])
        .arg(&made)
        .args(["--locked", "--allow-dirty", "--no-verify"])
        .folder(root())
        .run()?;
    let mut patches: Vec<String> = Vec::new();
    for file in listing(&made.join("package"))? {
        let Some((name, _version)) = file.strip_suffix(".crate").and_then(|stem| stem.rsplit_once('-'))
        else {
            continue;
        };
        let unpacked = folder.join(name);
        fs::create_dir(&unpacked)?;
        let archive = made.join("package").join(&file);
        Job::new("tar").args(["--strip-components=1", "-xzf"]).arg(archive).folder(&unpacked).run()?;
        if name != "isel" {
            patches.push(format!("--config=patch.crates-io.{name}.path={unpacked:?}"));
        }
    }
    let path = folder.join("isel").to_str().context("the temporary folder's name isn't UTF-8")?.to_owned();
    // The patches change where the locked crates come from.
    Job::new(env!("CARGO")).args(["update", "--workspace"]).args(&patches).folder(Path::new(&path)).run()?;
    Ok(Source { dependency: format!("path = {path:?}"), install_flags: vec!["--path".into(), path], patches })
}

fn install_and_compile(source: &Source, folder: &Path, target: &Path) -> Result<()> {
    let install = cargo("install", source, target).args(["--debug", "--locked", "--root"]).arg(folder);
    install.args(&source.install_flags).run()?;
    let [assembly, executable]: [PathBuf; 2] = ["gcd.s", "gcd"].map(|name| folder.join(name));
    X86.isel(folder.join("bin/isel"), &root().join("examples/gcd.ll"), &assembly).run()?;
    X86.link(&[&assembly], &executable).run()?;
    let printed = X86.execute(&executable).run()?.text();
    ensure!(printed == "21\n", "the program printed {printed:?}");
    Ok(())
}

/// The RISC-V example, as a crate that knows nothing of the checkout and has its own name for `isel`. It must follow
/// edits to an included file, and a link to that file which is repointed.
fn build_outside_crate(source: &Source, folder: &Path, target: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("src"))?;
    let example = |name: &str| fs::read_to_string(root().join("examples/riscv").join(name));
    let manifest =
        example("Cargo.toml")?.replace("path = \"../..\", default-features = false", &source.dependency);
    fs::write(folder.join("Cargo.toml"), manifest.replace("isel = {", "backend = { package = \"isel\","))?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    fs::write(folder.join("src/main.rs"), example("src/main.rs")?.replace("isel::", "backend::"))?;
    fs::write(folder.join("riscv64.isel"), example("riscv64.isel")? + "include \"extra.isel\";")?;
    fs::write(folder.join("in.ll"), IR)?;

    let (extra, build) = (folder.join("extra.isel"), cargo("build", source, target).folder(folder));
    let expect = |uses_max: bool| -> Result<()> {
        build.run()?;
        let compile = Job::new("sh").args(["-c", "\"$0\" < in.ll"]).arg(target.join("debug/riscv-backend"));
        let assembly = compile.folder(folder).run()?.text();
        ensure!(assembly.contains("ret") && assembly.contains("max a0") == uses_max, "it wrote:\n{assembly}");
        Ok(())
    };
    // These are older than every build, so only the link shows a change.
    let linked = [("without.isel", ""), ("with.isel", NEW_INSTRUCTION)];
    linked.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    for (name, text) in linked {
        Job::new("ln").args(["-sf", name]).arg(&extra).folder(folder).run()?;
        expect(!text.is_empty())?;
    }
    fs::remove_file(&extra)?;
    for text in ["", NEW_INSTRUCTION] {
        fs::write(&extra, text)?;
        expect(!text.is_empty())?;
    }
    fs::write(&extra, format!("{NEW_INSTRUCTION}{WRONG_RULE}"))?;
    let refused = build.finish()?;
    let is_located = refused.stderr.contains("E0301") && refused.stderr.contains("extra.isel:3:");
    ensure!(refused.status != 0 && is_located, "a wrong rule gave:\n{}", refused.stderr);
    Ok(())
}

/// The packaged example as a crate of its own. Its program must print the same in the JIT, as an executable, and on the
/// template in the simulator.
fn build_toy(source: &Source, installed: &Path, target: &Path) -> Result<()> {
    let folder = installed.join("toy");
    fs::create_dir(&folder)?;
    Job::new("cp").arg("-r").arg(installed.join("isel/examples/toy")).arg(folder.join("src")).run()?;
    let manifest = format!(
        "[package]\nname = 'toy'\nedition = '2024'\n[dependencies]\nisel = {{ {} }}",
        source.dependency
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    cargo("build", source, target).folder(&folder).run()?;

    let run =
        |program: &Path, words: &str| Job::new(program).args(words.split_whitespace()).folder(&folder).run();
    let (toy, isel, executable) =
        (target.join("debug/toy"), installed.join("bin/isel"), folder.join("primes"));
    run(&toy, "object src/primes.toy primes.o")?;
    X86.link(&[&folder.join("primes.o")], &executable).run()?;
    run(&isel, "new board")?;
    run(&toy, "image src/primes.toy primes.elf board.isel")?;
    for (program, words) in
        [(&toy, "run src/primes.toy"), (&executable, ""), (&isel, "run --target board.isel primes.elf")]
    {
        let printed = run(program, words)?.text();
        ensure!(printed.starts_with("168 primes"), "`{} {words}` printed {printed:?}", program.display());
    }
    Ok(())
}
