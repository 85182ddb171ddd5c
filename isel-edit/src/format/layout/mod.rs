//! The layout of each part of the grammar: its spaces, and where its lines may break.

mod lists;
mod terms;

use isel_dsl::syntax::tree::{Kind, Tree};

use self::lists::ends_in_list;
use super::print::{Piece, WIDTH, flat_width};
use super::writer::Writer;

/// Several fields or steps share a line only if their braces are this narrow.
const NARROW: usize = WIDTH / 2;

pub fn file<'t>(text: &'t str, items: &[Tree]) -> Vec<Piece<'t>> {
    let mut writer = Writer::new(text);
    writer.entries(items, Piece::HardLine);
    writer.comments_before(text.len(), true);
    writer.pieces
}

impl<'t> Writer<'t> {
    fn tree(&mut self, tree: &Tree) {
        let (start, parts) = (tree.range.start, &tree.children[..]);
        match tree.kind {
            Kind::foreach | Kind::choice | Kind::multiclass => self.compound(tree),
            Kind::items => self.braces(tree),
            Kind::body | Kind::block => self.body(tree, 1),
            Kind::list => self.list(tree),
            // Only the list breaks, which saves its rows a level of indentation.
            Kind::arguments if ends_in_list(tree) => self.in_line(tree.kind, parts),
            Kind::parameters | Kind::arguments | Kind::operands | Kind::call => self.bracketed(tree),
            Kind::record | Kind::class | Kind::instance => self.derivation(parts),
            Kind::binding | Kind::field | Kind::fragment | Kind::function | Kind::local => {
                self.definition(parts)
            }
            Kind::step if parts.len() > 1 => self.definition(parts),
            Kind::unsupported => self.unsupported(parts),
            Kind::rewrite => self.rewrite(parts),
            Kind::node => self.node(parts),
            Kind::expression | Kind::bound => self.expression(parts),
            Kind::computed | Kind::assigned => {
                self.token(start..start + 1);
                self.pieces.extend((tree.kind == Kind::assigned).then_some(Piece::Space));
                self.in_line(tree.kind, parts);
            }
            _ if parts.is_empty() => self.token(tree.range.clone()),
            kind => self.in_line(kind, parts),
        }
    }

    /// Parts with no break between them.
    fn in_line(&mut self, parent: Kind, parts: &[Tree]) {
        let mut previous: Option<&Tree> = None;
        for (at, part) in parts.iter().enumerate() {
            let is_last_comma = part.kind == Kind::comma
                && parent != Kind::quantifier
                && parts.get(at + 1).is_none_or(|next| is_closer(next.kind));
            if is_last_comma {
                continue;
            }
            if previous.is_some_and(|previous| self.has_space(parent, previous, part)) {
                self.put(Piece::Space);
            }
            if part.kind == Kind::comma {
                self.put(Piece::Comma)
            } else {
                self.tree(part)
            }
            previous = Some(part);
        }
    }

    fn has_space(&self, parent: Kind, left: &Tree, right: &Tree) -> bool {
        use Kind::*;
        let is_at_sign = |tree: &Tree| &self.text[tree.range.clone()] == "@";
        match (left.kind, right.kind) {
            (prefix, _) => is_at_sign(left),
            (_, prefix) => is_at_sign(right),
            (_, colon) => matches!(parent, record | class | instance | target),
            (colon, _) => parent != operand,
            (_, options) => parent == rewrite,
            (name | word, open) => false,
            (open | open_square | open_angle | dots | ellipsis | unary, _) => false,
            (_, comma | semicolon | dots) => false,
            (_, parameters | arguments | generics | subject | holes | words | call) => false,
            (_, right) => !is_closer(right),
        }
    }

    fn entries(&mut self, parts: &[Tree], separator: Piece<'t>) {
        for (at, entry) in entries(parts).enumerate() {
            self.put(separator);
            self.start_entry(entry[0].range.start, at == 0);
            entry.iter().for_each(|part| self.tree(part));
        }
    }

    fn braces(&mut self, tree: &Tree) {
        let [open, inside @ .., close] = &tree.children[..] else { return };
        self.tree(open);
        self.indented(|this| {
            this.entries(inside, Piece::Line);
            this.comments_before(close.range.start, !inside.is_empty());
        });
        self.pieces.extend((!inside.is_empty()).then_some(Piece::Line));
        self.tree(close);
    }

    /// Fields or steps are one to a line, unless they are `few` or narrow.
    fn body(&mut self, tree: &Tree, few: usize) {
        let group = self.pieces.len();
        self.group(|this| this.braces(tree));
        if entry_count(tree) > few && flat_width(&self.pieces[group..]) > NARROW {
            self.pieces[group] = Piece::BrokenGroup;
        }
    }

    /// An item that holds others may stay on one line only if each of its blocks has one plain item.
    fn compound(&mut self, tree: &Tree) {
        let is_plain = |item: &Tree| item.child(Kind::items).is_none();
        let is_small = |items: &Tree| entry_count(items) <= 1 && items.children.iter().all(is_plain);
        self.put(if tree.children_of(Kind::items).all(is_small) { Piece::Group } else { Piece::BrokenGroup });
        self.in_line(tree.kind, &tree.children);
        self.put(Piece::EndGroup);
    }

