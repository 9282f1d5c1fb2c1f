//! Fields, dumps and packets do not allocate.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ibmad::capi::abi::{LOCAL_PORT, PortId, RmppHeader, Rpc};
use ibmad::capi::mad::{addresses, dump, dumpers, fields, packets};
use ibmad::class::{DIRECTED_SMP, PERFORMANCE, SA, SMP};

use crate::checks::FIELDS;
use crate::discard_warnings;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: `System` does the work. The default `realloc` goes through `alloc`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's layout has a size.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got the block from `System`, with this layout.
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
    let all = FIELDS.iter();
    // SAFETY: every buffer is large enough for any field.
    let count = allocations_in(|| unsafe {
        for &(id, _) in all {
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
    let mut dest = PortId { lid: 9, grh_present: 1, ..LOCAL_PORT };
    (dest.drpath.cnt, dest.drpath.p) = (2, [5; 64]);
    let (mut umad, mut data, mut text) = ([0_u8; 320], [0_u8; 64], [0; 300]);
    let (umad, data) = (umad.as_mut_ptr().cast(), data.as_mut_ptr().cast());
    // SAFETY: the buffers have the documented sizes.
    let count = allocations_in(|| unsafe {
        assert!(!addresses::drpath2str(&mut dest.drpath, text.as_mut_ptr(), 300).is_null());
        assert_ne!(*addresses::portid2str(&mut dest), 0);
        for class in [SMP, DIRECTED_SMP, SA, PERFORMANCE, 0x30] {
            let mgtclass = class.into();
            let rpc = &mut Rpc { mgtclass, method: 1, dataoffs: 64, datasz: 64, ..Rpc::default() };
            let rmpp = &mut RmppHeader::default();
            assert_eq!(packets::mad_build_pkt(umad, rpc, &mut dest, rmpp, data), 256);
            assert!(!packets::mad_encode(umad, rpc, &mut dest.drpath, data).is_null());
        }
    });
    assert_eq!(count, 0);
}
