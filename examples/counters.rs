//! Discovers the fabric, and prints one line for each linked port with its traffic and errors.
//! It only reads. Run it with `cargo run --example counters`.

#![forbid(unsafe_code)]

use std::io::{self, Write};

use ibmad::discovery::Options;
use ibmad::{Counter, CounterOptions, Counters, Port};

fn main() -> ibmad::Result<()> {
    let local = Port::open_default()?;
    let fabric = local.discover(&Options::new())?;
    fabric.problems().iter().for_each(|problem| eprintln!("{problem}"));

    // A port has no destination until a subnet manager has given it a LID.
    let linked = fabric.ports().filter(|port| port.peer().is_some());
    let ports: Vec<_> = linked.map(|port| (port, port.destination())).collect();
    let targets = ports.iter().filter_map(|(port, to)| Some(((*to)?, port.number())));
    let mut readings = local.counters(targets, CounterOptions::new()).into_iter();

    let mut out = io::stdout().lock();
    for (port, destination) in ports {
        let text = match destination.and_then(|_| readings.next()) {
            Some(Ok(counters)) => summary(&counters),
            Some(Err(error)) => error.to_string(),
            None => "it has no LID".into(),
        };
        let node = port.node();
        writeln!(out, "{} {:?} port {}: {text}", node.guid(), node.description(), port.number())?;
    }
    Ok(())
}

/// The traffic, and each error counter that is not zero. One that is stuck gets a `+`.
fn summary(counters: &Counters) -> String {
    let shown = counters.iter().filter(|&(counter, value)| {
        matches!(counter, Counter::XmitBytes | Counter::RcvBytes)
            || (counter.is_error() && value > 0)
    });
    let words = shown.map(|(counter, value)| {
        let stuck = if counters.is_saturated(counter) { "+" } else { "" };
        format!("{}={value}{stuck}", counter.name())
    });
    words.collect::<Vec<_>>().join(" ")
}
