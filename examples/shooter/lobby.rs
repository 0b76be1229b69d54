//! What surrounds play, on both ends: logging in, loading a map, returning and watching.

use std::collections::BTreeMap;
use std::time::Duration;

use netblob::matches::Epoch;
use netblob::{Client, ClientEvent, ConnectionId, Error, Server, ServerEvent, To};

use crate::state::World;
use crate::types::{Load, Login};

pub const PASSWORD: &str = "swordfish";

/// How long a client may be silent.
const WHILE_LOADING: Duration = Duration::from_secs(60);
const WHILE_PLAYING: Duration = Duration::from_secs(10);

/// The server's side.
pub struct Lobby {
    map: String,
    /// Each name's last connection, which may have ended.
    members: BTreeMap<String, ConnectionId>,
}

impl Lobby {
    pub fn new(map: &str) -> Self {
        Self { map: map.into(), members: BTreeMap::new() }
    }

    /// Takes the server's events. A player who leaves stays on the field, to come back to.
    pub fn serve(&mut self, server: &mut Server, world: &mut World) {
        while let Some(event) = server.poll_event() {
            let (connection, outcome) = match event {
                ServerEvent::Blob { sender, blob, .. } => match blob.get::<Login>() {
                    Ok(Some(login)) if login.password == PASSWORD => {
                        (sender, self.let_in(sender, login, server, world))
                    }
                    _ => {
                        server.kick(sender, "That is not the password.");
                        continue;
                    }
                },
                ServerEvent::Ready { connection, .. } => {
                    (connection, server.set_timeout(connection, WHILE_PLAYING).and_then(|()| server.admit(connection)))
                }
                _ => continue,
            };
            // One client's trouble does not end the match.
            if let Err(error) = outcome {
                server.kick(connection, &error.to_string());
            }
        }
    }

    fn let_in(&mut self, id: ConnectionId, login: Login, server: &mut Server, world: &mut World) -> Result<(), Error> {
        if self.members.values().any(|&member| member == id) {
            return Ok(());
        }
        self.send_to_map(id, server)?;
        match (self.members.insert(login.name, id), login.watches) {
            (Some(earlier), _) => {
                server.hand_over(earlier, id)?;
                server.kick(earlier, "You have logged in from elsewhere.");
                Ok(())
            }
            (None, Some(name)) => server.spectate(id, self.members.get(&name).copied()),
            (None, None) => {
                let player = world.new_player();
                let object = server.spawn(&player)?;
                world.players.push((object, player));
                server.set_owner(object, id)
            }
        }
    }

    /// The players keep their scores, and start from new places.
    pub fn change_map(&mut self, map: &str, server: &mut Server, world: &mut World) -> Result<(), Error> {
        self.map = map.into();
        for &member in self.members.values() {
            // It fails only for a member who has left.
            _ = self.send_to_map(member, server);
        }
        world.scatter_players();
        world.players.iter().try_for_each(|(player, _)| server.teleport(*player))?;
        world.rockets.drain(..).try_for_each(|(rocket, ..)| server.despawn(rocket))
    }

    fn send_to_map(&self, id: ConnectionId, server: &mut Server) -> Result<(), Error> {
        server.set_timeout(id, WHILE_LOADING)?;
        server.send(To::One(id), &Load(self.map.clone()))?;
        server.resync(id).map(drop)
    }
}

/// A client's side.
pub struct Member {
    login: Login,
    load_time: Duration,
    next_map: String,
    /// The map that it is on, or is loading.
    pub map: String,
    /// The resync that it is loading for, and when it will be done.
    pub loading: Option<(Epoch, Duration)>,
}

impl Member {
    pub fn new(login: Login, load_time: Duration) -> Self {
        Self { login, load_time, next_map: String::new(), map: String::new(), loading: None }
    }

    /// Takes the client's events.
    pub fn frame(&mut self, client: &mut Client, now: Duration) -> Result<(), Box<dyn std::error::Error>> {
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Connected { .. } => client.send(&self.login)?,
                ClientEvent::Blob { blob, .. } => {
                    if let Some(Load(map)) = blob.get()? {
                        self.next_map = map;
                    }
                }
                ClientEvent::Resync { epoch, .. } => {
                    self.map.clone_from(&self.next_map);
                    self.loading = Some((epoch, now + self.load_time));
                }
                _ => {}
            }
        }
        if let Some((epoch, _)) = self.loading.take_if(|(_, done)| now >= *done) {
            client.ready(epoch);
        }
        Ok(())
    }
}
