//! Blobs of every size at once: a chat, a boss's urgent attachment, and a 2 MiB map that holds up neither.
//!
//! It runs on the simulated network with 5% loss, at four times real speed.

use std::error::Error;
use std::io::Write;
use std::time::Duration;

use netblob::sim::{Faults, Network};
use netblob::{
    ClientEvent, Config, Envelope, Handlers, NetBlob, Protocol, RawBits, Relevancy, Replicated, SendOptions, Server, To,
};
use netblob::{Group, ServerEvent};

#[derive(NetBlob)]
#[net(from = both)]
struct Chat(#[net(max_len = 200)] String);

#[derive(NetBlob)]
struct Enraged {
    #[net(bits = 4)]
    level: u8,
    #[net(range = 1.0..=5.0, bits = 8)]
    damage: f32,
}

/// A channel of its own keeps it out of the chat's order.
#[derive(NetBlob)]
#[net(channel = 1)]
struct Map(#[net(max_len = 4 << 20)] RawBits);

#[derive(Replicated)]
struct Boss {
    health: u16,
}

const GAME: Protocol = netblob::protocol! { blobs: [Chat, Enraged, Map], objects: [Boss] };
const LAIR: Group = Group::new(1);

/// What one client's game knows.
#[derive(Default)]
struct Screen {
    name: &'static str,
    lines_before_map: usize,
    enraged: bool,
    map: Option<RawBits>,
}

impl Screen {
    fn show(&self, text: &str) {
        println!("\r{:60}", format!("{}: {text}", self.name));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let faults = Faults::none().loss(0.05).delay(Duration::from_millis(40));
    let mut network = Network::new(&GAME, Config::default(), faults, 7);
    let (raider, visitor) = (network.connect(), network.connect());
    let boss = network.server.spawn(&Boss { health: 900 })?;
    network.server.set_relevancy(boss, Relevancy::Group(LAIR))?;
    network.server.join_group(raider, LAIR)?;
    let map = RawBits::from((0..2 << 20).map(|at: u32| (at % 251) as u8).collect::<Vec<u8>>());
    network.server.send(To::One(raider), &Map(map.clone()))?;

    let on_server = Handlers::new().on(|server: &mut Server, Chat(text), envelope: Envelope| {
        let to = envelope.sender.map_or(To::All, To::AllExcept);
        server.send(to, &Chat(text)).expect("it arrived, so it is within the limits");
    });
    let on_client = Handlers::new()
        .on(|screen: &mut Screen, Chat(text), _| {
            screen.lines_before_map += usize::from(screen.map.is_none());
            screen.show(&format!("chat {text:?}"));
        })
        .on(|screen: &mut Screen, rage: Enraged, _| {
            screen.enraged = true;
            screen.show(&format!("the boss is enraged: level {}, damage x{:.1}", rage.level, rage.damage));
        })
        .on(|screen: &mut Screen, Map(bits), _| {
            screen.show(&format!("the map is here: {} bytes", bits.as_bytes().len()));
            screen.map = Some(bits);
        });

    let mut screens =
        [(raider, "raider"), (visitor, "visitor")].map(|(id, name)| (id, Screen { name, ..Screen::default() }));
    for frame in 0..420 {
        if frame % 45 == 0 {
            network.client(visitor).send(&Chat(format!("line {}", frame / 45 + 1)))?;
        }
        network.step();
        if frame == 100 {
            let options = SendOptions::new().on(boss).urgent();
            network.server.send_with(To::Relevant, &Enraged { level: 3, damage: 2.5 }, options)?;
            // A real game calls `poll_transmit` for each of `server.urgent()` here.
            network.flush();
        }
        while let Some(event) = network.server.poll_event() {
            if let ServerEvent::Blob { blob, .. } = event {
                on_server.dispatch(&mut network.server, &blob)?;
            }
        }
        for (id, screen) in &mut screens {
            while let Some(event) = network.client(*id).poll_event() {
                if let ClientEvent::Blob { blob, .. } = event {
                    on_client.dispatch(screen, &blob)?;
                }
            }
        }
        for progress in network.client(raider).downloads() {
            let bar = "#".repeat(40 * progress.done / progress.total);
            print!("\rmap [{bar:.<40}] {:3}%", 100 * progress.done / progress.total);
            std::io::stdout().flush()?;
        }
        std::thread::sleep(Duration::from_millis(4));
    }

    let [(_, raider), (_, visitor)] = screens;
    println!("{} chat lines passed the map on its way", raider.lines_before_map);
    let as_planned = raider.map == Some(map) && raider.enraged && !visitor.enraged && raider.lines_before_map > 0;
    if as_planned { Ok(()) } else { Err("something did not arrive".into()) }
}
