//! Updates as packets carry them, with the runtime left out.

use std::collections::BTreeMap;

use fastrand::Rng;
use netblob::{BitReader, BitWriter, Codec, DecodeError, EncodeError, NetBlob, NetRef, ObjectId, Replicated};
use netblob_core::internal::{self, Export, FieldMask, Place, Plan, Scratch, State};

use crate::golden::bits;
use crate::world::World;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Update {
    pub bytes: Vec<u8>,
    pub exports: Vec<Export>,
}

impl Update {
    /// One that is spelled out as in the golden tests.
    pub fn of(parts: &str) -> Self {
        Self { bytes: bits(parts), exports: Vec::new() }
    }

    fn reader(&self) -> BitReader<'_> {
        let mut reader = BitReader::new(&self.bytes);
        reader.set_imports(self.exports.clone());
        reader
    }
}

/// Both ends of the updates of one type.
pub struct Ends {
    plan: Plan,
    every_field: FieldMask,
}

impl Ends {
    pub fn new<T: Replicated>() -> Self {
        Self { plan: Plan::new(T::LAYOUT), every_field: (0..T::LAYOUT.field_count()).collect() }
    }

    /// The state of `value`, as a version of `previous` if there is one.
    pub fn capture<T: Replicated>(&self, previous: Option<&State>, value: &T) -> Result<State, EncodeError> {
        let mut state = previous.cloned().unwrap_or_else(|| self.plan.blank());
        internal::capture(value, None, &mut state, &mut Scratch::default()).map(|()| state)
    }

    pub fn state<T: Replicated>(&self, value: &T) -> State {
        self.capture(None, value).unwrap()
    }

    pub fn restore<T: Replicated>(&self, state: &State) -> T {
        internal::restore(state, &self.every_field).unwrap()
    }

    /// The update of every field.
    pub fn write(&self, base: Option<&State>, new: &State) -> Update {
        self.write_masked(&self.every_field, base, new)
    }

    pub fn write_only(&self, fields: &[usize], base: &State, new: &State) -> Update {
        let mask = fields.iter().copied().collect();
        self.write_masked(&mask, Some(base), new)
    }

    /// The handles of the fields that differ.
    pub fn changed(&self, old: &State, new: &State) -> Vec<usize> {
        let differs = |handle: &usize| match self.plan.fields()[*handle].place.clone() {
            Place::Words(words) => old.words[words.clone()] != new.words[words],
            Place::Shared(cell) => old.shared[cell] != new.shared[cell],
        };
        (0..self.plan.fields().len()).filter(differs).collect()
    }

    fn write_masked(&self, mask: &FieldMask, base: Option<&State>, new: &State) -> Update {
        let mut scratch = Scratch::default();
        let write = |w: &mut BitWriter<'_>| {
            internal::write_update(&self.plan, mask, base, new, w);
            Ok::<(), ()>(())
        };
        scratch.encode(None, write).unwrap();
        Update { bytes: scratch.bytes().to_vec(), exports: scratch.exports().to_vec() }
    }

    /// Also asserts that an update which can be read can be skipped, and ends in the same place.
    pub fn read(&self, base: Option<&State>, update: &Update) -> Result<State, DecodeError> {
        let (mut state, mut reader) = (base.cloned().unwrap_or_else(|| self.plan.blank()), update.reader());
        let skipped = self.skip(base.is_some(), update);
        internal::read_update(
            &self.plan,
            base.map(State::as_ref),
            &mut state,
            &mut FieldMask::default(),
            &mut reader,
            &mut |_, _| {},
        )?;
        assert_eq!(skipped, Ok((reader.position(), reader.take_imports().1)));
        Ok(state)
    }

    /// Gives the bits and the imports that were passed.
    pub fn skip(&self, has_base: bool, update: &Update) -> Result<(usize, usize), DecodeError> {
        let mut reader = update.reader();
        internal::skip_update(&self.plan, has_base, &mut FieldMask::default(), &mut reader)?;
        Ok((reader.position(), reader.take_imports().1))
    }
}

/// The update from `old` to `new`, after checking that it does turn one into the other.
#[track_caller]
pub fn update<T: Replicated>(old: &T, new: &T) -> Update {
    let ends = Ends::new::<T>();
    let (old, new) = (ends.state(old), ends.state(new));
    let update = ends.write(Some(&old), &new);
    assert!(ends.read(Some(&old), &update).unwrap() == new);
    update
}

