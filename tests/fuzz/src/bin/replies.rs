//! Arbitrary bytes from the device, through the C calls that read replies, the explanation of
//! each failure, and the capture's records.

#![no_main]

use std::env;
use std::fs::File;
use std::ptr::null_mut;
use std::sync::LazyLock;

use ibmad::capi::abi::{
    IB_MAD_SIZE, LOCAL_PORT, MadPort, MadQuery, PortId, RmppHeader, Rpc, SaTable,
};
use ibmad::capi::mad::{batch, pma, ports, resolve, rpc, sa_table, server, smp};
use ibmad::capi::umad::transfer::umad_send;
use ibmad::class::{DIRECTED_SMP, PERFORMANCE, SA, SMP};
use libibmad_fuzz::checks::Source;
use libibmad_fuzz::device::{self, HEADER_SIZE, Reply};
use libibmad_fuzz::{check_failure, host};

const FILL: u8 = 0xa5;
/// Longer than a run may take, so that only the input ends a call.
const TIMEOUT_MS: i32 = 1_000_000;

/// The file that records all that is sent and received.
static CAPTURE: LazyLock<File> = LazyLock::new(|| {
    let path = host::spare_path("capture");
    // SAFETY: no other thread reads the environment.
    unsafe { env::set_var("LIBIBUMAD_CAPTURE", &path) };
    File::create(path).unwrap()
});

fn reply(source: &mut Source<'_>) -> Reply {
    let length = if source.chance(50) { source.within(0..=1023) } else { IB_MAD_SIZE };
    let mut message = vec![0; HEADER_SIZE + length];
    if let Some(method) = message.get_mut(HEADER_SIZE + 3) {
        *method = 0x81;
    }
    for _ in 0..source.within(0..=15) {
        let place = source.within(0..=255).min(message.len() - 1);
        message[place] = source.byte();
    }
    Reply { message, matches: !source.chance(20) }
}

/// Whatever has been recorded so far, the capture goes on, and takes any message as whole records.
fn check_capture(port: *mut MadPort, mut message: Vec<u8>) {
    const FILE_HEADER_SIZE: u64 = 24;
    const RECORD_SIZE: u64 = 322;
    let size = || CAPTURE.metadata().unwrap().len();
    let (before, length) = (size(), (message.len() - HEADER_SIZE) as i32);
    // SAFETY: the port is open, and the message is a header and `length` bytes.
    let code = unsafe {
        umad_send(ports::mad_rpc_portid(port), 0, message.as_mut_ptr().cast(), length, 0, 0)
    };
    assert!(code == 0 && size() > before);
    assert_eq!(size() % RECORD_SIZE, FILE_HEADER_SIZE);
    CAPTURE.set_len(FILE_HEADER_SIZE).unwrap();
}

fn get_table(port: *mut MadPort, dest: &mut PortId, longest: usize) -> bool {
    let mut table = SaTable { records: null_mut(), record_size: 0, count: 0, status: 0 };
    // SAFETY: the port is open, and the records are ours to free.
    let code = unsafe {
        let code = sa_table::sa_get_table(port, dest, 0x11, 0, null_mut(), 0, 0, &mut table);
        libc::free(table.records);
        code
    };
    assert_eq!(table.records.is_null(), table.count == 0);
    assert!(table.count * table.record_size <= longest, "more records than were sent");
    code == 0
}

fn query_batch(port: *mut MadPort, dest: *mut PortId, window: u32) -> bool {
    let mut data = [[FILL; 192]; 3];
    let mut queries = data.each_mut().map(|data| {
        let data = data.as_mut_ptr().cast();
        MadQuery { dest, data, attr: 0x12, modifier: 1, error: -1, status: 0 }
    });
    // SAFETY: the port is open, and each query has its buffer.
    let failed = unsafe { batch::pma_query_batch(port, queries.as_mut_ptr(), 3, window, 0) };
    assert_eq!(queries.iter().filter(|query| query.error != 0).count(), failed as usize);
    for (query, data) in queries.iter().zip(data) {
        assert!(query.error == 0 || (query.error > 0 && data == [FILL; 192]));
    }
    // A batch that ran leaves `errno` 0.
    true
}

/// Makes one call, and tells whether it succeeded.
fn call(source: &mut Source<'_>, port: *mut MadPort, longest: usize) -> bool {
    let mut dest = PortId { lid: source.pick(&[9, 0]), ..LOCAL_PORT };
    let mut memory = [FILL; 2 * IB_MAD_SIZE];
    let buffer = memory.as_mut_ptr().cast();
    let mut request = Rpc {
        mgtclass: source.pick(&[SA, SMP, DIRECTED_SMP, PERFORMANCE, 0x30]).into(),
        method: source.pick(&[1, 2, 3, 0x12]),
        dataoffs: source.byte().into(),
        datasz: source.byte().into(),
        ..Rpc::default()
    };
    let span = request.datasz as usize;
    // SAFETY: the port is open, and the buffer holds a header and a MAD.
    let (succeeded, size) = unsafe {
        match source.within(0..=7) {
            0 => (!smp::smp_query_via(buffer, &mut dest, 0x15, 1, 0, port).is_null(), 64),
            1 => (!pma::pma_query_via(buffer, &mut dest, 1, 0, 0x12, port).is_null(), 192),
            2 => (!rpc::mad_rpc(port, &mut request, &mut dest, buffer, buffer).is_null(), span),
            3 => {
                let rmpp = &mut RmppHeader::default();
                (!rpc::mad_rpc_rmpp(port, &mut request, &mut dest, rmpp, buffer).is_null(), span)
            }
            4 => (get_table(port, &mut dest, longest), 0),
            5 => (query_batch(port, &mut dest, source.pick(&[1, 2])), 0),
            6 => {
                let (kind, text) = source.pick(&[(2, c"0x77"), (3, c"6,0,3"), (4, c"fe80::77")]);
                let text = text.as_ptr().cast_mut();
                (
                    resolve::ib_resolve_portid_str_via(&mut dest, text, kind, null_mut(), port)
                        == 0,
                    0,
                )
            }
            _ => {
                let succeeded = !server::mad_receive_via(buffer, 0, port).is_null()
                    && server::mad_respond_via(buffer, null_mut(), 0, port) == 0;
                (succeeded, HEADER_SIZE + IB_MAD_SIZE)
            }
        }
    };
    assert!(memory[size..].iter().all(|&byte| byte == FILL), "wrote past {size} bytes");
    succeeded
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    libibmad_fuzz::checks::discard_warnings();
    LazyLock::force(&CAPTURE);
    let source = &mut Source::Given(data);
    let replies: Vec<_> = (0..source.within(1..=6)).map(|_| reply(source)).collect();
    let sent = replies[0].message.clone();
    let longest = replies.iter().map(|reply| reply.message.len()).max().unwrap();
    device::queue(replies);

    let mut classes = [SMP, DIRECTED_SMP, SA, PERFORMANCE, 0x30].map(i32::from);
    // SAFETY: the name is only read, and the port is not used after it is closed.
    unsafe {
        let port =
            ports::mad_rpc_open_port(c"mlx5_0".as_ptr().cast_mut(), 1, classes.as_mut_ptr(), 5);
        assert!(!port.is_null());
        ports::mad_rpc_set_timeout(port, TIMEOUT_MS);
        for _ in 0..source.within(1..=3) {
            if !call(source, port, longest) {
                check_failure();
            }
        }
        check_capture(port, sent);
        ports::mad_rpc_close_port(port);
    }
});
