//! The layout of lists, arguments and all else that has commas between brackets.

use isel_dsl::syntax::tree::{Kind, Tree};

use super::{innermost, is_closer};
use crate::format::print::{Piece, WIDTH, flat_width};
use crate::format::writer::Writer;

/// A record in a list is a row of a table, and stays on its line if it has no more fields than this.
const FIELDS_IN_A_ROW: usize = 4;
/// A list that outgrows its line fills rows if no element is wider than this, and otherwise has one to a line.
const NARROW_ELEMENT: usize = WIDTH / 4;

impl Writer<'_> {
    /// A list that is written on several lines keeps its rows, since only its author knows what belongs together.
    pub(super) fn list(&mut self, list: &Tree) {
        let (text, elements) = (self.text, elements(list));
        let breaks_between = |from: usize, to: usize| text[from..to].contains('\n');
        let has_rows = !elements.is_empty()
            && list.children.windows(2).any(|pair| breaks_between(pair[0].range.end, pair[1].range.start));
        let group = self.pieces.len();
        let (mut separators, mut widest) = (Vec::new(), 0);
        self.separated(list, |this, at| {
            if at > 0 {
                let starts_row = breaks_between(elements[at - 1].range.end, elements[at].range.start);
                this.put(if starts_row { Piece::Line } else { Piece::FillLine });
                separators.push(this.pieces.len() - 1);
            }
            this.start_entry(elements[at].range.start, at == 0);
            let start = this.pieces.len();
            this.group(|this| this.list_element(elements[at]));
            widest = widest.max(flat_width(&this.pieces[start..]));
        });
        if has_rows {
            self.pieces[group] = Piece::BrokenGroup;
        } else if widest > NARROW_ELEMENT {
            separators.into_iter().for_each(|at| self.pieces[at] = Piece::Line);
        }
    }

    fn list_element(&mut self, element: &Tree) {
        match innermost(element) {
            Tree { kind: Kind::in_place, children, .. }
                if let [class @ .., body] = &children[..]
                    && body.kind == Kind::body =>
            {
                self.in_line(Kind::in_place, class);
                self.put(Piece::Space);
                self.body(body, FIELDS_IN_A_ROW);
            }
            _ => self.tree(element),
        }
    }

    /// Elements on one line, or else one to a line.
    pub(super) fn bracketed(&mut self, tree: &Tree) {
        let elements = elements(tree);
        self.separated(tree, |this, at| {
            this.pieces.extend((at > 0).then_some(Piece::Line));
            this.start_entry(elements[at].range.start, at == 0);
            this.tree(elements[at]);
        });
    }

    /// Writes the brackets and the commas, and has `element` write what is between them.
    fn separated(&mut self, tree: &Tree, mut element: impl FnMut(&mut Self, usize)) {
        let (range, elements) = (&tree.range, elements(tree));
        self.group(|this| {
            this.token(range.start..range.start + 1);
            this.indented(|this| {
                for at in 0..elements.len() {
                    this.pieces.extend((at == 0).then_some(Piece::SoftLine));
                    element(this, at);
                    // A quantifier has its own comma.
                    if elements[at].kind != Kind::quantifier {
                        this.put(if at + 1 == elements.len() { Piece::LastComma } else { Piece::Comma });
                    }
                }
                this.comments_before(range.end - 1, !elements.is_empty());
            });
            this.pieces.extend((!elements.is_empty()).then_some(Piece::SoftLine));
            this.token(range.end - 1..range.end);
        });
    }
}

/// What brackets hold, without the commas.
fn elements(tree: &Tree) -> Vec<&Tree> {
    let is_punctuation =
        |kind| matches!(kind, Kind::comma | Kind::open_square | Kind::open_angle) || is_closer(kind);
    tree.children.iter().filter(|part| !is_punctuation(part.kind)).collect()
}

pub fn ends_in_list(arguments: &Tree) -> bool {
    elements(arguments).last().is_some_and(|last| matches!(innermost(last).kind, Kind::list | Kind::block))
}