    /// `def NAME : A<...>, B<...> { ... }`, where later classes go on further lines if they must.
    fn derivation(&mut self, parts: &[Tree]) {
        let Some(at) = parts.iter().position(|part| part.kind == Kind::bases) else {
            return self.in_line(Kind::class, parts);
        };
        let has_body = parts[at + 1].kind == Kind::body;
        // The fields are indented once, and the classes must stand apart from them.
        let continued = |this: &mut Self, write: &dyn Fn(&mut Self)| match has_body {
            true => this.indented(|this| this.indented(write)),
            false => this.indented(write),
        };
        self.group(|this| {
            this.in_line(Kind::class, &parts[..at - 1]);
            for (position, base) in parts[at].children_of(Kind::base).enumerate() {
                let first = |this: &mut Self| {
                    this.tree(&parts[at - 1]);
                    this.put(Piece::Space);
                    this.tree(base);
                };
                if position > 0 {
                    this.put(Piece::Comma);
                    continued(this, &|this| {
                        this.put(Piece::FillLine);
                        this.group(|this| this.tree(base));
                    });
                } else if parts[at - 2].kind == Kind::parameters
                    && !base.child(Kind::arguments).is_some_and(ends_in_list)
                {
                    continued(this, &|this| this.on_next_line_if_long(first));
                } else {
                    this.put(Piece::Space);
                    this.group(first);
                }
            }
        });
        self.pieces.extend(has_body.then_some(Piece::Space));
        self.tree(&parts[at + 1]);
    }

    fn on_next_line_if_long(&mut self, write: impl FnOnce(&mut Self)) {
        self.group(|this| {
            this.put(Piece::Line);
            write(this);
        });
    }

    /// `... = VALUE`. A value in brackets breaks inside them, and any other moves to the next line first.
    fn definition(&mut self, parts: &[Tree]) {
        let at = parts.iter().position(|part| part.kind == Kind::equals).map_or(0, |at| at + 1);
        if breaks_inside(&parts[at]) {
            return self.in_line(Kind::field, parts);
        }
        self.in_line(Kind::field, &parts[..at]);
        self.indented(|this| this.on_next_line_if_long(|this| this.in_line(Kind::field, &parts[at..])));
    }

    fn unsupported(&mut self, parts: &[Tree]) {
        let [keyword, operations @ .., reason, semicolon] = parts else { return };
        self.group(|this| {
            this.tree(keyword);
            this.indented(|this| {
                for (at, operation) in operations.iter().filter(|part| part.kind == Kind::base).enumerate() {
                    this.pieces.extend(if at == 0 {
                        &[Piece::Space][..]
                    } else {
                        &[Piece::Comma, Piece::FillLine]
                    });
                    this.group(|this| this.tree(operation));
                }
                this.put(Piece::Line);
                this.tree(reason);
                this.tree(semicolon);
            });
        });
    }

    /// A long rule breaks before its guard, then before `=>`, and then before its pattern.
    fn rewrite(&mut self, parts: &[Tree]) {
        let arrow = parts.iter().position(|part| part.kind == Kind::rewrites_to).unwrap_or(1);
        let (head, pattern, result) = (&parts[..arrow - 1], &parts[arrow - 1], &parts[arrow..arrow + 2]);
        let (guard, semicolon) = parts[arrow + 2..].split_at(parts.len() - arrow - 3);
        let left_side = |this: &mut Self| {
            this.in_line(Kind::rewrite, head);
            this.indented(|this| this.on_next_line_if_long(|this| this.tree(pattern)));
        };
        self.group(|this| {
            if breaks_inside(&result[1]) {
                left_side(this);
                this.put(Piece::Space);
                this.in_line(Kind::rewrite, result);
                for guard in guard {
                    this.indented(|this| this.on_next_line_if_long(|this| this.tree(guard)));
                }
            } else {
                this.group(|this| {
                    left_side(this);
                    this.indented(|this| {
                        this.put(Piece::Line);
                        this.in_line(Kind::rewrite, result);
                    });
                });
                for guard in guard {
                    this.indented(|this| {
                        this.put(Piece::Line);
                        this.tree(guard);
                    });
                }
            }
            this.tree(&semicolon[0]);
        });
    }
}

/// Items, fields or steps, each with its `;`.
fn entries(parts: &[Tree]) -> impl Iterator<Item = &[Tree]> {
    parts.chunk_by(|_, next| next.kind == Kind::semicolon)
}

fn entry_count(braces: &Tree) -> usize {
    entries(&braces.children[1..braces.children.len() - 1]).count()
}

fn is_closer(kind: Kind) -> bool {
    matches!(kind, Kind::close | Kind::close_square | Kind::close_angle)
}

/// What a value or a term consists of.
fn innermost(tree: &Tree) -> &Tree {
    match &tree.children[..] {
        [only] if matches!(tree.kind, Kind::value | Kind::term) => innermost(only),
        _ => tree,
    }
}

fn breaks_inside(value: &Tree) -> bool {
    matches!(innermost(value).kind, Kind::list | Kind::block | Kind::in_place | Kind::operands)
}
