//! What a module asks of the code. A demand is met or refused; only what permits or hints is ignored.
//!
//! A demand that depends on the processor becomes a feature, whether an option, a module flag or an attribute makes
//! it. A description meets it by declaring that feature.

mod architecture;
mod function;
mod module;
mod names;
mod subtarget;
mod table;
mod warnings;

use dag_core::Mode;
use dag_core::description::Description;
use llvm_reader::{Error, Module, Span};

pub use self::architecture::Architecture;
use self::function::Asked;
pub use self::function::Subtargets;
pub use self::module::ModuleFlags;
use self::names::asks_for_nothing;
pub use self::names::{NameKind, Treatment};
pub use self::subtarget::Subtarget;
use self::subtarget::{Change, assumed, declared};
pub use self::warnings::Warnings;
use crate::compatibility::takes_triple;
use crate::{Level, Options};

/// What holds for every function of a module.
pub struct Requests<'a> {
    description: &'a Description,
    pub architecture: Architecture,
    pub flags: ModuleFlags,
    /// For whatever belongs to no function.
    pub subtarget: Subtarget,
    pub warnings: Warnings,
    base: Mode,
    /// For a function that names none.
    default_processor: Option<&'a str>,
    /// Those that come before a function's own, and those that come after.
    first_changes: Vec<Change>,
    last_changes: Vec<Change>,
    /// Some attribute outside the bodies has a bearing on calls.
    concerns_calls: bool,
}

impl<'a> Requests<'a> {
    pub fn new(module: &Module, description: &'a Description, options: &'a Options) -> Result<Self, Error> {
        let stated = module.header.triple.as_ref().filter(|(triple, _)| !triple.is_empty());
        let triple = options.triple.as_deref().or(stated.map(|(triple, _)| &**triple));
        let architecture = Architecture::of(description, triple);
        let mut requests = Requests {
            description,
            architecture,
            flags: ModuleFlags::default(),
            subtarget: Subtarget::default(),
            warnings: Warnings::default(),
            base: Mode::new(description, options.pic, options.level == Level::O2),
            default_processor: options.cpu.as_deref(),
            first_changes: Vec::new(),
            last_changes: Change::list(&options.features).chain(option_changes(options)).collect(),
            concerns_calls: false,
        };
        for change in requests.architecture.features_of_triple(triple.unwrap_or_default()) {
            let span = stated.map_or(Span::default(), |(_, span)| *span);
            requests.add_for_module(Change::parse(change), span)?;
        }
        requests.read_module(module, options)?;
        let processor =
            options.cpu.iter().flat_map(|cpu| requests.processor_changes(cpu).unwrap_or_default());
        requests.subtarget = requests.resolve(processor).map_err(|message| Error {
            span: Span::default(),
            message,
            help: None,
        })?;
        requests.settle_module_features(module);
        Ok(requests)
    }

    /// A feature that is `per_module` holds for every function if the options or the triple turn it on. Otherwise the
    /// first function decides, and the others have to agree.
    fn settle_module_features(&mut self, module: &Module) {
        let (description, shared) = (self.description, self.description.module_features());
        if shared == 0 {
            return;
        }
        let chosen = description.features.iter().enumerate();
        let chosen = chosen.filter(|&(bit, _)| (self.subtarget.mode.features & shared) >> bit & 1 != 0);
        self.first_changes.extend(chosen.map(|(_, feature)| Change::parse(&feature.name)));
        let mut functions = module.globals.iter().filter_map(|global| global.function());
        let Some(first) = functions.find(|function| function.body.is_some()) else { return };
        // What is wrong with its requests is reported when it is compiled.
        if let Ok(own) = self.resolve(Asked::of(self, &first.attributes).changes(self, |_, _| {})) {
            self.subtarget.mode.features =
                self.subtarget.mode.features & !shared | own.mode.features & shared;
        }
    }

    /// The subtarget of a function that makes these changes.
    fn resolve(&self, own: impl IntoIterator<Item = Change>) -> Result<Subtarget, String> {
        let mut changes = self.first_changes.clone();
        changes.extend(own.into_iter().chain(self.last_changes.iter().cloned()));
        Subtarget::resolve(self.description, &self.architecture, self.base, &changes)
    }

