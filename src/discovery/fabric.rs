//! The result of discovery.

use std::path::Path;
use std::{fmt, io};

use super::cache::error::CacheError;
use super::cache::{self, file};
use super::diff::{self, Change};
use super::graph::{Graph, NodeIndex};
use super::health::routes::{self, RouteCheck};
use super::health::{self, Finding};
use super::names::NodeNames;
use super::problem::Problem;
use super::view::{Node, NodePort};
use crate::client::error::Result;
use crate::wire::{Guid, Route};

/// A subnet's nodes and cables, as they were when it was discovered.
///
/// The same subnet always gives the same fabric, in whatever order its nodes answer. Look-ups by
/// GUID and LID take constant time.
///
/// ```no_run
/// let fabric = ibmad::discovery::Fabric::load("before.cache")?;
/// for (one, other) in fabric.links() {
///     println!("{} to {}", one.node().description(), other.node().description());
/// }
/// # Ok::<(), ibmad::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Fabric {
    pub(crate) graph: Graph,
    start: NodeIndex,
    problems: Vec<Problem>,
}

impl Fabric {
    /// Gives the problems back if they have left the graph empty.
    pub(crate) fn new(graph: Graph, problems: Vec<Problem>) -> Result<Self, Vec<Problem>> {
        match graph.start {
            Some((start, _)) => Ok(Self { graph, start, problems }),
            None => Err(problems),
        }
    }

