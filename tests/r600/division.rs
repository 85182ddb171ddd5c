//! Division is right whichever way the hardware's reciprocal errs.

use std::fs;

use isel::{Options, Target};

use crate::{kernel, run};

const EXACT: &str = "let $rough = (Reciprocal $d);";

/// The simulator's reciprocal is exact, so the rule adds the error: none, or 1 and a part in 2^20 either way, as the
/// dividend chooses.
const ERRING: &str = "
  let $exact = (Reciprocal $d);
  let $error = (add (srl $exact, 20), 1);
  let $high = (umax $exact, (add $exact, $error));
  let $rough = (select (eq (and $x, 1), 0), $exact, (select (eq (and $x, 2), 0), (sub $exact, $error), $high));";

fn target_with_erring_reciprocal() -> Target {
    let (from, to) = (testkit::root().join("targets"), tempfile::tempdir().unwrap());
    fs::create_dir(to.path().join("r600")).unwrap();
    let included = fs::read_dir(from.join("r600")).unwrap().map(|entry| entry.unwrap().path());
    let mut replaced = 0;
    for file in included.chain([from.join("r600.isel")]) {
        let text = fs::read_to_string(&file).unwrap();
        replaced += text.matches(EXACT).count();
        fs::write(to.path().join(file.strip_prefix(&from).unwrap()), text.replace(EXACT, ERRING)).unwrap();
    }
    assert_eq!(replaced, 1);
    Target::load(to.path().join("r600.isel")).unwrap()
}

#[test]
fn the_reciprocal_may_be_low_or_high() {
    let body = "%i = call i32 @llvm.r600.read.tgid.x()
        %x.at = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
        %d.at = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
        %x = load i32, ptr addrspace(1) %x.at
        %d = load i32, ptr addrspace(1) %d.at
        %q = udiv i32 %x, %d
        %r = urem i32 %x, %d
        store i32 %q, ptr addrspace(1) %x.at
        store i32 %r, ptr addrspace(1) %d.at";
    let listing =
        isel::compile(&kernel("", body), &target_with_erring_reciprocal(), &Options::default()).unwrap();

    let mut random = fastrand::Rng::with_seed(1);
    let around = |d: u32| [d - 1, d, d + 1];
    let mut divisors: Vec<u32> = (1..32).flat_map(|bit| around(1 << bit)).collect();
    divisors.extend((2..8).flat_map(|parts| around(u32::MAX / parts)).chain([u32::MAX]));
    divisors.extend((0..32).map(|shift| random.u32(..) >> shift | 1));
    let mut pairs = Vec::new();
    for d in divisors {
        for x in [u32::MAX, u32::MAX / d * d, random.u32(..)] {
            pairs.extend((0..4).map(|low| [x & !3 | low, d]));
        }
    }
    let given: Vec<String> = pairs.iter().flatten().map(u32::to_string).collect();
    let printed = run(&listing, &format!("--grid {} u32[]={}", pairs.len(), given.join(","))).unwrap();
    let results: Vec<u32> = printed.split(' ').map(|number| number.parse().unwrap()).collect();
    assert_eq!(results.len(), given.len());
    for (&[x, d], result) in pairs.iter().zip(results.chunks(2)) {
        assert_eq!(result, [x / d, x % d], "{x} / {d}");
    }
}
