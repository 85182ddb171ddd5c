//! Modules that run in this process.

use std::panic;

use isel::Target;
use isel::build::*;

use crate::{define, function, new_jit, x86};

const UNARY: (&[Type], Option<Type>) = (&[Type::I64], Some(Type::I64));

/// A module whose `name` gives `callee(x) + 1`.
fn one_more_than(callee: &str, name: &str) -> Module {
    let mut module = Module::new(&x86());
    let callee = module.declare_function(callee, &Signature::new(UNARY.0, UNARY.1), Linkage::Import).unwrap();
    define(&mut module, name, UNARY, |b| {
        let x = b.param(b.entry(), 0);
        let (result, one) = (b.call(callee, &[x]).unwrap(), b.int(Type::I64, 1));
        let sum = b.binary(Binary::Add, result, one);
        b.ret(Some(sum));
    });
    module
}

/// How the page at an address may be used, as in `r-xp`.
fn protection(address: *const u8) -> Option<String> {
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().find_map(|line| {
        let mut words = line.split([' ', '-']);
        let [start, end] = [(); 2].map(|()| usize::from_str_radix(words.next().unwrap(), 16).unwrap());
        (start..end).contains(&address.addr()).then(|| line.split(' ').nth(1).unwrap().to_owned())
    })
}

#[test]
fn modules_call_each_other_the_host_and_the_c_library() {
    extern "C" fn double(x: i64) -> i64 {
        2 * x
    }
    let mut jit = new_jit();
    jit.define("double", double as *const u8).unwrap();
    for (callee, name) in [("double", "first"), ("first", "second"), ("labs", "third")] {
        jit.add(&one_more_than(callee, name)).unwrap();
    }
    let call = |name, x| unsafe { function::<extern "C" fn(i64) -> i64>(&jit, name)(x) };
    assert_eq!([call("first", 10), call("second", 10), call("third", -10)], [21, 22, 11]);
}

#[test]
fn a_module_is_removed_once_nothing_imports_from_it() {
    let mut jit = new_jit();
    let [first, second] =
        [("labs", "first"), ("first", "second")].map(|it| jit.add(&one_more_than(it.0, it.1)).unwrap());
    assert!(jit.remove(first).unwrap_err().to_string().contains("while another imports from it"));
    assert!(new_jit().remove(second).unwrap_err().to_string().contains("no such module"));
    jit.remove(second).unwrap();
    jit.remove(first).unwrap();
    assert_eq!(jit.address("first"), None);
    jit.add(&one_more_than("llabs", "first")).unwrap();
}

#[test]
fn memory_is_given_back() {
    let (mut jit, mut module) = (new_jit(), Module::new(&x86()));
    let data = module.declare_data("large", Mutability::Mutable, Linkage::Export).unwrap();
    module.define_data(data, 1 << 16, &[Datum::Zeros(1 << 29)]).unwrap();
    let id = jit.add(&module).unwrap();
    let start = jit.address("large").unwrap();
    assert_eq!(start.addr() % (1 << 16), 0);
    // Another test's memory may take its place, but none reaches this far down.
    assert_eq!(protection(start).unwrap(), "rw-p");
    jit.remove(id).unwrap();
    assert_eq!(protection(start), None);
}

#[test]
fn removing_a_small_module_leaves_its_neighbours_whole() {
    let mut jit = new_jit();
    let names = Vec::from_iter((0..40).map(|number| format!("f{number}")));
    let ids = Vec::from_iter(names.iter().map(|name| jit.add(&one_more_than("labs", name)).unwrap()));
    for (name, &id) in names.iter().zip(&ids).step_by(2) {
        let start = jit.address(name).unwrap();
        jit.remove(id).unwrap();
        assert_eq!(protection(start).unwrap(), "---p");
    }
    for name in names.iter().skip(1).step_by(2) {
        assert_eq!(unsafe { function::<extern "C" fn(i64) -> i64>(&jit, name)(-4) }, 5);
    }
}

