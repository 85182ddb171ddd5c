//! `isel jit`

use testkit::{Finished, X86};

use crate::ISEL;

/// Compiles a file of C or C++ with clang, and runs it.
fn run(name: &str, source: &str, flags: &[&str], words: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let [path, ir] = [name, "in.ll"].map(|name| folder.path().join(name));
    std::fs::write(&path, source).unwrap();
    X86.clang(&path, &ir).args(flags).run().unwrap();
    ISEL.command(words).folder(folder.path()).finish().unwrap()
}

#[test]
fn a_program_gets_its_arguments_and_gives_its_status() {
    let source = r#"
        #include <math.h>
        #include <stdio.h>
        #include <stdlib.h>
        int common;
        extern int absent(void) __attribute__((weak));
        __attribute__((constructor)) static void late(void) { common += printf("b"); }
        __attribute__((constructor(200))) static void early(void) { common += printf("a"); }
        __attribute__((destructor)) static void last(void) { puts("z"); }
        static void leave(void) { printf("y"); }
        int main(int count, char **words) {
            atexit(leave);
            while (*words) fprintf(stdout, " %s", *words++);
            printf(" %.3f %d %d ", cbrt(count), absent == 0, (int)(((unsigned __int128)count << 100) % (count + 2)));
            return 40 + common;
        }"#;
    for flags in [&["-O2", "-fPIC"][..], &["-O0", "-g", "-fno-pic", "-fcommon"]] {
        let finished = run("in.c", source, flags, "jit -O 2 -mcpu x86-64 in.ll -mattr --help -- -");
        assert_eq!(
            (finished.text(), finished.status),
            ("ab in.ll -mattr --help -- - 1.710 1 3 yz\n".into(), 42)
        );
    }
}

#[test]
fn exceptions_are_caught_and_each_thread_has_its_own_variables() {
    let source = r#"
        #include <pthread.h>
        #include <stdio.h>
        struct Noisy { ~Noisy() { printf("unwound "); } };
        thread_local int own = 5, zeros[100];
        __attribute__((noinline)) void fail(int n) { Noisy noisy; if (n) throw own + zeros[n]; }
        void *work(void *) {
            try { fail(1); } catch (int n) { printf("%d ", n); }
            own++, zeros[1] += 10;
            return 0;
        }
        int main() {
            pthread_t thread;
            work(0);
            pthread_create(&thread, 0, work, 0), pthread_join(thread, 0);
            work(0);
        }"#;
    let finished = run("in.cpp", source, &["-O1", "-fno-pic"], "jit in.ll");
    assert_eq!(finished.text(), "unwound 5 unwound 5 unwound 16 ", "{}", finished.stderr);
}

#[test]
fn what_cannot_run_is_refused() {
    let main = "define i32 @main() {\n  %r = call i32 @f()\n  ret i32 %r\n}\n";
    for (words, ir, wanted) in [
        ("jit -", "declare i32 @main()".to_owned(), "defines no function `main`"),
        ("jit -", format!("{main}declare i32 @f()"), "`f` is defined neither here nor in this process"),
        (
            "jit -",
            format!("target triple = \"mipsel-linux-gnu\"\n{main}declare i32 @f()"),
            "the module is for `mipsel",
        ),
        ("jit -", format!("{main}@f = ifunc i32 (), ptr @main"), "an `ifunc` needs a dynamic linker"),
        ("jit --load ./absent.so -", format!("{main}declare i32 @f()"), "./absent.so"),
    ] {
        let finished = ISEL.command(words).stdin(ir).finish().unwrap();
        assert!(finished.status == 1 && finished.stderr.contains(wanted), "{}", finished.stderr);
    }
}

#[test]
fn a_main_without_a_result_gives_zero() {
    let ir = "declare i32 @abs(i32)\ndefine void @main() {\n  call i32 @abs(i32 7)\n  ret void\n}";
    ISEL.command("jit -").stdin(ir).run().unwrap();
}
