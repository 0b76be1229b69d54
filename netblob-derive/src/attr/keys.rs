//! Reads `#[net(..)]` into keys, each of which is known, in its place and well formed.

use darling::ast::NestedMeta;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Attribute, Expr, ExprLit, ExprRange, Lit, Meta, RangeLimits};

use crate::tokens::{Errors, error, ungroup};

/// What an attribute is on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Type,
    Variant,
    Field,
}

/// What follows a key.
#[derive(Clone, Copy)]
enum Form {
    Flag,
    /// `= number`, which may be any constant expression.
    Number,
    Range,
    Path,
    /// `= expression`.
    Expression,
    Text,
    /// `= name`, or the index of a tuple's field.
    Member,
    /// `(bits = number)`.
    Bits,
    /// `= word`.
    OneOf(&'static [&'static str]),
    /// Nothing, or `= always`.
    FlagOrAlways,
}

/// The name of each key, its form, and an example of it.
type Table = [(&'static str, Form, &'static str)];

const FIELD_KEYS: &Table = &[
    ("bits", Form::Number, "bits = 10"),
    ("range", Form::Range, "range = 0..=100"),
    ("step", Form::Number, "step = 0.01"),
    ("varint", Form::Flag, "varint"),
    ("rotation", Form::Bits, "rotation(bits = 10)"),
    ("normal", Form::Bits, "normal(bits = 10)"),
    ("angle", Form::Bits, "angle(bits = 10)"),
    ("max_len", Form::Number, "max_len = 32"),
    ("skip", Form::Flag, "skip"),
    ("default", Form::Expression, "default = Instant::now()"),
    ("with", Form::Path, "with = MyCodec"),
    ("serde", Form::Flag, "serde"),
    ("flatten", Form::Flag, "flatten"),
    ("owner_only", Form::Flag, "owner_only"),
    ("skip_owner", Form::Flag, "skip_owner"),
    ("initial_only", Form::Flag, "initial_only"),
    ("initial_or_owner", Form::Flag, "initial_or_owner"),
    ("audience", Form::Path, "audience = TEAM"),
    ("notify", Form::FlagOrAlways, "notify` or `notify = always"),
    ("rate", Form::Member, "rate = velocity"),
    ("interpolate", Form::Flag, "interpolate"),
    ("predict", Form::Flag, "predict"),
    ("once", Form::Flag, "once"),
];

const TYPE_KEYS: &Table = &[
    ("reliable", Form::Flag, "reliable"),
    ("ordered", Form::Flag, "ordered"),
    ("unreliable", Form::Flag, "unreliable"),
    ("channel", Form::Number, "channel = 1"),
    ("from", Form::OneOf(&["server", "client", "both"]), "from = server`, `from = client` or `from = both"),
    ("unowned", Form::Flag, "unowned"),
    ("after_objects", Form::Flag, "after_objects"),
    ("name", Form::Text, "name = \"OldName\""),
    ("id", Form::Number, "id = 7"),
    ("crate", Form::Path, "crate = my_engine::netblob"),
    ("with", Form::Path, "with = Self"),
    ("notify", Form::FlagOrAlways, "notify` or `notify = always"),
];

/// One key, as the user wrote it.
pub(super) struct Key {
    pub(super) name: &'static str,
    /// The whole key, for errors to point at.
    pub(super) meta: Meta,
    /// What follows `=`, also inside `(bits = ..)`.
    pub(super) value: Option<Expr>,
}

/// The keys of a type or a field.
#[derive(Default)]
pub(super) struct Keys {
    pub(super) list: Vec<Key>,
    /// Some key was wrong, so the others may not say all that was meant.
    pub(super) has_error: bool,
}

impl Keys {
    pub(super) fn read(attrs: &[Attribute], target: Target, errors: &mut Errors) -> Self {
        let mut keys = Self::default();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("net")) {
            let items = match &attr.meta {
                Meta::List(list) => nested(&list.tokens),
                other => Err(error(other, "put the keys in parentheses: `#[net(bits = 4)]`")),
            };
            keys.has_error |= items.is_err();
            for item in errors.handle(items).into_iter().flatten() {
                let added = keys.add(item, target);
                keys.has_error |= errors.handle(added).is_none();
            }
        }
        keys
    }

    fn add(&mut self, item: NestedMeta, target: Target) -> syn::Result<()> {
        let NestedMeta::Meta(meta) = item else {
            return Err(error(&item, "expected a key, such as `bits = 4`"));
        };
        let &(name, form, example) = look_up(&meta, target)?;
        if self.has(name) {
            return Err(error(&meta, format!("`{name}` is given twice: remove one")));
        }
        let value = form.value(&meta).ok_or_else(|| malformed(&meta, example));
        // A malformed flag is kept, so that `notify` still gives its variant.
        if value.is_ok() || matches!(form, Form::Flag | Form::FlagOrAlways) {
            self.list.push(Key { name, meta, value: value.clone().unwrap_or_default() });
        }
        value.map(drop)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.list.iter().any(|key| key.name == name)
    }
}

