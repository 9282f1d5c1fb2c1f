//! Destinations as text
//!
//! A directed route is written as its ports, starting with 0: "0,1,5" leaves the local adapter by
//! port 1 and the next node by port 5.

use std::cell::UnsafeCell;
use std::ffi::{c_char, c_int};
use std::ptr::{self, NonNull};

use super::error::{CallError, Mistake, required};
use super::portid::TEXT_SIZE;
use super::report::{attempt, local};
use crate::capi::abi::{DrPath, LOCAL_PATH, PortId};
use crate::capi::pointers::{self, Buffer};
use crate::capi::text::Text;

/// Writes a destination as text, such as "Lid 5" or "DR path slid 0; dlid 0; 0,1,5".
///
/// Returns the text, which belongs to the calling thread and lasts until its next call of this
/// function. The text is empty on failure.
///
/// # Errors
/// - EINVAL: `portid` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portid2str(portid: *mut PortId) -> *mut c_char {
    thread_local! {
        static TEXT: UnsafeCell<[u8; TEXT_SIZE]> = const { UnsafeCell::new([0; TEXT_SIZE]) };
    }
    let buffer = TEXT.with(UnsafeCell::get);
    // SAFETY: `portid` is NULL or valid. Only this thread has the buffer, and no reference to it
    // outlives the call.
    let (portid, mut text) = unsafe { (portid.as_ref(), Text::new(&mut *buffer)) };
    local((), || required(portid, "portid").map(|portid| text.format(format_args!("{portid}"))));
    text.finish();
    buffer.cast()
}

/// Gives the entry before the last of a destination's directed route.
///
/// Returns `drpath.p[drpath.cnt - 1]`, or 0 for the local port. It returns -1 for a destination
/// that has a LID, and on failure.
///
/// # Errors
/// - EINVAL: `portid` is NULL, or its hop count is out of range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn portid2portnum(portid: *mut PortId) -> c_int {
    local(-1, || {
        // SAFETY: `portid` is NULL or valid.
        let PortId { lid, drpath, .. } = required(unsafe { portid.as_ref() }, "portid")?;
        match usize::try_from(drpath.cnt) {
            _ if *lid > 0 => Ok(-1),
            Ok(0) => Ok(0),
            count => {
                let port = count.ok().and_then(|count| drpath.p.get(count - 1));
                port.map(|&port| port.into()).ok_or(Mistake::HopCount(drpath.cnt))
            }
        }
    })
}

/// Reads the route `routepath` into `path`, and gives that the LIDs `drslid` and `drdlid`, where 0
/// stands for 0xffff. Ports are decimal. Spaces are ignored, and so is what tools print around a
/// route, as in "DR path slid 0; dlid 0; 0,1,3" or `[0,1,3]`.
///
/// Returns the number of hops. On failure it returns -1, and makes that the route's count.
///
/// # Errors
/// - EINVAL: the text is not a route of at most 63 hops through ports up to 255.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn str2drpath(
    path: *mut DrPath,
    routepath: *mut c_char,
    drslid: c_int,
    drdlid: c_int,
) -> c_int {
    let parse = || {
        required(NonNull::new(path), "path")?;
        // SAFETY: `routepath` is NULL or a terminated string.
        let text = unsafe { pointers::string(routepath) }.unwrap_or_default();
        let mut read = LOCAL_PATH;
        let outcome = read.read_text(text, drslid as u16, drdlid as u16);
        // SAFETY: `path` has room for a route. Its ports beyond those that were read stay as they are.
        unsafe {
            ((*path).cnt, (*path).drslid, (*path).drdlid) = (read.cnt, read.drslid, read.drdlid);
            Buffer::new((&raw mut (*path).p).cast(), pointers::size(read.cnt + 1)).write(&read.p);
        }
        outcome.map(|()| read.cnt).map_err(CallError::from)
    };
    attempt(parse).unwrap_or(-1)
}

/// Writes a route with its LIDs to `dstr`, cut to `dstr_size` bytes. 300 bytes hold any route.
///
/// Returns `dstr`, or NULL on failure.
///
/// # Errors
/// - EINVAL: `path` or `dstr` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn drpath2str(
    path: *mut DrPath,
    dstr: *mut c_char,
    dstr_size: usize,
) -> *mut c_char {
    local(ptr::null_mut(), || {
        // SAFETY: `path` is NULL or valid, and `dstr` is NULL or has room for `dstr_size` bytes.
        let (path, text) = unsafe { (path.as_ref(), pointers::text(dstr, dstr_size)) };
        let mut text = required(text, "dstr")?;
        text.format(format_args!("{}", required(path, "path")?));
        text.finish();
        Ok(dstr)
    })
}
