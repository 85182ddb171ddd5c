//! A shared library and a program that uses it: data, thread-local variables, interposition and function addresses.

use testkit::{MIPS, Machine, X86};

fn check(machine: Machine) {
    let folder = tempfile::tempdir().unwrap();
    let compile = |name: &str, position: &str| {
        let source = testkit::root().join(format!("tests/shared_library/{name}.c"));
        let [ir, assembly] = ["ll", "s"].map(|kind| folder.path().join(name).with_extension(kind));
        machine.clang(&source, &ir).args(["-O2", position]).run().unwrap();
        machine.isel(testkit::isel!(), &ir, &assembly).run().unwrap();
        assembly
    };
    let [library, program] = ["library.so", "program"].map(|name| folder.path().join(name));
    machine.link(&[&compile("library", "-fPIC")], &library).args(["-shared", "-Wl,-z,text"]).run().unwrap();
    machine.link(&[&compile("program", "-fPIE"), &library], &program).run().unwrap();
    assert_eq!(machine.execute(&program).finish().unwrap().status, 0);
}

#[test]
fn a_program_runs_with_its_shared_library_on_x86() {
    check(X86);
}

#[test]
fn a_program_runs_with_its_shared_library_on_mips() {
    check(MIPS);
}
