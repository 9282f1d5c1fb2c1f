//! The subscription against a scripted SA, on a clock that only the test moves.

mod notices;
mod protocol;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::attachment::{Attachment, PortSource};
use super::repeats;
use super::subscription::Subscription;
use super::{News, Terms, TrapOptions};
use crate::client::Step;
use crate::client::timing::Timing;
use crate::engine::{Completion, Received, Request, RequestEvent, RequestFailure, Transmit};
use crate::host::status::SaRoute;
use crate::sys::Errno;
use crate::wire::attribute::{InformInfo, InformInfoRecord, Layout, Notice, PortInfo};
use crate::wire::field::{IB_SA_ATTROFFS_F, IB_SA_COMPMASK_F};
use crate::wire::umad::{Address, DEFAULT_QKEY, FULL_SIZE, Header};
use crate::wire::{Gid, Guid, Mad, PortState, Status, class, method};

const SM_LID: u16 = 1;
const INVALID: u16 = 0x200;
const SUBSCRIBED: &str = "subscribed";
const MISSED: &str = "missed";
const TIMED_OUT: &str = "interrupted ETIMEDOUT";
const NO_MANAGER: &str = "interrupted ENXIO";
const LINK: &str = "trap 128 (link state changed) from LID 9";
const SILENCE: RequestFailure =
    RequestFailure::Timeout { tries: 3, elapsed: Duration::ZERO, notice_was_late: false };
const NOTHING: [&str; 0] = [];

fn attached() -> Attachment {
    let gid = Gid::new(Gid::DEFAULT_PREFIX, Guid(0x17));
    Attachment { is_active: true, lid: 17, gid, sm_lid: SM_LID }
}

struct Sysfs {
    port: Rc<Cell<Attachment>>,
    /// What ibsim wrote when the program started.
    stale: Option<Attachment>,
}

impl PortSource for Sysfs {
    fn attachment(&self) -> Option<Attachment> {
        self.stale.or(Some(self.port.get()))
    }

    fn sa_route(&self) -> SaRoute {
        SaRoute { sl: 2, pkey_index: 3, ..SaRoute::default() }
    }

    fn may_be_stale(&self) -> bool {
        self.stale.is_some()
    }
}

fn received(mad: &Mad, length: usize) -> Box<Received> {
    let mut buffer = [&[0; FULL_SIZE], mad.0.as_slice()].concat();
    buffer.resize(FULL_SIZE + length, 0);
    let from = Address { lid: SM_LID, qp: 1, sl: 2, pkey_index: 3, ..Address::default() };
    Header::new(&mut buffer[..FULL_SIZE]).unwrap().set_address(&from);
    Received::with_segments(buffer, FULL_SIZE, length)
}

fn notice(number: u16, details: &[(usize, &[u8])]) -> Notice {
    let (mut notice, mut bytes) = (Notice::default(), [0; 54]);
    for &(offset, value) in details {
        bytes[offset..][..value.len()].copy_from_slice(value);
    }
    notice.set_generic(true);
    notice.set_trap_number(number);
    notice.set_issuer_lid(9);
    notice.set_details(bytes);
    notice
}

fn report(number: u16, tid: u64) -> Box<Received> {
    let mut mad = Mad::request(class::SA, method::REPORT, Notice::ID);
    mad.set_data(notice(number, &[]).bytes());
    mad.set_tid(tid);
    received(&mad, 256)
}

/// It keeps its records as OpenSM does.
#[derive(Default)]
struct Sa {
    /// 0 while it is not running.
    lid: u16,
    records: Vec<InformInfo>,
    /// The statuses of the next Sets.
    refusals: VecDeque<u16>,
    table_status: u16,
    ignores_tables: bool,
    /// Whether it is computing routes, and so answers nothing.
    is_routing: bool,
    /// How many requests were sent to it, answered or not.
    requests: usize,
    sets: usize,
    tables: usize,
}

impl Sa {
    fn answer(&mut self, mad: &Mad, to: Address) -> Option<Box<Received>> {
        assert_eq!((to.qp, to.qkey, to.sl, to.pkey_index), (1, DEFAULT_QKEY, 2, 3));
        self.requests += 1;
        if to.lid != self.lid || self.is_routing {
            return None;
        }
        if mad.method() == method::SET {
            let status = self.set(mad.decode().unwrap());
            return Some(received(&mad.response(status.into()), 256));
        }
        assert_eq!((mad.method(), mad.attribute()), (method::GET_TABLE, InformInfoRecord::ID));
        assert_eq!(IB_SA_COMPMASK_F.read(&mad.0), 1);
        assert_eq!(InformInfoRecord::read(mad.data()).subscriber_gid(), attached().gid);
        self.tables += 1;
        let mut table = mad.response(self.table_status.into());
        IB_SA_ATTROFFS_F.write(&mut table.0, 8);
        for (record, info) in table.0[56..].chunks_exact_mut(64).zip(&self.records) {
            let mut info = info.clone();
            info.set_qp(0);
            record[24..60].copy_from_slice(info.bytes());
        }
        // ibsim cuts it so.
        (!self.ignores_tables).then(|| received(&table, (56 + 64 * self.records.len()).min(224)))
    }

