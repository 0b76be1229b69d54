//! The bytes are laid over the real packets of a busy game with scenes, input and nested changes, so that even the empty
//! input reaches every section. Whatever that does to one client, an honest one beside it stays up to date.
#![no_main]

use netblob::predict::{Pawn, Settings};
use netblob::{Client, ConnectionId, Object, PACKET_SIZE, To};
use netblob_fuzz::{Camp, GAME, Keys, Pair, TICK, Value, config};

/// Few enough that no timeout can pass.
const MOST_TICKS: usize = 40;

struct Game {
    pair: Pair,
    object: Object<Camp>,
    camp: Camp,
    pawn: Option<Pawn<Camp, Keys>>,
    rocket: Option<Object<Camp>>,
    bystander: (ConnectionId, Client),
}

impl Game {
    fn new(features: u8) -> Self {
        let mut pair = Pair::connected(features | 2);
        let tent = vec![Some((7, "stove".into())), None, Some((900, String::new()))];
        let camp =
            Camp { tents: [(1, tent.clone()), (4, tent)].into(), visitors: (0..40).collect(), ..Camp::default() };
        let object = pair.server.spawn(&camp).unwrap();
        pair.server.set_owner(object, pair.id).unwrap();
        let bystander = (pair.server.connect(pair.now), Client::new(&GAME, config(), pair.now));
        let mut game = Self { pair, object, camp, pawn: None, rocket: None, bystander };
        (0..3).for_each(|_| game.tick(0, |_, _| {}));
        game
    }

    fn edit(&mut self, how: u8) {
        let (server, camp) = (&mut self.pair.server, &mut self.camp);
        let (tent, number) = (camp.tents.entry(how % 5).or_default(), u16::from(how));
        match how % 11 {
            0 => tent.insert(0, Some((number, "lamp".into()))),
            1 => _ = tent.pop(),
            2 => tent.iter_mut().flatten().for_each(|(count, _)| *count += 1),
            3 => _ = camp.tents.pop_first(),
            4 => camp.watch.extend([Ok([1, 2, 3]), Err(self.pair.unit.into())]),
            5 => camp.watch.iter_mut().flatten().take(1).for_each(|hours| hours[1] = how as i8),
            6 => _ = camp.visitors.remove(&(number % 40)) || camp.visitors.insert(number),
            7 => server.teleport(self.object).unwrap(),
            8 => _ = server.resync(self.pair.id).and_then(|_| server.admit(self.pair.id)),
            9 => _ = server.send_on(self.object, To::All, &Value::Empty),
            _ => _ = self.pair.client.send(&Value::Links(vec![self.object.into()], None)),
        }
    }

    fn serve(&mut self) {
        let server = &mut self.pair.server;
        while server.take_late_press::<Keys>(self.object).unwrap().is_some() {}
        let input = server.take_input::<Keys>(self.object).unwrap();
        assert!(input.value.walk.abs() <= 1.0 && input.value.word.len() <= 8);
        self.camp.x += input.value.walk + 0.01;
        if input.value.fire {
            _ = server.scene(self.pair.id, input.view).all::<Camp>().count();
            let rocket = server.spawn_predicted(&Camp::default(), input.spawn_key(0)).unwrap();
            self.rocket.replace(rocket).inspect(|&last| server.despawn(last).unwrap());
        }
        server.sync(self.object, &self.camp).unwrap();
    }

    fn steer(&mut self, how: u8) {
        let (client, now) = (&mut self.pair.client, self.pair.now);
        let Ok(Some(pawn)) = Pawn::follow(&mut self.pawn, client, Settings::default()) else { return };
        _ = pawn.reconcile(client, |camp, input| camp.x += input.value.walk);
        let word = "go".repeat(usize::from(how % 4));
        let keys =
            Keys { walk: f32::from(how % 3) - 1.0, target: self.pair.unit.into(), word, fire: how.is_multiple_of(2) };
        _ = client.set_input(pawn.id(), &keys, client.scene_time(now));
        while client.poll_tick(now).is_some() {
            _ = pawn.advance(client, |camp, input| camp.x += input.value.walk);
        }
        _ = pawn.shown(client, now);
    }

    /// `damage` gets each packet, and whether it goes up.
    fn tick(&mut self, how: u8, mut damage: impl FnMut(bool, &mut Vec<u8>)) {
        self.edit(how);
        self.serve();
        self.steer(how);
        let pair = &mut self.pair;
        let [down, up] = pair.tick(PACKET_SIZE);
        for mut packet in down {
            damage(false, &mut packet);
            _ = pair.client.handle_packet(pair.now, &packet);
        }
        for mut packet in up {
            damage(true, &mut packet);
            _ = pair.server.handle_packet(pair.now, pair.id, &packet);
        }
        pair.poll();
        self.serve_bystander();
    }

    fn serve_bystander(&mut self) {
        let (server, now, mut buffer) = (&mut self.pair.server, self.pair.now, [0; PACKET_SIZE]);
        let (id, client) = &mut self.bystander;
        while let Some(len) = server.poll_transmit(*id, &mut buffer) {
            client.handle_packet(now, &buffer[..len]).unwrap();
        }
        while client.poll_event().is_some() {}
        client.tick(now);
        while let Some(len) = client.poll_transmit(&mut buffer) {
            server.handle_packet(now, *id, &buffer[..len]).unwrap();
        }
        if now > TICK * 6 {
            let seen = client.get::<Camp>(self.object.id()).expect("the bystander has the camp");
            assert!((seen.x - self.camp.x).abs() < 0.01 && seen.tents == self.camp.tents, "the bystander is behind");
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [features, rest @ ..] = bytes else { return };
    let (mut game, mut rest) = (Game::new(*features), rest);
    for _ in 0..MOST_TICKS {
        let [how, start, mode, tail @ ..] = rest else { return };
        let (mask, is_up, start) =
            (tail.get(..usize::from(mode & 31)).unwrap_or(tail), mode & 32 != 0, usize::from(*start));
        rest = &tail[mask.len()..];
        game.tick(*how, |goes_up, packet| match mode >> 6 {
            _ if goes_up != is_up => {}
            0 => packet.clear(),
            1 => _ = packet.splice(start % packet.len().., mask.iter().copied()),
            _ => {
                let start = start % packet.len();
                packet[start..].iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask);
            }
        });
    }
});
