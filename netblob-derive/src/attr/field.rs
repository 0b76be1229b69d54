//! What the keys on a field mean.

use proc_macro2::Span;
use quote::ToTokens;
use syn::{Attribute, Expr, ExprRange, Meta};

use super::Spanned;
use super::conflicts::{check_conflicts, field_conflict};
use super::keys::{Key, Keys, Target};
use crate::tokens::{Errors, ends};

/// The attributes of one field.
#[derive(Default)]
pub(crate) struct FieldAttrs {
    pub(crate) role: Role,
    pub(crate) encoding: Encoding,
    pub(crate) max_len: Option<Expr>,
    /// The first and the last token of the keys whose numbers must suit the field's type.
    pub(crate) numbers: Option<(Span, Span)>,
    pub(crate) condition: Option<Spanned<Condition>>,
    pub(crate) notify: Option<Notify>,
    pub(crate) rate: Option<Spanned<Rate>>,
    pub(crate) interpolate: bool,
    /// For an error about all the keys.
    pub(crate) first_key: Option<Meta>,
}

/// How a field takes part in its type.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Role {
    #[default]
    Sent,
    Skipped,
    Flattened,
    /// Its keys have a mistake, so the expansion asks nothing of its type.
    Invalid,
}

#[derive(Default)]
pub(crate) enum Encoding {
    #[default]
    Exact,
    Numeric(Box<Numeric>),
    Rotation {
        bits: Expr,
    },
    Normal {
        bits: Expr,
    },
    With {
        codec: Expr,
    },
}

/// The keys of an integer or a float. Which of them suit the type is for the compiler to find.
#[derive(Default)]
pub(crate) struct Numeric {
    pub(crate) bits: Option<Expr>,
    pub(crate) range: Option<(Expr, Expr)>,
    pub(crate) step: Option<Expr>,
    pub(crate) angle_bits: Option<Expr>,
    pub(crate) varint: bool,
}

/// Who gets a field.
pub(crate) enum Condition {
    OwnerOnly,
    SkipOwner,
    InitialOnly,
    InitialOrOwner,
    Audience(Box<Expr>),
}

#[derive(Clone, Copy)]
pub(crate) enum Notify {
    OnChange,
    Always,
}

/// The field that `rate` names.
pub(crate) struct Rate {
    /// Without `r#`.
    pub(crate) name: String,
    pub(crate) tokens: Expr,
}

impl FieldAttrs {
    pub(crate) fn parse(attrs: &[Attribute], errors: &mut Errors) -> Self {
        let mut keys = Keys::read(attrs, Target::Field, errors);
        check_conflicts(&mut keys, field_conflict, errors);
        let mut parsed = Self { first_key: keys.list.first().map(|key| key.meta.clone()), ..Self::default() };
        keys.list.into_iter().for_each(|key| parsed.set(key));
        if keys.has_error {
            parsed.invalidate();
        }
        parsed
    }

    /// Forgets what the keys ask of the field's type. `notify` stays, as other code may name its variant.
    pub(crate) fn invalidate(&mut self) {
        *self = Self { role: Role::Invalid, notify: self.notify, first_key: self.first_key.take(), ..Self::default() };
    }

    fn set(&mut self, Key { name, meta: key, value }: Key) {
        if matches!(name, "bits" | "range" | "step" | "varint" | "angle" | "rotation" | "normal" | "max_len") {
            let (first, last) = ends(&key);
            self.numbers = Some((self.numbers.map_or(first, |(earlier, _)| earlier), last));
        }
        match (name, value) {
            ("skip", _) => self.role = Role::Skipped,
            ("flatten", _) => self.role = Role::Flattened,
            ("bits", bits) => self.set_numeric(|numeric| numeric.bits = bits),
            ("step", step) => self.set_numeric(|numeric| numeric.step = step),
            ("angle", bits) => self.set_numeric(|numeric| numeric.angle_bits = bits),
            ("varint", _) => self.set_numeric(|numeric| numeric.varint = true),
            ("range", Some(Expr::Range(ExprRange { start: Some(min), end: Some(max), .. }))) => {
                self.set_numeric(|numeric| numeric.range = Some((*min, *max)));
            }
            ("rotation", Some(bits)) => self.encoding = Encoding::Rotation { bits },
            ("normal", Some(bits)) => self.encoding = Encoding::Normal { bits },
            ("with", Some(codec)) => self.encoding = Encoding::With { codec },
            ("max_len", limit) => self.max_len = limit,
            ("owner_only", _) => self.condition = Some(Spanned { value: Condition::OwnerOnly, key }),
            ("skip_owner", _) => self.condition = Some(Spanned { value: Condition::SkipOwner, key }),
            ("initial_only", _) => self.condition = Some(Spanned { value: Condition::InitialOnly, key }),
            ("initial_or_owner", _) => self.condition = Some(Spanned { value: Condition::InitialOrOwner, key }),
            ("audience", Some(audience)) => {
                self.condition = Some(Spanned { value: Condition::Audience(Box::new(audience)), key });
            }
            ("notify", None) => self.notify = Some(Notify::OnChange),
            ("notify", Some(_)) => self.notify = Some(Notify::Always),
            ("rate", Some(tokens)) => {
                let name = tokens.to_token_stream().to_string().trim_start_matches("r#").to_owned();
                self.rate = Some(Spanned { value: Rate { name, tokens }, key });
            }
            ("interpolate", _) => self.interpolate = true,
            _ => unreachable!("`{name}` was checked against the table of keys"),
        }
    }

    fn set_numeric(&mut self, set: impl FnOnce(&mut Numeric)) {
        let mut numeric = match std::mem::take(&mut self.encoding) {
            Encoding::Numeric(numeric) => numeric,
            _ => Box::default(),
        };
        set(&mut numeric);
        self.encoding = Encoding::Numeric(numeric);
    }
}