    fn set(&mut self, mut info: InformInfo) -> u16 {
        self.sets += 1;
        if let Some(status @ 1..) = self.refusals.pop_front() {
            return status;
        }
        let subscribes = info.subscribe();
        info.set_subscribe(true);
        if subscribes {
            info.set_qp(1);
        }
        let known = self.records.iter().position(|record| *record == info);
        match (subscribes, known) {
            (true, None) => self.records.push(info),
            (true, Some(_)) => {}
            (false, Some(index)) => _ = self.records.remove(index),
            (false, None) => return INVALID,
        }
        0
    }
}

struct Scene {
    job: Subscription<Sysfs>,
    sa: Sa,
    port: Rc<Cell<Attachment>>,
    now: Instant,
    reports: VecDeque<Result<Box<Received>, RequestFailure>>,
    responses: Vec<Transmit>,
    /// How many SMPs have gone to the local port.
    smps: usize,
    /// What becomes of an SMP to the subnet manager's port.
    path: Result<(), RequestFailure>,
}

impl Scene {
    fn new(traps: &[u16]) -> Self {
        Self::with_sysfs(traps, None)
    }

    fn with_sysfs(traps: &[u16], stale: Option<Attachment>) -> Self {
        let options = TrapOptions::new().traps(traps.iter().copied());
        let terms = Terms { options, timing: Timing::DEFAULT, sm_key: 0, m_key: 0 };
        let port = Rc::new(Cell::new(attached()));
        let job = Subscription::new(terms, Sysfs { port: Rc::clone(&port), stale });
        let (sa, (reports, responses)) = (Sa { lid: SM_LID, ..Sa::default() }, Default::default());
        Self { job, sa, port, now: Instant::now(), reports, responses, smps: 0, path: Ok(()) }
    }

    fn subscribed(traps: &[u16]) -> Self {
        let mut scene = Self::new(traps);
        assert_eq!(scene.run(0), [SUBSCRIBED]);
        scene
    }

    /// Lets time pass, and gives what the job has told meanwhile.
    fn run(&mut self, seconds: u64) -> Vec<String> {
        let (end, mut told) = (self.now + Duration::from_secs(seconds), Vec::new());
        loop {
            let step = self.job.poll(self.now);
            self.responses.extend(self.job.take_response());
            match step {
                Step::Ask(tag, request) => {
                    let result = self.answer(&request);
                    let done = Completion { request, was_redirected: false, result };
                    self.job.handle(tag, RequestEvent::Done(Box::new(done)));
                }
                Step::Tell(news) => told.push(match news.unwrap() {
                    News::Subscribed { may_have_missed: false } => SUBSCRIBED.into(),
                    News::Subscribed { may_have_missed: true } => MISSED.into(),
                    News::Trap(trap) => trap.to_string(),
                    News::Interrupted(fault) => format!("interrupted {:?}", fault.cause.errno()),
                }),
                Step::Done(end) => {
                    told.push(format!("ended {:?}", end.unwrap_err().cause.errno()));
                    return told;
                }
                Step::Listen { until, .. } => match (self.reports.pop_front(), until.unwrap()) {
                    (Some(report), _) => self.job.hear(report),
                    (None, alarm) if alarm <= end => self.now = alarm,
                    (None, _) => return told,
                },
                Step::Continue | Step::Wait => panic!("it has stopped listening"),
            }
        }
    }

    fn answer(&mut self, request: &Request) -> Result<Box<Received>, RequestFailure> {
        if request.mad.route() == Some(&[]) {
            self.smps += 1;
            let (port, mut info) = (self.port.get(), PortInfo::default());
            info.set_state(if port.is_active { PortState::Active } else { PortState::Down });
            info.set_gid_prefix(port.gid.prefix());
            info.set_sm_lid(port.sm_lid);
            let reply = request.mad.response(Status::OK).with_data(info.bytes()).unwrap();
            return Ok(received(&reply, 256));
        }
        if request.mad.class() == class::SMP {
            assert_eq!(request.address.lid, SM_LID);
            return self.path.map(|()| received(&request.mad.response(Status::OK), 256));
        }
        self.sa.answer(&request.mad, request.address).ok_or(SILENCE)
    }

    fn hear(&mut self, reports: impl IntoIterator<Item = Box<Received>>) -> Vec<String> {
        self.reports.extend(reports.into_iter().map(Ok));
        self.run(0)
    }

    fn move_manager(&mut self, lid: u16) {
        self.sa = Sa { lid, ..Sa::default() };
        self.port.set(Attachment { sm_lid: lid, ..attached() });
    }

    /// Gives how many records are left.
    fn cancel(&mut self) -> usize {
        for Transmit { mad, address, .. } in self.job.unsubscriptions() {
            assert_eq!(self.sa.answer(&mad, address).unwrap().mad.status(), Status::OK);
        }
        self.sa.records.len()
    }
}
