//! An operation as a rule writes it, such as `zextload<i8, i32>[unaligned]`, and the node that it stands for.

use dag_core::attrs::{Access, Flags, Ordering};
use dag_core::graph::{Draft, Role};
use dag_core::ty::Ty;
use dag_core::{Key, Value};

use super::Error;

pub(super) struct Operation<'a> {
    pub name: &'a str,
    pub types: Vec<Ty>,
    pub flags: Flags,
    pub access: Access,
    pub volatile: bool,
}

/// A node that may be added, looked for, or put in the place of another.
pub(super) struct Plan {
    pub key: Key,
    pub role: Role,
    pub flags: Flags,
    pub results: Vec<Ty>,
    pub operands: Vec<Value>,
    pub is_volatile_store: bool,
}

impl Plan {
    pub fn pure(key: Key, results: Vec<Ty>) -> Plan {
        Plan {
            key,
            role: Role::Pure,
            flags: Flags::empty(),
            results,
            operands: Vec::new(),
            is_volatile_store: false,
        }
    }

    pub fn draft(&self) -> Draft<'_> {
        let Plan { key, role, flags, ref results, ref operands, is_volatile_store } = *self;
        Draft { key, role, flags, results, operands, payload: [is_volatile_store.into(), 0] }
    }
}

pub(super) fn type_named(name: &str) -> Result<Ty, Error> {
    Ty::from_name(name).ok_or_else(|| Error(format!("`{name}` is not a type")))
}

/// Takes a list in brackets off the end of the text.
fn split_list(text: &str, open: char, close: char) -> (&str, impl Iterator<Item = &str>) {
    let (head, list) = text.strip_suffix(close).and_then(|text| text.split_once(open)).unwrap_or((text, ""));
    (head, list.split(',').map(str::trim).filter(|item| !item.is_empty()))
}

impl Operation<'_> {
    pub fn parse(text: &str) -> Result<Operation<'_>, Error> {
        let (head, attributes) = split_list(text, '[', ']');
        let (name, types) = split_list(head, '<', '>');
        let types = types.map(type_named).collect::<Result<Vec<Ty>, Error>>()?;
        let mut operation =
            Operation { name, types, flags: Flags::empty(), access: Access::default(), volatile: false };
        for attribute in attributes {
            operation.set(attribute).ok_or_else(|| Error(format!("`{attribute}` is not an attribute")))?;
        }
        Ok(operation)
    }

    fn set(&mut self, attribute: &str) -> Option<()> {
        if let Some(number) = attribute.strip_prefix("space(") {
            self.access.space = number.strip_suffix(')')?.parse().ok()?;
            return Some(());
        }
        match attribute {
            "volatile" => self.volatile = true,
            "unaligned" => self.access.unaligned = true,
            _ if let Some(ordering) = Ordering::named(attribute) => self.access.ordering = ordering,
            flag => self.flags |= Flags::named(flag)?,
        }
        Some(())
    }
}
