//! Opening ports and pairs of ports.

use std::ffi::c_int;

use super::port::{GLOBAL, Port};
use super::warnings::warning;
use super::{Error, Failure, explain, register, settings};
use crate::capi::abi::CaPair;
use crate::capi::log;
use crate::capi::text::{Shown, c_array};
use crate::sys::Errno;
use crate::sys::libibumad::{self, Refusal};
use crate::sys::stdio::Strerror;
use crate::wire::class;
use crate::wire::text::until_nul;

/// A port has an agent for each class at most.
pub const CLASS_COUNT: usize = 256;

/// A port as the program asked for it. No adapter and port 0 each mean the default.
#[derive(Clone, Copy, Debug)]
pub struct PortName {
    adapter: Option<[u8; 65]>,
    pub number: c_int,
    /// The device that a default came to, which may no longer be the default.
    pub device: Option<u32>,
}

impl PortName {
    pub fn new(adapter: Option<&[u8]>, number: c_int) -> Self {
        Self { adapter: adapter.map(|name| c_array(until_nul(name))), number, device: None }
    }

    pub fn adapter(&self) -> Option<&[u8]> {
        self.adapter.as_ref().map(|name| until_nul(name))
    }

    pub fn is_default(&self) -> bool {
        self.adapter.is_none() || self.number == 0
    }

    fn open(&self) -> Result<c_int, Refusal> {
        libibumad::open(self.adapter(), self.number)
    }

    fn refused(&self, refusal: Refusal, needs_smi: bool) -> Failure {
        Failure { error: Error::Open { refusal, needs_smi }, port: Some(*self), subject: None }
    }
}

/// As the warnings spell it.
impl std::fmt::Display for PortName {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}", Shown(self.adapter()), self.number)
    }
}

pub fn warn_of_too_many(function: &str, classes: c_int) {
    if classes >= CLASS_COUNT as c_int {
        warning!(function, "too many classes {classes} requested");
    }
}

fn attached(fd: c_int, name: PortName) -> Box<Port> {
    let port = Box::new(Port::unopened());
    port.attach(fd, name);
    port
}

fn register_client(port: &Port, class: c_int) -> Result<(), Failure> {
    let rmpp_version = u8::from(class == class::SA.into());
    register::client(port, class, rmpp_version)
}

fn register_clients<'a>(
    function: &str,
    classes: &[c_int],
    port_for: impl Fn(c_int) -> &'a Port,
) -> Result<(), Failure> {
    classes.iter().try_for_each(|&class| {
        register_client(port_for(class), class)
            .inspect_err(|_| warning!(function, "client_register for mgmt {class} failed"))
    })
}

pub fn port(name: PortName, classes: &[c_int]) -> Result<Box<Port>, Failure> {
    const NAME: &str = "mad_rpc_open_port";
    libibumad::init();
    settings::take_debug_level_from_environment();
    let fd = name.open().map_err(|refusal| {
        warning!(NAME, "can't open UMAD port ({name})");
        name.refused(refusal, classes.iter().any(|&class| is_smp(class)))
    })?;
    let port = attached(fd, name);
    register_clients(NAME, classes, |_| &port).inspect_err(|_| port.close())?;
    Ok(port)
}

fn is_smp(class: c_int) -> bool {
    u8::try_from(class).is_ok_and(class::is_smp)
}

pub struct Pair {
    pub names: CaPair,
    /// Not open if the port takes no SMPs and none were needed.
    pub smi: Box<Port>,
    pub gsi: Box<Port>,
}

pub fn pair(name: PortName, classes: &[c_int], needs_smi: bool) -> Result<Pair, Failure> {
    const NAME: &str = "mad_rpc_open_port2";
    libibumad::init();
    settings::take_debug_level_from_environment();
    let pair = open_both(name, needs_smi)
        .inspect_err(|_| warning!(NAME, "can't open UMAD port ({name})"))?;
    let has_smi = pair.smi.fd() >= 0;
    let port_for = |class| if is_smp(class) && has_smi { &*pair.smi } else { &*pair.gsi };
    register_clients(NAME, classes, port_for).inspect_err(|_| {
        pair.smi.close();
        pair.gsi.close();
    })?;
    Ok(pair)
}

fn open_both(wish: PortName, needs_smi: bool) -> Result<Pair, Failure> {
    let refused = |side: &str, name: PortName, refusal: Refusal| {
        let why = Strerror(refusal.code);
        warning!("get_smi_gsi_pair", "Can't open {side}UMAD port ({why}) ({name})");
        // A host without pairs gives empty names, which would explain nothing.
        if name.adapter() == Some(&[]) { wish } else { name }.refused(refusal, needs_smi)
    };
    let no_such_port = Refusal { code: Errno::ENODEV, errno: Errno::ENODEV };
    let names = (u8::try_from(wish.number).map_err(|_| no_such_port))
        .and_then(|number| libibumad::find_pair(wish.adapter(), number, needs_smi))
        .map_err(|refusal| refused("", wish, refusal))?;

    let name = PortName::new(Some(&names.smi_name), names.smi_preferred_port as c_int);
    let smi = match name.open() {
        Err(refusal) if needs_smi => return Err(refused("SMI ", name, refusal)),
        opened => attached(opened.unwrap_or_else(|refusal| -(refusal.code as c_int)), name),
    };
    let name = PortName::new(Some(&names.gsi_name), names.gsi_preferred_port as c_int);
    let fd = name.open().map_err(|refusal| refused("GSI ", name, refusal));
    let gsi = attached(fd.inspect_err(|_| smi.close())?, name);
    Ok(Pair { names, smi, gsi })
}

/// Opens the global port. After a failure, which this prints, the program must exit.
pub fn global(
    name: PortName,
    count: c_int,
    classes: Result<&[c_int], Error>,
) -> Result<(), Failure> {
    let fatal = |failure: Failure, what: std::fmt::Arguments<'_>| {
        let why = Strerror(failure.error.errno());
        explain::note_warning();
        log::print("ibpanic", "madrpc_init", format_args!("{what}: {why}"));
        failure
    };
    libibumad::init();
    let fd = name.open().map_err(|refusal| {
        let shown = PortName::new(name.adapter().or(Some(b"(nil)")), name.number);
        fatal(name.refused(refusal, false), format_args!("can't open UMAD port ({shown})"))
    })?;
    let classes = classes
        .map_err(|error| fatal(error.into(), format_args!("too many classes {count} requested")))?;
    GLOBAL.attach(fd, name);
    classes.iter().try_for_each(|&class| {
        register_client(&GLOBAL, class).map_err(|failure| {
            fatal(failure, format_args!("client_register for mgmt class {class} failed"))
        })
    })
}
