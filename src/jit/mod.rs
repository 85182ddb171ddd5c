//! Compile modules into this process's memory, and call them.
//!
//! ```
//! use isel::build::{Binary, Linkage, Module, Signature, Type};
//!
//! let mut jit = isel::jit::Jit::new(&isel::Options::default())?;
//! let mut module = Module::new(jit.target());
//! let signature = Signature::new(&[Type::I64], Some(Type::I64));
//! let square = module.declare_function("square", &signature, Linkage::Export)?;
//! let mut builder = module.define_function(square)?;
//! let x = builder.param(builder.entry(), 0);
//! let product = builder.binary(Binary::Mul, x, x);
//! builder.ret(Some(product));
//! builder.finish()?;
//!
//! jit.add(&module)?;
//! let address = jit.address("square").expect("it is exported");
//! // SAFETY: the function has this signature, and `jit` outlives the call.
//! let square: extern "C" fn(i64) -> i64 = unsafe { std::mem::transmute(address) };
//! assert_eq!(square(12), 144);
//! # Ok::<(), isel::Diagnostics>(())
//! ```
//!
//! No memory is ever writable and executable at once. A panic or an exception unwinds through compiled code, if the
//! Rust functions on both sides are `extern "C-unwind"`.

#[doc(hidden)]
pub(crate) mod host;
#[doc(hidden)]
pub(crate) mod loaded;
pub(crate) mod system;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

use rustc_hash::FxHashMap;

use self::host::Host;
use self::loaded::{Loaded, Loader};
use crate::build::{Linkage, Module, SymbolKind};
use crate::compile::check_options;
use crate::diagnostics::unlocated;
use crate::target::tables;
use crate::{Diagnostics, Options, Target};

/// Modules that run in this process. Dropping it frees them all.
///
/// An import is looked up by its name: first among the exports of earlier modules and what [`Jit::define`] has given,
/// and then in the process's shared libraries, such as the C library.
pub struct Jit {
    target: &'static Target,
    /// The lock is never taken. It only lets threads share a `&Jit`.
    loader: Mutex<Loader>,
    options: Options,
    symbols: FxHashMap<Box<str>, Symbol>,
    modules: BTreeMap<ModuleId, Added>,
    perf_map: Option<File>,
}

/// A module that has been added to a [`Jit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(u64);

struct Symbol {
    address: usize,
    /// It is absent for a symbol of the host's.
    export: Option<(ModuleId, SymbolKind)>,
}

struct Added {
    code: Loaded,
    exports: Vec<Box<str>>,
    imports_from: BTreeSet<ModuleId>,
    /// How many modules import from this one.
    users: usize,
}

impl Jit {
    /// Fails unless a built-in target suits this machine, and the options suit that target.
    ///
    /// The code uses only what every processor of the architecture has, unless the options name a `cpu` or `features`.
    /// It is always position-independent.
    pub fn new(options: &Options) -> Result<Jit, Diagnostics> {
        let host = Host::get()?;
        check_options(host.target, options)?;
        let (symbols, modules) = Default::default();
        let mut loader = Loader::new(host, options)?;
        loader.prepare();
        Ok(Jit {
            target: host.target,
            loader: Mutex::new(loader),
            options: options.clone(),
            symbols,
            modules,
            perf_map: None,
        })
    }

    /// The target of this machine, for [`Module::new`].
    pub fn target(&self) -> &Target {
        self.target
    }

    /// Lets later modules import a function or a variable of your program. The name must be new.
    pub fn define(&mut self, name: &str, address: *const u8) -> Result<(), Diagnostics> {
        self.check_new(name)?;
        self.symbols.insert(name.into(), Symbol { address: address.expose_provenance(), export: None });
        Ok(())
    }

