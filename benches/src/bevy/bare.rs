//! The same game on netblob's runtime alone, which is the measure for bytes.

use anyhow::{Result, ensure};
use netblob::{Budget, Config, Object, Protocol};

use super::{Contender, Cost};
use crate::battle::Links;
use crate::battle::field::{Field, Soldier};
use crate::session::{Ends, Session, Threads};

const PROTOCOL: Protocol = netblob::protocol! { blobs: [], objects: [Soldier] };
const VALID: &str = "soldiers are valid, and nothing ends";

pub(super) fn config() -> Config {
    Config::default().budget(Budget::UNLIMITED)
}

/// A soldier as a client must hold it, but for its target. Each client owns the soldier of its own number.
pub(super) fn as_seen(field: &Field, index: usize, client: usize) -> Soldier {
    let soldier = &field.soldiers[index];
    let mut seen = Soldier { ammunition: if index == client { soldier.ammunition } else { 0 }, ..*soldier };
    netblob::quantize_object(&mut seen);
    seen
}

pub(super) struct Runtime {
    session: Session,
    objects: Vec<Object<Soldier>>,
}

impl Runtime {
    pub(super) fn new(field: &Field, links: &Links) -> Self {
        let mut ends = Ends::with_jitter(&PROTOCOL, &config(), &links.round_trips, links.jitter);
        let objects: Vec<_> = field.soldiers.iter().map(|soldier| ends.server.spawn(soldier).expect(VALID)).collect();
        objects.iter().zip(&ends.connections).for_each(|(&it, &owner)| ends.server.set_owner(it, owner).expect(VALID));
        Self { session: Session::new(ends, links.network()), objects }
    }
}

impl Contender for Runtime {
    fn tick(&mut self, field: Option<&Field>) -> Cost {
        let objects = &self.objects;
        let cost = self.session.tick(Threads::One, |server, _| {
            let Some(Field { soldiers, targets, .. }) = field else { return };
            for ((&object, soldier), target) in objects.iter().zip(soldiers).zip(targets) {
                let target = target.map(|index| objects[index].id().into());
                server.sync(object, &Soldier { target, ..*soldier }).expect(VALID);
            }
        });
        Cost { server: cost.time, bytes: cost.bytes, ..Cost::default() }
    }

    fn check(&mut self, field: &Field) -> Result<()> {
        for (number, client) in self.session.ends.clients.iter().enumerate() {
            for (index, object) in self.objects.iter().enumerate() {
                let target = field.targets[index].map(|index| self.objects[index].id().into());
                let truth = Soldier { target, ..as_seen(field, index, number) };
                ensure!(
                    client.get(object.id()) == Some(truth),
                    "netblob's client {number} has a wrong soldier {index}"
                );
            }
        }
        Ok(())
    }
}
