//! The size of a window, which shrinks with loss and grows back slowly.
//!
//! A queue that is too short overflows as soon as the window exceeds it, while a bad cable loses
//! packets at any size. So a loss that follows a change at once weighs more than one that comes later.

use super::flight::Number;

/// A loss within this many tries of a change is blamed on the size.
const SOON: Number = 16;
/// How many answers in a row make the window grow: at least, and after growth has often failed.
const LEAST_PATIENCE: u32 = 32;
const MOST_PATIENCE: u32 = 512;
/// A loss that is not blamed on the size leaves this much.
const SAFE_SIZE: usize = 2;

#[derive(Clone, Copy)]
enum Change {
    Shrunk,
    Grown { from: usize },
}

/// The tries that were sent before the window had shrunk for the loss of one of them.
struct Episode {
    end: Number,
    /// The size at the time, less the tries that were lost.
    survivors: usize,
}

pub(super) struct Congestion {
    size: usize,
    ceiling: usize,
    /// The last change, and the last try that was sent before it.
    change: Option<(Change, Number)>,
    episode: Option<Episode>,
    answers: u32,
    patience: u32,
}

impl Congestion {
    pub(super) fn new(ceiling: usize) -> Self {
        let patience = LEAST_PATIENCE;
        Self { size: ceiling, ceiling, change: None, episode: None, answers: 0, patience }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn has_seen_loss(&self) -> bool {
        self.episode.is_some()
    }

    /// A first try has been answered. `latest` is the last try that has been sent.
    pub(super) fn answered(&mut self, latest: Number) {
        if self.size == self.ceiling {
            return;
        }
        self.answers += 1;
        if self.answers >= self.patience {
            if let Some((Change::Grown { .. }, _)) = self.change {
                self.set_patience(self.patience / 2);
            }
            (self.change, self.answers) = (Some((Change::Grown { from: self.size }, latest)), 0);
            self.size = self.size.saturating_add(self.size.div_ceil(8)).min(self.ceiling);
        }
    }

    /// A resend has been answered, and the try `lost` was not.
    pub(super) fn lost(&mut self, lost: Number, latest: Number) {
        if let Some(episode) = self.episode.as_mut().filter(|episode| lost <= episode.end) {
            // The episode was worse than it seemed.
            episode.survivors = episode.survivors.saturating_sub(1);
            self.size = self.size.min(episode.survivors.max(1));
            return;
        }
        let is_soon = self.change.is_some_and(|(_, at)| lost <= at + SOON);
        let size = match self.change {
            Some((Change::Grown { from }, _)) if is_soon => from,
            Some((Change::Shrunk, _)) if is_soon => self.size.div_ceil(2),
            _ => (self.size - self.size.div_ceil(4)).max(self.size.min(SAFE_SIZE)),
        };
        // Growth may have caused the loss. If shrinking has not stopped it, the size is not to blame.
        match self.change {
            Some((Change::Grown { .. }, _)) => self.set_patience(self.patience * 2),
            _ => self.set_patience(self.patience / 2),
        }
        self.episode = Some(Episode { end: latest, survivors: self.size.saturating_sub(1) });
        self.shrink_to(size, latest);
    }

    pub(super) fn shrink_to(&mut self, size: usize, latest: Number) {
        (self.size, self.change, self.answers) = (size, Some((Change::Shrunk, latest)), 0);
    }

    fn set_patience(&mut self, patience: u32) {
        self.patience = patience.clamp(LEAST_PATIENCE, MOST_PATIENCE);
    }
}
