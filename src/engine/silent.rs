//! The agents that have just used up a request's tries.
//!
//! Tools ask a node for one port after another. Giving each request all its tries would make a
//! silent switch cost minutes.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::request::{Request, node_id};

/// An agent that has had no request for this long gets all its tries again.
pub const SILENCE_MEMORY: Duration = Duration::from_secs(60);
/// How many agents are remembered. The one that was asked longest ago makes room.
const LIMIT: usize = 1024;

/// A destination and a class.
type Agent = (u64, u8);

fn agent_of(request: &Request) -> Agent {
    (node_id(&request.mad, &request.address), request.mad.class())
}

#[derive(Default)]
pub(super) struct SilentAgents {
    last_asked: BTreeMap<Agent, Instant>,
    last_to_answer: Option<Agent>,
}

impl SilentAgents {
    /// Notes a request, and tells whether its agent is silent.
    pub(super) fn ask(&mut self, request: &Request, now: Instant) -> bool {
        if self.last_asked.is_empty() {
            return false;
        }
        let agent = agent_of(request);
        let last = self.last_asked.remove(&agent);
        let is_silent = last.is_some_and(|last| now.duration_since(last) < SILENCE_MEMORY);
        if is_silent {
            self.last_asked.insert(agent, now);
        }
        is_silent
    }

    pub(super) fn timed_out(&mut self, request: &Request, notice_was_late: bool, now: Instant) {
        let agent = agent_of(request);
        // Where notices are punctual, rdma-core retries too, and gets through a burst of losses.
        // So there an agent that was answering a moment ago keeps its tries once more.
        if self.last_to_answer.take_if(|last| *last == agent).is_some() && !notice_was_late {
            return;
        }
        self.last_asked.insert(agent, now);
        if self.last_asked.len() > LIMIT {
            // Dropping half at once keeps the cost for each request constant.
            let mut by_age: Vec<_> = self.last_asked.iter().map(|(a, at)| (*at, *a)).collect();
            by_age.sort_unstable();
            self.last_asked = by_age.drain(LIMIT / 2..).map(|(at, agent)| (agent, at)).collect();
        }
    }

    pub(super) fn answered(&mut self, request: &Request) {
        self.last_asked.remove(self.last_to_answer.insert(agent_of(request)));
    }
}
