//! netblob's half of the `messages` workload.

use netblob::{Budget, ClientEvent, Config, NetBlob, Protocol, RawBits, To};

use super::{BYTES_PER_TICK, Contender, Message, ROUND_TRIP};
use crate::session::Ends;
use crate::wire::{Packets, TICK};

#[derive(NetBlob)]
struct Small(Message);

#[derive(NetBlob)]
struct Large(#[net(max_len = 1 << 24)] RawBits);

const PROTOCOL: Protocol = netblob::protocol! { blobs: [Small, Large], objects: [] };

pub struct Netblob(Ends);

impl Netblob {
    pub fn new(clients: usize) -> Self {
        let config = Config::default().budget(Budget::bytes_per_second(BYTES_PER_TICK as u32 * 60));
        Self(Ends::new(&PROTOCOL, &config, &vec![ROUND_TRIP; clients]))
    }
}

impl Contender for Netblob {
    fn broadcast(&mut self, messages: &[Message]) {
        for &message in messages {
            self.0.server.send(To::All, &Small(message)).expect("the queues have room");
        }
    }

    fn broadcast_large(&mut self, bytes: Vec<u8>) {
        self.0.server.send(To::All, &Large(bytes.into())).expect("the queues have room");
    }

    fn run_server(&mut self, inbox: &Packets, outbox: &mut Packets) {
        self.0.now += TICK;
        self.0.read(inbox);
        self.0.server.tick(self.0.now);
        self.0.write(outbox);
    }

    fn run_clients(&mut self, inbox: &Packets, outbox: &mut Packets, received: &mut [Vec<u8>]) {
        self.0.run_clients(inbox, outbox, |client, event| {
            let ClientEvent::Blob { blob, .. } = event else { return };
            if let Ok(Some(Small(message))) = blob.get() {
                received[client].extend_from_slice(&message);
            } else if let Ok(Some(Large(bits))) = blob.get() {
                received[client].extend_from_slice(bits.as_bytes());
            }
        });
    }
}
