//! Bit streams, quantizers and delta codes for netblob.
#![forbid(unsafe_code)]
