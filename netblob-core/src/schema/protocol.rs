//! The list of types that two peers agree on.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;

use super::{BlobType, InputType, NetTypeId, ObjectType};
use crate::codec::NetBlob;
use crate::object::Replicated;

/// Every blob, object and input type of a game. The order in which they are listed never matters.
///
/// Make one with [`protocol!`](crate::protocol!), or at run time with [`Protocol::builder`].
#[derive(Clone, Debug)]
pub struct Protocol {
    blobs: Cow<'static, [BlobType]>,
    objects: Cow<'static, [ObjectType]>,
    inputs: Cow<'static, [InputType]>,
}

/// Collects the types of a [`Protocol`] at run time, as plugins do.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ProtocolBuilder {
    blobs: Vec<BlobType>,
    objects: Vec<ObjectType>,
    inputs: Vec<InputType>,
}

/// Two blob types, two object types or two input types have the same ID.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{first}` and `{second}`{DUPLICATE}")]
pub struct DuplicateTypeId {
    first: &'static str,
    second: &'static str,
}

const DUPLICATE: &str = " have the same type ID: list each type once, and tell namesakes apart \
                         with `#[net(name = \"...\")]`";

impl Protocol {
    /// A builder with no types.
    pub fn builder() -> ProtocolBuilder {
        ProtocolBuilder::default()
    }

    /// The caller has checked the IDs.
    #[doc(hidden)]
    pub const fn from_tables(
        blobs: &'static [BlobType],
        objects: &'static [ObjectType],
        inputs: &'static [InputType],
    ) -> Self {
        Self { blobs: Cow::Borrowed(blobs), objects: Cow::Borrowed(objects), inputs: Cow::Borrowed(inputs) }
    }

    #[doc(hidden)]
    pub fn blob_types(&self) -> &[BlobType] {
        &self.blobs
    }

    #[doc(hidden)]
    pub fn object_types(&self) -> &[ObjectType] {
        &self.objects
    }

    #[doc(hidden)]
    pub fn input_types(&self) -> &[InputType] {
        &self.inputs
    }
}

impl ProtocolBuilder {
    /// Adds a blob type.
    pub fn blob<T: NetBlob>(mut self) -> Self {
        self.blobs.push(BlobType::of::<T>());
        self
    }

    /// Adds an object type.
    pub fn object<T: Replicated>(mut self) -> Self {
        self.objects.push(ObjectType::of::<T>());
        self
    }

    /// Adds an input type. Its `Default` is what a player does who touches nothing.
    pub fn input<T: Replicated + Default>(mut self) -> Self {
        self.inputs.push(InputType::of::<T>());
        self
    }

    /// The protocol of those types.
    ///
    /// # Errors
    ///
    /// If a type was added twice, or two have the same ID.
    pub fn build(self) -> Result<Protocol, DuplicateTypeId> {
        let blobs: Vec<_> = self.blobs.iter().map(|blob| (blob.id, blob.name)).collect();
        let objects: Vec<_> = self.objects.iter().map(|object| (object.id, object.name)).collect();
        let inputs: Vec<_> = self.inputs.iter().map(|input| (input.object.id, input.object.name)).collect();
        for types in [blobs, objects, inputs] {
            if let Some((first, second)) = find_duplicate(&types, &mut vec![[0; 2]; types.len()]) {
                return Err(DuplicateTypeId { first, second });
            }
        }
        Ok(Protocol { blobs: self.blobs.into(), objects: self.objects.into(), inputs: self.inputs.into() })
    }
}

