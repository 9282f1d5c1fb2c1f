//! Agents: the classes that a descriptor sends, and the methods that it serves.

use crate::sys::Errno;
use crate::sys::fd::Fd;
use crate::sys::ioctl::{self, Registration, Registration2};
use crate::wire::class::{is_smp, rmpp_data_offset};

/// What the kernel needs to know to route the MADs of one class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agent {
    pub class: u8,
    pub class_version: u8,
    /// 1 has the kernel split and join long messages.
    pub rmpp_version: u8,
    /// 24 bits, which count only in vendor range 2.
    pub oui: u32,
    /// Bit N asks for the requests of method N. A client has none.
    pub methods: u128,
}

/// Why the kernel refused an agent with flags.
#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    pub errno: Errno,
    /// The flags that were asked for, or, if one was unknown, those that the kernel knows.
    pub flags: u32,
}

impl Agent {
    /// An agent that serves nothing, and takes long replies if its class has them.
    pub(crate) fn client(class: u8, class_version: u8, oui: Option<u32>) -> Self {
        let rmpp_version = rmpp_data_offset(class).is_some().into();
        Self { class, class_version, rmpp_version, oui: oui.unwrap_or(0), methods: 0 }
    }

    /// The queue pair that carries the class.
    pub fn qp(&self) -> u8 {
        (!is_smp(self.class)).into()
    }

    /// Registers the agent in the way that every kernel knows, and returns its id.
    pub fn register(&self, fd: Fd<'_>) -> Result<u32, Errno> {
        let [_, oui @ ..] = self.oui.to_be_bytes();
        let mut request = Registration {
            method_mask: ioctl::mask_bytes(self.methods),
            qp: self.qp(),
            class: self.class,
            class_version: self.class_version,
            oui,
            rmpp_version: self.rmpp_version,
            ..Registration::default()
        };
        ioctl::register(fd, &mut request).map(|()| request.id)
    }

    /// Registers the agent through the ioctl of Linux 3.17, and returns its id.
    pub fn register_with_flags(&self, fd: Fd<'_>, flags: u32) -> Result<u32, Refusal> {
        let mut request = Registration2 {
            qp: self.qp().into(),
            class: self.class,
            class_version: self.class_version,
            flags,
            method_mask: [self.methods as u64, (self.methods >> 64) as u64],
            oui: self.oui,
            rmpp_version: self.rmpp_version,
            ..Registration2::default()
        };
        match ioctl::register2(fd, &mut request) {
            Ok(()) => Ok(request.id),
            Err(errno) => Err(Refusal { errno, flags: request.flags }),
        }
    }
}
