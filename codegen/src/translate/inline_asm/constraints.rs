//! Reads the constraint string of inline assembly.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Output,
    Input,
    Label,
    Clobber,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Code<'t> {
    Letter(&'t str),
    /// What stands between braces.
    Register(&'t str),
    /// The place of this output.
    Tie(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Constraint<'t> {
    pub text: &'t str,
    pub direction: Direction,
    /// The call gives the operand's address.
    pub indirect: bool,
    pub early: bool,
    /// All operands use the same alternative, and any of its codes.
    pub alternatives: Vec<Vec<Code<'t>>>,
}

impl<'t> Constraint<'t> {
    pub fn codes(&self, alternative: usize) -> &[Code<'t>] {
        self.alternatives.get(alternative).unwrap_or(&self.alternatives[0])
    }
}

/// Gives the constraint that is malformed, if one is.
pub(super) fn parse(text: &str) -> Result<Vec<Constraint<'_>>, &str> {
    text.split(',').filter(|_| !text.is_empty()).map(|one| parse_one(one).ok_or(one)).collect()
}

fn parse_one(text: &str) -> Option<Constraint<'_>> {
    let (direction, mut rest) = match text.split_at_checked(1)? {
        ("=", rest) => (Direction::Output, rest),
        ("!", rest) => (Direction::Label, rest),
        ("~", rest) => (Direction::Clobber, rest),
        _ => (Direction::Input, text),
    };
    let indirect = rest.starts_with('*');
    let (mut early, mut alternatives) = (false, vec![Vec::new()]);
    while let Some(first) = rest.chars().next() {
        let (length, code) = match first {
            '{' => rest.find('}').map(|end| (end + 1, Some(Code::Register(&rest[1..end]))))?,
            '^' => (3, Some(Code::Letter(rest.get(1..3)?))),
            '0'..='9' => {
                let digits = rest.find(|other: char| !other.is_ascii_digit()).unwrap_or(rest.len());
                (digits, Some(Code::Tie(rest[..digits].parse().ok()?)))
            }
            '|' | '&' | '*' | '%' | '?' | '!' => (1, None),
            _ => (1, Some(Code::Letter(rest.get(..1)?))),
        };
        early |= first == '&';
        alternatives.extend((first == '|').then(Vec::new));
        alternatives.last_mut()?.extend(code);
        rest = &rest[length..];
    }
    let complete = alternatives.iter().all(|codes| !codes.is_empty());
    complete.then_some(Constraint { text, direction, indirect, early, alternatives })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_kind_of_code() {
        let [output, input] = &parse("=*&r|m,^ZC{ax}|12").unwrap()[..] else { panic!("two constraints") };
        assert!(output.direction == Direction::Output && output.indirect && output.early);
        assert_eq!(output.alternatives, [[Code::Letter("r")], [Code::Letter("m")]]);
        assert_eq!(input.alternatives, [vec![Code::Letter("ZC"), Code::Register("ax")], vec![Code::Tie(12)]]);
    }

    #[test]
    fn names_the_malformed_constraint() {
        for malformed in ["=", "{ax", "^Z", "r|", "é", "", "99999999999999999999999"] {
            assert_eq!(parse(&format!("r,{malformed}")), Err(malformed));
        }
    }
}
