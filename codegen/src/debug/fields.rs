//! One metadata node, read straight from the source so that any thread can do it. What is malformed reads as empty.

use llvm_reader::{Item, MetadataRef, Module, Pool};
use smallvec::SmallVec;

#[derive(Default)]
pub struct Fields<'a> {
    pub kind: &'a str,
    pub items: SmallVec<[(&'a str, Item<'a>); 8]>,
}

impl<'a> Fields<'a> {
    pub fn read(module: &Module<'a>, node: MetadataRef) -> Self {
        let mut items = SmallVec::new();
        let head = module.read_node(node, &mut Pool::default(), |name, item| items.push((name, item)));
        head.map_or_else(|_| Fields::default(), |head| Fields { kind: head.kind, items })
    }

    pub fn of(module: &Module<'a>, node: Option<MetadataRef>) -> Self {
        node.map_or_else(Fields::default, |node| Fields::read(module, node))
    }

    fn get(&self, name: &str) -> Option<&Item<'a>> {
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
