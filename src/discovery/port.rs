//! Discovery in the Rust API.

use std::io;

use super::driver::{Discovery, Plan};
use super::fabric::Fabric;
use super::options::Options;
use super::problem::{Failure, Problem};
use crate::client::api::Port;
use crate::client::error::Result;

impl Port {
    /// Finds the nodes and cables of this port's subnet.
    ///
    /// ```no_run
    /// use ibmad::discovery::Options;
    ///
    /// let fabric = ibmad::Port::open_default()?.discover(&Options::new())?;
    /// for node in fabric.nodes() {
    ///     println!("{} {}", node.guid(), node.description());
    /// }
    /// for problem in fabric.problems() {
    ///     eprintln!("{problem}");
    /// }
    /// # Ok::<(), ibmad::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails if this port cannot send SMPs, or the start gives no usable NodeInfo. What goes
    /// wrong with other nodes becomes the fabric's [`problems`](Fabric::problems).
    pub fn discover(&self, options: &Options) -> Result<Fabric> {
        let settings = self.settings();
        let local_lid = if options.start.lid().is_some() { self.attributes()?.lid() } else { 0 };
        let plan = Plan::new(options.clone(), settings.timing, settings.m_key, local_lid);
        let found = self.run(plan.window(), Discovery::new(plan, |_| {}));
        let (graph, problems) = found.map_err(|fault| self.error(fault))?;
        Fabric::new(graph, problems).map_err(|problems| without_start(problems).into())
    }
}

fn without_start(mut problems: Vec<Problem>) -> io::Error {
    match problems.pop() {
        Some(problem @ Problem::Query { failure: Failure::TimedOut, .. }) => {
            io::Error::new(io::ErrorKind::TimedOut, problem)
        }
        Some(problem) => io::Error::new(io::ErrorKind::InvalidData, problem),
        None => io::ErrorKind::InvalidData.into(),
    }
}
