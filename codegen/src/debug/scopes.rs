//! The scopes of one function: its own blocks, and those of every call that was inlined into it.

use llvm_reader::{Location, MetadataRef, Module};
use rustc_hash::FxHashMap;

use super::address::Position;
use super::fields::Fields;

/// Scopes that nest deeper than this, or in a cycle, count as the function itself.
const MAX_DEPTH: usize = 1000;

/// A line of the line table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Row {
    pub file: Option<MetadataRef>,
    pub line: u32,
    pub column: u32,
}

pub struct Scope {
    pub node: MetadataRef,
    /// The index of the scope around it, which comes earlier. The function is the first scope, and its own parent.
    pub parent: usize,
    /// The index of the function or inlined call that it is, or is a block of.
    pub frame: usize,
    /// Where the call is, if the scope is an inlined call.
    pub call: Option<Row>,
    pub ranges: Vec<(Position, Position)>,
    depth: usize,
}

/// A scope's node, and the call that it was inlined at.
type Key = (MetadataRef, Option<MetadataRef>);

pub struct Scopes<'a> {
    module: &'a Module<'a>,
    pub all: Vec<Scope>,
    /// For each key, the index of its scope and the file that it is in.
    known: FxHashMap<Key, (usize, Option<MetadataRef>)>,
    locations: FxHashMap<MetadataRef, Option<(usize, Row)>>,
    current: usize,
}

impl<'a> Scopes<'a> {
    pub fn new(module: &'a Module<'a>, node: MetadataRef) -> Self {
        let all = vec![Scope { node, parent: 0, frame: 0, call: None, ranges: vec![(0, 0)], depth: 0 }];
        Scopes { module, all, known: FxHashMap::default(), locations: FxHashMap::default(), current: 0 }
    }

    /// The scope and the row of a `DILocation`.
    pub fn locate(&mut self, node: MetadataRef) -> Option<(usize, Row)> {
        if let Some(&known) = self.locations.get(&node) {
            return known;
        }
        let found = self.module.location(node).map(|Location { line, column, scope, inlined_at }| {
            let (scope, file) = self.find((scope, inlined_at));
            (scope, Row { file, line, column })
        });
        self.locations.insert(node, found);
        found
    }

    pub fn find(&mut self, mut key: Key) -> (usize, Option<MetadataRef>) {
        let mut unknown = Vec::new();
        let mut outer = loop {
            if let Some(&known) = self.known.get(&key) {
                break known;
            }
            let fields = Fields::read(self.module, key.0);
            let (file, is_function) = (fields.node("file"), fields.kind == "DISubprogram");
            let call = key.1.filter(|_| is_function).and_then(|call| self.module.location(call));
            let next = match (call, fields.node("scope")) {
                _ if unknown.len() == MAX_DEPTH => None,
                (Some(call), _) => Some((call.scope, call.inlined_at)),
                (_, Some(parent)) if fields.kind.starts_with("DILexicalBlock") => Some((parent, key.1)),
                _ => None,
            };
            let Some(next) = next else {
                self.known.insert(key, (0, file));
                break (0, file);
            };
            unknown.push((key, file, call, fields.kind == "DILexicalBlockFile"));
            key = next;
        };
        for (key, file, call, only_names_file) in unknown.into_iter().rev() {
            let (parent, mut scope) = (outer.0, outer.0);
            if !only_names_file && self.all[parent].depth < MAX_DEPTH {
                scope = self.all.len();
                let call = call.map(|call| Row { file: outer.1, line: call.line, column: call.column });
                let frame = if call.is_some() { scope } else { self.all[parent].frame };
                let depth = self.all[parent].depth + 1;
                self.all.push(Scope { node: key.0, parent, frame, call, ranges: Vec::new(), depth });
            }
            outer = (scope, file.or(outer.1));
            self.known.insert(key, outer);
        }
        outer
    }

    /// The code from `position` on belongs to `scope`.
    pub fn enter(&mut self, scope: usize, position: Position) {
        let (mut left, mut entered) = (std::mem::replace(&mut self.current, scope), scope);
        while left != entered {
            if self.all[left].depth >= self.all[entered].depth {
                self.all[left].ranges.last_mut().expect("the scope was entered").1 = position;
                left = self.all[left].parent;
            } else {
                self.all[entered].ranges.push((position, position));
                entered = self.all[entered].parent;
            }
        }
    }

    pub fn finish(&mut self, end: Position) {
        self.enter(0, end);
        self.all[0].ranges[0].1 = end;
    }
}
