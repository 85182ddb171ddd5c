//! Chooses where lines break. A group is printed on one line if it fits, and otherwise breaks at each of its own
//! `Line`s, while the groups inside it get their own chance.

pub const WIDTH: usize = 120;
const INDENT: usize = 2;
/// The least distance between code and the comment after it.
const COMMENT_GAP: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Piece<'t> {
    Text(&'t str),
    Space,
    /// A space, or a line break in a broken group.
    Line,
    /// Nothing, or a line break in a broken group.
    SoftLine,
    /// Between two groups: a space, unless the first was broken or the second doesn't fit.
    FillLine,
    /// These two break every group around them.
    HardLine,
    BlankLine,
    /// A comma, which stays before a comment that ends the line.
    Comma,
    /// A comma in a broken group.
    LastComma,
    /// A comment that follows code and ends its line.
    EndComment(&'t str),
    Group,
    BrokenGroup,
    EndGroup,
    Indent,
    EndIndent,
}

#[derive(Default)]
struct Row<'t> {
    code: String,
    comment: Option<&'t str>,
}

#[derive(Default)]
struct Printer<'t> {
    rows: Vec<Row<'t>>,
    column: usize,
    indent: usize,
    /// White space is written only when text follows it.
    owed_breaks: usize,
    owes_space: bool,
    /// Whether each open group is broken.
    groups: Vec<bool>,
    last_group_broke: bool,
}

pub fn print(pieces: &[Piece]) -> String {
    let mut printer = Printer { owed_breaks: 1, ..Printer::default() };
    for at in 0..pieces.len() {
        printer.piece(&pieces[at..]);
    }
    join(&printer.rows)
}

/// The columns that pieces take on one line.
pub fn flat_width(pieces: &[Piece]) -> usize {
    let width = |piece: &Piece| match piece {
        Piece::Text(text) => text.chars().count(),
        Piece::Space | Piece::Line | Piece::FillLine | Piece::Comma => 1,
        _ => 0,
    };
    pieces.iter().map(width).sum()
}

impl<'t> Printer<'t> {
    /// Prints the first of the pieces.
    fn piece(&mut self, pieces: &[Piece<'t>]) {
        let is_broken = self.groups.last().is_none_or(|&is_broken| is_broken);
        match pieces[0] {
            Piece::Text(text) => self.text(text),
            Piece::Line | Piece::SoftLine if is_broken => self.owe_breaks(1),
            Piece::FillLine if is_broken && (self.last_group_broke || !self.fits(&pieces[1..], 1)) => {
                self.owe_breaks(1);
            }
            Piece::Space | Piece::Line | Piece::FillLine => self.owes_space = true,
            Piece::HardLine => self.owe_breaks(1),
            Piece::BlankLine => self.owe_breaks(2),
            Piece::Comma => self.append(","),
            Piece::LastComma if is_broken => self.append(","),
            Piece::SoftLine | Piece::LastComma => {}
            Piece::EndComment(comment) => {
                match self.rows.last_mut() {
                    Some(Row { comment: place @ None, .. }) => *place = Some(comment),
                    _ => self.text(comment),
                }
                self.owe_breaks(1);
            }
            Piece::Group => self.groups.push(is_broken && !self.fits(pieces, usize::from(self.owes_space))),
            Piece::BrokenGroup => self.groups.push(true),
            Piece::EndGroup => self.last_group_broke = self.groups.pop() == Some(true),
            Piece::Indent => self.indent += INDENT,
            Piece::EndIndent => self.indent -= INDENT,
        }
    }

    fn owe_breaks(&mut self, count: usize) {
        self.owed_breaks = self.owed_breaks.max(count);
    }

    fn text(&mut self, text: &str) {
        if self.owed_breaks > 0 {
            let count = if self.rows.is_empty() { 1 } else { self.owed_breaks };
            self.rows.resize_with(self.rows.len() + count, Row::default);
            self.column = 0;
            self.append(&" ".repeat(self.indent));
        } else if self.owes_space {
            self.append(" ");
        }
        (self.owed_breaks, self.owes_space) = (0, false);
        self.append(text);
    }

    fn append(&mut self, text: &str) {
        self.rows.last_mut().expect("text comes before any comma").code += text;
        self.column += text.chars().count();
    }

    /// Whether the line has room for the group that starts the pieces, and for what follows up to the next break.
    fn fits(&self, pieces: &[Piece], spaces_before: usize) -> bool {
        let mut column = if self.owed_breaks > 0 { self.indent } else { self.column + spaces_before };
        let (mut depth, mut is_inside, mut line_has_ended) = (0, true, false);
        for (at, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::BrokenGroup | Piece::HardLine | Piece::BlankLine if is_inside => return false,
                Piece::Text(text) if is_inside && (line_has_ended || text.contains('\n')) => return false,
                Piece::Group if is_inside => depth += 1,
                Piece::EndGroup if is_inside => {
                    depth -= 1;
                    is_inside = depth > 0;
                }
                Piece::EndComment(_) => line_has_ended = true,
                Piece::Text(_) if line_has_ended => return true,
                Piece::Line | Piece::SoftLine | Piece::FillLine | Piece::HardLine | Piece::BlankLine
                    if !is_inside =>
                {
                    return true;
                }
                Piece::LastComma if !is_inside => column += 1,
                _ => column += flat_width(&pieces[at..=at]),
            }
            if column > WIDTH {
                return false;
            }
        }
        true
    }
}

/// The comments of neighbouring lines start in one column, if all have room for that.
fn join(rows: &[Row]) -> String {
    let width = |text: &str| text.chars().count();
    let mut text = String::new();
    for run in rows.chunk_by(|a, b| a.comment.is_some() && b.comment.is_some()) {
        let column = run.iter().map(|row| width(&row.code)).max().unwrap_or(0);
        let has_room =
            run.iter().flat_map(|row| row.comment).all(|it| column + COMMENT_GAP + width(it) <= WIDTH);
        for row in run {
            text += &row.code;
            if let Some(comment) = row.comment {
                text += &" ".repeat(COMMENT_GAP + if has_room { column - width(&row.code) } else { 0 });
                text += comment;
            }
            text.push('\n');
        }
    }
    text
}