#[test]
fn what_cannot_be_added_is_refused_and_changes_nothing() {
    let mut jit = new_jit();
    jit.add(&one_more_than("labs", "first")).unwrap();
    let mut as_data = Module::new(&x86());
    as_data.declare_data("first", Mutability::Constant, Linkage::Import).unwrap();
    for (module, wanted) in [
        (one_more_than("nowhere", "second"), "`nowhere` is defined neither here nor in this process"),
        (one_more_than("labs", "first"), "`first` is defined in this JIT already"),
        (as_data, "imported as constant data, but was exported as a function `(I64) -> I64`"),
        (Module::new(&Target::named("mips").unwrap()), "the module is for `mips"),
    ] {
        let message = jit.add(&module).unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
    assert_eq!(jit.address("second"), None);
    jit.add(&Module::new(&x86())).unwrap();
}

#[test]
fn data_holds_addresses_and_no_page_is_both_writable_and_executable() {
    let (mut jit, mut module) = (new_jit(), one_more_than("labs", "code"));
    let code = module.declare_function("code", &Signature::new(UNARY.0, UNARY.1), Linkage::Export).unwrap();
    let [table, counter] = [("table", Mutability::Constant), ("counter", Mutability::Mutable)]
        .map(|(name, mutability)| module.declare_data(name, mutability, Linkage::Export).unwrap());
    module.define_data(counter, 8, &[Datum::Int(Type::I32, -1), Datum::Float(Type::F32, 1.0)]).unwrap();
    module.define_data(table, 8, &[Datum::Function(code), Datum::Data(counter, 4)]).unwrap();
    jit.add(&module).unwrap();
    let [code, table, counter] = ["code", "table", "counter"].map(|name| jit.address(name).unwrap());
    assert_eq!(unsafe { *table.cast::<[*const u8; 2]>() }, [code, counter.wrapping_add(4)]);
    assert_eq!(unsafe { *counter.cast::<[u32; 2]>() }, [u32::MAX, 1_f32.to_bits()]);
    assert_eq!([code, table, counter].map(|it| protection(it).unwrap()), ["r-xp", "r--p", "rw-p"]);
}

#[test]
fn narrow_integers_are_widened_as_the_signature_says() {
    extern "C" fn both(signed: i32, unsigned: i32) -> i64 {
        i64::from(signed) * 1000 + i64::from(unsigned)
    }
    let (mut jit, mut module) = (new_jit(), Module::new(&x86()));
    let signature = Signature::new(&[Type::I8, Type::I8], Some(Type::I64)).unsigned_param(1);
    let callee = module.declare_function("both", &signature, Linkage::Import).unwrap();
    define(&mut module, "f", UNARY, |b| {
        let x = b.param(b.entry(), 0);
        let byte = b.convert(x, Type::I8);
        let result = b.call(callee, &[byte, byte]);
        b.ret(result);
    });
    jit.define("both", both as *const u8).unwrap();
    jit.add(&module).unwrap();
    assert_eq!(unsafe { function::<extern "C" fn(i64) -> i64>(&jit, "f")(0x12fe) }, -2000 + 254);
}

#[test]
fn a_panic_unwinds_through_compiled_code() {
    extern "C-unwind" fn fail(x: i64) -> i64 {
        panic::resume_unwind(Box::new(x))
    }
    let mut jit = new_jit();
    jit.define("fail", fail as *const u8).unwrap();
    jit.add(&one_more_than("fail", "inner")).unwrap();
    jit.add(&one_more_than("inner", "outer")).unwrap();
    let outer = unsafe { function::<extern "C-unwind" fn(i64) -> i64>(&jit, "outer") };
    assert_eq!(panic::catch_unwind(|| outer(7)).unwrap_err().downcast_ref(), Some(&7_i64));
}

#[test]
fn perf_is_told_of_earlier_and_later_functions() {
    let (mut jit, path) = (new_jit(), format!("/tmp/perf-{}.map", std::process::id()));
    jit.add(&one_more_than("labs", "earlier")).unwrap();
    jit.write_perf_map().unwrap();
    jit.add(&one_more_than("labs", "later")).unwrap();
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    for name in ["earlier", "later"] {
        let words = Vec::from_iter(map.lines().rfind(|line| line.ends_with(name)).unwrap().split(' '));
        let [start, size] = [words[0], words[1]].map(|word| usize::from_str_radix(word, 16).unwrap());
        assert!(start == jit.address(name).unwrap().addr() && (8..40).contains(&size), "{map}");
    }
}

#[test]
fn what_one_module_declares_has_no_bearing_on_the_next() {
    let mut jit = new_jit();
    for (name, operation, wanted) in [("down", Unary::Floor, 1.0), ("up", Unary::Ceil, 2.0)] {
        let mut module = Module::new(&x86());
        define(&mut module, name, (&[Type::F64], Some(Type::F64)), |b| {
            let x = b.param(b.entry(), 0);
            let rounded = b.unary(operation, x);
            b.ret(Some(rounded));
        });
        jit.add(&module).unwrap();
        assert_eq!(unsafe { function::<extern "C" fn(f64) -> f64>(&jit, name)(1.5) }, wanted);
    }
}

#[test]
fn an_odd_name_works_or_is_refused() {
    for name in
        ["1", ".", "a@b", "a \"b\"", "rax", "gr\u{fc}n", "$a", "a.b+c", ".L1", "%rax", ".text", ".got"]
    {
        let mut jit = new_jit();
        if let Err(error) = jit.add(&one_more_than("labs", name)) {
            assert!(name.starts_with(['.', '%']) && error.to_string().contains("can't be used"), "{error}");
            continue;
        }
        jit.add(&one_more_than(name, "caller")).unwrap();
        assert_eq!(unsafe { function::<extern "C" fn(i64) -> i64>(&jit, "caller")(-1) }, 3, "{name}");
    }
}
