//! What a group sends next.

use super::RequestGroup;
use crate::engine::id::Id;
use crate::engine::limits::{Traffic, Window};

/// What there is room for.
#[derive(Clone, Copy)]
pub(in crate::engine) enum Choice {
    /// The next try of this request, within the window.
    Request(Id),
    /// The same as a probe, beyond the window.
    Probe(Id),
    /// A probe that repeats this answered Get.
    Repeat(Id),
}

impl Choice {
    fn id(self) -> Id {
        let (Self::Request(id) | Self::Probe(id) | Self::Repeat(id)) = self;
        id
    }
}

impl RequestGroup {
    /// Whether a window that the program gave is full, so that not even a probe may be sent.
    pub(super) fn is_full(&self) -> bool {
        matches!(self.window, Window::Given(size) if self.in_kernel >= size)
    }

    /// The probe that is due, or else a copy or the oldest ready request that has room in its window.
    /// `may_send` tells whether the kernel has room too.
    pub(in crate::engine) fn choose(
        &self,
        mut may_send: impl FnMut(Traffic) -> bool,
    ) -> Option<Choice> {
        if self.requests.is_empty() || self.is_full() {
            return None;
        }
        for path in Traffic::ALL.into_iter().filter(|&path| self.paths[path].needs_probe()) {
            let mut probes = self.probes(path).into_iter().flatten();
            if let Some(probe) = probes.find(|probe| may_send(probe.id().traffic)) {
                return Some(probe);
            }
        }
        // The copies of an earlier single call must not hold up the next.
        let has_room = |path| self.window == Window::Single || self.paths[path].has_room();
        // The answer that has shown a loss has also made room for one try in every queue on the way.
        // A copy must get that room: if it is dropped too, its request waits for a whole timeout.
        let mut fits = |id: &Id| has_room(id.path) && may_send(id.traffic);
        let copy = self.copies.iter().copied().find(&mut fits);
        let firsts =
            Traffic::ALL.iter().filter_map(|&traffic| self.ready[traffic].first().copied());
        copy.or_else(|| firsts.filter(fits).min()).map(Choice::Request)
    }

    /// The three kinds of probe, in their present order. They take turns, since each may be aimed at a
    /// dead node.
    #[cold]
    fn probes(&self, path: Traffic) -> [Option<Choice>; 3] {
        let kinds = Traffic::ALL.into_iter().filter(move |&kind| self.window.path(kind) == path);
        let path = &self.paths[path];
        let far = kinds.clone().find_map(|kind| self.far_down(kind, path.probes / 3));
        let is_due = |id: &Id| self.requests.get(id).is_some_and(|own| own.tries.is_undecided);
        let oldest = || kinds.filter_map(|kind| self.ready[kind].first().copied()).min();
        let resend = path.overdue.values().copied().find(is_due).or_else(oldest);
        let repeat = path.answered_gets.next().map(|get| Choice::Repeat(get.id));
        let mut probes = [repeat, far.map(Choice::Probe), resend.map(Choice::Probe)];
        probes.rotate_left(path.probes as usize % 3);
        probes
    }

    /// A ready request far from the first, and from those of earlier rounds. Nodes that are listed
    /// together tend to be dead together.
    fn far_down(&self, traffic: Traffic, round: u32) -> Option<Id> {
        let ready = &self.ready[traffic];
        let last = ready.last()?;
        // An urgent request sorts first whatever its number, so the list is that of one priority.
        let first = ready.range(Id { serial: 0, ..*last }..).next()?;
        // Counted from the end of the list: 0, 1/2, 1/4, 3/4, 1/8 and so on.
        let share = u64::from((round as u8).reverse_bits());
        let serial = last.serial - (last.serial - first.serial) * share / 256;
        ready.range(Id { serial, ..*last }..).next().copied()
    }
}
