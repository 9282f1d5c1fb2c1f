//! How many tries may be in flight, and why.

use std::ops::{Index, IndexMut};
use std::time::Duration;

use crate::wire::class;

/// SMPs travel on VL15, which has no flow control.
pub(crate) const DEFAULT_SMP_WINDOW: usize = 4;
pub(crate) const DEFAULT_GMP_WINDOW: usize = 64;
/// A copy to a dead node stays in the kernel for a whole timeout, and the kernel holds only 128 SMPs.
pub(super) const SMP_COPY_LIMIT: usize = 24;
/// Batches and queues leave this many of the kernel's SMPs to single calls, unless their timeouts
/// are so short that a call would not wait long.
const RESERVED_SMPS: usize = 4;
const SHORT_TIMEOUT: Duration = Duration::from_millis(100);

/// How many of a group's tries may be in flight at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Window {
    /// One blocking call. It waits only for the kernel's limits, and goes first there.
    Single,
    /// The program chose this size. Lost tries count too, for as long as the kernel holds them.
    Given(usize),
    /// Lost tries do not count.
    Default(usize),
    /// As `Default`, with [`DEFAULT_SMP_WINDOW`] for SMPs and [`DEFAULT_GMP_WINDOW`] for the rest.
    ByClass,
}

impl Window {
    /// Whether each request ends before the next begins, as with rdma-core.
    pub(crate) fn is_serial(self) -> bool {
        matches!(self, Self::Single | Self::Given(1))
    }

    /// All traffic shares one path and its window, unless SMPs have their own. A path is named after
    /// one kind that takes it.
    pub(super) fn path(self, traffic: Traffic) -> Traffic {
        if self == Self::ByClass && traffic.is_smp() {
            Traffic::DirectedSmp
        } else {
            Traffic::General
        }
    }

    /// The size on a calm subnet.
    pub(super) fn size(self, traffic: Traffic) -> usize {
        match self {
            Self::Single => 1,
            Self::Given(size) | Self::Default(size) => size,
            Self::ByClass if traffic.is_smp() => DEFAULT_SMP_WINDOW,
            Self::ByClass => DEFAULT_GMP_WINDOW,
        }
    }
}

/// The management classes that have the same limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Traffic {
    LidRoutedSmp,
    DirectedSmp,
    SubnetAdministration,
    General,
}

impl Traffic {
    pub(super) const ALL: [Self; 4] =
        [Self::LidRoutedSmp, Self::DirectedSmp, Self::SubnetAdministration, Self::General];

    pub(crate) fn of(class: u8) -> Self {
        match class {
            class::SMP => Self::LidRoutedSmp,
            class::DIRECTED_SMP => Self::DirectedSmp,
            class::SA => Self::SubnetAdministration,
            _ => Self::General,
        }
    }

    pub(crate) fn is_smp(self) -> bool {
        matches!(self, Self::LidRoutedSmp | Self::DirectedSmp)
    }

    /// From Linux 6.17, an agent's further requests wait in the kernel with no timer running, and
    /// go out even after we have given up on them.
    pub(crate) fn kernel_limit(self) -> usize {
        match self {
            Self::LidRoutedSmp | Self::DirectedSmp => 128,
            Self::SubnetAdministration => 16,
            Self::General => usize::MAX,
        }
    }

    /// How many tries the kernel may hold before a group with such timeouts has to wait.
    pub(super) fn kernel_limit_for(self, window: Window, timeout: Duration) -> usize {
        let leaves_reserve = self.is_smp() && !window.is_serial() && timeout > SHORT_TIMEOUT;
        self.kernel_limit() - if leaves_reserve { RESERVED_SMPS } else { 0 }
    }
}

/// A value for each kind of [`Traffic`].
#[derive(Default)]
pub(super) struct ByTraffic<T>(pub(super) [T; 4]);

#[allow(clippy::indexing_slicing)] // There are four kinds.
impl<T> Index<Traffic> for ByTraffic<T> {
    type Output = T;

    fn index(&self, traffic: Traffic) -> &T {
        &self.0[traffic as usize]
    }
}

#[allow(clippy::indexing_slicing)] // There are four kinds.
impl<T> IndexMut<Traffic> for ByTraffic<T> {
    fn index_mut(&mut self, traffic: Traffic) -> &mut T {
        &mut self.0[traffic as usize]
    }
}
