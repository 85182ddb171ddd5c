//! The layout of terms and expressions.

use isel_dsl::syntax::tree::{Kind, Tree, precedence};

use crate::format::print::Piece;
use crate::format::writer::Writer;

impl Writer<'_> {
    /// A long term has its operands under its head, one to a line.
    pub(super) fn node(&mut self, parts: &[Tree]) {
        let [inside @ .., close] = parts else { return };
        let is_operand = |part: &Tree| matches!(part.kind, Kind::term | Kind::string);
        let (head, operands) = inside.split_at(inside.iter().position(is_operand).unwrap_or(inside.len()));
        self.group(|this| {
            this.in_line(Kind::node, head);
            this.indented(|this| {
                let operands = operands.split(|part| part.kind == Kind::comma).filter(|it| !it.is_empty());
                for (at, operand) in operands.enumerate() {
                    this.pieces.extend((at > 0).then_some(Piece::Comma));
                    this.put(Piece::Line);
                    this.in_line(Kind::node, operand);
                }
                this.tree(close);
            });
        });
    }

    pub(super) fn expression(&mut self, parts: &[Tree]) {
        let (locals, rest) = parts.split_at(parts.iter().take_while(|part| part.kind == Kind::local).count());
        self.group(|this| {
            for local in locals {
                this.tree(local);
                this.put(Piece::Line);
            }
            this.operators(rest);
        });
    }

    /// A long expression breaks before the operators that bind least tightly.
    fn operators(&mut self, parts: &[Tree]) {
        let text = self.text;
        let strength =
            |part: &Tree| (part.kind == Kind::operator).then(|| precedence(&text[part.range.clone()]));
        let Some(least) = parts.iter().filter_map(strength).min() else {
            return self.in_line(Kind::expression, parts);
        };
        let mut operands = parts.chunk_by(|_, next| strength(next) != Some(least));
        self.group(|this| {
            this.operators(operands.next().unwrap_or_default());
            this.indented(|this| {
                for operand in operands {
                    this.put(Piece::Line);
                    this.tree(&operand[0]);
                    this.put(Piece::Space);
                    this.operators(&operand[1..]);
                }
            });
        });
    }
}
