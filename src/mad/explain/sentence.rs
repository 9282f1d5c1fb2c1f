//! One sentence for each failure: the cause and, where there is one, the remedy.

use super::{Explanation, host};
use crate::capi::text::shown;
use crate::mad::engine::transaction::{REDIRECT, REDIRECT_LIMIT};
use crate::mad::error::Subject;
use crate::mad::{Error, Failure};
use crate::sys::stdio::Strerror;
use crate::sys::{Errno, libibumad};
use crate::wire::class;

pub(super) fn explain(failure: &Failure) -> Explanation {
    let request = failure.subject.as_ref().map_or_else(|| "the request".into(), describe);
    let mut cause = None;
    let sentence = match failure.error {
        Error::Null(name) => format!("The argument {name} is NULL"),
        Error::OutOfRange(name) => format!("The value of {name} is out of range"),
        Error::BufferTooSmall => "The buffer is too small".into(),
        Error::OutOfMemory => "There is not enough memory".into(),
        Error::UnknownField(id) => format!("{} is not a field of enum MAD_FIELDS", id as i32),
        Error::Span { offset, size } => {
            format!(
                "{size} bytes of data at offset {offset} do not fit a MAD: check dataoffs and datasz"
            )
        }
        Error::HopCount(count) => format!("A directed route has 0 to 63 hops, not {count}"),
        Error::NeedsLid => "Only SMPs travel by directed route: give the destination's LID".into(),
        Error::Address { text, expected } => {
            format!("The address '{}' is not {expected}", shown(&text).to_string().escape_debug())
        }
        Error::NoSubnetManager => match local_trouble(failure, false) {
            Some(trouble) => format!("The subnet manager's LID is unknown: {trouble}"),
            None => "The local port has no subnet manager: start one, such as OpenSM".into(),
        },

        Error::Open { refusal, needs_smi } => match &failure.port {
            Some(name) => host::why_not_open(name, refusal, needs_smi),
            None => format!("The port cannot be opened: {}", Strerror(refusal.errno)),
        },
        Error::PortNotOpen => "The port is not open: call madrpc_init first, and use a pair's \
                               smi port only if the adapter has one"
            .into(),
        Error::UnknownClass(class) => {
            format!("libibmad does not know class {class:#x}: register it with umad_register")
        }
        Error::AlreadyRegistered(class) => {
            format!("{} already has an agent on this port: serve it on another", class_title(class))
        }
        Error::Register { class, errno } => refused_agent(failure, class, errno),
        Error::NotRegistered(class) => format!(
            "{} is not registered on this port: list it when opening the port",
            class_title(class)
        ),

        Error::Send(errno) => format!("Cannot send {request}: {}", device_trouble(errno)),
        Error::Receive(errno) if failure.subject.is_some() => {
            format!("Cannot receive the reply to {request}: {}", device_trouble(errno))
        }
        Error::Receive(errno) => format!("No MAD was received: {}", device_trouble(errno)),
        Error::Timeout { tries, elapsed_ms, .. } => {
            let is_directed = failure.subject.is_some_and(|s| s.class == class::DIRECTED_SMP);
            let trouble = local_trouble(failure, is_directed);
            let dest = failure.subject.map(|subject| subject.dest.to_string());
            cause = trouble.clone().or(dest);
            let remedy = trouble.unwrap_or_else(|| {
                "check the address, that the node is up, and any key that it requires".into()
            });
            let unit = if tries == 1 { "try" } else { "tries" };
            format!(
                "Timeout: no reply to {request} after {tries} {unit} in {elapsed_ms} ms; {remedy}"
            )
        }
        Error::Status(status) => {
            let meaning = status_meaning(status, failure.subject.map(|subject| subject.class));
            format!("The reply to {request} has status {status:#x}: {meaning}")
        }
        Error::ShortReply { length } => {
            format!("The reply to {request} is too short: its {length} bytes end within the data")
        }
        Error::LongReply { length, limit } => format!(
            "The reply to {request} has {length} bytes, over this call's limit of {limit}: \
             fetch tables with sa_get_table, or narrow the query"
        ),
        Error::RedirectLoop => format!(
            "A redirect loop: {request} was still being redirected after {REDIRECT_LIMIT} \
             redirects or at its deadline"
        ),
        Error::RmppVersion => format!("The reply to {request} has an RMPP version other than 1"),
    };
    Explanation { sentence: sentence + ".", cause }
}

