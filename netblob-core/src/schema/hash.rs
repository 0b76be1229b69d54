//! The hash behind type IDs and schema hashes: XXH64, chained through its seed.

use xxhash_rust::const_xxh64::xxh64;

/// The hash of a name.
pub const fn hash_name(name: &str) -> u64 {
    xxh64(name.as_bytes(), 0)
}

/// Continues `hash` with each of `words`.
pub const fn mix(mut hash: u64, mut words: &[u64]) -> u64 {
    while let [word, rest @ ..] = words {
        hash = xxh64(&word.to_le_bytes(), hash);
        words = rest;
    }
    hash
}

/// The hash of a sequence of words. It is the same on every platform and in every release.
pub fn hash_words(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0, |hash, word| mix(hash, &[word]))
}
