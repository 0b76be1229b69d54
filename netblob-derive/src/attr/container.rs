//! What the keys on a struct or an enum mean.

use syn::{Attribute, Expr, ExprLit, Lit};

use super::conflicts::{check_conflicts, type_conflict};
use super::keys::{Key, Keys, Target};
use super::{Notify, Spanned};
use crate::tokens::Errors;

/// The attributes of the derived type itself.
#[derive(Default)]
pub(crate) struct ContainerAttrs {
    pub(crate) identity: Identity,
    pub(crate) delivery: Option<Delivery>,
    pub(crate) channel: Option<Spanned<Expr>>,
    pub(crate) from: Option<Origin>,
    pub(crate) unowned: bool,
    pub(crate) after_objects: bool,
    /// For an enum that is an object.
    pub(crate) notify: Option<Spanned<Notify>>,
    /// The path of the netblob crate.
    pub(crate) krate: Option<Expr>,
    /// A hand-written codec for the whole type.
    pub(crate) with: Option<Spanned<Expr>>,
}

/// What the type's ID comes from.
#[derive(Default)]
pub(crate) enum Identity {
    #[default]
    Identifier,
    Name(String),
    Number(Box<Spanned<Expr>>),
}

#[derive(Clone, Copy)]
pub(crate) enum Delivery {
    Reliable,
    Ordered,
    Unreliable,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Server,
    Client,
    Both,
}

impl ContainerAttrs {
    pub(crate) fn parse(attrs: &[Attribute], errors: &mut Errors) -> Self {
        let mut keys = Keys::read(attrs, Target::Type, errors);
        check_conflicts(&mut keys, type_conflict, errors);
        let mut parsed = Self::default();
        keys.list.into_iter().for_each(|key| parsed.set(key));
        parsed
    }

    fn set(&mut self, Key { name, meta: key, value }: Key) {
        match (name, value) {
            ("reliable", _) => self.delivery = Some(Delivery::Reliable),
            ("ordered", _) => self.delivery = Some(Delivery::Ordered),
            ("unreliable", _) => self.delivery = Some(Delivery::Unreliable),
            ("unowned", _) => self.unowned = true,
            ("after_objects", _) => self.after_objects = true,
            ("channel", Some(value)) => self.channel = Some(Spanned { value, key }),
            ("from", Some(Expr::Path(word))) if word.path.is_ident("server") => self.from = Some(Origin::Server),
            ("from", Some(Expr::Path(word))) if word.path.is_ident("client") => self.from = Some(Origin::Client),
            ("from", _) => self.from = Some(Origin::Both),
            ("name", Some(Expr::Lit(ExprLit { lit: Lit::Str(name), .. }))) => {
                self.identity = Identity::Name(name.value());
            }
            ("id", Some(value)) => self.identity = Identity::Number(Box::new(Spanned { value, key })),
            ("notify", always) => self.notify = Some(Spanned { value: Notify::new(always.is_some()), key }),
            ("crate", path) => self.krate = path,
            ("with", Some(value)) => self.with = Some(Spanned { value, key }),
            _ => unreachable!("`{name}` was checked against the table of keys"),
        }
    }
}
