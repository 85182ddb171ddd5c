//! Collects pieces. Tokens are written in the order of the source, and each takes the comments around it along.

use std::collections::VecDeque;
use std::ops::Range;

use isel_dsl::syntax::tree;

use super::print::Piece;

const SPACES: [char; 2] = [' ', '\t'];

pub struct Writer<'t> {
    pub text: &'t str,
    pub pieces: Vec<Piece<'t>>,
    /// Those that are still to be written.
    comments: VecDeque<Range<usize>>,
}

impl<'t> Writer<'t> {
    pub fn new(text: &'t str) -> Writer<'t> {
        let mut comments: VecDeque<Range<usize>> = VecDeque::new();
        for comment in tree::comments(text) {
            match comments.back_mut() {
                // Neighbours on one line stay together.
                Some(last) if text[last.end..comment.start].trim_matches(SPACES).is_empty() => {
                    last.end = comment.end;
                }
                _ => comments.push_back(comment),
            }
        }
        Writer { text, pieces: Vec::new(), comments }
    }

    pub fn put(&mut self, piece: Piece<'t>) {
        self.pieces.push(piece);
    }

    pub fn group(&mut self, write: impl FnOnce(&mut Self)) {
        self.put(Piece::Group);
        write(self);
        self.put(Piece::EndGroup);
    }

    pub fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.put(Piece::Indent);
        write(self);
        self.put(Piece::EndIndent);
    }

    pub fn token(&mut self, token: Range<usize>) {
        self.comments_before(token.start, false);
        self.put(Piece::Text(&self.text[token.clone()]));
        self.comments_after(token.end);
    }

    /// Writes the comments before `offset`, and the blank lines between them. A blank line before the first is kept
    /// only if `keeps_blank`. Returns whether one may follow.
    pub fn comments_before(&mut self, offset: usize, mut keeps_blank: bool) -> bool {
        while let Some(comment) = self.comments.pop_front_if(|comment| comment.start < offset) {
            if keeps_blank {
                self.keep_blank_before(comment.start);
            }
            let text = Piece::Text(self.text[comment.clone()].trim_end());
            match self.ends_line(comment.end) {
                true => self.pieces.extend([Piece::HardLine, text, Piece::HardLine]),
                false => self.pieces.extend([text, Piece::Space]),
            }
            keeps_blank = true;
        }
        keeps_blank
    }

    /// Starts an item, a field or an element, after its comments and any blank line.
    pub fn start_entry(&mut self, offset: usize, is_first: bool) {
        if self.comments_before(offset, !is_first) {
            self.keep_blank_before(offset);
        }
    }

    fn keep_blank_before(&mut self, offset: usize) {
        let gap = &self.text[self.text[..offset].trim_end().len()..offset];
        if gap.matches('\n').count() > 1 {
            self.put(Piece::BlankLine);
        }
    }

    /// A comment belongs to the token before it on its line, unless a name or the like comes next. Commas don't count,
    /// since the layout writes its own.
    fn comments_after(&mut self, mut end: usize) {
        while let Some(comment) = self.comments.front().cloned() {
            if !self.text[end..comment.start].trim_start_matches([' ', '\t', ',']).is_empty() {
                return;
            }
            let text = self.text[comment.clone()].trim_end();
            if self.ends_line(comment.end) {
                self.put(Piece::EndComment(text));
            } else if self.text[comment.end..].trim_start_matches(SPACES).starts_with([',', ';', ')', ']']) {
                self.pieces.extend([Piece::Space, Piece::Text(text)]);
            } else {
                return;
            }
            end = comment.end;
            self.comments.pop_front();
        }
    }

    fn ends_line(&self, offset: usize) -> bool {
        let rest = self.text[offset..].trim_start_matches(SPACES);
        rest.is_empty() || rest.starts_with('\n')
    }
}
