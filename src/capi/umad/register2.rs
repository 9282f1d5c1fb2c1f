//! Registers agents for `umad_register2`, through the ioctl that Linux 3.17 added for flags. On an
//! older kernel it falls back to the original ioctl.

use std::os::fd::AsRawFd;

use super::trace::trace;
use crate::capi::abi::RegistrationAttributes;
use crate::capi::stdio::Strerror;
use crate::host::Agent;
use crate::sys::fd::Descriptor;
use crate::sys::ioctl::MAGIC;
use crate::sys::{Errno, last_errno};
use crate::wire::class::is_vendor_range2;

const OUI_LIMIT: u32 = 1 << 24;
const REGISTER2: &str = "umad_register2";

#[repr(C)]
#[derive(Default)]
struct Registration2 {
    id: u32,
    qp: u32,
    class: u8,
    class_version: u8,
    reserved: u16,
    flags: u32,
    method_mask: [u64; 2],
    oui: u32,
    rmpp_version: u8,
    padding: [u8; 3],
}

// The size is part of the ioctl number.
const _: () = assert!(size_of::<Registration2>() == 40);

/// If a flag is unknown, the kernel fails and leaves in `flags` those that it knows.
fn register_with_flags(fd: &Descriptor, agent: &Agent, flags: &mut u32) -> Result<u32, Errno> {
    let mut request = Registration2 {
        qp: agent.qp().into(),
        class: agent.class,
        class_version: agent.class_version,
        flags: *flags,
        method_mask: [agent.methods as u64, (agent.methods >> 64) as u64],
        oui: agent.oui,
        rmpp_version: agent.rmpp_version,
        ..Registration2::default()
    };
    let number = nix::request_code_readwrite!(MAGIC, 4, size_of::<Registration2>());
    // SAFETY: the argument has the size that the ioctl number states.
    match unsafe { libc::ioctl(fd.as_raw_fd(), number, &raw mut request) } {
        -1 => {
            *flags = request.flags;
            Err(last_errno())
        }
        _ => Ok(request.id),
    }
}

/// A kernel without the newer ioctl knows no flags, and still takes an agent that needs none.
fn register_on_any_kernel(fd: &Descriptor, agent: &Agent, flags: &mut u32) -> Result<u32, Errno> {
    let needs_flags = *flags != 0;
    let errno = match register_with_flags(fd, agent, flags) {
        Err(errno @ (Errno::ENOTTY | Errno::EINVAL)) => errno,
        outcome => return outcome,
    };
    trace!(REGISTER2, "no kernel support for registration flags");
    *flags = 0;
    if needs_flags {
        return Err(errno);
    }
    trace!(REGISTER2, "attempting original register ioctl");
    agent.register(fd)
}

/// A failure may change the flags of `attributes`.
pub(super) fn register2(
    port: &Descriptor,
    attributes: &mut RegistrationAttributes,
) -> Result<u32, Errno> {
    let fd = port.as_raw_fd();
    let RegistrationAttributes { flags, method_mask: [low, high], oui, rmpp_version, .. } =
        *attributes;
    let (class, class_version) = (attributes.mgmt_class, attributes.mgmt_class_version);
    trace!(
        REGISTER2,
        "fd {fd} mgmt_class {class} mgmt_class_version {class_version} flags {flags:#010x} \
         method_mask {low:#018x} {high:016x}oui {oui:#08x} rmpp_version {rmpp_version} "
    );
    if is_vendor_range2(class) && !(1..OUI_LIMIT).contains(&oui) {
        trace!(
            REGISTER2,
            "mgmt class {class} is in vendor range 2 but oui ({oui:#010x}) is invalid"
        );
        return Err(Errno::EINVAL);
    }
    let methods = u128::from(high) << 64 | u128::from(low);
    let agent = Agent { class, class_version, rmpp_version, oui, methods };
    let (outcome, qp) = (register_on_any_kernel(port, &agent, &mut attributes.flags), agent.qp());
    match outcome {
        Ok(id) => trace!(
            REGISTER2,
            "fd {fd} registered to use agent {id} qp {qp} class {class:#x} oui {oui:#08x}"
        ),
        Err(errno) => trace!(
            REGISTER2,
            "fd {fd} registering qp {qp} class {class:#x} version {class_version} \
             oui {oui:#08x} failed flags returned {:#x} : {}",
            attributes.flags,
            Strerror(errno)
        ),
    }
    outcome
}