    /// Reads a cache file, as [`save`](Self::save) and `ibnetdiscover --cache` write it. Such a
    /// file keeps no routes and no problems.
    ///
    /// # Errors
    ///
    /// It fails if the file cannot be read. One that is damaged, or is no cache file, gives
    /// [`InvalidData`](crate::ErrorKind::InvalidData) with the cause as its text.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let graph = cache::read(file::open(path.as_ref())?)?;
        Ok(Self::new(graph, Vec::new()).map_err(|_| io::Error::from(CacheError::NoNodes))?)
    }

    /// Writes a cache file, for [`load`](Self::load) and the tools' `--load-cache` and `--diff`.
    ///
    /// # Errors
    ///
    /// It fails if the file cannot be written. A file that was there is then left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(file::replace(path.as_ref(), &cache::records(&self.graph)?)?)
    }

    /// As [`save`](Self::save), but it never replaces a file.
    ///
    /// # Errors
    ///
    /// It fails if the file exists, or cannot be written.
    pub fn save_new(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(file::create(path.as_ref(), &cache::records(&self.graph)?)?)
    }

    /// The node where discovery started.
    pub fn start(&self) -> Node<'_> {
        Node::new(&self.graph, self.start)
    }

    /// The port through which that node was reached. A cache file does not keep it.
    pub fn start_port(&self) -> Option<NodePort<'_>> {
        self.start().destination().and(self.start().port(self.graph.start?.1))
    }

    /// How many hops the furthest probe went from the start, plus those of the route to a start
    /// that is a switch.
    pub fn hops(&self) -> u32 {
        self.graph.hops
    }

    /// The number of SMPs that the result rests on, without retries. 0 for a cache file.
    pub fn smp_count(&self) -> u32 {
        self.graph.queries
    }

    /// All nodes, from the start outward.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator + Clone {
        Node::all(&self.graph)
    }

    /// The ports of all nodes, in the order of the nodes.
    pub fn ports(&self) -> impl Iterator<Item = NodePort<'_>> + Clone {
        NodePort::all(&self.graph)
    }

    /// The two ends of each cable, once.
    pub fn links(&self) -> impl Iterator<Item = (NodePort<'_>, NodePort<'_>)> + Clone {
        self.graph.ports().filter_map(|port| {
            let peer = self.graph[port].peer.filter(|peer| port.index() <= peer.index())?;
            Some((NodePort::new(&self.graph, port), NodePort::new(&self.graph, peer)))
        })
    }

    /// What went wrong with discovery's own requests, in the order in which it was met.
    /// [`diagnose`](Self::diagnose) tells what that means for the fabric.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// All that is wrong with the fabric, as far as what was read can show, from the start outward.
    /// A healthy fabric has no finding. It sends nothing, and takes linear time. Subnet managers are
    /// checked only after [`ask_managers`](super::Options::ask_managers), and then come first.
    ///
    /// ```no_run
    /// use ibmad::discovery::Options;
    ///
    /// let fabric = ibmad::Port::open_default()?.discover(&Options::new())?;
    /// for finding in fabric.diagnose() {
    ///     println!("{finding}");
    /// }
    /// # Ok::<(), ibmad::Error>(())
    /// ```
    pub fn diagnose(&self) -> Vec<Finding<'_>> {
        health::findings(&self.graph)
    }

    /// The findings that the fabric `known` does not have, so that an operator can accept a state
    /// and hear only of what is new. A finding is known if the same ports had it with the same
    /// values: a link that has gone from 2X to 1X has a new one.
    ///
    /// A cache file does not keep subnet managers, bad answers or the second node of a GUID. If
    /// `known` was loaded, such findings are therefore always new.
    pub fn diagnose_since(&self, known: &Self) -> Vec<Finding<'_>> {
        health::findings_since(&self.graph, &known.graph)
    }

    /// Follows the switches' forwarding tables from each host's port to each LID of every other. It
    /// sends nothing, and its time grows with the size of the tables.
    ///
    /// Switches, routers and aggregation nodes are no hosts, since many routing engines leave them
    /// without routes to each other. Nor is a port that has no LID or is not active.
    ///
    /// ```no_run
    /// use ibmad::discovery::Options;
    ///
    /// let fabric = ibmad::Port::open_default()?.discover(&Options::new().read_routes(true))?;
    /// let routes = fabric.check_routes();
    /// println!("{} of {} routes are broken", routes.broken, routes.checked);
    /// # Ok::<(), ibmad::Error>(())
    /// ```
    pub fn check_routes(&self) -> RouteCheck<'_> {
        routes::check(&self.graph)
    }

    /// Has the sentences of findings and changes call these nodes by their names, in place of their
    /// descriptions. Other nodes keep any name that they have. A cache file keeps none.
    pub fn set_names(&mut self, names: &NodeNames) {
        self.graph.set_names(names);
    }

    /// What has changed from this fabric to a `later` one: nodes first, then cables, then ports.
    /// A node is known by its GUID, so the two may have been discovered from different places. It
    /// takes linear time.
    ///
    /// ```no_run
    /// use ibmad::discovery::{Fabric, Options};
    ///
    /// let now = ibmad::Port::open_default()?.discover(&Options::new())?;
    /// for change in Fabric::load("before.cache")?.diff(&now) {
    ///     println!("{change}");
    /// }
    /// # Ok::<(), ibmad::Error>(())
    /// ```
    pub fn diff<'a>(&'a self, later: &'a Self) -> Vec<Change<'a>> {
        diff::changes(&self.graph, &later.graph)
    }

    /// The node that has this node GUID.
    pub fn node_by_guid(&self, guid: Guid) -> Option<Node<'_>> {
        Node::by_guid(&self.graph, guid)
    }

    /// The node at the end of a route that begins at [`start`](Self::start).
    pub fn node_by_route(&self, route: &Route) -> Option<Node<'_>> {
        self.graph.node_at(route.ports()).map(|node| Node::new(&self.graph, node))
    }

    /// The port at which such a route arrives. `None` if it has no hops.
    pub fn port_by_route(&self, route: &Route) -> Option<NodePort<'_>> {
        self.graph.port_at(route.ports()).map(|port| NodePort::new(&self.graph, port))
    }

    /// The port that has this port GUID. For a switch that is port 0.
    pub fn port_by_guid(&self, guid: Guid) -> Option<NodePort<'_>> {
        self.graph.port_by_guid(guid).map(|port| NodePort::new(&self.graph, port).end_port())
    }

    /// The port that answers to this LID, by its LMC. For a switch that is port 0.
    pub fn port_by_lid(&self, lid: u16) -> Option<NodePort<'_>> {
        NodePort::by_lid(&self.graph, lid).map(NodePort::end_port)
    }
}

impl fmt::Debug for Fabric {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes: Vec<_> = self.nodes().collect();
        out.debug_struct("Fabric").field("nodes", &nodes).field("problems", &self.problems).finish()
    }
}