/// The names of two types with one ID. `table` is zeroed and as long as `types`.
///
/// Each slot holds the head of a hash chain and one link, as an index plus one. Comparing every
/// pair would take a large protocol past the compiler's limit for constants.
const fn find_duplicate(
    types: &[(NetTypeId, &'static str)],
    table: &mut [[usize; 2]],
) -> Option<(&'static str, &'static str)> {
    let mut index = 0;
    while index < types.len() {
        let (id, name) = types[index];
        let bucket = (id.to_bits() % types.len() as u64) as usize;
        let mut link = table[bucket][0];
        table[index][1] = link;
        table[bucket][0] = index + 1;
        while link > 0 {
            if types[link - 1].0.to_bits() == id.to_bits() {
                return Some((types[link - 1].1, name));
            }
            link = table[link - 1][1];
        }
        index += 1;
    }
    None
}

/// Fails to compile, naming the types, if two have one ID.
#[track_caller]
pub const fn check_unique<const N: usize>(types: [(NetTypeId, &'static str); N]) {
    let Some((first, second)) = find_duplicate(&types, &mut [[0; 2]; N]) else {
        return;
    };
    // A constant can only panic with one string, so the message is put together by hand.
    let (mut message, mut len) = ([0; 1024], 0);
    let mut parts: &[&str] = &["`", first, "` and `", second, "`", DUPLICATE];
    while let [part, rest @ ..] = parts
        && let Some((room, _)) = message.split_at_mut(len).1.split_at_mut_checked(part.len())
    {
        room.copy_from_slice(part.as_bytes());
        (len, parts) = (len + part.len(), rest);
    }
    if let Ok(message) = core::str::from_utf8(message.split_at(len).0) {
        panic!("{}", message);
    }
}

/// Makes a [`Protocol`] that is checked at compile time. Its lists are `blobs`, `objects` and `inputs`, in any order,
/// and any may be left out.
///
/// ```
/// # use netblob_core::{self as netblob, Protocol};
/// # #[derive(netblob_derive::NetBlob)] #[net(crate = netblob)] struct Chat;
/// # #[derive(netblob_derive::Replicated)] #[net(crate = netblob)] struct Player;
/// const GAME: Protocol = netblob::protocol! { blobs: [Chat], objects: [Player] };
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! protocol {
    (blobs: [$($blob:ty),* $(,)?], objects: [$($object:ty),* $(,)?] $(, inputs: [$($input:ty),* $(,)?])? $(,)?) => {{
        const NETBLOB_PROTOCOL: $crate::Protocol = {
            $crate::internal::check_unique([
                $((<$blob as $crate::NetBlob>::BLOB_ID, ::core::stringify!($blob))),*
            ]);
            $crate::internal::check_unique([
                $((<$object as $crate::Replicated>::OBJECT_ID, ::core::stringify!($object))),*
            ]);
            $crate::internal::check_unique([
                $($((<$input as $crate::Replicated>::OBJECT_ID, ::core::stringify!($input))),*)?
            ]);
            $crate::Protocol::from_tables(
                &[$(<$blob as $crate::NetBlob>::BLOB_TYPE),*],
                &[$(<$object as $crate::Replicated>::OBJECT_TYPE),*],
                const { &[$($($crate::internal::InputType::of::<$input>()),*)?] },
            )
        };
        NETBLOB_PROTOCOL
    }};
    (objects: [$($object:ty),* $(,)?] $(, blobs: [$($blob:ty),* $(,)?])? $(, inputs: [$($input:ty),* $(,)?])? $(,)?) => {
        $crate::protocol! { blobs: [$($($blob),*)?], objects: [$($object),*], inputs: [$($($input),*)?] }
    };
    ($(blobs: [$($blob:ty),* $(,)?] $(,)?)? $(inputs: [$($input:ty),* $(,)?] $(,)?)?) => {
        $crate::protocol! { blobs: [$($($blob),*)?], objects: [], inputs: [$($($input),*)?] }
    };
    (inputs: $inputs:tt, $($key:ident: $list:tt),+ $(,)?) => {
        $crate::protocol! { $($key: $list,)+ inputs: $inputs }
    };
    ($first:ident: $first_list:tt, inputs: $inputs:tt, $last:ident: $last_list:tt $(,)?) => {
        $crate::protocol! { $first: $first_list, $last: $last_list, inputs: $inputs }
    };
}
