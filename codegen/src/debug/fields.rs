//! One metadata node, read straight from the source so that any thread can do it. What is malformed reads as empty.

use llvm_reader::{Error, Item, MetadataRef, Module, Pool};

/// Few nodes have more fields than this.
const USUAL_FIELDS: usize = 8;

#[derive(Default)]
pub struct Fields<'a> {
    pub kind: &'a str,
    pub items: Vec<(&'a str, Item<'a>)>,
}

impl<'a> Fields<'a> {
    pub fn read(module: &Module<'a>, node: MetadataRef) -> Self {
        Fields::try_read(module, node, &mut Pool::default()).unwrap_or_default()
    }

    /// The parts of any constants go into `pool`.
    pub fn try_read(module: &Module<'a>, node: MetadataRef, pool: &mut Pool) -> Result<Self, Error> {
        let mut items = Vec::with_capacity(USUAL_FIELDS);
        let kind = module.read_node(node, pool, |name, item| items.push((name, item)))?;
        Ok(Fields { kind, items })
    }

    pub fn of(module: &Module<'a>, node: Option<MetadataRef>) -> Self {
        node.map_or_else(Fields::default, |node| Fields::read(module, node))
    }

    pub fn get(&self, name: &str) -> Option<&Item<'a>> {
        self.items.iter().find(|(field, _)| *field == name).map(|(_, item)| item)
    }

    pub fn node(&self, name: &str) -> Option<MetadataRef> {
        if let Item::Node(node) = self.get(name)? { Some(*node) } else { None }
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        if let Item::Unsigned(number) = self.get(name)? { (*number).try_into().ok() } else { None }
    }

    pub fn string(&self, name: &str) -> &str {
        if let Some(Item::String(text)) = self.get(name) { text } else { "" }
    }

    /// The members of a tuple.
    pub fn nodes(&self) -> impl Iterator<Item = MetadataRef> {
        self.items.iter().filter_map(|(_, item)| if let Item::Node(node) = item { Some(*node) } else { None })
    }
}

/// Some compile units exist only to give locations to a front end's own messages.
pub fn is_wanted(module: &Module, compile_unit: MetadataRef) -> bool {
    let fields = Fields::read(module, compile_unit);
    fields.kind == "DICompileUnit"
        && fields.get("emissionKind").is_some_and(|kind| *kind != Item::Word("NoDebug"))
}

/// How many typedefs and qualifiers are looked through.
pub const MAX_TYPE_DEPTH: usize = 64;

/// The bits in a type.
pub fn size_of(module: &Module, mut ty: MetadataRef) -> Option<u32> {
    for _ in 0..MAX_TYPE_DEPTH {
        let fields = Fields::read(module, ty);
        if fields.kind != "DIDerivedType" || fields.get("size").is_some() {
            return fields.number("size");
        }
        ty = fields.node("baseType")?;
    }
    None
}
