//! Directives that choose or repeat statements: conditions, repetitions and macros.

use std::sync::Arc;

use assembly::syntax::mnemonic;
use assembly::{Error, Span, excerpt};
use rustc_hash::FxHashMap;

use super::Assembler;
use super::macros::{Macro, arguments, substitute};
use crate::draft::Definition;

/// The bytes of text that macros and repetitions may make in one file, and how deep they may lie inside one another.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub struct Blocks {
    macros: Arc<FxHashMap<String, Arc<Macro>>>,
    conditions: Vec<Condition>,
    gathering: Option<Gathering>,
    depth: usize,
    expanded_bytes: usize,
    /// The number that `\@` stands for in the next use of a macro.
    uses: u64,
}

struct Condition {
    site: Span,
    is_active: bool,
    /// No later branch of it may be assembled.
    is_settled: bool,
}

/// The statements of a block whose end hasn't come yet.
struct Gathering {
    site: Span,
    purpose: Purpose,
    body: String,
    /// How many blocks inside it are open.
    nesting: usize,
}

enum Purpose {
    Macro(String, Macro),
    Repeat(u64),
    /// A name, and the values that it takes in turn.
    Each(String, Vec<String>),
}

impl Blocks {
    pub fn fork(&self) -> Blocks {
        Blocks { macros: self.macros.clone(), ..Blocks::default() }
    }

    /// Whether a statement that is no directive may concern it.
    #[inline]
    pub fn is_in_use(&self) -> bool {
        !self.macros.is_empty() || !self.conditions.is_empty() || self.gathering.is_some()
    }

    pub fn unclosed(&self) -> Option<crate::Error> {
        let site = self.gathering.as_ref().map(|it| it.site).or(self.conditions.last().map(|it| it.site))?;
        Some(crate::Error::new(site, "this block never ends"))
    }

    fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|condition| !condition.is_active)
    }
}

