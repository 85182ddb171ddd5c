//! Seeded random tests, each against a model too simple to share the reader's mistakes.

use crate::constants::check;
use crate::{TOUR, read_all};
use llvm_reader::{Module, Pool};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

/// Whether the entry reaches `goal` without passing through `avoided`.
fn reaches(edges: &[[usize; 2]], goal: usize, avoided: usize) -> bool {
    let (mut seen, mut work) = (vec![false; edges.len()], vec![0]);
    while let Some(block) = work.pop() {
        if block != avoided && !std::mem::replace(&mut seen[block], true) {
            work.extend(edges[block]);
        }
    }
    seen[goal]
}

fn assert_no_panic(source: &str) {
    if let Err(error) = read_all(source) {
        assert!(source.get(error.span.start as usize..error.span.end as usize).is_some(), "{error:?}");
    }
    if let Ok(module) = Module::parse(source, "") {
        _ = module.module_flag("PIC Level");
        for node in module.globals.iter().flat_map(|global| &global.dbg).copied().chain(module.file_nodes()) {
            _ = module.read_node(node, &mut Pool::default(), |_, _| {});
        }
    }
}

#[test]
fn a_file_cut_anywhere_never_panics() {
    (0..TOUR.len()).for_each(|end| assert_no_panic(&TOUR[..end]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damaged_input_never_panics(edits in vec((any::<Index>(), any::<Index>(), 0..4), 1..3)) {
        let original: Vec<_> = TOUR.split_inclusive([' ', '\n', ',', '(', '%', '!']).collect();
        let mut pieces = original.clone();
        for (at, other, kind) in edits {
            let odd = ["é", "\"", "{", "}", "\0", "/*", "-", "99999999999999999999 ", "4294967295", "<", "\\"];
            let at = at.index(pieces.len());
            match kind {
                0 => pieces[at] = "",
                1 => pieces[at] = *other.get(&original),
                2 => pieces.insert(at, *other.get(&original)),
                _ => pieces.insert(at, *other.get(&odd)),
            }
        }
        assert_no_panic(&pieces.concat());
    }

    #[test]
    fn dominance_agrees_with_a_search_of_all_paths(targets in vec(any::<[Index; 2]>(), 2..14), definer: Index, user: Index) {
        let count = targets.len();
        let edges: Vec<_> = targets.iter().map(|pair| pair.map(|target| 1 + target.index(count - 1))).collect();
        let (definer, user) = (definer.index(count), user.index(count));
        let mut source = "define void @f(i1 %c) {".to_owned();
        for (block, [yes, no]) in edges.iter().enumerate() {
            let definition = if block == definer { "%x = add i8 1, 1" } else { "" };
            let usage = if block == user { "%y = add i8 %x, 1" } else { "" };
            source += &format!("\nb{block}: {definition} {usage} br i1 %c, label %b{yes}, label %b{no}");
        }
        prop_assert_eq!(read_all(&(source + "}")).is_ok(), !reaches(&edges, user, definer));
    }

    #[test]
    fn integers_agree_with_native_arithmetic(value: i128, shift in 0..128, bits in 1..=128u32) {
        let value = value >> shift;
        let wrapped = value << (128 - bits) >> (128 - bits);
        let unsigned = value as u128 & u128::MAX >> (128 - bits);
        let words = format!("{:x?}", [unsigned as u64, (unsigned >> 64) as u64]);
        check(&format!("i{bits} {value}"), &i64::try_from(wrapped).map_or(words, |small| small.to_string()));
    }

    #[test]
    fn floats_agree_with_native_conversion(bits: u32) {
        let value = f32::from_bits(bits);
        prop_assume!(!value.is_nan());
        check(&format!("float 0x{:016X}", f64::from(value).to_bits()), &format!("{bits:#x}"));
    }
}
