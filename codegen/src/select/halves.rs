//! Pairs of `f32`s that a convention packs into one register, which is then passed as an `f64`.

use dag_core::id::RegId;
use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Dag, NodeId, Value};
use smallvec::SmallVec;

use super::transfer::{Site, Sites};

/// Joins each upper half to the value that has the rest of its register.
pub(crate) fn pack(dag: &mut Dag, parts: &mut SmallVec<[Value; 8]>, sites: &mut Sites) {
    while let Some((upper, register)) = sites.iter().enumerate().find_map(upper_half) {
        let lower = position_of(sites, register);
        let halves = [lower, upper].map(|at| dag.cast(Op::Bitcast, Ty::I32, parts[at]));
        parts[lower] = dag.convert(Op::Join, Ty::F64, &halves, Default::default());
        parts.remove(upper);
        sites.remove(upper);
    }
}

/// The sites and the types of the registers in which results with these sites and types arrive.
pub(crate) fn packed(sites: &[Site], types: &[Ty]) -> (Sites, SmallVec<[Ty; 4]>) {
    let whole = sites.iter().zip(types).filter(|(site, _)| !matches!(site, Site::UpperHalf(_)));
    whole.map(|(&site, &ty)| (site, if is_shared(sites, site) { Ty::F64 } else { ty })).unzip()
}

/// A value for each of `sites`, from a call whose results are `packed`.
pub(crate) fn unpack(dag: &mut Dag, call: NodeId, sites: &[Site], packed: &[Site]) -> SmallVec<[Value; 4]> {
    let mut results = (0..).map(|index| call.result(index));
    let value = |&site: &Site| match site {
        Site::UpperHalf(register) => half(dag, call.result(position_of(packed, register)), true),
        _ => {
            let whole = results.next().expect("the range has no end");
            if is_shared(sites, site) { half(dag, whole, false) } else { whole }
        }
    };
    sites.iter().map(value).collect()
}

pub(crate) fn half(dag: &mut Dag, whole: Value, upper: bool) -> Value {
    let bits = dag.split(Ty::I32, whole)[usize::from(upper)];
    dag.cast(Op::Bitcast, Ty::F32, bits)
}

fn upper_half((at, site): (usize, &Site)) -> Option<(usize, RegId)> {
    if let Site::UpperHalf(register) = *site { Some((at, register)) } else { None }
}

fn is_shared(sites: &[Site], site: Site) -> bool {
    matches!(site, Site::Register(register) if sites.contains(&Site::UpperHalf(register)))
}

fn position_of(sites: &[Site], register: RegId) -> usize {
    sites.iter().position(|&site| site == Site::Register(register)).expect("the lower half is taken first")
}
