//! A file as the grammar sees it, with its keywords and punctuation. Tools that edit text work on this.

use std::ops::Range;

pub use super::expression::precedence;
/// The names are those of the rules in `grammar.pest`.
pub use super::grammar::Rule as Kind;
pub use super::scan::comments;
use super::token::{self, Builder, Pair};
use crate::diagnostic::Diagnostic;
use crate::sources::FileId;

/// A token is a tree without children. What the grammar spells in place, such as the `#` of `computed`, has no tree.
#[derive(Clone, Debug)]
pub struct Tree {
    pub kind: Kind,
    pub range: Range<usize>,
    pub children: Vec<Tree>,
}

/// The items that could be read, with the same errors as [`super::parse`] gives. A `let` is followed by its `;`.
pub fn parse(text: &str, file: FileId, errors: &mut Vec<Diagnostic>) -> Vec<Tree> {
    let mut trees = Vec::new();
    super::for_each_pair(text, file, errors, |builder, pair| {
        trees.push(Tree::of(builder, pair.clone()));
        if token::carries_something(&pair) { builder.item(pair).map(drop) } else { Ok(()) }
    });
    trees
}

impl Tree {
    fn of(builder: &Builder, pair: Pair) -> Tree {
        let (kind, span) = (pair.as_rule(), builder.span(&pair));
        let children = pair.into_inner().map(|pair| Tree::of(builder, pair)).collect();
        Tree { kind, range: span.start as usize..span.end as usize, children }
    }

    /// The first child of this kind.
    pub fn child(&self, kind: Kind) -> Option<&Tree> {
        self.children_of(kind).next()
    }

    pub fn children_of(&self, kind: Kind) -> impl Iterator<Item = &Tree> {
        self.children.iter().filter(move |child| child.kind == kind)
    }
}
