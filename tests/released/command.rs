//! Every command and flag, the exit statuses, and the keys of the JSON.

use serde_json::Value;

use crate::{language_1, printed, shell};

const SETTINGS: &str = "-O0 -O1 -O2 -O3 --mcpu x86-64 --mattr +popcnt --relocation-model static";

/// Each line, and something that it prints.
const LINES: &[(&str, &str)] = &[
    ("$isel --version", "isel"),
    ("$isel targets", "x86"),
    ("for shell in bash elvish fish powershell zsh; do $isel completions $shell; done", "compile"),
    ("$isel new fresh; $isel check fresh.isel; cat fresh.isel", "language"),
    ("$isel new tiny --bits 8; cat tiny.isel", "pairs_of = Byte"),
    ("$isel new little --bits 16; $isel new usual --bits 32; cat little.isel", "pointer = i16"),
    ("$isel compile - -t mips < $files/add.ll", "add:"),
    ("cat $files/add.ll | $isel compile -t mips", "add:"),
    ("$isel compile $files/add.ll --target x86 -o a.s -j 2 --filetype asm SETTINGS; cat a.s", "add:"),
    ("$isel compile $files/add.ll --mtriple x86_64-linux-gnu --output - --jobs 1 --relocation-model pic", "add:"),
    ("$isel compile $files/add.ll --march x86-64 --stats --time-passes --message-format human", "add:"),
    ("$isel compile $files/add.ll -mtriple=mipsel-linux-gnu -filetype=asm -relocation-model=pic", "add:"),
    ("$isel compile $files/add.ll -march=x86-64 -mcpu=x86-64 -mattr=-bmi", "add:"),
    ("echo 'let a=1;' > a.isel; $isel fmt a.isel; $isel fmt --check a.isel; $isel fmt - < a.isel", "let a = 1;"),
    ("$isel routines -t mips --mcpu mips32r2", "__udivdi3"),
    ("$isel routines --target x86 --mattr +popcnt --message-format json", "{\"name\":\"__divti3\",\"operations\":[\"sdiv i128\"]}"),
    ("$isel explain E0301", "rule"),
    ("$isel explain $files/add.ll -t x86 --function add --block 0 SETTINGS", "add"),
    ("$isel explain $files/add.ll -t $files/new.isel --why-not ADDI", "ADDI"),
    ("for phase in build combine lower combine-late select schedule; do $isel graph $files/add.ll -t mips --after $phase --format text; done", "add"),
    ("$isel graph $files/add.ll -t x86 --format dot --function add --block 0 -o g.dot SETTINGS; cat g.dot", "digraph"),
    ("$isel graph $files/add.ll -t x86 --output g.txt; cat g.txt", "add"),
    ("$isel coverage $files/add.ll $files/add.ll -t x86 SETTINGS", "2"),
    (
        "$isel compile $files/scale.ll -o k.s; printf '\\0\\0\\200\\77' > one
         $isel run k.s --kernel scale --grid 1,1,1 --group 1,1,1 --steps 999 --constants 'i32[]=1' --save 0=out 'f32[]=@one' f32=2
         od -An -tx1 out",
        "00 00 00 40",
    ),
];

#[test]
fn each_command_keeps_its_flags() {
    let folder = tempfile::tempdir().unwrap();
    for (line, part) in LINES {
        let text = printed(&line.replace("SETTINGS", SETTINGS), folder.path());
        assert!(text.contains(part), "`{line}` printed:\n{text}");
    }
}

/// These take too long to run here, so they get as far as a file that is missing.
#[test]
fn bad_input_exits_with_1_and_bad_usage_with_2() {
    let lines = [
        ("$isel verify missing.isel --time-limit 1 --solver z3 -j 1", 1),
        ("$isel verify missing.isel other.isel --jobs 1", 1),
        ("$isel test missing.isel --cc cc --run env --samples 1", 1),
        ("$isel test missing.isel --mcpu mips32r6", 1),
        ("$isel check missing.isel other.isel", 1),
        ("$isel suggest missing.isel --write --time-limit 1 --solver z3 --from a.ll b.ll", 1),
        ("$isel lsp --stdio --solver z3 < /dev/null", 1),
        ("$isel compile missing.ll", 1),
        ("$isel compile add.ll --no-such-flag", 2),
    ];
    for (line, status) in lines {
        assert_eq!(shell(line, language_1()).status.code(), Some(status), "{line}");
    }
}

fn first_object(bytes: &[u8]) -> Value {
    serde_json::Deserializer::from_slice(bytes).into_iter().next().unwrap().unwrap()
}

#[test]
fn an_error_in_json_keeps_its_keys() {
    let folder = tempfile::tempdir().unwrap();
    let script = "cp $files/new.isel .; printf 'language 1; include \"new.isel\";\\npat p: (add $a, 1) => (Sub $a, $a);' > a.isel
                  $isel check a.isel --message-format json";
    let error = first_object(&shell(script, folder.path()).stderr);
    assert_eq!([&error["severity"], &error["code"], &error["primary"]["file"]], ["error", "E0007", "a.isel"]);
    let place = ["line", "column", "end_line", "end_column"].map(|key| &error["primary"][key]);
    assert_eq!(place, [2, 24, 2, 27]);
    assert!(["message", "help", "rendered"].iter().all(|&key| error[key].is_string()));
    assert!(["notes", "secondary", "expansions"].iter().all(|&key| error[key].is_array()));
}

#[test]
fn reports_in_json_keep_their_keys() {
    let run =
        |words: &str| shell(&format!("$isel {words} add.ll -t mips --message-format json"), language_1());
    let rule = first_object(&run("coverage").stdout);
    assert!(rule["name"].is_string() && rule["file"].is_string() && rule["line"].is_u64(), "{rule}");
    assert_eq!(rule["fired"], 1);
    assert!(first_object(&run("compile --stats").stderr)["counts"].is_object());
    assert!(first_object(&run("compile --time-passes").stderr)["seconds"].is_object());
}

#[test]
fn the_flags_that_build_files_give_llc_are_taken() {
    let line = "$isel compile add.ll -t mips -function-sections -data-sections=1 -code-model=small -frame-pointer=all \
                -float-abi=hard -target-abi=o32 -asm-verbose=0 -verify-machineinstrs";
    assert!(printed(line, language_1()).contains(".text.add"));
}
