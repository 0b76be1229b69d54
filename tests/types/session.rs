//! One object, on a server and on one client.

use std::fmt::Debug;

use netblob::sim::{Faults, Network};
use netblob::{Budget, Config, ConnectionId, DeltaCodec, NetValue, Object, Protocol, Replicated};

use crate::common::round_trip;

pub struct Session<T> {
    pub net: Network,
    pub client: ConnectionId,
    pub object: Object<T>,
}

impl<T: Replicated> Session<T> {
    /// Spawns `value`, and waits until the server knows that the client has it.
    pub fn new(value: &T) -> Self {
        Self::seeded(value, 1)
    }

    pub fn seeded(value: &T, seed: u64) -> Self {
        let protocol = Protocol::builder().object::<T>().build().unwrap();
        let config = Config::default().budget(Budget::bytes_per_second(16 << 20));
        let mut net = Network::new(&protocol, config, Faults::none(), seed);
        let client = net.connect();
        let object = net.server.spawn(value).unwrap();
        let mut session = Self { net, client, object };
        for _ in 0..1000 {
            if session.try_get().is_some() {
                break;
            }
            session.run(1);
        }
        session.run(10);
        session
    }

    /// Steps, and drops the events.
    pub fn run(&mut self, steps: usize) {
        for _ in 0..steps {
            self.net.step();
            while self.net.client(self.client).poll_event().is_some() {}
            while self.net.server.poll_event().is_some() {}
        }
    }

    /// Syncs `value`, and gives the bytes of the step that sends it, packet headers included.
    pub fn send(&mut self, value: &T) -> u64 {
        let sent = |session: &Self| session.net.server.stats(session.client).unwrap().bytes_sent;
        self.net.server.sync(self.object, value).unwrap();
        let before = sent(self);
        self.run(1);
        let bytes = sent(self) - before;
        self.run(5);
        bytes
    }

    fn try_get(&mut self) -> Option<T> {
        self.net.client(self.client).get(self.object.id())
    }

    pub fn get(&mut self) -> T {
        self.try_get().expect("the client has the object")
    }

    pub fn apply(&mut self, copy: &mut T) -> Vec<T::Change> {
        self.net.client(self.client).apply(self.object.id(), copy).unwrap()
    }
}

#[derive(Replicated, Clone, Debug, PartialEq)]
pub struct Holder<T>(pub T);

/// Asserts that each value comes back from its bytes, and that each turns into the next as the field of an object, in
/// packets and by `DeltaCodec`. It does so alone, and nested.
#[track_caller]
pub fn travels<T: NetValue + Clone + PartialEq + Debug + 'static>(values: &[T]) {
    values.iter().cloned().for_each(|value| _ = round_trip(value));
    replicates(&values.iter().cloned().map(Holder).collect::<Vec<_>>());
    replicates(&values.iter().map(|value| Holder(vec![(7u8, value.clone()); 2])).collect::<Vec<_>>());
}

#[track_caller]
pub fn replicates<T: Replicated + Clone + PartialEq + Debug>(values: &[T]) {
    let (mut session, mut codec) = (Session::new(&values[0]), DeltaCodec::new());
    let (mut copy, mut stored) = (session.get(), values[0].clone());
    assert_eq!(copy, values[0]);
    for value in &values[1..] {
        session.send(value);
        session.apply(&mut copy);
        let delta = codec.encode(&stored, value).unwrap().to_vec();
        codec.apply(&mut stored, &delta).unwrap();
        assert_eq!([&session.get(), &copy, &stored], [value; 3]);
    }
}
