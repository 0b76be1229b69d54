//! A protocol in the form that the runtime uses: types in the order of their IDs, which gives their wire indices.

use std::any::{TypeId, type_name};

use bitvec::vec::BitVec;
use netblob_core::__generated::hash_name;
use netblob_core::internal::{
    self, BlobType, FieldMask, FieldOrder, InputType, ObjectType, Origin, Plan, PlanField, Scratch, State, hash_words,
};
use netblob_core::{NetBlob, NetTypeId, Protocol, Replicated, SchemaHash};

use crate::config::{Config, Side};
use crate::error::Error;
use crate::map::Places;
use crate::packet::clock::TimeCode;

/// The most bytes of a type's name that a listing has.
const LISTED_NAME: usize = 128;

/// The most bits of one input, which bounds what a client can make the server hold.
const MOST_INPUT_BITS: u64 = 1024;

/// One item of a protocol, as the handshake compares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Listed {
    Type {
        /// Tells the type from all others, and a blob from an object of the same name.
        key: u64,
        schema: u64,
        name: Box<str>,
    },
    /// The name of a field or variant within the last type. A group is those of one struct, variant or enum.
    Name { starts_group: bool, hash: u32 },
}

impl Listed {
    pub(crate) fn type_name(&self) -> Option<&str> {
        if let Self::Type { name, .. } = self { Some(name) } else { None }
    }
}

#[derive(Debug)]
pub(crate) struct ObjectKind {
    pub(crate) id: NetTypeId,
    pub(crate) name: &'static str,
    pub(crate) plan: Plan,
    pub(crate) interpolates: bool,
    pub(crate) has_exports: bool,
    pub(crate) interpolated_fields: FieldMask,
    pub(crate) fields_with_exports: FieldMask,
    rust_type: TypeId,
    schema: SchemaHash,
}

impl ObjectKind {
    fn new(object: &ObjectType) -> Self {
        let plan = Plan::new(object.layout);
        Self {
            id: object.id,
            name: object.name,
            interpolates: plan.fields().iter().any(|field| field.interpolate),
            has_exports: plan.fields().iter().any(|field| field.has_exports),
            interpolated_fields: fields_where(&plan, |field| field.interpolate),
            fields_with_exports: fields_where(&plan, |field| field.has_exports),
            plan,
            rust_type: (object.type_id)(),
            schema: (object.schema)(),
        }
    }

    /// `interpolate` changes packets, but not what is stored, so the stored hash lacks it.
    fn wire_schema(&self) -> u64 {
        let blended = self.plan.fields().iter().map(|field| u64::from(field.interpolate));
        hash_words([self.schema.to_bits()].into_iter().chain(blended))
    }

    /// Whether states of this kind can be taken for a `T`'s. An equal ID is not enough: namesakes have one too.
    #[inline]
    pub(crate) fn is<T: Replicated>(&self) -> bool {
        self.rust_type == TypeId::of::<T>() || (self.id == T::OBJECT_ID && self.schema == T::LAYOUT.schema_hash())
    }
}

pub(crate) struct InputKind {
    pub(crate) object: ObjectKind,
    /// The type's `Default`.
    pub(crate) idle: State,
    pub(crate) all_fields: FieldMask,
    /// The fields with `once`.
    pub(crate) presses: BitVec,
    /// Why it cannot be used.
    pub(crate) problem: Option<Error>,
}

impl InputKind {
    fn new(input: &InputType) -> Self {
        let object = ObjectKind::new(&input.object);
        let (fields, mut idle) = (object.plan.fields(), object.plan.blank());
        let invalid_default = (input.capture_default)(&mut idle, &mut Scratch::default()).err().map(Error::from);
        let bits = fields.iter().try_fold(0, |sum: u64, field| sum.checked_add(field.max_bits?));
        let too_large = bits.is_none_or(|bits| bits > MOST_INPUT_BITS).then_some(Error::InputTooLarge(object.name));
        Self {
            all_fields: (0..fields.len()).collect(),
            presses: fields.iter().map(|field| field.once).collect(),
            problem: too_large.or(invalid_default),
            idle,
            object,
        }
    }

    /// Inputs are sent as differences from the default, so both ends need the same.
    fn wire_schema(&self) -> u64 {
        let mut idle = Scratch::default();
        if self.problem.is_none() {
            idle.write(|w| internal::write_update(&self.object.plan, &self.all_fields, None, &self.idle, w));
        }
        let presses = self.presses.iter_ones().map(|handle| handle as u64);
        let idle = idle.bytes().iter().map(|&byte| u64::from(byte));
        hash_words([self.object.schema.to_bits()].into_iter().chain(presses).chain(idle))
    }

    pub(crate) fn press_fields(&self) -> impl Iterator<Item = &PlanField> {
        self.object.plan.fields().iter().filter(|field| field.once)
    }

    pub(crate) fn has_press(&self, state: &State) -> bool {
        self.press_fields().any(|field| field.place.differs(state, &self.idle))
    }
}

pub(crate) struct Registry {
    pub(crate) blobs: Vec<BlobType>,
    pub(crate) objects: Vec<ObjectKind>,
    pub(crate) inputs: Vec<InputKind>,
    /// Whether any blob type is `after_objects`.
    pub(crate) has_waiting_blobs: bool,
    /// The compiler's name for each blob type.
    blob_rust_names: Vec<&'static str>,
    listing: Vec<Listed>,
    digest: u64,
    names_digest: u64,
}