fn nested(tokens: &TokenStream) -> syn::Result<Vec<NestedMeta>> {
    NestedMeta::parse_meta_list(tokens.clone())
}

fn look_up(meta: &Meta, target: Target) -> syn::Result<&'static (&'static str, Form, &'static str)> {
    let path = meta.path();
    let find = |table: &'static Table| table.iter().find(|(name, ..)| path.is_ident(name));
    let misplaced = |name, fix| Err(error(path, format!("`{name}` {fix}")));
    match (target, find(FIELD_KEYS), find(TYPE_KEYS)) {
        (Target::Field, Some(key), _) | (Target::Type, _, Some(key)) => Ok(key),
        (Target::Variant, Some((name, ..)), _) => misplaced(name, "belongs on a field: move it inside the variant"),
        (_, Some((name, ..)), _) => misplaced(name, "belongs on a field, not on the type"),
        (_, _, Some((name, ..))) => misplaced(name, "belongs on the type: move it under the `derive`"),
        (_, None, None) => Err(unknown(meta, if target == Target::Type { TYPE_KEYS } else { FIELD_KEYS })),
    }
}

fn unknown(meta: &Meta, table: &Table) -> syn::Error {
    let written = darling::util::path_to_string(meta.path());
    let names = table.iter().map(|(name, ..)| *name);
    let likeness = |name: &&str| strsim::jaro_winkler(&written, name);
    let nearest = names.clone().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let fix = match nearest.filter(|name| likeness(name) > 0.8) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("the keys here are `{}`", names.collect::<Vec<_>>().join("`, `")),
    };
    error(meta.path(), format!("unknown key `{written}`: {fix}"))
}

fn malformed(meta: &Meta, example: &str) -> syn::Error {
    let value = meta.require_name_value().ok().map(|pair| ungroup(&pair.value));
    let fault = match value {
        Some(Expr::Range(_)) if meta.path().is_ident("range") => "needs two numbers, and includes both",
        Some(Expr::Lit(ExprLit { lit: Lit::Str(_), .. })) => "takes no quotes",
        _ => "does not take this form",
    };
    error(meta, format!("`{}` {fault}: write it like `{example}`", meta.path().to_token_stream()))
}

impl Form {
    /// The key's value, if it has this form.
    fn value(self, meta: &Meta) -> Option<Option<Expr>> {
        match (self, meta) {
            (Self::Flag | Self::FlagOrAlways, Meta::Path(_)) => Some(None),
            (Self::Bits, Meta::List(list)) => match nested(&list.tokens).ok()?.as_slice() {
                [NestedMeta::Meta(bits)] if bits.path().is_ident("bits") => Self::Number.value(bits),
                _ => None,
            },
            (_, Meta::NameValue(pair)) => {
                let value = ungroup(&pair.value);
                self.accepts(value).then(|| Some(value.clone()))
            }
            _ => None,
        }
    }

    fn accepts(self, value: &Expr) -> bool {
        match (self, value) {
            (Self::Number, Expr::Lit(literal)) => {
                matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Byte(_))
            }
            (Self::Number, other) => !matches!(other, Expr::Range(_)),
            (Self::Range, Expr::Range(ExprRange { start: Some(start), limits, end: Some(end), .. })) => {
                matches!(limits, RangeLimits::Closed(_)) && Self::Number.accepts(start) && Self::Number.accepts(end)
            }
            (Self::Path, Expr::Path(_))
            | (Self::Expression, _)
            | (Self::Text, Expr::Lit(ExprLit { lit: Lit::Str(_), .. }))
            | (Self::Member, Expr::Lit(ExprLit { lit: Lit::Int(_), .. })) => true,
            (Self::Member, Expr::Path(name)) => name.path.get_ident().is_some(),
            (Self::OneOf(words), Expr::Path(word)) => words.iter().any(|known| word.path.is_ident(known)),
            (Self::FlagOrAlways, _) => Self::OneOf(&["always"]).accepts(value),
            _ => false,
        }
    }
}
