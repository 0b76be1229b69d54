//! Game networking from two derives.
#![forbid(unsafe_code)]
