//! Watches every screen, and checks that each client's part in the match went as it should.

use std::collections::{BTreeMap, BTreeSet};

use netblob::{Client, DisconnectReason, ObjectId, Tick};

use crate::cast::{Actor, MAPS, Role};
use crate::state::Screen;

/// What the clients in one role have been through.
#[derive(Default)]
struct Part {
    maps_seen: BTreeSet<String>,
    pawns: BTreeSet<ObjectId>,
    /// The players whose `owner_only` cooldown it has seen running.
    cooldowns_seen: BTreeSet<ObjectId>,
    was_kicked: bool,
}

#[derive(Default)]
pub struct Witness {
    parts: BTreeMap<Role, Part>,
    /// The tick at which the map changed, and the rockets that were in flight then.
    map_change: Option<(Tick, BTreeSet<ObjectId>)>,
    faults: BTreeSet<String>,
}

impl Witness {
    pub fn on_map_change(&mut self, tick: Tick, rockets: BTreeSet<ObjectId>) {
        self.map_change = Some((tick, rockets));
    }

    pub fn on_frame(&mut self, Actor { role, member, seat }: &Actor, client: &Client, screen: &Screen) {
        let part = self.parts.entry(*role).or_default();
        part.was_kicked |= matches!(client.disconnect_reason(), Some(DisconnectReason::Kicked { .. }));
        part.pawns.extend(seat.me.as_ref().map(|me| me.id()));
        part.cooldowns_seen.extend(screen.players.iter().filter(|(_, it)| it.gun_cooldown > 0).map(|(&id, _)| id));
        if client.objects().next().is_some() {
            part.maps_seen.insert(member.map.clone());
            self.faults.extend(member.loading.map(|_| format!("{role:?} had an object while it loaded")));
        }
        if let Some((changed, old_rockets)) = self.map_change.as_ref().filter(|_| member.map == MAPS[1]) {
            let has_others = screen.rockets.keys().any(|rocket| old_rockets.contains(rocket));
            let has_own = screen.own_rockets.iter().any(|(key, _)| key.tick() <= *changed);
            self.faults.extend((has_others || has_own).then(|| format!("{role:?} saw a rocket of the old map")));
        }
    }

    /// Prints what happened, unless something did not that should have.
    pub fn finish(mut self) -> Result<(), String> {
        let hosts_pawn = self.parts.get(&Role::Host).map(|host| host.pawns.clone()).unwrap_or_default();
        for (role, part) in &self.parts {
            let (maps, pawns, cooldowns) = match role {
                Role::Intruder => (0, 0, &part.pawns),
                Role::Spectator => (MAPS.len(), 0, &hosts_pawn),
                _ => (MAPS.len(), 1, &part.pawns),
            };
            let checks = [
                (part.was_kicked == (*role == Role::Intruder), "was wrongly let in or turned away"),
                (part.maps_seen.len() == maps, "saw the wrong number of maps"),
                (part.pawns.len() == pawns, "steered the wrong number of players"),
                (part.cooldowns_seen == *cooldowns, "saw the private fields of the wrong players"),
            ];
            self.faults.extend(checks.iter().filter(|(holds, _)| !holds).map(|(_, fault)| format!("{role:?} {fault}")));
        }
        let (tick, rockets) = self.map_change.ok_or("the map never changed")?;
        if let Some(fault) = self.faults.pop_first() {
            return Err(fault);
        }
        println!("the match        a host played, and one bot each was refused, loaded for 15 s, returned and watched");
        println!("the map          changed at tick {tick}, with {} rockets in flight", rockets.len());
        Ok(())
    }
}
