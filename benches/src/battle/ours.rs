//! netblob's server in the `battle` workload.

use anyhow::{Result, ensure};
use netblob::{Budget, Config, NetRef, Object, Protocol};

use super::field::{Field, Soldier};
use super::{Contender, Links, Work};
use crate::session::{Ends, Session, Threads};

const BATTLE: Protocol = netblob::protocol! { blobs: [], objects: [Soldier] };

/// Enough for a short budget to bring every soldier, and for the last changes to be lost several times.
const SETTLING_SECONDS: usize = 3;

/// Each client owns the soldier of its own number.
pub struct Netblob {
    field: Field,
    pub session: Session,
    pub objects: Vec<Object<Soldier>>,
    /// Under a budget, distance decides the priorities.
    by_distance: bool,
}

impl Netblob {
    pub fn new(field: Field, links: &Links, budget: Budget) -> Result<Self> {
        let mut ends = Ends::new(&BATTLE, &Config::default().budget(budget), &links.round_trips);
        let objects = field.soldiers.iter().map(|soldier| ends.server.spawn(soldier)).collect::<Result<Vec<_>, _>>()?;
        for (&object, &owner) in objects.iter().zip(&ends.connections) {
            ends.server.set_owner(object, owner)?;
        }
        Ok(Self { field, session: Session::new(ends, links.network()), objects, by_distance: budget.rate().is_some() })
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

    fn updates_sent(&self) -> u64 {
        let Ends { server, connections, .. } = &self.session.ends;
        connections.iter().filter_map(|&id| server.stats(id)).map(|stats| stats.updates_sent).sum()
    }
}

impl Contender for Netblob {
    fn tick(&mut self) -> Work {
        let work = self.tick_server();
        self.session.tick_clients();
        work
    }

    fn check(&mut self) -> Result<()> {
        (0..SETTLING_SECONDS).try_for_each(|_| self.session.settle())?;
        for (number, client) in self.session.ends.clients.iter().enumerate() {
            for (index, (object, soldier)) in self.objects.iter().zip(&self.field.soldiers).enumerate() {
                let mut truth =
                    Soldier { ammunition: if index == number { soldier.ammunition } else { 0 }, ..*soldier };
                netblob::quantize_object(&mut truth);
                let right = client.get(object.id()) == Some(truth);
                ensure!(right, "netblob's client {number} does not hold soldier {index} as the server does");
            }
        }
        Ok(())
    }
}
