//! The sections of docs/wire-format-input.md. The first input's tick is this client's choice, and no part of the format.

use netblob::{Object, ServerTime, Tick};

use super::*;

#[derive(Replicated, Default)]
#[net(id = 1)]
struct Dial {
    #[net(bits = 3)]
    turn: u8,
    #[net(once)]
    press: bool,
}

const STEERED: Protocol = netblob::protocol! { objects: [Lamp], inputs: [Dial] };

const INPUTS: u64 = 5;
const REPORT: u64 = 6;
const ANSWERS: u64 = 7;

/// A pair with fixed ticks, at tick 2, whose client owns a lamp. Each has acknowledged all of the other's two packets.
fn steering_lamp() -> (Pair, Object<Lamp>) {
    let (config, now) = (Config::default().tick_length(Duration::from_millis(20)), Duration::ZERO);
    let mut server = Server::new(&STEERED, config.clone());
    let mut pair = Pair { id: server.connect(now), server, client: Client::new(&STEERED, config, now), now };
    pair.up();
    pair.down();
    let lamp = pair.server.spawn(&Lamp::default()).unwrap();
    pair.server.set_owner(lamp, pair.id).unwrap();
    for _ in 0..2 {
        pair.server.take_input::<Dial>(lamp).unwrap();
        pair.tick();
        pair.down();
        pair.up();
    }
    (pair, lamp)
}

/// Runs the client's next tick, and gives the packet with its input.
fn steer(pair: &mut Pair, lamp: Object<Lamp>, dial: Dial, view: Option<ServerTime>) -> (Tick, Vec<u8>) {
    pair.client.set_input(lamp.id(), &dial, view).unwrap();
    let tick = pair.client.poll_tick(pair.now).unwrap();
    pair.client.tick(pair.now);
    (tick, pair.up())
}

impl Bits {
    /// An acknowledgement of the other side's first packets.
    fn ack_of_all(self, count: u64, fresh: bool) -> Self {
        self.is("1").u(FIRST_PACKET + count - 1, 16).u(fresh.into(), 1).eg(count - 1, 1).is("0")
    }
}

#[test]
fn a_chain_of_inputs() {
    let (mut pair, lamp) = steering_lamp();
    let (tick, packet) = steer(&mut pair, lamp, Dial { turn: 5, press: true }, None);
    assert_eq!(tick, Tick::new(5));
    let head = |packet| Bits::data(packet).ack_of_all(2, false).section(INPUTS).id(0).u(5, 14).is("0");
    let first = |packet| head(packet).is("0").is("1 1").u(5, 3).is("1");
    check(&packet, "75fee7fcdb34c002801b01", first(2).is("0").end());

    // Nothing has been reported, so the next repeats it. Its view is 90 ms before its tick.
    pair.now += Duration::from_millis(20);
    let view = ServerTime::new(Duration::from_millis(30));
    let (_, packet) = steer(&mut pair, lamp, Dial { turn: 5, press: false }, Some(view));
    let second = first(3).is("1").eg(0, 0).is("1").eg(2 * 90 * 8 - 1, 3).is("0 1").is("0");
    check(&packet, "77fee7fcdb34c00280fb80a70901", second.is("0").end());
}

#[test]
fn a_report_and_an_answer() {
    let (mut pair, lamp) = steering_lamp();
    steer(&mut pair, lamp, Dial { turn: 5, press: true }, None);
    pair.server.take_input::<Dial>(lamp).unwrap();
    pair.tick();
    // The newest input is two ticks early, and this tick has missed its own.
    let report = Bits::data(2).ack_of_all(3, true).is("1").u(3, 6).section(REPORT).is("1 0");
    let note = report.is("1").id(0).is("1").is("1").eg(4, 2).is("0").is("1").eg(0, 3);
    check(&pair.down(), "75feebfc178779035c1808", note.is("0").end());

    let input = pair.server.take_input::<Dial>(lamp).unwrap();
    let gone = pair.server.spawn_predicted(&Lamp::default(), input.spawn_key(3)).unwrap();
    pair.server.despawn(gone).unwrap();
    pair.tick();
    let answers = Bits::data(3).ack_of_all(3, false).is("1").u(4, 6).section(ANSWERS);
    let report = answers.id(0).eg(0, 3).eg(3, 0).is("0").is("0").section(REPORT).is("1 0");
    let note = report.is("1").id(0).is("1").is("1").eg(2, 2).is("0").is("1").eg(0, 3);
    check(&pair.down(), "77feebfc138911010661de00af81", note.is("0").end());
}
