//! How the calls of scalars so far were made. A module has few signatures, and asking the convention is slow.

use std::sync::Arc;

use dag_core::ty::Ty;
use llvm_reader as ir;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::legalise::Extension;
use crate::select::Sites;

/// The plans hold for one module, since its data layout has a say in them.
#[derive(Default)]
pub(crate) struct Plans(FxHashMap<Signature, Arc<Plan>>);

/// All that decides where the values of such a call go.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub features: u128,
    pub pic: bool,
    pub convention: u8,
    pub named: Option<usize>,
    /// The result and then the arguments, each with the bits of its flags that a convention heeds.
    pub values: SmallVec<[(ir::Type, u16); 8]>,
}

pub(crate) struct Plan {
    pub arguments: SmallVec<[Passing; 6]>,
    pub result: Option<Passing>,
    /// How many registers a variadic callee is told of.
    pub count: Option<usize>,
    pub argument_sites: Sites,
    pub result_sites: Sites,
    pub stack_size: u64,
    pub popped: u16,
}

/// How one scalar is cut into pieces.
#[derive(Clone, Copy)]
pub(crate) struct Passing {
    pub carrier: Ty,
    pub pieces: u64,
    pub extension: Extension,
}

impl Plans {
    pub fn get(&self, signature: &Signature) -> Option<Arc<Plan>> {
        self.0.get(signature).cloned()
    }

    pub fn add(&mut self, signature: Signature, plan: Plan) {
        self.0.insert(signature, Arc::new(plan));
    }
}