#[test]
fn an_update_depends_on_the_two_values_and_not_on_their_history() {
    let ends = Ends::new::<World>();
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let mut world = World::random(&mut rng);
        let (mut sent, mut fresh) = (ends.state(&world), ends.state(&world));
        let mut received = ends.read(None, &ends.write(None, &sent)).unwrap();
        for _ in 0..40 {
            (0..1 << rng.u8(..5)).for_each(|_| world.change(&mut rng));
            let (next, next_fresh) = (ends.capture(Some(&sent), &world).unwrap(), ends.state(&world));
            let update = ends.write(Some(&sent), &next);
            assert!(update == ends.write(Some(&fresh), &next_fresh) && update == ends.write(Some(&received), &next));
            received = ends.read(Some(&received), &update).unwrap();
            assert!(received == next && next == next_fresh && ends.restore::<World>(&received) == world);
            assert_eq!(next == sent, ends.restore::<World>(&fresh) == world);
            (sent, fresh) = (next, next_fresh);
        }
    }
}

#[test]
fn edits_go_by_position_where_references_were_withheld() {
    #[derive(Replicated, Debug, PartialEq)]
    struct Threats(Option<BTreeMap<NetRef, Vec<u32>>>);
    let reference = |index| NetRef::from(ObjectId::from_parts(index, 0));
    let threats =
        |last| Threats(Some([(reference(1), vec![1; 9]), (reference(2), vec![2; 9]), (reference(3), last)].into()));
    let ends = Ends::new::<Threats>();
    let (old, new) = (ends.state(&threats(vec![3; 9])), ends.state(&threats(vec![3; 10])));
    let mut spawn = ends.write(None, &old);
    spawn.exports[..2].fill(Export::Ref(NetRef::default()));
    let change = ends.write(Some(&old), &new);
    assert_eq!(change.exports, []);
    let received = ends.read(Some(&ends.read(None, &spawn).unwrap()), &change).unwrap();
    let expected = [(NetRef::default(), vec![2; 9]), (reference(3), vec![3; 10])];
    assert_eq!(ends.restore::<Threats>(&received), Threats(Some(expected.into())));
}

#[test]
fn withheld_references_are_resolved_by_their_positions() {
    #[derive(Replicated)]
    struct Targets(Vec<Vec<NetRef>>);
    let id = |index| ObjectId::from_parts(index, 0);
    let ends = Ends::new::<Targets>();
    let mut value = Targets(vec![vec![NetRef::default(); 300]; 3]);
    let mut cell = ends.state(&value).shared.remove(0);
    let targets = [(0, id(1)), (299, id(2)), (700, id(3))];
    targets.iter().for_each(|&(position, target)| value.0[position / 300][position % 300] = target.into());
    assert_eq!(cell.resolve_references(&targets), Some(true));
    assert_eq!(cell.resolve_references(&targets), Some(false));
    assert_eq!(cell.resolve_references(&[(5, id(4)), (900, id(4))]), None);
    assert!(cell == ends.state(&value).shared[0]);
}

#[test]
fn a_nested_codec_that_refuses_its_own_bits_is_named_by_the_receiver() {
    struct Fussy;

    impl Codec<u32> for Fussy {
        const SCHEMA: &'static str = "fussy";

        fn write(value: &u32, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
            writer.write(value)
        }

        fn read(reader: &mut BitReader<'_>) -> Result<u32, DecodeError> {
            Some(reader.read()?).filter(|&value| value != 13).ok_or_else(|| DecodeError::custom("unlucky"))
        }
    }

    #[derive(NetBlob, Clone)]
    struct Seat(#[net(with = Fussy)] u32);

    #[derive(Replicated)]
    struct Hall(Vec<Seat>);

    let ends = Ends::new::<Hall>();
    for len in [3, 3000] {
        let mut hall = Hall(vec![Seat(1); len]);
        let old = ends.state(&hall);
        hall.0[1].0 = 13;
        let update = ends.write(Some(&old), &ends.capture(Some(&old), &hall).unwrap());
        assert_eq!(ends.read(Some(&old), &update).unwrap_err().to_string(), "Seat.0: unlucky");
    }
}
