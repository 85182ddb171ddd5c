//! Finds each name in a file, and what its place says about it. The project decides what a global name refers to.

use std::ops::Range;

use isel_dsl::syntax::tree::{Kind, Tree};

/// Global names in different spaces don't clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Each top-level `let`.
    Values,
    /// Records and fragments.
    Heads,
    /// Classes and multiclasses.
    Templates,
    /// Functions and hooks.
    Functions,
    Rules,
    Targets,
    Defms,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Defines(Space),
    /// It defines a parameter, a loop variable or a `let` in a block.
    Binds,
    Uses(Space),
    /// It uses a local name, or else a top-level `let`, a record, a fragment or something built in.
    Value,
    Field,
    /// The name of `$x`, without the `$`.
    Variable,
    /// The string of an `include`.
    Path,
}

pub struct Name {
    pub range: Range<usize>,
    pub role: Role,
}

pub struct Local {
    pub name: Range<usize>,
    pub scope: Range<usize>,
}

#[derive(Default)]
pub struct Names {
    /// A name with `{x}` in it comes before that `x`.
    pub all: Vec<Name>,
    pub locals: Vec<Local>,
}

impl Names {
    pub fn of(text: &str, items: &[Tree]) -> Names {
        let mut finder = Finder { text, names: Names::default() };
        items.iter().for_each(|item| finder.visit(&mut vec![item]));
        finder.names
    }

    /// The innermost name at a cursor, which may stand right after it, or before its `$`.
    pub fn at(&self, offset: usize) -> Option<&Name> {
        let start = |name: &Name| name.range.start - usize::from(name.role == Role::Variable);
        let under = self.all.iter().rfind(|name| (start(name)..name.range.end).contains(&offset));
        under.or_else(|| self.all.iter().find(|name| name.range.end == offset))
    }

    pub fn locals_at(&self, offset: usize) -> impl Iterator<Item = &Local> {
        self.locals.iter().filter(move |local| local.scope.contains(&offset))
    }
}

pub fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

struct Finder<'t> {
    text: &'t str,
    names: Names,
}

impl Finder<'_> {
    /// Visits the last of the trees, which lies in those before it.
    fn visit(&mut self, path: &mut Vec<&Tree>) {
        let tree = path[path.len() - 1];
        match (tree.kind, &path[..]) {
            (Kind::string, [.., parent, _]) if parent.kind == Kind::include => {
                self.add(tree.range.clone(), Role::Path)
            }
            (Kind::string | Kind::variable, _) => self.visit_inside(tree.range.clone()),
            (Kind::word, [.., parent, _])
                if let Some(scope) = scope(path)
                    && !is_kind(parent, tree) =>
            {
                self.add(tree.range.clone(), Role::Binds);
                self.names.locals.push(Local { name: tree.range.clone(), scope });
            }
            (Kind::name | Kind::word, _) => {
                role(path).into_iter().for_each(|role| self.add(tree.range.clone(), role));
                self.visit_inside(tree.range.clone());
            }
            _ => {}
        }
        for child in &tree.children {
            path.push(child);
            self.visit(path);
            path.pop();
        }
    }

    fn add(&mut self, range: Range<usize>, role: Role) {
        self.names.all.push(Name { range, role });
    }

    /// Finds `{x}`, `$x` and `${x` in a token.
    fn visit_inside(&mut self, Range { start: mut at, end }: Range<usize>) {
        while let Some(skipped) = self.text[at..end].find(['{', '$']) {
            at += skipped;
            let rest = &self.text[at..end];
            let signs = if ["{{", "$$", "${"].iter().any(|pair| rest.starts_with(pair)) { 2 } else { 1 };
            let length = rest[signs..].find(|letter| !is_letter(letter)).unwrap_or(rest.len() - signs);
            let word = at + signs..at + signs + length;
            at = word.end;
            match &rest[..signs] {
                "$" | "${" if length > 0 => self.add(word, Role::Variable),
                "{" if length > 0 => self.add(word, Role::Value),
                _ => {}
            }
        }
    }
}

/// Whether a word is the first of a parameter's two.
fn is_kind(parent: &Tree, word: &Tree) -> bool {
    parent.kind == Kind::parameter && parent.children[0].range == word.range
}

/// Where the word at the end of the path can be used, if it binds a local name.
fn scope(path: &[&Tree]) -> Option<Range<usize>> {
    Some(match path {
        [.., owner, parent, _] if parent.kind == Kind::binding => owner.range.clone(),
        [.., owner, parent, _] if matches!(parent.kind, Kind::local | Kind::quantifier | Kind::words) => {
            parent.range.end..owner.range.end
        }
        [.., owner, _, parent, _] if matches!(parent.kind, Kind::parameter | Kind::generic) => {
            parent.range.end..owner.range.end
        }
        [.., owner, parent, _] if parent.kind == Kind::tuple => owner.child(Kind::items)?.range.clone(),
        [.., owner, _] => owner.child(Kind::items)?.range.clone(),
        _ => return None,
    })
}

/// The role of the name or word at the end of the path, which binds nothing local.
fn role(path: &[&Tree]) -> Option<Role> {
    let [outer @ .., parent, name] = path else { return None };
    let following =
        parent.children.iter().find(|next| next.range.start >= name.range.end).map(|next| next.kind);
    // The name of a state's field, in `(STATE field = TERM)`.
    let is_assigned = |term: &Tree, node: &Tree| {
        node.children.windows(2).any(|pair| pair[0].range == term.range && pair[1].kind == Kind::assigned)
    };
    Some(match parent.kind {
        Kind::target if parent.children[1].range != name.range => Role::Uses(Space::Targets),
        Kind::target => Role::Defines(Space::Targets),
        Kind::record | Kind::fragment => Role::Defines(Space::Heads),
        Kind::class | Kind::multiclass => Role::Defines(Space::Templates),
        Kind::instance => Role::Defines(Space::Defms),
        Kind::binding => Role::Defines(Space::Values),
        Kind::function => Role::Defines(Space::Functions),
        Kind::hook if following == Some(Kind::open) => Role::Defines(Space::Functions),
        Kind::hook | Kind::typed => return None,
        Kind::rewrite => Role::Defines(Space::Rules),
        Kind::disable => Role::Uses(Space::Rules),
        Kind::field => Role::Field,
        Kind::base if outer.last()?.kind == Kind::unsupported => Role::Value,
        Kind::base | Kind::in_place | Kind::parameter => Role::Uses(Space::Templates),
        Kind::term if is_assigned(parent, outer.last()?) => return None,
        _ if following == Some(Kind::call) => Role::Uses(Space::Functions),
        _ => Role::Value,
    })
}
