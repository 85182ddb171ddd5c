//! The example's compiler, on the host and on the RV32I template.

#[path = "../../examples/toy/syntax.rs"]
mod syntax;
#[path = "../../examples/toy/translate.rs"]
mod translate;

use isel::build::Module;
use isel::{Options, Target};

use crate::{ISEL, function, link_and_run, new_jit, x86};

const PRIMES: &str = include_str!("../../examples/toy/primes.toy");
const PRINTED: &str = "168 primes (16%) are below 1000, and the largest is 997\n20! = 2432902008176640000\n";

fn compile(source: &str, target: &Target) -> syntax::Result<Module> {
    let mut module = translate::translate(&syntax::parse(source)?, "test.toy", target)?;
    translate::add_main(&mut module).map(|()| module)
}

#[test]
fn a_program_runs_in_the_jit() {
    let mut jit = new_jit();
    let source =
        PRIMES.replace("fn main() {", "fn main() { return count_primes(1000) * largest - -factorial(5);");
    jit.add(&compile(&source, jit.target()).unwrap()).unwrap();
    assert_eq!(unsafe { function::<extern "C" fn() -> i64>(&jit, "toy.main")() }, 168 * 997 + 120);
}

#[test]
fn a_program_runs_as_an_executable() {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("primes.o");
    std::fs::write(&object, compile(PRIMES, &x86()).unwrap().to_object(&Options::default()).unwrap())
        .unwrap();
    assert_eq!(link_and_run(&object), PRINTED);
}

#[test]
fn a_program_runs_on_the_template_in_the_simulator() {
    let folder = tempfile::tempdir().unwrap();
    ISEL.command("new board").folder(folder.path()).run().unwrap();
    let module = compile(PRIMES, &Target::load(folder.path().join("board.isel")).unwrap()).unwrap();
    std::fs::write(folder.path().join("primes.elf"), module.to_image(&Options::default()).unwrap()).unwrap();
    assert_eq!(
        ISEL.command("run --target board.isel primes.elf").folder(folder.path()).run().unwrap().text(),
        PRINTED
    );
}

#[test]
fn mistakes_in_a_program_are_reported() {
    for (source, wanted) in [
        ("fn main() {\n let = 1; }", "line 2: expected a name"),
        ("fn main() { x = 1; }", "there is no variable `x`"),
        (
            "fn main() {\n\n main(1); }",
            "for test.toy:3: in a call of `toy.main`, the signature is `() -> I64`",
        ),
    ] {
        let message = compile(source, &x86()).unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
}

#[test]
fn the_guide_quotes_the_example() {
    let sources = ["translate.rs", "main.rs"].map(|file| testkit::root().join("examples/toy").join(file));
    let words = |text: &str| String::from_iter(text.split_whitespace()).replace(",)", ")").replace(",]", "]");
    let example = words(&String::from_iter(sources.map(|path| std::fs::read_to_string(path).unwrap())));
    let pieces = Vec::from_iter(include_str!("../../docs/front-ends.md").split("```rust\n").skip(1));
    assert!(pieces.len() > 5);
    for piece in pieces.iter().map(|piece| piece.split("```").next().unwrap()) {
        assert!(example.contains(&words(piece)), "the example doesn't have\n{piece}");
    }
}

#[test]
fn a_condition_that_was_widened_is_branched_on_directly() {
    let module = compile("fn f(a, b) { if (a < b) & (b < 9) { f(b, a); } } fn main() {}", &x86()).unwrap();
    let ir = module.to_string();
    assert!(ir.contains("and i1") && !ir.contains("zext") && !ir.contains("icmp ne"), "{ir}");
}
