//! Guesses what a misspelt name meant.

const LONGEST_NAME: usize = 100;

/// The nearest candidate, if it differs in case alone or in about a third of its letters at most.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let lowercase = name.to_lowercase();
    let limit = (name.len() + 1) / 3;
    candidates
        .into_iter()
        .filter(|&candidate| candidate != name && candidate.len().abs_diff(name.len()) <= limit)
        .map(|candidate| (strsim::osa_distance(&lowercase, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= limit)
        .min_by_key(|&(distance, candidate)| (distance, strsim::osa_distance(name, candidate), candidate))
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn finds_slips_and_nothing_else() {
        assert_eq!(closest("addu", ["ADDi", "ADDu", "SUBu"]), Some("ADDu"));
        assert_eq!(closest("stoer", ["store", "load"]), Some("store"));
        assert_eq!(closest("multiply", ["store", "load"]), None);
    }
}