    /// Compiles a module, and makes it ready to run. Nothing changes if this fails.
    ///
    /// Its exports must have new names, and each import from an earlier module must be declared as it was there.
    pub fn add(&mut self, module: &Module) -> Result<ModuleId, Diagnostics> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        self.check_fits(module)?;
        // The routines that operations call are found by name too, so this sees more than the module has declared.
        let mut imports_from = BTreeSet::new();
        let mut find = |name: &str| {
            let Symbol { address, export } = self.symbols.get(name)?;
            imports_from.extend(export.as_ref().map(|&(provider, _)| provider));
            Some(*address)
        };
        let loader = self.loader.get_mut().unwrap_or_else(PoisonError::into_inner);
        let code = module.compile(&self.options, false, |ir| loader.load(ir, &mut find))?;
        if let Some(file) = &mut self.perf_map {
            let written = file.write_all(code.perf_map().as_bytes());
            written.map_err(|error| unlocated(format!("can't write the map for perf: {error}")))?;
        }
        let (id, mut exports) = (ModuleId(NEXT.fetch_add(1, Ordering::Relaxed)), Vec::new());
        for (name, kind) in module.names(Linkage::Export) {
            let address = code.address(name).expect("a complete module defines its exports");
            self.symbols.insert(name.into(), Symbol { address, export: Some((id, kind.clone())) });
            exports.push(name.into());
        }
        for provider in &imports_from {
            self.modules.entry(*provider).and_modify(|provider| provider.users += 1);
        }
        self.modules.insert(id, Added { code, exports, imports_from, users: 0 });
        Ok(id)
    }

    /// The address of an export, or of what [`Jit::define`] has given.
    ///
    /// To call a function, transmute its address to an `extern "C" fn` of its signature. An export's address is valid
    /// until its module is removed or the `Jit` is dropped.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.symbols.get(name).map(|symbol| ptr::with_exposed_provenance(symbol.address))
    }

    /// Frees a module's code and data, and lets its names be used again. None of its functions may still be running.
    ///
    /// This fails while another module imports from it.
    pub fn remove(&mut self, module: ModuleId) -> Result<(), Diagnostics> {
        match self.modules.get(&module).map(|added| added.users) {
            None => return Err(unlocated("this JIT has no such module".into())),
            Some(1..) => return Err(unlocated("can't remove a module while another imports from it".into())),
            Some(0) => {}
        }
        let Added { exports, imports_from, .. } = self.modules.remove(&module).expect("it was just found");
        exports.iter().for_each(|name| drop(self.symbols.remove(name)));
        for provider in imports_from {
            self.modules.entry(provider).and_modify(|provider| provider.users -= 1);
        }
        Ok(())
    }

    /// Lists every function, now and as it is added, in `/tmp/perf-PID.map`, where `perf` looks for their names.
    pub fn write_perf_map(&mut self) -> io::Result<()> {
        if self.perf_map.is_none() {
            let mut file = system::open_perf_map()?;
            self.modules.values().try_for_each(|added| file.write_all(added.code.perf_map().as_bytes()))?;
            self.perf_map = Some(file);
        }
        Ok(())
    }

    fn check_new(&self, name: &str) -> Result<(), Diagnostics> {
        match self.symbols.contains_key(name) {
            true => Err(unlocated(format!("`{}` is defined in this JIT already", name.escape_debug()))),
            false => Ok(()),
        }
    }

    fn check_fits(&self, module: &Module) -> Result<(), Diagnostics> {
        if !ptr::eq(tables(module.target()), tables(self.target())) {
            let name = module.target().name();
            return Err(unlocated(format!(
                "the module is for `{name}`, so make one for `Jit::target` instead"
            )));
        }
        module.names(Linkage::Export).try_for_each(|(name, _)| self.check_new(name))?;
        for (name, kind) in module.names(Linkage::Import) {
            let Some((_, exported)) = self.symbols.get(name).and_then(|it| it.export.as_ref()) else {
                continue;
            };
            if kind != exported {
                return Err(unlocated(format!(
                    "`{name}` is imported as {kind}, but was exported as {exported}"
                )));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Jit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jit").field("modules", &self.modules.keys()).finish_non_exhaustive()
    }
}
