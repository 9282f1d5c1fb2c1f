//! How many requests may be in flight, and why.

use std::time::Duration;

use super::request::Target;
use crate::wire::class;

/// SMPs travel on VL15, which has no flow control.
pub const DEFAULT_SMP_WINDOW: usize = 4;
pub const DEFAULT_GMP_WINDOW: usize = 64;
/// A healthy node has answered by now, so a request that is older loads nobody.
pub const ANSWERED_SOON: Duration = Duration::from_millis(10);
/// A trunk of cables leads many probes to one switch.
const PROBES: usize = 2;

/// How many of a group's requests may be under way at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// One blocking call. It waits only for the kernel's limits, and goes first there.
    Single,
    /// Never more than this. With 1, requests go out in the order of their submission.
    Given(usize),
    /// This many that may still be answered soon.
    Default(usize),
    /// As `Default`, with [`DEFAULT_SMP_WINDOW`] for SMPs and [`DEFAULT_GMP_WINDOW`] for the rest.
    ByClass,
}

impl Window {
    /// Whether there is never a choice of what to send, so that no node needs a limit.
    pub(super) fn is_serial(self) -> bool {
        matches!(self, Self::Single | Self::Given(1))
    }
}

/// The classes that have the same limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Service {
    LidRoutedSmp,
    DirectedSmp,
    SubnetAdministration,
    General,
}

impl Service {
    pub(super) const ALL: [Self; 4] =
        [Self::LidRoutedSmp, Self::DirectedSmp, Self::SubnetAdministration, Self::General];

    pub fn of(class: u8) -> Self {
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

    pub fn is_smp(self) -> bool {
        matches!(self, Self::LidRoutedSmp | Self::DirectedSmp)
    }

    /// A node's agent answers one request at a time, and drops what its short queue cannot hold.
    pub fn node_limit(self, target: Target) -> usize {
        match self {
            _ if target == Target::Unknown => PROBES,
            Self::LidRoutedSmp | Self::DirectedSmp => 2,
            Self::SubnetAdministration => 16,
            Self::General => 4,
        }
    }

    /// From Linux 6.17, an agent's further requests wait in the kernel with no timer running, and
    /// go out even after we have given up on them.
    pub fn kernel_limit(self) -> usize {
        match self {
            Self::LidRoutedSmp | Self::DirectedSmp => 128,
            Self::SubnetAdministration => 16,
            Self::General => usize::MAX,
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
