//! Assembly, objects and printed IR.

use isel::build::*;
use isel::{Options, Target};
use testkit::Job;

use crate::{define, link_and_run, run_through_llc, x86};

/// It prints through a table, and has odd names and lines in two files.
fn greeting(target: &Target, has_lines: bool) -> Module {
    let mut module = Module::new(target);
    let signature = Signature::new(&[Type::Ptr], Some(Type::I32));
    let puts = module.declare_function("puts", &signature, Linkage::Import).unwrap();
    let text =
        module.constant(1, &[Datum::Bytes("..a \"gr\u{fc}n\" \\ sky".as_bytes()), Datum::Zeros(1)]).unwrap();
    let table = module.declare_data("1 t\u{e4}ble", Mutability::Constant, Linkage::Local).unwrap();
    module.define_data(table, 8, &[Datum::Data(text, 2), Datum::Function(puts)]).unwrap();
    define(&mut module, "main", (&[], Some(Type::I32)), |b| {
        let (table, word) = (b.data_address(table), b.module().pointer_bytes() as i32);
        let [text, puts] = [0, word].map(|offset| b.load(Access::Volatile, Type::Ptr, table, offset));
        for (file, line) in [("first.toy", 10), ("second.toy", 20)] {
            if has_lines {
                b.source_line(file, line, 5);
            }
            b.call_indirect(puts, &signature, &[text]);
        }
        let zero = b.int(Type::I32, 0);
        b.ret(Some(zero));
    });
    module
}

#[test]
fn assembly_an_object_and_the_printed_ir_all_run() {
    let (folder, options) = (tempfile::tempdir().unwrap(), Options::default());
    let [assembly, object] = ["a.s", "a.o"].map(|name| folder.path().join(name));
    for has_lines in [false, true] {
        let (module, wanted) = (greeting(&x86(), has_lines), "a \"gr\u{fc}n\" \\ sky\n".repeat(2));
        std::fs::write(&assembly, module.to_assembly(&options).unwrap()).unwrap();
        std::fs::write(&object, module.to_object(&options).unwrap()).unwrap();
        for printed in [link_and_run(&assembly), link_and_run(&object), run_through_llc(&module)] {
            assert_eq!(printed, wanted);
        }
    }
}

#[test]
fn a_debugger_finds_the_source_lines() {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("a.o");
    std::fs::write(&object, greeting(&x86(), true).to_object(&Options::default()).unwrap()).unwrap();
    link_and_run(&object);
    let commands =
        ["break second.toy:20", "run", "backtrace"].into_iter().flat_map(|command| ["-ex", command]);
    let session = Job::new("gdb").args(["-batch", "-nx"]).args(commands).arg(object.with_extension("exe"));
    let session = session.run().unwrap().text();
    assert!(session.contains("#0  main () at second.toy:20"), "{session}");
}

#[test]
fn a_loaded_target_of_16_bits_takes_a_module() {
    let target = Target::load(testkit::root().join("examples/wren16.isel")).unwrap();
    let mut module = greeting(&target, false);
    assert_eq!(module.pointer_bytes(), 2);
    assert!(module.to_object(&Options::default()).unwrap().starts_with(b"\x7fELF"));
    define(&mut module, "greedy", (&[], Some(Type::Ptr)), |b| {
        let slots = [b.stack_slot(60_000, 2), b.stack_slot(60_000, 2)];
        b.store(Access::Aligned, slots[0], slots[1], 0);
        b.ret(Some(slots[1]));
    });
    let message = module.to_assembly(&Options::default()).unwrap_err().to_string();
    assert!(message.contains("in function `greedy`") && message.contains("<module>:"), "{message}");
}

#[test]
fn only_a_target_with_a_memory_map_gives_an_image() {
    let message = greeting(&x86(), false).to_image(&Options::default()).unwrap_err().to_string();
    assert!(message.contains("has no memory map"), "{message}");
}

#[test]
fn a_target_needs_no_dwarf_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("plain.isel"), include_str!("../../examples/wren16.isel"));
    std::fs::write(&path, text.replace("dwarf = 14;", "")).unwrap();
    let module = greeting(&Target::load(path).unwrap(), false);
    assert!(module.to_string().contains("@main() nounwind {"), "{module}");
    module.to_object(&Options::default()).unwrap();
}
