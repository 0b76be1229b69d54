//! The names of a type's fields and variants, in the order in which they are sent.
//!
//! A schema hash leaves names out, so that a field can be renamed. It therefore cannot tell when two fields of one
//! encoding have changed places. These lists can.

use alloc::string::String;
use alloc::vec::Vec;

use super::layout::{Content, Layout};
use super::summary::{Describe, Walk};

/// The sent fields of one struct or variant, or the variants of one enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldOrder {
    /// `Type` or `Type::Variant`.
    pub site: String,
    /// In the order of the encoding. A tuple's fields are named by their index.
    pub names: Vec<&'static str>,
}

/// The orders of every derived type in an encoding, each time that it occurs, outside itself.
///
/// A type comes before those in its fields. An enum gives its variants, then the fields of each variant that sends any.
pub fn field_orders(describe: Describe) -> Vec<FieldOrder> {
    let mut walk = Walk::default();
    describe(&mut walk);
    walk.names().flat_map(str::lines).map(parse_line).collect()
}

fn parse_line(line: &'static str) -> FieldOrder {
    let (site, names) = line.split_once(' ').unwrap_or((line, ""));
    FieldOrder { site: site.into(), names: names.split_whitespace().collect() }
}

impl Layout {
    /// As [`field_orders`], for an object. A flattened struct is one name in its parent, and has an order of its own.
    pub(super) fn field_orders(&self) -> Vec<FieldOrder> {
        let names = self.entries.iter().map(|entry| entry.name(self)).collect();
        let mut orders = alloc::vec![FieldOrder { site: self.name.into(), names }];
        for entry in self.entries {
            orders.extend(match entry.content {
                Content::Field(_, describe) => field_orders(describe),
                Content::Flattened(nested) => nested.field_orders(),
            });
        }
        orders
    }
}
