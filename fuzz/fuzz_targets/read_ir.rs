//! The reader of LLVM IR, with every body verified and all metadata parsed.

#![no_main]

use std::collections::HashSet;

use libfuzzer_sys::fuzz_target;
use llvm_reader::{Body, Error, Item, Module, Pool};

fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    if let Err(error) = read(text) {
        assert!(text.get(error.span.start as usize..error.span.end as usize).is_some(), "{error:?}");
    }
});

fn read(text: &str) -> Result<(), Error> {
    let (module, mut body, mut pending) = (Module::parse(text, "")?, Body::default(), Vec::new());
    for &id in &module.source_order {
        if module[id].function().is_some() && !module[id].is_declaration() {
            module.read_body(id, &mut body)?;
            let described = body.debug_records.iter().flat_map(|record| [record.variable, record.expression]);
            pending.extend(body.insts.iter().filter_map(|inst| inst.dbg).chain(described));
        }
    }
    let named =
        ["llvm.dbg.cu", "llvm.module.flags"].into_iter().filter_map(|name| module.named_metadata(name));
    pending.extend(module.globals.iter().flat_map(|global| &global.dbg).copied().chain(named));
    pending.extend(module.file_nodes());
    let mut seen = HashSet::new();
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            _ = (module.location(node), module.ranges(node), module.branch_weights(node));
            module.read_node(node, &mut Pool::default(), |_, item| {
                if let Item::Node(inner) = item {
                    pending.push(inner);
                }
            })?;
        }
    }
    _ = module.module_flag("PIC Level");
    Ok(())
}
