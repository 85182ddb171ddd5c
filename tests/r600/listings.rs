//! `isel run` on listings as editors save them, with odd names, and with much data.

use testkit::Job;

use crate::{ISEL, assert_refused, compile, kernel, run};

fn storing_seven() -> String {
    compile(&kernel("", "store i32 7, ptr addrspace(1) %out")).unwrap()
}

#[test]
fn a_byte_order_mark_and_any_line_ends_are_read() {
    let listing = storing_seven();
    let end_line = listing.lines().position(|line| line.contains("CF_END")).unwrap() + 1;
    for (mark, end) in [("\u{feff}", "\n"), ("", "\r\n"), ("", "\r"), ("\u{feff}", "\r\n")] {
        let saved = mark.to_owned() + &listing.replace('\n', end);
        assert_eq!(run(&saved, "i32[1]").unwrap(), "7");
        assert_refused(run(&saved.replace("CF_END", "FROB"), "i32[1]"), &[&format!("<stdin>:{end_line}:")]);
    }
}

#[test]
fn only_a_short_piece_of_a_bad_line_is_quoted() {
    let (listing, long) = (storing_seven(), "x".repeat(100_000));
    for word in [".text", "CF_END", "LSHR", "KC0[2].Y", "@4"] {
        assert!(listing.contains(word), "no {word} in {listing}");
        let error = run(&listing.replacen(word, &long, 1), "i32[1]").unwrap_err();
        assert!(error.contains("xxx...`") && error.len() < 1_000, "{word}: {error:.2000}");
    }
}

#[test]
fn names_that_need_quotes_are_found() {
    let folder = tempfile::tempdir().unwrap();
    let (ir, listing) = (folder.path().join("in.ll"), folder.path().join("out.s"));
    let names = ["my-kernel", "a b; c", "say \"é\""];
    let mut text = String::from("target triple = \"r600\"\n");
    text += "@\"one, two-3\" = internal addrspace(4) constant [3 x i32] [i32 50, i32 51, i32 52]\n";
    for (index, name) in names.iter().enumerate() {
        let body = format!(
            "%p = getelementptr i32, ptr addrspace(4) @\"one, two-3\", i32 {index}
            %x = load volatile i32, ptr addrspace(4) %p\nstore i32 %x, ptr addrspace(1) %out"
        );
        text += &kernel("", &body).replace("@k", &format!("@\"{}\"", name.replace('"', "\\22")));
    }
    std::fs::write(&ir, text).unwrap();
    for compiler in [ISEL.command("compile"), Job::new("llc-22").arg("-mcpu=redwood")] {
        compiler.arg(&ir).arg("-o").arg(&listing).run().unwrap();
        for (expected, name) in (50..).zip(names) {
            let finished =
                ISEL.command("run").arg(&listing).args(["--kernel", name, "i32[1]"]).run().unwrap();
            assert_eq!(finished.text(), format!("{expected}\n"));
        }
    }
}

#[test]
fn data_is_limited_over_the_whole_listing() {
    let listing = storing_seven() + "a:\n.zero 200000000\nb:\n.zero 200000001\n";
    assert_refused(run(&listing, "i32[1]"), &["at most 256 MiB of data", ".zero 200000001"]);
}
