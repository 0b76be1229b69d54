//! netblob's half of the `play` workload.

use std::{iter, time::Duration};

use anyhow::Result;
use netblob::input::Input;
use netblob::predict::{Pawn, Settings};
use netblob::{Client, Config, ConnectionId, Object, PACKET_SIZE, Protocol, Server};

use super::{
    game::{Controls, Player},
    run::{Contender, Output, Packet, Step},
    script::Script,
};

const GAME: Protocol = netblob::protocol! { objects: [Player], inputs: [Controls] };

pub struct Netblob {
    tick: Duration,
    server: Server,
    connection: ConnectionId,
    object: Object<Player>,
    player: Player,
    client: Client,
    me: Option<Pawn<Player, Controls>>,
    script: Script,
    corrections: u64,
}

impl Contender for Netblob {
    const NAME: &str = "netblob";

    fn new(tick: Duration, script: Script) -> Result<Self> {
        let config = Config::default().tick_length(tick).scenes(true);
        let (mut server, player) = (Server::new(&GAME, config.clone()), Player::default());
        let (connection, object) = (server.connect(Duration::ZERO), server.spawn(&player)?);
        server.set_owner(object, connection)?;
        let client = Client::new(&GAME, config, Duration::ZERO);
        Ok(Self { tick, server, connection, object, player, client, me: None, script, corrections: 0 })
    }

    fn server_frame(&mut self, now: Duration, packets: Vec<Packet>) -> Result<Output> {
        let server = &mut self.server;
        packets.iter().try_for_each(|packet| server.handle_packet(now, self.connection, packet))?;
        while server.poll_event().is_some() {}

        let input = server.take_input::<Controls>(self.object)?;
        self.player.step(&input.value, self.tick);
        server.sync(self.object, &self.player)?;

        server.tick(now);
        let packets = transmit(|buffer| server.poll_transmit(self.connection, buffer));
        Ok(Output { packets, steps: vec![Step { tick: input.tick.get(), controls: input.value }] })
    }

    fn client_frame(&mut self, now: Duration, packets: Vec<Packet>) -> Result<Output> {
        let (client, mut steps) = (&mut self.client, Vec::new());
        packets.iter().try_for_each(|packet| client.handle_packet(now, packet))?;
        while client.poll_event().is_some() {}

        let step = |player: &mut Player, input: &Input<Controls>| {
            player.step(&input.value, self.tick);
            Step { tick: input.tick.get(), controls: input.value }
        };
        let view = client.scene_time(now);
        if let Some(me) = Pawn::follow(&mut self.me, client, Settings::default())? {
            self.corrections += u64::from(me.reconcile(client, step)?.is_some());
            while client.poll_tick(now).is_some() {
                client.set_input(me.id(), &self.script.next_row(), view)?;
                steps.push(me.advance(client, step)?);
            }
        }

        client.tick(now);
        Ok(Output { packets: transmit(|buffer| client.poll_transmit(buffer)), steps })
    }

    fn corrections(&self) -> u64 {
        self.corrections
    }

    fn player_on_server(&mut self) -> Result<Player> {
        Ok(self.player.clone())
    }
}

fn transmit(mut poll: impl FnMut(&mut [u8]) -> Option<usize>) -> Vec<Packet> {
    let mut buffer = [0; PACKET_SIZE];
    iter::from_fn(|| poll(&mut buffer).map(|len| buffer[..len].to_vec())).collect()
}
