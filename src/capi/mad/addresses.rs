//! Destinations as text
//!
//! A directed route is written as its ports, starting with 0: "0,1,5" leaves the local adapter by
//! port 1 and the next node by port 5.

use std::cell::UnsafeCell;
use std::ffi::{c_char, c_int};
use std::ptr;

use super::{local, required};
use crate::capi::abi::{DrPath, PortId};
use crate::capi::pointers;
use crate::capi::text::Text;
use crate::mad::address::TEXT_SIZE;

/// Returns a destination as text, such as "Lid 5". The text is the calling thread's, and lasts
/// until that thread's next call. NULL gives an empty text and EINVAL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portid2str(portid: *mut PortId) -> *mut c_char {
    thread_local! {
        static TEXT: UnsafeCell<[u8; TEXT_SIZE]> = const { UnsafeCell::new([0; TEXT_SIZE]) };
    }
    let buffer = TEXT.with(UnsafeCell::get);
    // SAFETY: the C contract; only this thread has the buffer, and no reference outlives the call.
    let (portid, mut text) = unsafe { (portid.as_ref(), Text::new(&mut *buffer)) };
    local((), || required(portid, "portid").map(|portid| portid.write(&mut text)));
    text.finish();
    buffer.cast()
}

/// Returns `drpath.p[drpath.cnt - 1]` of a directed route, 0 for the local port, and -1 for a
/// destination with a LID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portid2portnum(portid: *mut PortId) -> c_int {
    // SAFETY: the C contract.
    local(-1, || required(unsafe { portid.as_ref() }, "portid")?.port_number())
}

/// Reads the route `routepath` into `path`, with the LIDs `drslid` and `drdlid`, where 0 stands
/// for 0xffff. Ports are decimal, and spaces around them are ignored.
///
/// Returns the number of hops. It returns -1, and makes that the count, unless the whole text is
/// a route of at most 63 hops through ports up to 255.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn str2drpath(
    path: *mut DrPath,
    routepath: *mut c_char,
    drslid: c_int,
    drdlid: c_int,
) -> c_int {
    local(-1, || {
        // SAFETY: the C contract.
        let (path, text) =
            unsafe { (required(path.as_mut(), "path")?, pointers::string(routepath)) };
        path.read(text.unwrap_or_default(), drslid as u16, drdlid as u16).map(|()| path.cnt)
    })
}

/// Writes a route with its LIDs to `dstr`, cut to `dstr_size` bytes; 300 hold any route. Returns
/// `dstr`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn drpath2str(
    path: *mut DrPath,
    dstr: *mut c_char,
    dstr_size: usize,
) -> *mut c_char {
    local(ptr::null_mut(), || {
        // SAFETY: the C contract.
        let (path, text) = unsafe { (path.as_ref(), pointers::text(dstr, dstr_size)) };
        let mut text = required(text, "dstr")?;
        required(path, "path")?.write(&mut text);
        text.finish();
        Ok(dstr)
    })
}
