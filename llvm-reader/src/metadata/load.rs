//! From the text of metadata to nodes in the store.

use crate::{Error, Item, MetadataRef, MetadataStore, Module, NodeId, NodeKind, Operand, Storage};
use smallvec::SmallVec;
use std::sync::Arc;

/// The placeholders of one load, each with the text that will replace it.
type Placeholders = Vec<(MetadataRef, NodeId)>;

impl<'src> MetadataStore<'src> {
    /// Reads a node and all that it reaches, unless that was done before. What comes back is
    /// resolved. After an error the store holds placeholders, and should be dropped.
    pub fn load(&mut self, module: &Module<'src>, text: MetadataRef) -> Result<Operand<'src>, Error> {
        let item =
            module.read_leaf(text, &mut self.pool).map_err(|error| *error)?.unwrap_or(Item::Node(text));
        let mut placeholders = Placeholders::new();
        let root = self.operand(item, &mut placeholders);
        let mut done = 0;
        while let Some(&(text, placeholder)) = placeholders.get(done) {
            let node = self.read(module, text, &mut placeholders)?;
            self.replace_temporary(placeholder, node);
            done += 1;
        }
        for (text, placeholder) in placeholders.into_iter().rev() {
            let node = self.current(placeholder);
            self.resolve_cycles(node);
            self.loaded.insert(text, node);
        }
        Ok(if let Operand::Node(id) = root { Operand::Node(self.current(id)) } else { root })
    }

    /// A node that hasn't been read yet is a forward reference, and gets a placeholder.
    fn operand(&mut self, item: Item<'src>, placeholders: &mut Placeholders) -> Operand<'src> {
        match item {
            Item::Null => Operand::Null,
            Item::String(text) => self.string(text),
            Item::Value(value) => Operand::Value(value),
            Item::Unsigned(number) => Operand::Unsigned(number),
            Item::Negative(number) => Operand::Negative(number),
            Item::Word(word) => Operand::Word(word),
            Item::Node(text) => Operand::Node(self.loaded.get(&text).copied().unwrap_or_else(|| {
                let placeholder = self.temporary();
                self.loaded.insert(text, placeholder);
                placeholders.push((text, placeholder));
                placeholder
            })),
        }
    }

    fn read(
        &mut self,
        module: &Module<'src>,
        text: MetadataRef,
        placeholders: &mut Placeholders,
    ) -> Result<NodeId, Error> {
        let mut items = SmallVec::<[(&str, Item<'src>); 16]>::new();
        let head = module.read_node(text, &mut self.pool, |field, item| items.push((field, item)))?;
        let storage = if head.distinct { Storage::Distinct } else { Storage::Uniqued };
        if head.kind == "GenericDINode" {
            return self.read_generic(module, storage, items, placeholders);
        }
        items.sort_by_key(|&(field, _)| field);
        let fields: SmallVec<[&str; 16]> = items.iter().map(|&(field, _)| field).collect();
        let fields = if fields.iter().all(|field| field.is_empty()) { &[] } else { &fields[..] };
        let operands: SmallVec<[_; 16]> =
            items.into_iter().map(|(_, item)| self.operand(item, placeholders)).collect();
        let kind = match head.kind {
            "" => NodeKind::Tuple,
            name => NodeKind::Specialized { name, fields: self.shared_fields(fields) },
        };
        Ok(self.node(storage, kind, &operands, &[]))
    }

    fn read_generic(
        &mut self,
        module: &Module<'src>,
        storage: Storage,
        fields: impl IntoIterator<Item = (&'src str, Item<'src>)>,
        placeholders: &mut Placeholders,
    ) -> Result<NodeId, Error> {
        let (mut tag, mut header, mut items) = (Operand::Null, "".into(), Vec::new());
        for field in fields {
            match field {
                ("tag", item) => tag = self.operand(item, placeholders),
                ("header", Item::String(text)) => header = text,
                ("operands", Item::Node(list)) => {
                    _ = module.read_node(list, &mut self.pool, |_, item| items.push(item))?
                }
                _ => {}
            }
        }
        let operands: Vec<_> = items.into_iter().map(|item| self.operand(item, placeholders)).collect();
        Ok(self.generic(storage, tag, header, &operands))
    }

    fn shared_fields(&mut self, fields: &[&'src str]) -> Arc<[&'src str]> {
        self.field_lists.get(fields).cloned().unwrap_or_else(|| {
            let shared = Arc::<[_]>::from(fields);
            self.field_lists.insert(shared.clone());
            shared
        })
    }
}
