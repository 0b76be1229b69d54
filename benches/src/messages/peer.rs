//! renet's half of the `messages` workload.

use std::time::Duration;

use renet::{Bytes, ChannelConfig, ConnectionConfig, RenetClient, RenetServer, SendType};

use super::{BYTES_PER_TICK, Contender, Message};
use crate::wire::{Packets, TICK};

const CHANNEL: u8 = 0;
/// renet's default.
pub const DEFAULT_RESEND: Duration = Duration::from_millis(300);
/// The round trip: the shortest time that resends nothing needlessly, and the fastest for the large message.
pub const TUNED_RESEND: Duration = Duration::from_millis(100);

pub struct Renet {
    server: RenetServer,
    clients: Vec<RenetClient>,
}

impl Renet {
    pub fn new(clients: usize, resend_time: Duration) -> Self {
        // One channel rather than the default three, since renet visits each one every tick.
        let channels = vec![ChannelConfig {
            channel_id: CHANNEL,
            max_memory_usage_bytes: 5 << 20,
            send_type: SendType::ReliableOrdered { resend_time },
        }];
        let config = ConnectionConfig {
            available_bytes_per_tick: BYTES_PER_TICK as u64,
            server_channels_config: channels.clone(),
            client_channels_config: channels,
        };
        let mut server = RenetServer::new(config.clone());
        let connect = |id| {
            server.add_connection(id);
            let mut client = RenetClient::new(config.clone());
            client.set_connected();
            client
        };
        let clients = (0..clients as u64).map(connect).collect();
        Self { server, clients }
    }
}

impl Contender for Renet {
    fn broadcast(&mut self, messages: &[Message]) {
        for message in messages {
            self.server.broadcast_message(CHANNEL, Bytes::copy_from_slice(message));
        }
    }

    fn broadcast_large(&mut self, bytes: Vec<u8>) {
        self.server.broadcast_message(CHANNEL, bytes);
    }

    fn run_server(&mut self, inbox: &Packets, outbox: &mut Packets) {
        self.server.update(TICK);
        for (client, packet) in inbox.iter() {
            self.server.process_packet_from(packet, client as u64).expect("the client is connected");
        }
        for client in 0..self.clients.len() {
            let packets = self.server.get_packets_to_send(client as u64).expect("the client is connected");
            packets.iter().for_each(|packet| outbox.push(client, packet));
        }
    }

    fn run_clients(&mut self, inbox: &Packets, outbox: &mut Packets, received: &mut [Vec<u8>]) {
        self.clients.iter_mut().for_each(|client| client.update(TICK));
        for (client, packet) in inbox.iter() {
            self.clients[client].process_packet(packet);
        }
        for (index, client) in self.clients.iter_mut().enumerate() {
            while let Some(message) = client.receive_message(CHANNEL) {
                received[index].extend_from_slice(&message);
            }
            client.get_packets_to_send().iter().for_each(|packet| outbox.push(index, packet));
        }
    }
}
