//! Debug information, as gdb and llvm-dwarfdump read it. The programs are in `tests/debug`.

use std::path::{Path, PathBuf};

use tempfile::TempDir;
use testkit::{Job, MACHINES, Machine, X86};

const ISEL: testkit::Isel = testkit::isel!();

struct Program {
    folder: TempDir,
    source: PathBuf,
    machine: Machine,
    level: &'static str,
}

fn output(job: Job) -> String {
    let finished = job.run().unwrap();
    finished.text() + &finished.stderr
}

impl Program {
    fn new(name: &str, machine: &Machine, level: &'static str) -> Program {
        let source = testkit::root().join("tests/debug").join(name);
        let program = Program { folder: tempfile::tempdir().unwrap(), source, machine: *machine, level };
        let (source, ir) = (&program.source, program.path("in.ll"));
        output(if name.ends_with(".rs") {
            // rustc merges the standard library into the module only when it also links.
            let outputs = format!("--emit=llvm-ir={},link={}", ir.display(), program.path("peer").display());
            let level = level.replace("-O", "-Copt-level=");
            Job::new("rustc").args(["--edition=2024", "-g", "-Clto=fat", &level, &outputs]).arg(source)
        } else {
            machine.clang(source, &ir).args(["-g", level])
        });
        program.compile("in", &[]);
        program
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Makes `STEM.s` and `STEM.o` of `STEM.ll`.
    fn compile(&self, stem: &str, flags: &[&str]) -> PathBuf {
        let [ir, assembly, object] = ["ll", "s", "o"].map(|kind| self.path(&format!("{stem}.{kind}")));
        output(self.machine.isel(ISEL, &ir, &assembly).arg(self.level).args(flags));
        output(self.machine.gcc().arg("-c").arg(assembly).arg("-o").arg(&object));
        object
    }

    fn link(&self) -> PathBuf {
        let (object, executable) = (self.path("in.o"), self.path("program"));
        let is_cpp = self.source.extension().is_some_and(|kind| kind == "cpp");
        output(self.machine.link(&[&object], &executable).args(is_cpp.then_some("-lstdc++")));
        executable
    }

    /// Replaces each `@mark` by the file and the line that have it.
    fn resolve(&self, text: &str) -> String {
        let name = self.source.file_name().unwrap().to_str().unwrap();
        let source = std::fs::read_to_string(&self.source).unwrap();
        let marks =
            (1..).zip(source.lines()).filter_map(|(number, line)| Some((number, line.split_once("// @")?.1)));
        marks.fold(text.into(), |text, (number, mark)| {
            text.replace(&format!("@{mark}"), &format!("{name}:{number}"))
        })
    }

    fn gdb(&self, script: &str) -> String {
        std::fs::write(self.path("script"), script).unwrap();
        let gdb = Job::new("gdb").args(["-batch", "-nx", "-iex", "set auto-load off", "-x"]);
        output(gdb.arg(self.path("script")).arg(self.link()))
    }

    /// Each command's output has to contain the texts that follow it, in order.
    fn session(&self, steps: &[(&str, &[&str])]) {
        let script: String =
            steps.iter().map(|(command, _)| format!("{}\necho ====\\n\n", self.resolve(command))).collect();
        let printed = self.gdb(&format!("set width 0\nset print frame-info location-and-address\n{script}"));
        assert_eq!(printed.matches("====\n").count(), steps.len(), "{printed}");
        for ((command, expected), mut rest) in steps.iter().zip(printed.split("====\n")) {
            for text in expected.iter().map(|text| self.resolve(text)) {
                let found = rest.split_once(&text);
                rest = found.unwrap_or_else(|| panic!("`{command}` didn't print `{text}`:\n{printed}")).1;
            }
        }
    }

    fn verify(&self) {
        assert!(output(Job::new("llvm-dwarfdump-22").arg("--verify").arg(self.link())).contains("No errors"));
    }
}

fn debug_c(level: &'static str) {
    let shown_box = "{width = 7, ratio = 0.5, colour = BLUE, flag = 6, label = ";
    Program::new("shapes.c", &X86, level).session(&[
        ("break @outer", &[]),
        ("run", &["outer (box=0x", "count=4, scale=2.5) at ", "@outer"]),
        ("print *box", &[shown_box, "\"first\", corners = {-1, 300}}"]),
        ("print total + per_thread", &["= 57"]),
        ("step\nframe", &["@second"]),
        ("tbreak touch\ncontinue", &["@touch"]),
        (
            "backtrace",
            &[
                "#0", "touch (", "#1", "inner (", "extra=4", "@inner", "#2", "outer (", "count=4", "@call",
                "#3", "@main",
            ],
        ),
        ("frame 3\nprint box", &[shown_box]),
        ("print cells", &["{10, 11, 12, 13}"]),
        ("tbreak @area\ncontinue\nprint area", &["= 33"]),
        ("tbreak @folded\ncontinue\nprint *cell", &["= 12"]),
        ("print low", &["= 7\n"]),
        ("print/x never_used", &["= 0x5006b"]),
        ("tbreak @picks\ncontinue\nprint *chosen", &["= 13"]),
        ("tbreak @split\ncontinue\nprint/x both", &["= 0x3000000000000000c"]),
        (
            "tbreak @forgets\ncontinue\nprint early",
            &[if level == "-O0" { "= 9" } else { "= <optimized out>" }],
        ),
        ("continue", &["exited normally"]),
    ]);
}

#[test]
fn gdb_debugs_unoptimised_c() {
    debug_c("-O0");
}

#[test]
fn gdb_debugs_optimised_c() {
    debug_c("-O2");
}

#[test]
fn gdb_debugs_classes() {
    let program = Program::new("classes.cpp", &X86, "-O0");
    program.session(&[
        ("break @noise\nrun", &["zoo::Cat<short>::noise (this=0x"]),
        ("print *this", &["<zoo::Animal> = {", "legs = 4}", "lives = 9, age = 3}"]),
        ("up\nset print object on\nprint animal", &["(const zoo::Cat<short> &)", "age = 3"]),
    ]);
    program.verify();
}

#[test]
fn gdb_shows_constants_that_have_no_storage() {
    let program = Program::new("constants.cpp", &X86, "-O0");
    program.session(&[
        ("break @copied\nrun\nprint Limits::half", &["= 0.5\n"]),
        ("print Limits::negative", &["= -1.25\n"]),
        ("print Limits::extended", &["= 3.5\n"]),
        ("print/x Limits::wide", &["= 0xfffffff0000000000000000000000000\n"]),
        ("print at_file_scope", &["= 2.5\n"]),
    ]);
    program.verify();
}

#[test]
fn gdb_shows_structured_bindings_to_bit_fields() {
    let print = "print low\nprint negative\nprint wide\nprint flag";
    let [copied, referred] =
        ["= -9\n", "= -60\n"].map(|negative| ["= 5\n", negative, "= 34359738368\n", "= true\n"]);
    Program::new("constants.cpp", &X86, "-O0").session(&[
        ("break @copied\nbreak @referred\nrun", &[]),
        (print, &copied),
        ("continue", &[]),
        (print, &referred),
    ]);
    let optimised = Program::new("constants.cpp", &X86, "-O2");
    optimised.session(&[("break @copied\nrun", &[]), (print, &copied)]);
    optimised.verify();
}

#[test]
fn gdb_debugs_rust() {
    let program = Program::new("variants.rs", &X86, "-O2");
    program.session(&[
        ("break variants::measure\nrun", &["variants::measure (scene=0x", "index=1)"]),
        // gdb 13 crashes on an array of differing variants, even in a program that rustc built.
        ("print scene.name\nprint scene.limit", &["\"demo\"", "None"]),
        ("print scene.shapes[0]\nprint scene.shapes[1]", &["Shape::Dot", "Shape::Circle{radius: 5}"]),
        ("print scene.shapes[2]", &["Shape::Frame{width: -3, height: 4}"]),
        ("break variants::stop\ncontinue", &["value=5"]),
        (
            "backtrace",
            &[
                "#1",
                "variants::size (",
                "@size",
                "#2",
                "variants::measure (",
                "index=1",
                "@measure",
                "variants::main",
            ],
        ),
        ("continue", &["exited normally"]),
    ]);
    program.verify();
    let assembly = || std::fs::read(program.path("in.s")).unwrap();
    let before = assembly();
    program.compile("in", &["--jobs", "7"]);
    assert!(assembly() == before, "the output depends on the threads");
}

/// Looks at every variable at every instruction, from the function itself and from its callee.
#[test]
fn a_variable_is_right_or_optimised_out() {
    let script = "break *pressure\nrun\nwhile !$_caller_is(\"main\", 0)\n\
        if $_caller_is(\"pause\", 0)\nup\nend\ninfo locals\nstepi\nend\n";
    let printed = Program::new("pressure.c", &X86, "-O2").gdb(script);
    let variables = printed.lines().filter_map(|line| line.strip_prefix('v')?.split_once(" = "));
    let (mut right, mut lost) = (0, 0);
    for (number, value) in variables {
        if value == "<optimized out>" {
            lost += 1;
        } else {
            assert_eq!(value, ((number.parse::<u32>().unwrap() + 2) * 1000).to_string(), "v{number}");
            right += 1;
        }
    }
    assert!(right > 1000 && right > 2 * lost, "{right} values were shown and {lost} were not");
}

fn code_of(object: &Path) -> Vec<u8> {
    let code = object.with_extension("bin");
    output(
        Job::new("llvm-objcopy-22")
            .args(["-O", "binary", "--only-section=.text*"])
            .arg("-w")
            .arg(object)
            .arg(&code),
    );
    std::fs::read(code).unwrap()
}

#[test]
fn every_machine_gets_valid_dwarf_and_the_same_code() {
    for machine in MACHINES {
        let cases = [("shapes.c", "-O2"), ("shapes.c", "-O0"), ("pressure.c", "-O2")];
        for (name, level) in cases.into_iter().take(if machine.is_built_in() { cases.len() } else { 1 }) {
            let program = Program::new(name, machine, level);
            program.verify();
            let strip = Job::new("opt-22").args(["-S", "-strip-debug"]).arg(program.path("in.ll"));
            output(strip.arg("-o").arg(program.path("bare.ll")));
            let bare = code_of(&program.compile("bare", &[]));
            assert!(
                !bare.is_empty() && bare == code_of(&program.path("in.o")),
                "{} {name} {level}",
                machine.name
            );
        }
    }
}

#[test]
fn every_comparison_of_a_switch_has_its_line() {
    let program = Program::new("sparse_switch.c", &X86, "-O2");
    let (assembly, mut line) = (std::fs::read_to_string(program.path("in.s")).unwrap(), "");
    let mut lines = Vec::new();
    for words in assembly.lines().map(|text| Vec::from_iter(text.split_whitespace())) {
        match words[..] {
            [".loc", _, number, ..] => line = number,
            ["cmpl", ..] => lines.push(format!("sparse_switch.c:{line}")),
            _ => {}
        }
    }
    assert!(lines.len() >= 4 && lines.iter().all(|it| *it == program.resolve("@switch")), "{assembly}");
}

/// Compiles a module whose compile unit keeps the type `!1`, and gives the exit status and the messages.
fn compile_types(nodes: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    let [ir, assembly] = ["in.ll", "out.s"].map(|name| folder.path().join(name));
    let unit = "!llvm.dbg.cu = !{!0}\n\
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, emissionKind: FullDebug, retainedTypes: !{!1})";
    std::fs::write(&ir, format!("{unit}\n{nodes}")).unwrap();
    let finished = X86.isel(ISEL, &ir, &assembly).finish().unwrap();
    (finished.status, finished.stderr)
}

#[test]
fn a_scope_inside_itself_is_refused() {
    let (status, messages) =
        compile_types("!1 = distinct !DICompositeType(tag: DW_TAG_structure_type, scope: !1)");
    assert!(status == 1 && messages.contains("lies inside itself"), "{messages}");
}

#[test]
fn a_malformed_type_is_refused() {
    let (status, messages) = compile_types("!1 = !DIDerivedType(tag: DW_TAG_typedef, baseType: !9)");
    assert!(status == 1 && messages.contains("`!9` is not defined"), "{messages}");
}

#[test]
fn deeply_nested_namespaces_need_no_deep_stack() {
    let depth = 30_000;
    let nested: String =
        (1..depth).map(|nth| format!("!{nth} = !DINamespace(scope: !{})\n", nth + 1)).collect();
    let (status, messages) = compile_types(&format!("{nested}!{depth} = !DINamespace(scope: null)"));
    assert_eq!(status, 0, "{messages}");
}
