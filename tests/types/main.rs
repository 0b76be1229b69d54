//! The types that a field can have, and how changes inside them reach a client.
//!
//! Those of other crates need their features: `cargo test --all-features --test types`.

#[path = "../codec/common.rs"]
#[allow(dead_code)]
mod common;

mod costs;
mod defaults;
mod enums;
mod in_place;
mod lossy;
#[cfg(all(feature = "arrayvec", feature = "indexmap", feature = "smallvec", feature = "uuid"))]
mod other_crates;
#[cfg(feature = "serde")]
mod serde_fields;
mod session;
mod standard;
#[cfg(feature = "glam034")]
mod transforms;
mod with;
mod world;
