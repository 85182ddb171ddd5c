//! The finisher: from selected instructions to a listing.
//!
//! `import` inlines every call into one [`Code`]; `private` places its stack slots; `tables` finds the fetches that
//! read `.text`; `simplify` tidies the code; `sequences` joins accesses to memory; `structure` nests the blocks;
//! `coalesce` removes copies; `schedule` and `pack` make clauses and groups, and choose channels; `allocate` numbers
//! the registers; `waits` orders the accesses to global memory; and `flow` writes the control-flow instructions.

mod allocate;
mod coalesce;
mod code;
mod flow;
mod import;
mod library;
mod liveness;
mod loops;
mod machine;
mod mesa;
mod operands;
mod order;
mod pack;
mod private;
mod schedule;
mod sequences;
mod simplify;
mod structure;
mod tables;
mod waits;

use codegen::Selector;
use llvm_reader::{CallingConvention, Error, GlobalId, Module};

use self::code::{Code, Refusal};
use self::library::Library;
use self::machine::Machine;
use super::isa::Isa;
use super::listing::{self, Kernel, STACK_ENTRIES};
use super::object;

/// How far ahead the scheduler may look. It tries the next where that leaves too many values live.
const REACHES: [usize; 3] = [96, 12, 1];

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Listing,
    /// It can use only what Mesa sets up.
    Object,
}

fn whole(message: String) -> Vec<Error> {
    vec![Error { span: Default::default(), message, help: None }]
}

/// A listing of the module's kernels and of the constants that they use, and the warnings.
pub fn compile(
    module: &Module,
    target: &dag_core::Target,
    options: &codegen::Options,
    observer: Option<codegen::Observer>,
) -> Result<(String, Vec<Error>), Vec<Error>> {
    list(module, target, options, observer, Purpose::Listing)
}

/// The object that the module's listing assembles to, and the warnings.
pub fn compile_object(
    module: &Module,
    target: &dag_core::Target,
    options: &codegen::Options,
    observer: Option<codegen::Observer>,
) -> Result<(Vec<u8>, Vec<Error>), Vec<Error>> {
    object::object_of(&target.description).map_err(whole)?;
    let (text, warnings) = list(module, target, options, observer, Purpose::Object)?;
    let bytes = object::assemble(&target.description, &text).map_err(|problem| whole(problem.message))?;
    Ok((bytes, warnings))
}

fn list(
    module: &Module,
    target: &dag_core::Target,
    options: &codegen::Options,
    observer: Option<codegen::Observer>,
    purpose: Purpose,
) -> Result<(String, Vec<Error>), Vec<Error>> {
    let machine = Machine::new(Isa::new(&target.description)).map_err(whole)?;
    let routines = library::text();
    let routines = Module::parse(&routines, library::LAYOUT).expect("the routines are valid");
    let mut library = Library::new(
        Selector::new(module, target, options, observer)?,
        Selector::new(&routines, target, options, observer)?,
    );
    let kernel_convention = target.description.finisher.as_ref().map(|finisher| finisher.kernel.as_str());
    let is_kernel = |&id: &GlobalId| {
        let convention = module[id]
            .function()
            .filter(|function| function.body.is_some())
            .map(|function| function.convention);
        matches!(convention, Some(CallingConvention::Named(name)) if Some(name) == kernel_convention)
    };
    let (mut text, mut errors) = (String::new(), Vec::<Error>::new());
    for id in module.source_order.iter().copied().filter(is_kernel) {
        let locate = |Refusal { location, message }| Error {
            span: if location == 0 { module[id].span } else { module.span_at(location) },
            message: format!("in kernel `{}`: {message}", module[id].name.escape_debug()),
            help: None,
        };
        let code = import::import(&machine, &mut library, id).map_err(|failure| failure.into_error(locate));
        let finish = |code| {
            if purpose == Purpose::Object {
                mesa::check(&module[id], &code)?;
            }
            finish(&machine, code)
        };
        match code.and_then(|code| finish(code).map_err(locate)) {
            Ok(kernel) => {
                listing::print(&machine.isa, &Kernel { name: library.name(id).into(), ..kernel }, &mut text)
            }
            Err(error)
                if errors
                    .iter()
                    .any(|known| (known.span, &known.message) == (error.span, &error.message)) => {}
            Err(error) => errors.push(error),
        }
    }
    let warnings = library.take_warnings();
    text.extend(library.data());
    if let Some(observer) = observer {
        observer(codegen::Event::PassEnded("finish"));
    }
    if errors.is_empty() { Ok((text, warnings)) } else { Err(errors) }
}

fn finish(machine: &Machine, mut code: Code) -> Result<Kernel, Refusal> {
    tables::choose_resources(machine, &mut code);
    simplify::simplify(machine, &mut code)?;
    sequences::form(machine, &mut code);
    coalesce::remove_params(machine, &mut code);
    let (mut nodes, depths) = structure::structure(machine, &mut code)?;
    let weights = coalesce::coalesce(machine, &mut code, &depths)?;
    structure::prune(machine, &mut code, &mut nodes);

    let attempt = |reach| {
        let mut code = code.clone();
        let mut blocks = schedule::schedule(machine, &mut code, &weights, reach)?;
        Ok::<_, Refusal>((allocate::allocate(&code, &mut blocks)?, blocks))
    };
    let (registers, mut blocks) = REACHES[1..]
        .iter()
        .fold(attempt(REACHES[0]), |outcome, &reach| outcome.or_else(|_| attempt(reach)))?;
    let mut kernel = Kernel { registers, local_words: code.local_bytes.div_ceil(4), ..Kernel::default() };
    waits::insert(&machine.isa, &nodes, &mut blocks);
    flow::write(&nodes, blocks, &mut kernel);
    debug_assert!(kernel.stack <= STACK_ENTRIES, "the limit on nesting keeps within the stack");
    Ok(kernel)
}
