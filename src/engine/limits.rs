//! How many requests may be in flight, and why.

use std::time::Duration;

use super::id::Node;
use crate::wire::class;

/// SMPs travel on VL15, which has no flow control.
pub(crate) const DEFAULT_SMP_WINDOW: usize = 4;
pub(crate) const DEFAULT_GMP_WINDOW: usize = 64;
/// A trunk of cables leads many probes to one switch.
const PROBES: usize = 2;
/// The kernel's last places for SMPs are kept for single calls, and for tries that are soon over. So
/// a call never waits long behind another group's silent or cancelled tries.
const RESERVED_PLACES: usize = 4;
const SOON_OVER: Duration = Duration::from_millis(100);

/// How many of a group's requests may be under way at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Window {
    /// One blocking call. It waits only for the kernel's limits, and goes first there.
    Single,
    /// Never more requests than this, nor more tries. With 1, requests go out in the order of their submission.
    Given(usize),
    /// At most this many tries that may be waiting in a queue.
    Default(usize),
    /// As `Default`, with [`DEFAULT_SMP_WINDOW`] for SMPs and [`DEFAULT_GMP_WINDOW`] for the rest.
    ByClass,
}

impl Window {
    /// Whether there is never a choice of what to send, so that no node needs a limit.
    pub(super) fn is_serial(self) -> bool {
        matches!(self, Self::Single | Self::Given(1))
    }

    /// The size on a calm subnet.
    pub(super) fn size(self, service: Service) -> usize {
        match self {
            Self::Single => 1,
            Self::Given(size) | Self::Default(size) => size,
            Self::ByClass if service.is_smp() => DEFAULT_SMP_WINDOW,
            Self::ByClass => DEFAULT_GMP_WINDOW,
        }
    }
}

/// The classes that have the same limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Service {
    LidRoutedSmp,
    DirectedSmp,
    SubnetAdministration,
    General,
}

impl Service {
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

    pub(super) fn next(self) -> Self {
        match self {
            Self::LidRoutedSmp => Self::DirectedSmp,
            Self::DirectedSmp => Self::SubnetAdministration,
            Self::SubnetAdministration => Self::General,
            Self::General => Self::LidRoutedSmp,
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

    /// How many of the kernel's places may be taken before a group with such timeouts has to wait.
    pub(super) fn kernel_limit_for(self, window: Window, timeout: Duration) -> usize {
        let leaves_reserve = self.is_smp() && !window.is_serial() && timeout > SOON_OVER;
        self.kernel_limit() - if leaves_reserve { RESERVED_PLACES } else { 0 }
    }

    /// How many copies may be in flight. One to a silent node holds its place in the kernel for a
    /// whole timeout, and those for SMPs must leave room for a hundred silent hosts.
    pub(super) fn copy_limit(self) -> usize {
        if self.is_smp() { 24 } else { 256 }
    }
}

impl Node {
    /// An agent answers one request at a time, and drops what its short queue cannot hold.
    pub(super) fn limit(self) -> usize {
        match self.service() {
            _ if self.is_unknown() => PROBES,
            Service::LidRoutedSmp | Service::DirectedSmp => 2,
            Service::SubnetAdministration => 16,
            Service::General => 4,
        }
    }
}

/// A value for each [`Service`].
#[derive(Default)]
pub(super) struct ByService<T>([T; 4]);

impl<T> ByService<T> {
    #[allow(clippy::indexing_slicing)] // There are four services.
    pub(super) fn get(&self, service: Service) -> &T {
        &self.0[service as usize]
    }

    #[allow(clippy::indexing_slicing)] // There are four services.
    pub(super) fn get_mut(&mut self, service: Service) -> &mut T {
        &mut self.0[service as usize]
    }
}
