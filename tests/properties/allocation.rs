//! The field, dump, packet and single-call paths do not allocate.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixDatagram;
use std::ptr::null_mut;
use std::thread;

use ibmad::capi::abi::{Attribute, PortId, RmppHeader, Rpc};
use ibmad::capi::mad::{addresses, dump, dumpers, fields, packets, pma, sa, smp};
use ibmad::capi::umad::buffers::umad_size;
use ibmad::mad::open::PortName;
use ibmad::mad::port::Port;
use ibmad::sys::Errno;
use ibmad::wire::class::{DIRECTED_SMP, PERFORMANCE, SA, SMP};
use ibmad::wire::field::Field;

use crate::discard_warnings;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: `System` does the work. The default `realloc` goes through `alloc`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations_in(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

#[test]
fn the_counter_counts() {
    assert_eq!(allocations_in(|| drop(std::hint::black_box(Box::new(1)))), 1);
}

#[test]
fn fields_and_their_text() {
    discard_warnings();
    let (mut mad, mut value, mut text) = ([1; 256], [1_u8; 256], [0; 4096]);
    let (mad, value, text) = (mad.as_mut_ptr(), value.as_mut_ptr().cast(), text.as_mut_ptr());
    // SAFETY: every buffer is large enough for any field.
    let count = allocations_in(|| unsafe {
        for id in Field::range(0, usize::MAX).map(|field| field as u32) {
            fields::mad_decode_field(mad, id, value);
            fields::mad_encode_field(mad, id, value);
            assert!(!dump::mad_dump_field(id, text, 4096, value).is_null());
            assert!(!dump::mad_dump_val(id, text, 4096, value).is_null());
            fields::mad_set_field(mad.cast(), 0, id, fields::mad_get_field(mad.cast(), 0, id));
            fields::mad_set_field64(mad.cast(), 0, id, fields::mad_get_field64(mad.cast(), 0, id));
            fields::mad_get_array(mad.cast(), 0, id, value);
            fields::mad_set_array(mad.cast(), 0, id, value);
            assert_ne!(*fields::mad_field_name(id), 0);
        }
    });
    assert_eq!(count, 0);
}

#[test]
fn formatters() {
    discard_warnings();
    let (mut value, mut text) = ([1_u32; 64], [0; 4096]);
    for (name, function) in dumpers::FUNCTIONS {
        // SAFETY: both buffers are large enough for any attribute.
        let dump = || unsafe { function(text.as_mut_ptr(), 4096, value.as_mut_ptr().cast(), 4) };
        assert_eq!(allocations_in(dump), 0, "{name}");
    }
}

#[test]
fn routes_and_packets() {
    let mut dest = PortId { lid: 9, grh_present: 1, ..PortId::LOCAL };
    let (mut umad, mut data, mut text) = ([0_u8; 320], [0_u8; 64], [0; 300]);
    let (umad, data) = (umad.as_mut_ptr().cast(), data.as_mut_ptr().cast());
    // SAFETY: the buffers have the documented sizes, and the route's text is only read.
    let count = allocations_in(|| unsafe {
        assert_eq!(addresses::str2drpath(&mut dest.drpath, c"0,1,5".as_ptr().cast_mut(), 0, 0), 2);
        assert!(!addresses::drpath2str(&mut dest.drpath, text.as_mut_ptr(), 300).is_null());
        assert_ne!(*addresses::portid2str(&mut dest), 0);
        for class in [SMP, DIRECTED_SMP, SA, PERFORMANCE, 0x30] {
            let rpc = &mut Rpc::new(class, 1, Attribute::default(), 64..128, 0);
            let rmpp = &mut RmppHeader::default();
            assert_eq!(packets::mad_build_pkt(umad, rpc, &mut dest, rmpp, data), 256);
            assert!(!packets::mad_encode(umad, rpc, &mut dest.drpath, data).is_null());
        }
    });
    assert_eq!(count, 0);
}

/// Plays the driver. For each call: a timeout notice, a redirect if it may, and then the reply,
/// which is an error for attribute 0xff.
fn serve(driver: &UnixDatagram) {
    let (mut message, mut is_retry) = ([0; 320], false);
    while let Ok(length @ 1..) = driver.recv(&mut message) {
        let (header, mad) = message.split_at_mut(umad_size());
        if !is_retry {
            header[4..8].copy_from_slice(&libc::ETIMEDOUT.to_ne_bytes());
        } else if mad[1] == PERFORMANCE && header[29] == 9 {
            (mad[3], mad[5], mad[93]) = (0x81, 2, 10);
        } else {
            (mad[3], mad[5]) = (0x81, if mad[17] == 0xff { 0x0c } else { 0 });
        }
        is_retry = !is_retry;
        driver.send(&message[..length]).unwrap();
    }
}

#[test]
fn single_calls_with_retries_redirects_and_errors() {
    let (device, driver) = UnixDatagram::pair().unwrap();
    device.set_nonblocking(true).unwrap();
    thread::spawn(move || serve(&driver));
    let port = &Port::unopened();
    port.attach(device.as_raw_fd(), PortName::new(None, 0));
    port.set_timeout_ms(60_000);
    port.set_tries(2);
    [SMP, DIRECTED_SMP, SA, PERFORMANCE].into_iter().for_each(|class| port.set_agent(class, 0));

    let mut buffer = [0_u8; 256];
    let buffer = buffer.as_mut_ptr().cast();
    // SAFETY: the buffer holds a MAD, and the port stays open.
    let count = allocations_in(|| unsafe {
        for _ in 0..100 {
            let (mut local, mut node) = (PortId::LOCAL, PortId { lid: 9, ..PortId::LOCAL });
            assert!(!smp::smp_query_via(buffer, &mut local, 0x11, 0, 0, port).is_null());
            assert!(!smp::smp_set_via(buffer, &mut node, 0x15, 1, 0, port).is_null());
            assert!(
                smp::smp_query_status_via(buffer, &mut node, 0xff, 0, 0, null_mut(), port)
                    .is_null()
            );
            assert_eq!(Errno::last(), Errno::EIO);
            assert_eq!(sa::ib_node_query_via(port, 0x77, &mut node, buffer), 0);
            assert!(!pma::pma_query_via(buffer, &mut node, 1, 0, 0x12, port).is_null());
            assert_eq!(node.lid, 10);
        }
    });
    assert_eq!(count, 0);
}