impl Assembler<'_> {
    /// Handles a statement if it is about blocks or lies in one that isn't assembled now, and says whether it did.
    pub(super) fn block_statement(&mut self, text: &str, is_label: bool) -> Result<bool, Error> {
        let name = if is_label { "" } else { mnemonic(text) };
        let rest = text[name.len()..].trim();
        if self.blocks.gathering.is_some() {
            return self.gather(name, text).map(|()| true);
        }
        if self.condition(name, text)? || self.blocks.is_skipping() {
            return Ok(true);
        }
        let purpose = match name {
            ".macro" => {
                let own = mnemonic(rest);
                if own.is_empty() || self.blocks.macros.contains_key(own) {
                    return Err("a macro needs a name that no other has".into());
                }
                Purpose::Macro(own.to_owned(), Macro::new(rest[own.len()..].trim_start_matches(',')))
            }
            ".rept" => {
                let count = self.constant(text, name.len());
                // Its body is gathered even so, or each statement there would get an error too.
                self.start_gathering(Purpose::Repeat(count.clone().unwrap_or(0).max(0).unsigned_abs()));
                return count.map(|_| true);
            }
            ".irp" => {
                let (variable, values) = rest.split_once([',', ' ', '\t']).unwrap_or((rest, ""));
                let mut values = arguments(values.trim_start().trim_start_matches(','));
                // Without values, the body is assembled once, with a blank.
                values.extend(values.is_empty().then_some(""));
                Purpose::Each(variable.to_owned(), values.into_iter().map(String::from).collect())
            }
            ".purgem" => {
                let removed = Arc::make_mut(&mut self.blocks.macros).remove(rest);
                return removed.map(|_| true).ok_or_else(|| "there is no such macro".into());
            }
            ".endm" | ".endr" => return Err("no block is open that this could end".into()),
            ".error" | ".err" => return Err(format!("the source reports an error: {}", excerpt(rest)).into()),
            _ => {
                let Some(used) = self.blocks.macros.get(name).cloned() else { return Ok(false) };
                // The site keeps the numbers apart in parts of a file that are assembled at once.
                self.blocks.uses = (self.blocks.uses + 1).max(u64::from(self.draft.site.start) << 20);
                return self
                    .expand(&used.expanded(rest, self.blocks.uses, MAX_EXPANDED_BYTES)?)
                    .map(|()| true);
            }
        };
        self.start_gathering(purpose);
        Ok(true)
    }

    fn start_gathering(&mut self, purpose: Purpose) {
        self.blocks.gathering =
            Some(Gathering { site: self.draft.site, purpose, body: String::new(), nesting: 0 });
    }

    fn gather(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let is_end = matches!(name, ".endm" | ".endr");
        let Some(Gathering { site, purpose, body, .. }) =
            self.blocks.gathering.take_if(|it| is_end && it.nesting == 0)
        else {
            if let Some(open) = &mut self.blocks.gathering {
                open.nesting = open.nesting + usize::from(matches!(name, ".macro" | ".rept" | ".irp"))
                    - usize::from(is_end);
                open.body.extend([text, "\n"]);
            }
            return Ok(());
        };
        self.draft.site = site;
        match purpose {
            Purpose::Macro(name, defined) => {
                Arc::make_mut(&mut self.blocks.macros).insert(name, Arc::new(defined.with_body(body)));
                Ok(())
            }
            Purpose::Repeat(count) if count.saturating_mul(body.len() as u64) > MAX_EXPANDED_BYTES as u64 => {
                Err(too_much())
            }
            Purpose::Repeat(count) => {
                (0..if body.is_empty() { 0 } else { count }).try_for_each(|_| self.expand(&body))
            }
            Purpose::Each(name, values) => values.iter().try_for_each(|value| {
                let text = substitute(&body, &|word| (word == name).then_some(value), MAX_EXPANDED_BYTES);
                self.expand(&text.ok_or_else(too_much)?)
            }),
        }
    }

    fn expand(&mut self, text: &str) -> Result<(), Error> {
        self.blocks.expanded_bytes += text.len() + 1;
        if self.blocks.expanded_bytes > MAX_EXPANDED_BYTES {
            return Err(too_much());
        }
        if self.blocks.depth == MAX_DEPTH {
            return Err(format!("macros and repetitions may lie {MAX_DEPTH} deep at most").into());
        }
        self.blocks.depth += 1;
        let open = self.blocks.conditions.len();
        let outcome = self.expansion(text).inspect_err(|_| self.blocks.conditions.truncate(open));
        self.blocks.depth -= 1;
        outcome
    }

    /// Handles a directive that starts, goes on with or ends a condition, and says whether it is one.
    fn condition(&mut self, name: &str, text: &str) -> Result<bool, Error> {
        let is_settled = match name {
            ".endif" | ".else" | ".elseif" => {
                self.blocks.conditions.pop().ok_or("no `.if` comes before this")?.is_settled
            }
            _ if name.starts_with(".if") => self.blocks.is_skipping(),
            _ => return Ok(false),
        };
        if name == ".endif" {
            return Ok(true);
        }
        let holds = if is_settled { Ok(false) } else { self.holds(name, text) };
        let is_active = holds.as_ref().is_ok_and(|&holds| holds);
        let is_settled = is_settled || is_active || holds.is_err();
        self.blocks.conditions.push(Condition { site: self.draft.site, is_active, is_settled });
        holds.map(|_| true)
    }

    fn holds(&mut self, name: &str, text: &str) -> Result<bool, Error> {
        let (rest, symbols) = (text[name.len()..].trim(), &self.draft.symbols);
        Ok(match name {
            ".else" => true,
            ".if" | ".elseif" | ".ifne" => self.constant(text, name.len())? != 0,
            ".ifeq" => self.constant(text, name.len())? == 0,
            ".ifdef" | ".ifndef" => {
                let is_placed = symbols
                    .names
                    .get(rest)
                    .is_some_and(|id| !matches!(symbols[id].definition, Definition::Absent));
                (is_placed || symbols.constants.contains_key(rest)) == (name == ".ifdef")
            }
            ".ifb" | ".ifnb" => rest.is_empty() == (name == ".ifb"),
            ".ifc" | ".ifnc" => {
                let (one, other) =
                    rest.split_once(',').ok_or("expected two texts with a comma between them")?;
                (one.trim() == other.trim()) == (name == ".ifc")
            }
            _ => return Err(format!("the directive `{}` isn't known", excerpt(name)).into()),
        })
    }
}

pub(super) fn too_much() -> Error {
    format!("macros and repetitions may make {MAX_EXPANDED_BYTES} bytes of text at most").into()
}
