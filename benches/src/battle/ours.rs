//! netblob's server in the `battle` workload.

use anyhow::{Result, ensure};
use netblob::{Config, NetRef, Object, Protocol, Stats};

use super::field::{Field, Soldier};
use super::{Contender, Links, Work};
use crate::session::{Ends, Session, Threads};

const BATTLE: Protocol = netblob::protocol! { blobs: [], objects: [Soldier] };

/// Enough for the slowest connection to bring every soldier.
const MOST_SETTLING_SECONDS: usize = 30;

/// Each client owns the soldier of its own number.
pub struct Netblob {
    pub field: Field,
    pub session: Session,
    pub objects: Vec<Object<Soldier>>,
    by_distance: bool,
}

impl Netblob {
    pub fn new(field: Field, links: &Links, config: Config) -> Result<Self> {
        let mut ends = Ends::with_jitter(&BATTLE, &config, &links.round_trips, links.jitter);
        let objects = field.soldiers.iter().map(|soldier| ends.server.spawn(soldier)).collect::<Result<Vec<_>, _>>()?;
        for (&object, &owner) in objects.iter().zip(&ends.connections) {
            ends.server.set_owner(object, owner)?;
        }
        Ok(Self { field, session: Session::new(ends, links.network()), objects, by_distance: false })
    }

    pub fn with_priorities_by_distance(self) -> Self {
        Self { by_distance: true, ..self }
    }

    /// One tick of the game and the server, without the clients.
    pub fn tick_server(&mut self) -> Work {
        const LIVE: &str = "soldiers are valid, and nothing ends";
        self.field.step();
        for (soldier, target) in self.field.soldiers.iter_mut().zip(&self.field.targets) {
            soldier.target = target.map(|index| NetRef::from(self.objects[index].id()));
        }
        let updates_before = self.updates_sent();
        let cost = self.session.tick_server(Threads::One, |server, connections| {
            for (&object, soldier) in self.objects.iter().zip(&self.field.soldiers) {
                server.sync(object, soldier).expect(LIVE);
                if self.by_distance {
                    server.set_position(object, soldier.position).expect(LIVE);
                }
            }
            if self.by_distance {
                for (&id, soldier) in connections.iter().zip(&self.field.soldiers) {
                    server.set_viewpoints(id, &[soldier.position]).expect(LIVE);
                }
            }
        });
        Work { time: cost.time, bytes: cost.bytes, updates: self.updates_sent() - updates_before }
    }

    pub fn updates_sent(&self) -> u64 {
        self.stats().map(|stats| stats.updates_sent).sum()
    }

    fn stats(&self) -> impl Iterator<Item = Stats> {
        let Ends { server, connections, .. } = &self.session.ends;
        connections.iter().filter_map(|&id| server.stats(id))
    }
}

impl Contender for Netblob {
    fn tick(&mut self) -> Work {
        let work = self.tick_server();
        self.session.tick_clients();
        work
    }

    fn check(&mut self) -> Result<()> {
        for _ in 0..MOST_SETTLING_SECONDS {
            self.session.settle()?;
            if self.stats().all(|stats| stats.load.objects_waiting == 0) {
                break;
            }
        }
        // The last changes may be lost several times.
        (0..2).try_for_each(|_| self.session.settle())?;
        for (number, client) in self.session.ends.clients.iter().enumerate() {
            for (index, (object, soldier)) in self.objects.iter().zip(&self.field.soldiers).enumerate() {
                let mut truth =
                    Soldier { ammunition: if index == number { soldier.ammunition } else { 0 }, ..*soldier };
                netblob::quantize_object(&mut truth);
                let held = client.get(object.id());
                ensure!(held.as_ref() == Some(&truth), "client {number} holds {held:?} in place of {truth:?}");
            }
        }
        Ok(())
    }
}
