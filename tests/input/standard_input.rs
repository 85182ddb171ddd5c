//! A description named `-` is read from standard input.

use crate::{Scratch, TOY};

#[test]
fn a_description_is_checked_and_includes_from_the_current_folder() {
    let scratch = Scratch::with("toy.isel", TOY);
    let expected = scratch.prints("isel check toy.isel").replace("toy.isel", "<stdin>");
    assert_eq!(scratch.prints("isel check - < toy.isel"), expected);
    assert_eq!(scratch.prints("echo 'language 1; include \"toy.isel\";' | isel check -"), expected);
}

#[test]
fn every_command_that_takes_a_description_names_the_line() {
    let scratch = Scratch::with("bad.isel", "\u{feff}language 1;\r\nnonsense\r\n");
    for command in ["check", "verify", "test"] {
        scratch.refuses(&format!("isel {command} - < bad.isel"), &["<stdin>:2:"]);
    }
}
