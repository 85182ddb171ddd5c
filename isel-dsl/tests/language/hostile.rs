//! Input that would overflow the stack or never finish if nothing bounded it.

use std::fs;

use isel_dsl::{Code, Input, Prelude};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::{drawn, refused, toy, toy_folder};

const MANY: usize = 20_000;

#[test]
fn deep_nesting_is_refused() {
    for (start, repeated) in [("", "["), ("", "(abs "), ("", "A<"), ("", "{ "), ("#", "("), ("#", "f(")] {
        refused(&format!("let x = {start}{};", repeated.repeat(MANY)), &[Code::Limit]);
    }
    for repeated in ["-", "1 + ", "1 ? 1 : ", "let a = 1; "] {
        refused(&format!("fn f() = {} 1;", repeated.repeat(MANY)), &[Code::Limit]);
    }
    refused(&format!("fn f() = {} 1;", "let a = let b = 1; ".repeat(MANY)), &[Code::Syntax]);
    refused(&format!("let x = {}$x;", "i32:".repeat(MANY)), &[Code::Syntax]);
}

#[test]
fn nesting_up_to_the_limit_is_read_in_linear_time() {
    toy(&format!("lower deep: (abs $x) => {}$x{};", "(freeze ".repeat(60), ")".repeat(60)));
    for opening in ["(abs ", "[", "A<", "{ let $x = ", "A { a = ", "#f(a + g("] {
        refused(&format!("let x = {} ?", opening.repeat(30)), &[Code::Syntax]);
    }
}

/// Forty definitions, each of which uses the one before it twice.
fn doubling(first: &str, next: &str) -> String {
    let link = |n: usize| next.replace("THIS", &format!("x{n}")).replace("LAST", &format!("x{}", n - 1));
    first.to_owned() + &(1..=40).map(link).collect::<String>()
}

#[test]
fn exponential_expansion_is_refused() {
    let uses = "lower big: (abs $x) => (x40 $x);";
    for items in [
        doubling("let x0 = \"ab\";", "let THIS = \"{LAST}{LAST}\";"),
        doubling("let x0 = [1];", "let THIS = [...LAST, ...LAST];"),
        doubling("fragment x0($v) = $v;", "fragment THIS($v) = (add (LAST $v), (LAST $v));") + uses,
        doubling("class x0 : Register;", "class THIS : LAST, LAST;") + "def r : x40;",
        doubling("multiclass x0 {}", "multiclass THIS { defm a : LAST; defm b : LAST; }") + "defm m : x40;",
        doubling(
            "def x0 : Node { outs = (i32:$d); sem = 0; }",
            "def THIS : Node { outs = (i32:$d); sem = (add (LAST), (LAST)); }",
        ),
        "foreach a in 0..60000 { foreach b in 0..60000 {} }".to_owned(),
    ] {
        refused(&items, &[Code::Limit]);
    }
    refused("fn f(n) = n == 0 ? 0 : f(n - 1) + f(n - 1); let x = #f(60);", &[Code::NoValue]);
}

#[test]
fn endless_definitions_are_named() {
    refused("let t = (abs t); lower x: (abs $x) => t;", &[Code::Cycle]);
    refused("class A : B; class B : A; def X : A;", &[Code::Cycle]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Words are exchanged for other words, so that most cases get past the parser.
    #[test]
    fn a_damaged_target_loads_or_says_why_not(edits in prop::collection::vec(any::<(Index, Index, u8)>(), 1..4)) {
        let text = fs::read_to_string(toy_folder().join("toy.isel")).unwrap();
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let mut tokens: Vec<&[u8]> = text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).collect();
        let words: Vec<usize> = (0..tokens.len()).filter(|&at| is_word(&tokens[at][0])).collect();
        for (to, from, kind) in edits {
            let (to, from) = match kind {
                0..16 => (to.index(tokens.len()), from.index(tokens.len())),
                _ => (*to.get(&words), *from.get(&words)),
            };
            tokens[to] = tokens[from];
        }
        let input = Input::text("damaged.isel", 1, String::from_utf8(tokens.concat()).unwrap(), toy_folder());
        if let Err(loaded) = isel_dsl::program(&input, Prelude::Trust) {
            prop_assert!(drawn(&loaded).contains("--> "), "no located error");
        }
    }
}
