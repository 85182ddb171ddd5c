//! No output replaces a file that the command reads.

use crate::{KERNEL, Scratch};

const SAME_FILE: &str = "which this command reads";
const IDENTITY: &str = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n";

/// `command` ends where the name of the output belongs.
#[track_caller]
fn spares(scratch: &Scratch, command: &str, file: &str) {
    let before = scratch.read(file);
    scratch.prints(&format!("ln -sf {file} symbolic; ln -f {file} hard"));
    for output in [file, "symbolic", "hard", &format!("$PWD/./{file}")] {
        scratch.refuses(&format!("{command}{output}"), &[&format!("{file}`, {SAME_FILE}")]);
    }
    assert_eq!(scratch.read(file), before);
}

#[test]
fn the_module_and_every_file_of_the_description_are_spared() {
    let scratch = Scratch::with("in.ll", IDENTITY);
    scratch.prints(
        "isel new tiny; echo 'include \"notes.isel\";' >> tiny.isel; echo '// No rules.' > notes.isel",
    );
    for command in ["compile", "graph"] {
        for file in ["in.ll", "tiny.isel", "notes.isel"] {
            spares(&scratch, &format!("isel {command} -t tiny.isel in.ll -o "), file);
        }
    }
}

#[test]
fn a_redirected_file_is_spared() {
    let scratch = Scratch::with("in.ll", IDENTITY);
    for files in
        ["-o in.ll < in.ll", "/dev/stdin -o in.ll < in.ll", "in.ll >> in.ll", "in.ll -o /dev/fd/3 3>> in.ll"]
    {
        scratch.refuses(&format!("isel compile -t x86 {files}"), &[SAME_FILE]);
    }
    assert_eq!(scratch.read("in.ll"), IDENTITY);
}

#[test]
fn a_saved_buffer_spares_the_listing_the_data_and_the_other_buffers() {
    let scratch = Scratch::with("in.ll", KERNEL);
    scratch.prints("isel compile in.ll -o in.s; printf ab > data; printf cd > constants");
    let run = "isel run in.s u8[]=@data u8[1] --constants u8[]=@constants";
    for file in ["in.s", "data", "constants"] {
        spares(&scratch, &format!("{run} --save 1=first --save 0="), file);
    }
    scratch.prints("ln -s first link");
    let twice = scratch.shell(&format!("{run} --save 0=first --save 1=link")).finish().unwrap();
    assert!(twice.status == 2 && twice.stderr.contains("saved to twice"), "{}", twice.stderr);
    assert!(!scratch.path("first").exists());
    assert_eq!(scratch.prints(&format!("{run} --save 0=first --save 1=/dev/null; cat first")), "\u{7}b");
}
