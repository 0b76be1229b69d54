//! The sans-IO server and client of netblob.
#![forbid(unsafe_code)]
