//! Who comes and goes in the game: joins, admissions, resyncs, kicks, handovers and spectators.

use netblob::{ConnectionId, DisconnectReason, ServerEvent};

use super::Game;
use super::player::Player;

const MOST_PLAYERS: usize = 4;

pub const KICK_REASON: &str = "the game is random";

impl Game {
    /// A new client is held, and one in five is the host.
    pub(super) fn join(&mut self) {
        let (is_host, is_outsider) = (self.random.u32(..5) == 0, self.random.u32(..3) == 0);
        let id = if is_host { self.network.connect_local() } else { self.network.connect() };
        self.world.join(&mut self.network.server, id, is_outsider);
        self.players.entry(id).or_insert(Player::new(id, self.random.u64(..))).is_host = is_host;
        if !is_host {
            self.network.set_clock_drift(id, (self.random.f64() - 0.5) / 250.0);
        }
        // The first client may watch an outsider, whose walker would show when the secrets delayed its input.
        if self.spys_walker.is_some() && !is_outsider {
            self.walkers.add(&mut self.network.server, id);
        }
    }

    fn leave(&mut self, id: ConnectionId) {
        self.network.remove(id);
        self.world.leave(&self.network.server, id);
        self.players.remove(&id);
    }

    pub(super) fn come_and_go(&mut self, someone: ConnectionId) {
        let (server, viewer) = (&mut self.network.server, &self.world.viewers[&someone]);
        let (is_spy, is_kicked) = (someone == self.world.spy, viewer.is_kicked);
        // When a client answers depends on what it is sent. Between twins that is the same only for the first.
        let may_await_answer = !is_kicked && (is_spy || self.rules.secrets.is_none());
        let is_joining = viewer.is_admitted && server.current_tick() - viewer.admitted_at < 10;
        match self.random.u32(..300) {
            0..5 if self.players.len() < MOST_PLAYERS => self.join(),
            5..7 if !is_spy => {
                // A connection lasts a tick or two longer, and would lend its view meanwhile if it were not held.
                if self.world.viewers.values().any(|viewer| viewer.target == Some(someone)) {
                    server.kick(someone, KICK_REASON);
                }
                // Nor would it keep its target, if that were handed over meanwhile.
                server.spectate(someone, None).unwrap();
                self.world.viewers.entry(someone).and_modify(|viewer| viewer.target = None);
                server.disconnect(someone);
                self.leave(someone);
            }
            7 if !is_spy && may_await_answer => {
                self.world.kick(server, someone, KICK_REASON);
                self.players.get_mut(&someone).expect("it was chosen from these").is_kicked = true;
            }
            8..10 if may_await_answer => self.resync(someone),
            10..20 => self.world.spectate(server, &mut self.random),
            20..26 => {
                self.summary.handovers += u64::from(self.world.hand_over(server, &mut self.random));
                // No other outsider may have a walker.
                self.spys_walker.inspect(|&walker| server.set_owner(walker, self.world.spy).unwrap());
            }
            26..90 if !viewer.is_admitted && !is_kicked => self.world.admit(server, someone),
            // So that the end of one epoch's first sync races the start of the next.
            90..120 if may_await_answer && is_joining => self.resync(someone),
            _ => {}
        }
    }

    fn resync(&mut self, id: ConnectionId) {
        let epoch = self.world.resync(&mut self.network.server, id);
        let player = self.players.get_mut(&id).expect("only players are resynced");
        player.resyncs.insert(epoch, self.network.server.current_tick().get() + 1);
    }

    pub(super) fn admit_all(&mut self) {
        for player in self.players.values().filter(|player| !player.is_kicked) {
            self.world.admit(&mut self.network.server, player.id);
        }
    }

    pub(super) fn poll_server(&mut self) {
        while let Some(event) = self.network.server.poll_event() {
            match event {
                ServerEvent::Blob { sender, blob, .. } if self.players.contains_key(&sender) => {
                    self.world.check_rights(sender, &blob);
                    self.players.get_mut(&sender).expect("checked above").up.receive(&blob);
                    self.summary.blobs_delivered += 1;
                }
                ServerEvent::Ready { connection: id, epoch, .. } if self.players.contains_key(&id) => {
                    let awaited = self.world.viewers.get_mut(&id).expect("every player is one").awaited.take();
                    assert_eq!(
                        (awaited, self.players[&id].answered),
                        (Some(epoch), epoch),
                        "7: a stale answer counted"
                    );
                    self.summary.resyncs += 1;
                }
                ServerEvent::Disconnected { connection: id, reason, .. } if self.players.contains_key(&id) => {
                    let is_kick = self.players[&id].is_kicked && matches!(reason, DisconnectReason::Kicked { .. });
                    assert!(is_kick, "9: an honest client was disconnected: {reason}");
                    self.leave(id);
                }
                ServerEvent::Finding(finding) => panic!("1: {finding}"),
                _ => {}
            }
        }
    }
}