fn in_order<T: Copy>(types: &[T], id: fn(&T) -> NetTypeId) -> Vec<T> {
    Places::of(types.iter().map(|it| id(it).to_bits())).in_order().map(|place| types[place]).collect()
}

impl Registry {
    pub(crate) fn new(protocol: &Protocol) -> Self {
        let blobs = in_order(protocol.blob_types(), |blob| blob.id);
        let object_types = in_order(protocol.object_types(), |object| object.id);
        let input_types = in_order(protocol.input_types(), |input| input.object.id);

        let mut listing = Vec::new();
        for blob in &blobs {
            let rights = [may_send(blob, Side::Server), may_send(blob, Side::Client), blob.unowned];
            let schema = hash_words([(blob.schema)().to_bits()].into_iter().chain(rights.map(u64::from)));
            list(&mut listing, hash_words([0, blob.id.to_bits()]), schema, blob.name, (blob.field_orders)());
        }
        let objects: Vec<_> = object_types.iter().map(ObjectKind::new).collect();
        for (object, kind) in object_types.iter().zip(&objects) {
            let key = hash_words([1, object.id.to_bits()]);
            list(&mut listing, key, kind.wire_schema(), object.name, (object.field_orders)());
        }
        let inputs: Vec<_> = input_types.iter().map(InputKind::new).collect();
        for (InputType { object, .. }, kind) in input_types.iter().zip(&inputs) {
            let key = hash_words([2, object.id.to_bits()]);
            list(&mut listing, key, kind.wire_schema(), object.name, (object.field_orders)());
        }
        let (digest, names_digest) = digests(&listing);
        let blob_rust_names = blobs.iter().map(|blob| (blob.type_name)()).collect();
        let has_waiting_blobs = blobs.iter().any(|blob| blob.after_objects);
        Self { blobs, objects, inputs, has_waiting_blobs, blob_rust_names, listing, digest, names_digest }
    }

    pub(crate) fn listing(&self) -> &[Listed] {
        &self.listing
    }

    /// Equal digests mean equal encodings.
    pub(crate) fn digest(&self) -> u64 {
        self.digest
    }

    /// And equal ones of these, that all fields and variants have the same names too.
    pub(crate) fn names_digest(&self) -> u64 {
        self.names_digest
    }

    pub(crate) fn time_code(&self, config: &Config) -> TimeCode {
        TimeCode::choose(config, self.objects.iter().any(|kind| kind.interpolates))
    }

    #[inline]
    pub(crate) fn blob_index<T: NetBlob>(&self) -> Result<usize, Error> {
        let found = self.blobs.binary_search_by_key(&T::BLOB_ID.to_bits(), |blob| blob.id.to_bits()).ok();
        let is_same = |&index: &usize| {
            std::ptr::eq(self.blob_rust_names[index], type_name::<T>()) || self.encodes_like::<T>(index)
        };
        found.filter(is_same).ok_or_else(|| Error::Unregistered(type_name::<T>()))
    }

    #[inline(never)]
    fn encodes_like<T: NetBlob>(&self, index: usize) -> bool {
        self.blob_rust_names[index] == type_name::<T>() || (self.blobs[index].schema)() == (T::BLOB_TYPE.schema)()
    }

    pub(crate) fn input_index<I: Replicated>(&self) -> Result<usize, Error> {
        let found = self.inputs.iter().position(|input| input.object.is::<I>());
        let index = found.ok_or_else(|| Error::NotAnInput(type_name::<I>()))?;
        self.inputs[index].problem.clone().map_or(Ok(index), Err)
    }

    pub(crate) fn object_index<T: Replicated>(&self) -> Result<usize, Error> {
        let found = self.objects.binary_search_by_key(&T::OBJECT_ID.to_bits(), |object| object.id.to_bits()).ok();
        found.filter(|&index| self.objects[index].is::<T>()).ok_or_else(|| Error::Unregistered(type_name::<T>()))
    }
}

fn fields_where(plan: &Plan, test: fn(&PlanField) -> bool) -> FieldMask {
    (0..plan.fields().len()).filter(|&handle| test(&plan.fields()[handle])).collect()
}

fn list(listing: &mut Vec<Listed>, key: u64, schema: u64, name: &str, groups: Vec<FieldOrder>) {
    listing.push(Listed::Type { key, schema, name: name[..name.floor_char_boundary(LISTED_NAME)].into() });
    for group in groups {
        let names = group.names.iter().enumerate();
        listing.extend(names.map(|(at, name)| Listed::Name { starts_group: at == 0, hash: hash_name(name) as u32 }));
    }
}

fn digests(listing: &[Listed]) -> (u64, u64) {
    let (mut types, mut names) = (Vec::new(), Vec::new());
    for item in listing {
        match *item {
            Listed::Type { key, schema, .. } => types.extend([key, schema]),
            Listed::Name { starts_group, hash } => names.push(u64::from(hash) << 1 | u64::from(starts_group)),
        }
    }
    (hash_words(types), hash_words(names))
}

#[inline]
pub(crate) fn may_send(blob: &BlobType, side: Side) -> bool {
    matches!((blob.from, side), (Origin::Both, _) | (Origin::Server, Side::Server) | (Origin::Client, Side::Client))
}