fn local_trouble(failure: &Failure, is_directed: bool) -> Option<String> {
    host::local_trouble(failure.port.as_ref()?, is_directed)
}

fn class_title(class: u8) -> String {
    let [name, ..] = libibumad::names(class, 0, 0);
    format!("Class {class:#x} ({})", shown(name))
}

/// `Subn Get NodeInfo (0x11) for Lid 9`.
fn describe(subject: &Subject) -> String {
    let &Subject { class, method, attribute, dest } = subject;
    let [class_name, method_name, attribute_name] = libibumad::names(class, method, attribute);
    let attribute_name: &[u8] = match (class, attribute) {
        (class::PERFORMANCE, 0x12) => b"PortCounters",
        (class::PERFORMANCE, 0x1d) => b"PortCountersExtended",
        _ => attribute_name,
    };
    let named = |name: &[u8], kind: &str, number: u16| match name {
        [b'<', ..] => format!("{kind} {number:#x}"),
        _ => shown(name).to_string(),
    };
    let attribute = match attribute_name {
        [b'<', ..] => format!("attribute {attribute:#x}"),
        name => format!("{} (attribute {attribute:#x})", shown(name)),
    };
    let class = named(class_name, "class", class.into());
    format!("{class} {} {attribute} for {dest}", named(method_name, "method", method.into()))
}

fn refused_agent(failure: &Failure, class: u8, errno: Errno) -> String {
    let from_the_port = || host::why_no_smps(failure.port.as_ref()?);
    let no_smps = (errno == Errno::EPROTONOSUPPORT).then(from_the_port).flatten();
    no_smps.unwrap_or_else(|| {
        let why = match errno {
            Errno::EINVAL => {
                "another program may serve its methods, or the OUI or RMPP version is wrong".into()
            }
            Errno::ENOMEM => "the port has all the agents that it can hold".into(),
            _ => device_trouble(errno),
        };
        format!("{} cannot be registered: {why}", class_title(class))
    })
}

fn device_trouble(errno: Errno) -> String {
    let hint = match errno {
        Errno::EIO | Errno::EPIPE => "; the device was probably removed, so open the port again",
        Errno::EINVAL => "; check the route, and that a RoCE destination has a GID",
        Errno::ENOSPC => "; it is longer than 256 bytes, so fetch it with umad_recv",
        _ => "",
    };
    format!("{}{hint}", Strerror(errno))
}

fn status_meaning(status: u16, class: Option<u8>) -> &'static str {
    const BUSY: u16 = 1;
    let (invalid_field, class_code) = (status >> 2 & 7, status >> 8);
    match (invalid_field, class_code) {
        _ if status & BUSY != 0 => "the node is busy, so try again later",
        _ if status & REDIRECT != 0 => "a redirect that this call cannot follow",
        (1, _) => "the class or its version is unsupported",
        (2, _) => "the method is unsupported",
        (3, _) => "the attribute is unsupported on this node, or with this method",
        (7, _) => "an invalid port number, modifier or value",
        _ if class != Some(class::SA) => "an error that only its class defines",
        (_, 1) => "the SA has no resources for it, so narrow the query or try again later",
        (_, 2) => "the SA finds the request invalid",
        (_, 3) => "the SA has no records that match",
        (_, 4) => "the SA has too many records that match, so ask for a table",
        (_, 5) => "the SA finds a GID invalid",
        (_, 6) => "the SA needs more components in the mask",
        (_, 7) => "the SA denied the request",
        (_, 8) => "the SA suggests another priority",
        _ => "an error that the SA does not define",
    }
}
