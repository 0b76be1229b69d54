//! The runtime's hash map.

/// The fixed seed makes runs repeatable. Keys that a client chooses go in a `BTreeMap` instead.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
