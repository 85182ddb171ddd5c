//! Tests of the reader through its public interface.

mod bodies;
mod constants;
mod errors;
mod metadata;
mod properties;
mod spacing;
mod top_level;

use llvm_reader::{Body, Error, Global, GlobalId, Module};

const TOUR: &str = include_str!("tour.ll");

fn parse(source: &str) -> Module<'_> {
    Module::parse(source, "").unwrap()
}

fn id_of(module: &Module<'_>, name: &str) -> GlobalId {
    GlobalId::new(module.globals.iter().position(|global| global.name == name).unwrap())
}

fn global<'m, 'src>(module: &'m Module<'src>, name: &str) -> &'m Global<'src> {
    &module[id_of(module, name)]
}

fn body_of<'src>(module: &Module<'src>, name: &str) -> Body<'src> {
    let mut body = Body::default();
    module.read_body(id_of(module, name), &mut body).unwrap();
    body
}

/// Reads every body, and gives the number of instructions in all of them.
fn read_all(source: &str) -> Result<usize, Error> {
    let (module, mut body) = (Module::parse(source, "")?, Body::default());
    let defined = |&&id: &&GlobalId| module[id].function().is_some() && !module[id].is_declaration();
    let count = |&id| module.read_body(id, &mut body).map(|()| body.insts.len());
    module.source_order.iter().filter(defined).map(count).sum()
}
