//! Shapes whose exact analysis would be quadratic, so that the compiler takes a shortcut. The code must still be right,
//! and the memory must stay in proportion.

use std::fmt::Write;

use testkit::{Finished, MIPS, Machine, X86};

/// Compiles a module whose `main` gives 0 if all is well, runs it, and gives what the compiler used.
fn run(machine: &Machine, ir: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let [source, assembly, executable] = ["in.ll", "out.s", "out"].map(|name| folder.path().join(name));
    std::fs::write(&source, ir).unwrap();
    let usage = machine.isel(testkit::isel!(), &source, &assembly).run().unwrap();
    machine.link(&[&assembly], &executable).run().unwrap();
    machine.execute(&executable).run().unwrap();
    usage
}

fn main_giving(body: &str, result: &str, expected: u32) -> String {
    format!(
        "@one = global i32 1\ndefine i32 @same(i32 %x) {{ ret i32 %x }}\n\
         define i32 @main() {{\nentry:\n%one = load i32, ptr @one\n{body}\
         %wrong = icmp ne i32 {result}, {expected}\n%status = zext i1 %wrong to i32\nret i32 %status\n}}\n"
    )
}

/// Each value is made before the loops and read in one block of them. Every block may go back to the one before the
/// last, and does so once, so the loops overlap and a value stays live well past its reader.
fn values_across_loops(count: u32) -> String {
    let mut body =
        "%sum = alloca i32\n%trips = alloca i32\nstore i32 0, ptr %sum\nstore i32 0, ptr %trips\n".to_owned();
    (0..count).for_each(|n| _ = writeln!(body, "%v{n} = add i32 %one, {n}"));
    body += "br label %b0\n";
    for n in 0..count {
        _ = writeln!(
            body,
            "b{n}:\n%s{n} = load i32, ptr %sum\n%m{n} = mul i32 %s{n}, 31\n%a{n} = add i32 %m{n}, %v{n}\n\
             %c{n} = call i32 @same(i32 %a{n})\nstore i32 %c{n}, ptr %sum\n\
             %t{n} = load i32, ptr %trips\n%again{n} = icmp eq i32 %t{n}, {n}\n\
             %z{n} = zext i1 %again{n} to i32\n%u{n} = add i32 %t{n}, %z{n}\nstore i32 %u{n}, ptr %trips\n\
             br i1 %again{n}, label %b{}, label %b{}",
            n.saturating_sub(2),
            n + 1
        );
    }
    let (mut block, mut trips, mut sum) = (0, 0, 0u32);
    while block < count {
        sum = sum.wrapping_mul(31).wrapping_add(block + 1);
        (block, trips) =
            if trips == block { (block.saturating_sub(2), trips + 1) } else { (block + 1, trips) };
    }
    main_giving(&format!("{body}b{count}:\n"), &format!("%c{}", count - 1), sum)
}

/// Each loop lies inside the one before, and has a counter that is live throughout those inside it.
fn nested_loops(depth: u32) -> String {
    let mut body = "br label %h0\nh0:\nbr label %h1\n".to_owned();
    for n in 1..=depth {
        _ = writeln!(body, "h{n}:\n%i{n} = phi i32 [{n}, %h{}], [%j{n}, %l{n}]\nbr label %h{}", n - 1, n + 1);
    }
    _ = writeln!(body, "h{0}:\n%s{0} = add i32 %one, 0\nbr label %l{depth}", depth + 1);
    for n in (1..=depth).rev() {
        // Only every hundredth loop runs twice.
        _ = writeln!(
            body,
            "l{n}:\n%j{n} = add i32 %i{n}, %one\n%s{n} = add i32 %s{}, %j{n}\n%c{n} = icmp ule i32 %j{n}, {}\n\
             br i1 %c{n}, label %h{n}, label %l{}",
            n + 1,
            n + u32::from(n % 100 == 0),
            n - 1
        );
    }
    let sum: u32 = (1..=depth).map(|n| n + 1 + u32::from(n % 100 == 0)).sum();
    main_giving(&(body + "l0:\n"), "%s1", sum + 1)
}

