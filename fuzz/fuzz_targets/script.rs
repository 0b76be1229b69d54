//! The bytes are a script of sends, edits, drops, swaps and damage, which reaches assembly and deltas. Unless a packet
//! was damaged, no packet may be refused, and the client must end with the server's state.
#![no_main]

use netblob::{Delivery, NetName, SendOptions, To, Viewers};
use netblob_fuzz::{Bulk, Pair, Part, TEAM, Unit, Value};

struct Script {
    pair: Pair,
    unit: Unit,
    parts: Vec<netblob::Object<Part>>,
    /// Packets on their way down and up.
    wires: [Vec<Vec<u8>>; 2],
    damaged: bool,
}

impl Script {
    fn edit(&mut self, what: u8, a: u8) {
        let (server, handle, unit) = (&mut self.pair.server, self.pair.unit, &mut self.unit);
        match what % 12 {
            0 => unit.position[usize::from(a % 3)] += f32::from(a),
            1 => unit.velocity[usize::from(a % 3)] = f32::from(a as i8) / 2.0,
            2 => unit.facing = [a, a / 3, a % 7, 99].map(f32::from),
            3 => unit.log = (0..u16::from(a) * 3).map(|n| n ^ u16::from(a & 1)).collect(),
            4 if unit.log.len() < 1000 => unit.log.insert(usize::from(a).min(unit.log.len()), a.into()),
            5 => _ = unit.bag.insert(a % 8, "x".repeat((a / 8).into())),
            6 => unit.target = self.parts.last().map(|&part| part.into()),
            7 => self.parts.extend(server.attach(handle, &Part { charge: a.into(), aim: 1.0 })),
            8 => _ = self.parts.pop().map(|part| server.despawn(part)),
            9 => _ = server.set_audience(handle, TEAM, if a & 1 == 0 { Viewers::Everyone } else { Viewers::Nobody }),
            10 => _ = server.override_relevancy(handle, self.pair.id, Some(a & 1 == 0)),
            _ => unit.health = a % 101,
        }
        server.sync(handle, unit).unwrap();
    }

    fn send(&mut self, how: u8, size: u8) {
        let delivery = [Delivery::Reliable, Delivery::Ordered, Delivery::Unreliable][usize::from(how % 3)];
        let target = self.parts.last().map_or(self.pair.unit.id(), |part| part.id());
        let options = SendOptions::new().delivery(delivery);
        let options = if how & 4 == 0 { options } else { options.on(target) };
        let bulk = Bulk(vec![size; usize::from(size) * 8].into());
        let text = Value::Text("text".into(), NetName::new(&"n".repeat(size.into())).unwrap());
        let value = Value::Lists(vec![text, Value::Links(vec![target.into(); (size / 8).into()], None)], [].into());
        _ = match how >> 3 & 3 {
            0 => self.pair.server.send_with(To::All, &bulk, options),
            1 => self.pair.server.send_with(To::All, &value, options),
            2 => self.pair.client.send_with(&bulk, options),
            _ => self.pair.client.send_with(&value, options),
        };
    }

    fn deliver(&mut self, up: bool, packet: &[u8]) {
        let pair = &mut self.pair;
        let result = if up {
            pair.server.handle_packet(pair.now, pair.id, packet)
        } else {
            pair.client.handle_packet(pair.now, packet)
        };
        assert!(self.damaged || result.is_ok(), "{result:?}");
        pair.poll();
    }

    fn run(&mut self, [op, a, b]: [u8; 3]) {
        let up = op & 0x80 != 0;
        let wire = &mut self.wires[usize::from(up)];
        let at = usize::from(a).checked_rem(wire.len());
        match (op & 7, at) {
            (0, _) => self.edit(a, b),
            (1, _) => self.send(a, b),
            (2, Some(at)) => _ = wire.remove(at),
            (3, Some(at)) => {
                let packet = wire[at].clone();
                self.deliver(up, &packet);
            }
            (4, Some(_)) => std::mem::take(wire).iter().for_each(|packet| self.deliver(up, packet)),
            (5, Some(at)) => {
                let bit = (usize::from(b) + usize::from(op >> 3 & 15) * 256) % (wire[at].len() * 8);
                wire[at][bit / 8] ^= 1 << (bit % 8);
                self.damaged = true;
            }
            _ => self
                .wires
                .iter_mut()
                .zip(self.pair.tick(320 + usize::from(a) * 3))
                .for_each(|(wire, new)| wire.extend(new)),
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [features, bytes @ ..] = bytes else { return };
    let unit = Unit { log: vec![1, 2, 3], ..Unit::default() };
    let mut script =
        Script { pair: Pair::connected(*features), unit, parts: Vec::new(), wires: Default::default(), damaged: false };
    // Few enough ticks that no timeout can pass.
    bytes.as_chunks().0.iter().take(200).for_each(|&step| script.run(step));
    let Script { mut pair, mut unit, damaged, .. } = script;
    if !damaged {
        pair.server.override_relevancy(pair.unit, pair.id, None).unwrap();
        pair.server.set_audience(pair.unit, TEAM, Viewers::Nobody).unwrap();
        unit.target = None;
        netblob::quantize_object(&mut unit);
        let settled = (0..2000).any(|_| {
            pair.exchange();
            let pending = pair.server.stats(pair.id).unwrap().blobs_pending + pair.client.stats().blobs_pending;
            pending == 0 && pair.client.get(pair.unit.id()).as_ref() == Some(&unit)
        });
        assert!(settled, "{:?} in place of {unit:?}", pair.client.get::<Unit>(pair.unit.id()));
    }
});
