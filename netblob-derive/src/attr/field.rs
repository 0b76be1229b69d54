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
    /// What a skipped field starts as.
    pub(crate) default: Option<Spanned<Expr>>,
    pub(crate) encoding: Encoding,
    pub(crate) max_len: Option<Expr>,
    /// The first and the last token of the keys that the compiler checks against the field's type.
    pub(crate) checked_keys: Option<(Span, Span)>,
    pub(crate) condition: Option<Spanned<Condition>>,
    pub(crate) notify: Option<Spanned<Notify>>,
    pub(crate) rate: Option<Spanned<Rate>>,
    pub(crate) interpolate: bool,
    pub(crate) predict: Option<Meta>,
    pub(crate) once: Option<Meta>,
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
    Serde,
}

impl Encoding {
    /// Whether the field's type needs no codec of netblob's.
    pub(crate) fn is_foreign(&self) -> bool {
        matches!(self, Self::With { .. } | Self::Serde)
    }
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

impl Notify {
    pub(super) fn new(is_always: bool) -> Self {
        if is_always { Self::Always } else { Self::OnChange }
    }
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
        *self = Self {
            role: Role::Invalid,
            notify: self.notify.take(),
            first_key: self.first_key.take(),
            ..Self::default()
        };
    }

    fn set(&mut self, Key { name, meta: key, value }: Key) {
        if matches!(name, "bits" | "range" | "step" | "varint" | "angle" | "rotation" | "normal" | "max_len" | "serde")
        {
            let (first, last) = ends(&key);
            self.checked_keys = Some((self.checked_keys.map_or(first, |(earlier, _)| earlier), last));
        }
        match (name, value) {
            ("skip", _) => self.role = Role::Skipped,
            ("default", Some(value)) => self.default = Some(Spanned { value, key }),
            ("serde", _) => self.encoding = Encoding::Serde,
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
            ("notify", always) => self.notify = Some(Spanned { value: Notify::new(always.is_some()), key }),
            ("rate", Some(tokens)) => {
                let name = tokens.to_token_stream().to_string().trim_start_matches("r#").to_owned();
                self.rate = Some(Spanned { value: Rate { name, tokens }, key });
            }
            ("interpolate", _) => self.interpolate = true,
            ("predict", _) => self.predict = Some(key),
            ("once", _) => self.once = Some(key),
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