    fn add_for_module(&mut self, change: Change, span: Span) -> Result<(), Error> {
        self.first_changes.push(change);
        let outcome =
            Subtarget::resolve(self.description, &self.architecture, self.base, &self.first_changes);
        outcome.map(drop).map_err(|message| Error { span, message, help: None })
    }

    fn processor_changes(&self, name: &str) -> Option<Vec<Change>> {
        processor_changes(self.description, &self.architecture, name)
    }

    /// The feature that an attribute or a module flag turns on, if the description declares one or has to.
    fn change_for(&self, kind: NameKind, name: &str, value: &str) -> Option<Change> {
        let is_demand = kind.is_demand(name, value);
        let is_named = |feature: &dag_core::description::Feature| feature.name.starts_with(name);
        if !is_demand && !self.description.features.iter().any(is_named) {
            return None;
        }
        let (exact, spelled) = (format!("{name}={value}"), name.escape_debug());
        let name = match declared(self.description, &exact) {
            Some(_) => exact,
            None if asks_for_nothing(value) => return None,
            None => name.to_owned(),
        };
        let demand = is_demand.then(|| format!("the {} `{spelled}`", kind.noun()));
        Some(Change { name, is_on: true, demand })
    }
}

/// Refuses a triple that the target doesn't take, and a processor or a feature that neither it nor LLVM knows.
pub fn check_options(description: &Description, options: &Options) -> Result<(), String> {
    let target = &description.name;
    if let Some(triple) = options.triple.as_ref().filter(|triple| !takes_triple(description, triple)) {
        return Err(format!("the target `{target}` doesn't take the triple `{}`", triple.escape_debug()));
    }
    if options.cpu.is_none() && options.features.is_empty() {
        return Ok(());
    }
    let architecture = Architecture::of(description, options.triple.as_deref());
    if let Some(cpu) =
        options.cpu.as_ref().filter(|cpu| processor_changes(description, &architecture, cpu).is_none())
    {
        return Err(format!("the target `{target}` has no processor `{}`", cpu.escape_debug()));
    }
    match Change::list(&options.features).find(|change| !is_known(description, &architecture, &change.name)) {
        Some(change) => Err(format!("the target `{target}` has no feature `{}`", change.name.escape_debug())),
        None => Ok(()),
    }
}

/// The features that the options turn on, for input that states none of its own.
pub fn features(description: &Description, options: &Options) -> Result<u128, String> {
    check_options(description, options)?;
    let architecture = Architecture::of(description, options.triple.as_deref());
    let of_processor =
        options.cpu.iter().filter_map(|cpu| processor_changes(description, &architecture, cpu));
    let changes = Vec::from_iter(of_processor.flatten().chain(Change::list(&options.features)));
    let usual = Mode::new(description, options.pic, true);
    Ok(Subtarget::resolve(description, &architecture, usual, &changes)?.mode.features)
}

/// The features of a module as a whole.
pub fn module_features(module: &Module, description: &Description, options: &Options) -> Result<u128, Error> {
    Requests::new(module, description, options).map(|requests| requests.subtarget.mode.features)
}

fn is_known(description: &Description, architecture: &Architecture, feature: &str) -> bool {
    architecture.is_demand(feature).is_some()
        || declared(description, feature).is_some()
        || assumed(description, feature).is_some()
}

/// Gives nothing for a processor that neither LLVM nor the description knows.
fn processor_changes(
    description: &Description,
    architecture: &Architecture,
    name: &str,
) -> Option<Vec<Change>> {
    let listed = description.features.iter().filter(|feature| feature.cpus.iter().any(|cpu| cpu == name));
    let listed: Vec<Change> = listed.map(|feature| Change::parse(&feature.name)).collect();
    match architecture.features_of_processor(name) {
        Some(changes) => Some(changes.map(Change::parse).chain(listed).collect()),
        None => Some(listed).filter(|listed| !listed.is_empty()),
    }
}

fn option_changes(options: &Options) -> impl Iterator<Item = Change> {
    let stated = [
        ("code-model", options.code_model),
        ("float-abi", options.float_abi),
        ("target-abi", options.abi.as_deref()),
    ];
    stated.into_iter().filter_map(|(name, value)| Some(Change::parse(&format!("{name}={}", value?))))
}
