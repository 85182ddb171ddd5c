//! The graph as text.

use std::fmt;

use super::{Dag, NodeId, Role, Walk};
use crate::description::Description;
use crate::op::Op;
use crate::ty::Ty;

impl Dag {
    /// A line for each node, after those of its operands. A description supplies the names that are the target's.
    pub fn dump(&self, description: Option<&Description>) -> String {
        let mut walk = Walk::default();
        let order = if walk.sort(self).is_ok() { walk.order } else { self.nodes().collect() };
        order.into_iter().map(|id| format!("{}\n", self.display(id, description))).collect()
    }

    /// Such as `t2: i32 = add[nsw] t0, t1`.
    pub fn display(&self, id: NodeId, description: Option<&Description>) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            write!(f, "{:?}", id.value())?;
            for (index, ty) in self.result_types(id).filter(|&ty| ty != Ty::VOID).enumerate() {
                write!(f, "{} {ty}", if index == 0 { ':' } else { ',' })?;
            }
            write!(f, " = {}", self.head(id, description))?;
            for (index, operand) in self.operands(id).iter().enumerate() {
                write!(f, "{} {operand:?}", if index == 0 { "" } else { "," })?;
            }
            match self[id].role {
                Role::Reads => write!(f, " in epoch {}", self[id].position.epoch.0),
                Role::Effect => write!(f, " ends epoch {}", self[id].position.epoch.0),
                _ => Ok(()),
            }
        })
    }

    /// A node's operation, attributes and payload.
    pub fn head(&self, id: NodeId, description: Option<&Description>) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let node = &self[id];
            match (description, node.op().signature()) {
                (Some(description), _) => f.write_str(description.op_name(node.op()))?,
                (None, Some(signature)) => f.write_str(signature.name)?,
                (None, None) => write!(f, "{:?}", node.op())?,
            }
            if node.key.subject != Ty::VOID && node.key.subject != node.ty {
                write!(f, "<{}>", node.key.subject)?;
            }
            f.write_str(&node.key.attributes())?;
            node.flags.names().try_for_each(|name| write!(f, "[{name}]"))?;
            if self.is_volatile(id) {
                f.write_str("[volatile]")?;
            }
            match (node.op(), description) {
                (Op::Const, _) if node.ty.is_float() || node.ty.is_vector() => {
                    write!(f, " {:#x}", node.bits())
                }
                (Op::Const | Op::Immediate, _) => write!(f, " {}", node.signed()),
                (Op::Symbol, _) if node.addend() != 0 => write!(f, " #{}{:+}", node.tag(), node.addend()),
                (Op::Register, Some(description)) => write!(f, " {}", description[node.register()].name),
                (Op::Condition, Some(description)) => write!(f, " {}", description[node.condition()].name),
                (Op::Input | Op::Output, _) => write!(f, " %{}", node.tag()),
                (
                    Op::Symbol
                    | Op::TlsSymbol
                    | Op::StackSlot
                    | Op::Label
                    | Op::Register
                    | Op::Condition
                    | Op::Pseudo,
                    _,
                ) => {
                    write!(f, " #{}", node.tag())
                }
                _ => Ok(()),
            }
        })
    }
}