/// Takes each lane out of a long vector, and puts its successor in.
fn lane_by_lane(count: u32) -> String {
    let ty = format!("<{count} x i32>");
    let mut body =
        format!("%first = insertelement {ty} splat (i32 7), i32 %one, i32 0\n%w0 = freeze {ty} %first\n");
    for n in 0..count - 1 {
        _ = writeln!(
            body,
            "%e{n} = extractelement {ty} %w{n}, i32 {n}\n%s{n} = add i32 %e{n}, %one\n\
             %w{0} = insertelement {ty} %w{n}, i32 %s{n}, i32 {0}",
            n + 1
        );
    }
    // An earlier vector that is still needed must not have been edited.
    _ = writeln!(
        body,
        "br label %end\nend:\n%old = extractelement {ty} %w9, i32 10\n\
         %sum = call i32 @llvm.vector.reduce.add.v{count}i32({ty} %w{})\n%both = add i32 %sum, %old",
        count - 1
    );
    main_giving(&body, "%both", count * (count + 1) / 2 + 7)
}

#[test]
fn values_that_are_live_across_many_blocks_keep_their_values() {
    for machine in [&X86, &MIPS] {
        run(machine, &values_across_loops(1000));
        run(machine, &nested_loops(1000));
    }
}

#[test]
fn memory_grows_in_proportion_to_live_values_and_blocks() {
    let [small, large] = [1000, 6000].map(|count| run(&X86, &values_across_loops(count)).peak_mib);
    assert!(large < 6.0 * small, "{small} MiB became {large} MiB");
}

#[test]
fn memory_grows_in_proportion_to_inserted_lanes() {
    run(&MIPS, &lane_by_lane(101));
    let [small, large] = [2001, 20_000].map(|count| run(&X86, &lane_by_lane(count)).peak_mib);
    assert!(large < 10.0 * small, "{small} MiB became {large} MiB");
}

#[test]
fn a_shadowed_rule_is_found_among_many() {
    let folder = tempfile::tempdir().unwrap();
    let check = |extra: &str| {
        let rule = |n| format!("combine c{n}: (add<i32> (add $x, {n}), 5) => (add $x, {});\n", n + 5);
        let rules: String = (1..600).map(rule).collect();
        let path = folder.path().join("many.isel");
        std::fs::write(&path, format!("{}{rules}{extra}", include_str!("ui/toy.isel"))).unwrap();
        testkit::isel!().command("check").arg(path).finish().unwrap()
    };
    assert_eq!(check("").status, 0);
    let message = check("combine twin: (add<i32> (add $x, 444), 5) => (add $x, 449);").stderr;
    assert!(message.contains("`c444` and `twin`"), "{message}");
}

/// A function of this size has its blocks and its registers renumbered, and everything that names one must follow.
#[test]
fn a_huge_function_keeps_its_tables_labels_handlers_and_variables() {
    const PROGRAM: &str = r#"
        #define FOUR(x) x x x x
        volatile unsigned sink, choice = 3;
        __attribute__((noinline)) void raise(unsigned n) { if (n == 2) throw 7; }
        int main() {
          unsigned sum = 0;
          void *volatile onward = &&counted;
          for (unsigned n = 0; n < 6; n++) {
            try { raise(n); } catch (int thrown) { sum += thrown; }
            switch (n) {
              case 0: sum += choice; break;
              case 1: sum *= choice; break;
              case 2: sum ^= choice; break;
              case 3: sum <<= choice; break;
              case 4: FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(sink = sink * 5 ^ n; sink;))))))) break;
              default: goto *(choice ? onward : &&wrong);
            }
          }
        wrong: return 1;
        counted: return sum != 152;
        }"#;
    let folder = tempfile::tempdir().unwrap();
    let [source, ir, assembly, executable] =
        ["in.cpp", "in.ll", "out.s", "out"].map(|it| folder.path().join(it));
    std::fs::write(&source, PROGRAM).unwrap();
    X86.clang(&source, &ir).args(["-O1", "-g"]).run().unwrap();
    let counts = X86.isel(testkit::isel!(), &ir, &assembly).arg("--stats").run().unwrap().stderr;
    let instructions = counts.lines().find_map(|line| line.trim().strip_suffix("  instructions")).unwrap();
    assert!(instructions.parse::<u32>().unwrap() > 1 << 16, "{counts}");
    X86.link(&[&assembly], &executable).arg("-lstdc++").run().unwrap();
    X86.execute(&executable).run().unwrap();
}
