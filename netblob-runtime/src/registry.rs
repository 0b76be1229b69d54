//! A protocol in the form that the runtime uses: types in the order of their IDs, which gives their wire indices.

use netblob_core::internal::{BlobType, Origin, Plan, hash_words};
use netblob_core::{NetBlob, NetTypeId, Protocol, Replicated};

use crate::config::Side;
use crate::error::Error;

/// One type, as the handshake compares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    /// Tells the type from all others, and a blob from an object of the same name.
    pub(crate) key: u64,
    pub(crate) schema: u64,
    pub(crate) name: String,
}

#[derive(Debug)]
pub(crate) struct ObjectKind {
    pub(crate) id: NetTypeId,
    pub(crate) name: &'static str,
    pub(crate) plan: Plan,
    pub(crate) interpolates: bool,
    pub(crate) has_exports: bool,
}

pub(crate) struct Registry {
    pub(crate) blobs: Vec<BlobType>,
    pub(crate) objects: Vec<ObjectKind>,
    pub(crate) signatures: Vec<Signature>,
    /// Equal digests mean equal protocols.
    pub(crate) digest: u64,
}

impl Registry {
    pub(crate) fn new(protocol: &Protocol) -> Self {
        let mut blobs = protocol.blob_types().to_vec();
        blobs.sort_by_key(|blob| blob.id.to_bits());
        let mut objects = protocol.object_types().to_vec();
        objects.sort_by_key(|object| object.id.to_bits());

        let signature = |role, id: NetTypeId, name: &str, schema| Signature {
            key: hash_words([role, id.to_bits()]),
            schema,
            name: name[..name.floor_char_boundary(128)].to_owned(),
        };
        let of_blobs = blobs.iter().map(|blob| {
            let rights = [may_send(blob, Side::Server), may_send(blob, Side::Client), blob.unowned];
            let schema = hash_words([(blob.schema)().to_bits()].into_iter().chain(rights.map(u64::from)));
            signature(0, blob.id, blob.name, schema)
        });
        let of_objects = objects.iter().map(|o| signature(1, o.id, o.name, (o.schema)().to_bits()));
        let signatures: Vec<_> = of_blobs.chain(of_objects).collect();
        let digest = hash_words(signatures.iter().flat_map(|s| [s.key, s.schema]));

        let objects = objects.iter().map(|object| {
            let plan = Plan::new(object.layout);
            ObjectKind {
                id: object.id,
                name: object.name,
                interpolates: plan.fields().iter().any(|field| field.interpolate),
                has_exports: plan.fields().iter().any(|field| field.has_exports),
                plan,
            }
        });
        Self { blobs, objects: objects.collect(), signatures, digest }
    }

    #[inline]
    pub(crate) fn blob_index<T: NetBlob>(&self) -> Result<usize, Error> {
        let found = self.blobs.binary_search_by_key(&T::BLOB_ID.to_bits(), |blob| blob.id.to_bits());
        found.map_err(|_| Error::Unregistered(std::any::type_name::<T>()))
    }

    pub(crate) fn object_index<T: Replicated>(&self) -> Result<usize, Error> {
        let found = self.objects.binary_search_by_key(&T::OBJECT_ID.to_bits(), |object| object.id.to_bits());
        found.map_err(|_| Error::Unregistered(std::any::type_name::<T>()))
    }
}

#[inline]
pub(crate) fn may_send(blob: &BlobType, side: Side) -> bool {
    matches!((blob.from, side), (Origin::Both, _) | (Origin::Server, Side::Server) | (Origin::Client, Side::Client))
}
