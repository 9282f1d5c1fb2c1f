//! Registering agents: the classes and methods that a descriptor sends and serves.

use std::ffi::{c_int, c_ulong};

use super::Error;
use super::debug::trace;
use crate::capi::abi::{IB_OPENIB_OUI, RegistrationAttributes};
use crate::capi::log::Pointer;
use crate::sys::Errno;
use crate::sys::fd::Fd;
use crate::sys::ioctl::{self, MethodMask, Registration, Registration2};
use crate::sys::stdio::Strerror;
use crate::wire::class::{is_smp, is_vendor_range2};

const OUI_LIMIT: u32 = 1 << 24;

fn registration(
    class: u8,
    class_version: u8,
    rmpp_version: u8,
    oui: u32,
    methods: Option<&MethodMask>,
) -> Registration {
    let [_, oui @ ..] = oui.to_be_bytes();
    let mut method_mask = [0; 16];
    let bytes = methods.into_iter().flatten().flat_map(|word| word.to_ne_bytes());
    method_mask.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
    let qp = u8::from(!is_smp(class));
    Registration { method_mask, qp, class, class_version, oui, rmpp_version, ..Default::default() }
}

/// The second ioctl's 64-bit words as the first one's `long`s, lowest methods first.
fn in_longs(words: [u64; 2]) -> MethodMask {
    let methods = u128::from(words[1]) << 64 | u128::from(words[0]);
    std::array::from_fn(|index| (methods >> (index as u32 * c_ulong::BITS)) as c_ulong)
}

pub fn register(
    fd: Fd,
    class: c_int,
    version: c_int,
    rmpp_version: u8,
    methods: Option<&MethodMask>,
) -> Result<c_int, Error> {
    const NAME: &str = "umad_register";
    let (Ok(class), Ok(version)) = (u8::try_from(class), u8::try_from(version)) else {
        return Err(Error::MinusOne(Errno::EINVAL));
    };
    let mut request = registration(class, version, rmpp_version, IB_OPENIB_OUI, methods);
    let (port, qp) = (fd.0, request.qp);
    ioctl::register(fd, &mut request).map_err(|errno| {
        let why = Strerror(errno);
        trace!(
            NAME,
            "fd {port} registering qp {qp} class {class:#x} version {version} failed: {why}"
        );
        Error::MinusOne(errno)
    })?;
    trace!(NAME, "fd {port} registered to use agent {} qp {qp}", request.id);
    Ok(request.id as c_int)
}

pub fn register_oui(
    fd: Fd,
    class: c_int,
    rmpp_version: u8,
    oui: &[u8; 3],
    methods: Option<&MethodMask>,
) -> Result<c_int, Error> {
    const NAME: &str = "umad_register_oui";
    let Some(class) = u8::try_from(class).ok().filter(|&class| is_vendor_range2(class)) else {
        trace!(NAME, "mgmt class {class} not in vendor range 2");
        return Err(Error::INVALID);
    };
    let mut request =
        Registration { oui: *oui, ..registration(class, 1, rmpp_version, 0, methods) };
    let (port, oui) = (fd.0, Pointer::of(oui));
    ioctl::register(fd, &mut request).map_err(|errno| {
        let why = Strerror(errno);
        trace!(
            NAME,
            "fd {port} registering qp 1 class {class:#x} version 1 oui {oui} failed: {why}"
        );
        Error::MinusOne(errno)
    })?;
    trace!(
        NAME,
        "fd {port} registered to use agent {} qp 1 class {class:#x} oui {oui}", request.id
    );
    Ok(request.id as c_int)
}

/// On failure, `wish.flags` become those that the kernel is known to support.
pub fn register2(fd: Fd, wish: &mut RegistrationAttributes) -> Result<u32, Errno> {
    const NAME: &str = "umad_register2";
    let RegistrationAttributes {
        mgmt_class: class,
        mgmt_class_version: class_version,
        flags,
        method_mask,
        oui,
        rmpp_version,
    } = *wish;
    let (port, [low, high], qp) = (fd.0, method_mask, u32::from(!is_smp(class)));
    trace!(
        NAME,
        "fd {port} mgmt_class {class} mgmt_class_version {class_version} flags {flags:#010x} \
         method_mask {low:#018x} {high:016x}oui {oui:#08x} rmpp_version {rmpp_version} "
    );
    if is_vendor_range2(class) && !(1..OUI_LIMIT).contains(&oui) {
        trace!(NAME, "mgmt class {class} is in vendor range 2 but oui ({oui:#010x}) is invalid");
        return Err(Errno::EINVAL);
    }
    let mut request = Registration2 {
        qp,
        class,
        class_version,
        flags,
        method_mask,
        oui,
        rmpp_version,
        ..Default::default()
    };
    let mut outcome = ioctl::register2(fd, &mut request).map(|()| request.id);
    if matches!(outcome, Err(Errno::ENOTTY | Errno::EINVAL)) {
        trace!(NAME, "no kernel support for registration flags");
        request.flags = 0;
        if flags == 0 {
            trace!(NAME, "attempting original register ioctl");
            let methods = in_longs(method_mask);
            let mut older = registration(class, class_version, rmpp_version, oui, Some(&methods));
            outcome = ioctl::register(fd, &mut older).map(|()| older.id);
        }
    }
    match outcome {
        Ok(id) => trace!(
            NAME,
            "fd {port} registered to use agent {id} qp {qp} class {class:#x} oui {oui:#08x}"
        ),
        Err(errno) => {
            wish.flags = request.flags;
            trace!(
                NAME,
                "fd {port} registering qp {qp} class {class:#x} version {class_version} \
                 oui {oui:#08x} failed flags returned {:#x} : {}",
                request.flags,
                Strerror(errno)
            );
        }
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_keeps_its_bit_in_longs_of_any_size() {
        for method in [1, 0x12, 0x21, 0x40, 0x7f] {
            let mut words = [0; 2];
            words[method / 64] = 1 << (method % 64);
            let mut expected = MethodMask::default();
            let bits = c_ulong::BITS as usize;
            expected[method / bits] = 1 << (method % bits);
            assert_eq!(in_longs(words), expected);
        }
    }
}
