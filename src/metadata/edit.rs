//! Changes operands, and follows up what that merges and resolves. Nothing here recurses.

use std::collections::{HashSet, VecDeque};

use super::{Error, Metadata, Node, Operand, Storage, Use, header_operand};

/// An operand that is to change, if it still is `old` by then.
struct Change {
    place: Use,
    old: Operand,
    new: Operand,
}

impl Metadata {
    /// Changes one operand, and gives the node that is then current.
    ///
    /// If that makes a uniqued node equal to another, an unresolved one is replaced by the other everywhere, and a
    /// resolved one turns distinct. So does one that now refers to itself.
    pub fn set_operand(&mut self, node: Node, index: usize, operand: Operand) -> Result<Node, Error> {
        let user = self.current(node);
        let old = self.operands(user).get(index).cloned();
        let old = old.ok_or_else(|| Error(format!("{user} has no operand {index}")))?;
        let new = match operand {
            operand if index > 0 || self.tag(user).is_none() => operand,
            Operand::String(header) => header_operand(&header),
            Operand::Null => Operand::Null,
            _ => return Err(Error(format!("the header of {user} must be a string"))),
        };
        self.apply([Change { place: Use { user, index }, old, new }].into());
        Ok(self.current(user))
    }

    /// Puts a node in the place of a temporary everywhere. Each user changes as by [`Metadata::set_operand`].
    pub fn replace(&mut self, temporary: Node, with: Node) -> Result<(), Error> {
        let (temporary, with) = (self.current(temporary), self.current(with));
        if self.storage(temporary) != Storage::Temporary {
            return Err(Error(format!("{temporary} is not a temporary")));
        }
        if temporary == with {
            return Err(Error(format!("{temporary} can't replace itself")));
        }
        let changes = self.retire(temporary, with);
        self.apply(changes);
        Ok(())
    }

    /// Makes null every operand that is this [value](Operand::Value), as when a global is deleted. Each user changes as
    /// by [`Metadata::set_operand`].
    pub fn delete_value(&mut self, value: &str) {
        let (old, mut changes) = (Operand::Value(value.into()), VecDeque::new());
        for (number, entry) in self.entries.iter().enumerate() {
            for (index, _) in entry.content.operands.iter().enumerate().filter(|&(_, it)| *it == old) {
                let place = Use { user: Node(number), index };
                changes.push_back(Change { place, old: old.clone(), new: Operand::Null });
            }
        }
        self.apply(changes);
    }

    /// Resolves a node and all that it waits for, which uniqued nodes in a cycle never do by themselves. If it waits
    /// for a temporary, that is an error and nothing changes.
    pub fn resolve_cycles(&mut self, node: Node) -> Result<(), Error> {
        let start = self.current(node);
        let mut waiting = if self.is_resolved(start) { Vec::new() } else { vec![start] };
        let (mut seen, mut next) = (HashSet::from([start]), 0);
        while let Some(&node) = waiting.get(next) {
            if self.storage(node) == Storage::Temporary {
                return Err(Error(format!("{node} is a temporary, and has yet to be replaced")));
            }
            waiting.extend(self.unresolved_among(self.operands(node)).filter(|&it| seen.insert(it)));
            next += 1;
        }
        self.resolve(waiting);
        Ok(())
    }

    /// An earlier change may have replaced the user of a later one, which is then skipped.
    fn apply(&mut self, mut changes: VecDeque<Change>) {
        while let Some(Change { place, old, new }) = changes.pop_front() {
            let entry = &self.entries[place.user.0];
            if entry.replacement.is_none()
                && entry.content.operands[place.index] == old
                && let Some(twin) = self.change(place, self.current_operand(&new))
            {
                changes.extend(self.retire(place.user, twin));
            }
        }
    }

    /// Sets an operand and uniques its node again. Gives the node that has to replace it, if one does.
    fn change(&mut self, place: Use, new: Operand) -> Option<Node> {
        let (node, entry) = (place.user, &mut self.entries[place.user.0]);
        let (is_uniqued, refers_to_itself) = (entry.storage == Storage::Uniqued, new == Operand::Node(node));
        if is_uniqued {
            self.uniqued.remove(&entry.content);
        }
        entry.content.operands[place.index] = new;
        self.note(place);
        let entry = &mut self.entries[node.0];
        match self.uniqued.get(&entry.content) {
            _ if !is_uniqued => return None,
            Some(&twin) if !entry.is_resolved && !refers_to_itself => return Some(twin),
            None if !refers_to_itself => _ = self.uniqued.insert(entry.content.clone(), node),
            _ => entry.storage = Storage::Distinct,
        }
        if self.storage(node) == Storage::Distinct || self.is_ready(node) {
            self.resolve(vec![node]);
        }
        None
    }

    /// Makes one node stand for another, and gives the changes that its users need.
    fn retire(&mut self, node: Node, replacement: Node) -> VecDeque<Change> {
        let entry = &mut self.entries[node.0];
        (entry.replacement, entry.content.operands) = (Some(replacement), Vec::new());
        let change = |place| Change { place, old: Operand::Node(node), new: Operand::Node(replacement) };
        std::mem::take(&mut entry.uses).into_iter().map(change).collect()
    }

    /// Whether it is an unresolved uniqued node that waits for nothing.
    fn is_ready(&self, node: Node) -> bool {
        let entry = &self.entries[node.0];
        (entry.storage, entry.is_resolved, entry.replacement) == (Storage::Uniqued, false, None)
            && self.unresolved_among(&entry.content.operands).next().is_none()
    }

    /// Resolves these nodes, and then each user that no longer waits for anything.
    fn resolve(&mut self, mut nodes: Vec<Node>) {
        while let Some(node) = nodes.pop() {
            self.entries[node.0].is_resolved = true;
            let uses = std::mem::take(&mut self.entries[node.0].uses);
            nodes.extend(uses.into_iter().map(|place| place.user).filter(|&user| self.is_ready(user)));
        }
    }
}
