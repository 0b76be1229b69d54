//! The derive macros of netblob.
#![forbid(unsafe_code)]
