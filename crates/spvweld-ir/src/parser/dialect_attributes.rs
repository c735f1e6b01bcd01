//! The `#spirv.*` attributes, and enumerants in each of the ways that they are written.

use std::sync::Arc;

use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_diagnostics::{Diagnostic, Severity, Span, did_you_mean};
use spvweld_spec::{Capability, Extension, Version};
use spvweld_syntax::SyntaxKind;

use super::{ExpectedNames, Failed, Parsed, Parser, Target};
use crate::attributes::records::{self, FieldKind, RecordDef};
use crate::attributes::{Elements, EnumDef, Record, TargetEnv, Vce, enums, kernel_enums};
use crate::{Attribute, Type};

type ParseBody = fn(&mut Parser<'_>) -> Parsed<Attribute>;

/// The attributes that are neither enums nor records.
const IRREGULAR: [(&str, ParseBody); 5] = [
    ("spirv.vce", vce),
    ("spirv.target_env", target_env),
    ("spirv.interface_var_abi", interface_var_abi),
    ("spirv.ext", |p| Ok(Attribute::opaque(format!("#spirv.ext<{}>", p.extension()?), None))),
    ("spirv.version", |p| {
        Ok(Attribute::opaque(format!("#spirv.version<v1.{}>", p.version()?.minor), None))
    }),
];

/// The names of the dialect's attributes, without their `#`.
pub fn attribute_names() -> impl Iterator<Item = &'static str> {
    let known =
        enums::ALL.iter().map(|def| def.name).chain(records::ALL.iter().map(|def| def.name));
    known.chain(IRREGULAR.iter().map(|&(name, _)| name))
}

impl Parser<'_> {
    /// Reads the rest of the attribute `name`, unless it is foreign or an alias.
    pub(super) fn dialect_attribute(
        &mut self,
        name: &str,
        span: Span,
    ) -> Parsed<Option<Attribute>> {
        if name == "spirv" && self.at_angle_body() {
            return self.enclosed(SyntaxKind::LeftAngle, |p| {
                let mnemonic = p.expect(SyntaxKind::Word)?;
                p.dialect_attribute(&format!("spirv.{}", p.text_of(mnemonic)), mnemonic.span)
            });
        }
        if name.starts_with("spirv.") {
            self.refuse_space_before_angle()?;
        }
        if let Some(&(_, body)) = IRREGULAR.iter().find(|(known, _)| *known == name) {
            return self.enclosed(SyntaxKind::LeftAngle, body).map(Some);
        }
        if let Some(def) = enums::ALL.iter().find(|def| def.name == name) {
            return Ok(Some(Attribute::Enum(def, self.angled_enum(def)?)));
        }
        if let Some(def) = records::ALL.iter().find(|def| def.name == name) {
            return Ok(Some(Attribute::Record(Arc::new(self.record(def)?))));
        }
        if !name.starts_with("spirv.") {
            return self.kernel_enum(name);
        }
        let help = did_you_mean("#", name, attribute_names());
        Err(self.report(
            Diagnostic::new(syntax::UNKNOWN_NAME, span, format!("there is no attribute `#{name}`"))
                .with_help(help),
        ))
    }

    /// The rest of `#arith.fastmath<fast>` or `#gpu<dim x>`, if it is one of those.
    fn kernel_enum(&mut self, name: &str) -> Parsed<Option<Attribute>> {
        let inner = self.at_angle_body().then(|| self.text_of(self.after(self.token)));
        let is_it = |known: &str| {
            known == name || known.split_once(' ') == Some(name).zip(inner) && inner.is_some()
        };
        let Some(def) = kernel_enums::ATTRIBUTES.iter().find(|def| is_it(def.name)) else {
            return Ok(None);
        };
        self.enclosed(SyntaxKind::LeftAngle, |p| {
            if def.name != name {
                p.bump();
            }
            Ok(Some(Attribute::Enum(def, p.bare_enum(def)?)))
        })
    }

    /// `Subgroup`, or `Volatile|Aligned`.
    pub(crate) fn bare_enum(&mut self, def: &'static EnumDef) -> Parsed<u32> {
        let mut value = 0;
        loop {
            value |= self.one_enumerant(def)?;
            if !(def.cases.are_flags && self.text_of(self.token) == def.cases.separator) {
                return Ok(value);
            }
            self.bump();
        }
    }

    pub(crate) fn one_enumerant(&mut self, def: &'static EnumDef) -> Parsed<u32> {
        if !self.at(SyntaxKind::Word) {
            return Err(self.expected(&format!("the name of the {}", def.noun)));
        }
        let token = self.bump();
        self.enumerant(def, token.span)
    }

    /// In a target environment, MLIR complains of a wrong name and goes on as if it were `Unknown`.
    fn enumerant_or_unknown(&mut self, def: &'static EnumDef) -> Parsed<u32> {
        let (is_word, reported) = (self.at(SyntaxKind::Word), self.diagnostics.len());
        self.bare_enum(def).or_else(|failed| {
            let complaint = self.diagnostics.get_mut(reported).filter(|_| is_word).ok_or(failed)?;
            complaint.severity = Severity::Warning;
            def.value("Unknown").ok_or(failed)
        })
    }

    /// `<Subgroup>`
    pub(crate) fn angled_enum(&mut self, def: &'static EnumDef) -> Parsed<u32> {
        self.enclosed(SyntaxKind::LeftAngle, |p| {
            if p.at(SyntaxKind::String) { p.quoted_enum(def) } else { p.bare_enum(def) }
        })
    }

    /// `"Function"`, or `"Inline|Pure"`.
    pub(crate) fn quoted_enum(&mut self, def: &'static EnumDef) -> Parsed<u32> {
        if !self.at(SyntaxKind::String) {
            return Err(self.expected(&format!("the {} in quotes", def.noun)));
        }
        let literal = self.bump().span;
        let inside = Span::new(literal.start + 1, literal.end - 1);
        if !def.cases.are_flags {
            return self.enumerant(def, inside);
        }
        let (mut value, mut start) = (0, inside.start as usize);
        for part in self.text[inside.range()].split('|') {
            let name_start = start + part.len() - part.trim_start().len();
            let name = (name_start..name_start + part.trim().len()).into();
            let flag = self.enumerant(def, name)?;
            if flag == 0 && name != inside {
                return Err(self.fail(
                    syntax::UNKNOWN_ENUMERANT,
                    name,
                    "`None` can only stand alone",
                ));
            }
            value |= flag;
            start += part.len() + 1;
        }
        Ok(value)
    }

    fn enumerant(&mut self, def: &'static EnumDef, span: Span) -> Parsed<u32> {
        let written = &self.text[span.range()];
        // Loads and stores name the same storage class and flags over and over.
        let slot = usize::from(def.cases.are_flags);
        if def.case(self.last_enumerants[slot]) != Some(written) {
            self.last_enumerants[slot] = self.find_enumerant(def, span)?;
        }
        let value = self.last_enumerants[slot];
        self.mention(span, false, || Target::Enumerant(def, value));
        Ok(value)
    }

    fn find_enumerant(&mut self, def: &'static EnumDef, span: Span) -> Parsed<u32> {
        let written = &self.text[span.range()];
        let value = def.value(written);
        let value = value.ok_or_else(|| self.unknown_enumerant(span, def.noun, def.names()))?;
        if let Some(name) = def.case(value).filter(|name| *name != written)
            && !self.takes_old_enumerant(span, name)
        {
            let error = Diagnostic::new(
                syntax::UNKNOWN_ENUMERANT,
                span,
                format!("MLIR has another name for the {} `{written}`", def.noun),
            );
            return Err(self.report(error.with_help(Some(format!("did you mean `{name}`?")))));
        }
        Ok(value)
    }

    #[cold]
    fn unknown_enumerant<'n>(
        &mut self,
        span: Span,
        noun: &str,
        names: impl Iterator<Item = &'n str>,
    ) -> Failed {
        let name = &self.text[span.range()];
        let names: Vec<_> = names.collect();
        if self.options.record {
            let names = names.iter().map(|&name| name.into()).collect();
            self.record.expected_names.push(ExpectedNames { span, noun: noun.into(), names });
        }
        let all =
            || (names.len() <= 8).then(|| format!("it is one of {}", crate::printer::list(&names)));
        let help = self.suggest(name, names.iter().copied()).or_else(all);
        self.report(
            Diagnostic::new(
                syntax::UNKNOWN_ENUMERANT,
                span,
                format!("there is no {noun} `{name}`"),
            )
            .with_help(help),
        )
    }

    fn record(&mut self, def: &'static RecordDef) -> Parsed<Record> {
        let start = self.token.span.start;
        let mut record = Record::new(def, []);
        self.list(SyntaxKind::LeftAngle, |p| {
            let token = p.expect(SyntaxKind::Word)?;
            let name = p.text_of(token);
            let names = def.fields.iter().map(|field| field.name);
            let index = def
                .position(name)
                .ok_or_else(|| p.unknown_enumerant(token.span, "field", names))?;
            p.expect(SyntaxKind::Equal)?;
            match record.values[index].replace(p.field(&def.fields[index].kind)?) {
                Some(_) => {
                    Err(p.fail(verify::REDEFINED, token.span, format!("`{name}` is given twice")))
                }
                None => Ok(()),
            }
        })?;
        match def
            .fields
            .iter()
            .zip(&record.values)
            .find(|(field, value)| field.is_required && value.is_none())
        {
            Some((field, _)) => Err(self.fail(
                verify::ATTRIBUTE,
                self.span_from(start),
                format!("`#{}` needs `{}`", def.name, field.name),
            )),
            None => Ok(record),
        }
    }

    fn field(&mut self, kind: &FieldKind) -> Parsed<Attribute> {
        match *kind {
            FieldKind::Integer => self.signed_word().map(Attribute::i32),
            FieldKind::Unsigned => self.number().map(Attribute::i32),
            FieldKind::Integers => {
                let bits = self.list(SyntaxKind::LeftSquare, |p| p.signed_word().map(u64::from))?;
                Ok(Attribute::DenseArray(Arc::new(Elements { ty: Type::I32, bits })))
            }
            FieldKind::Boolean if self.at_word("true") || self.at_word("false") => self.attribute(),
            FieldKind::Boolean => Err(self.expected("`true` or `false`")),
            FieldKind::String => self.string().map(Attribute::String),
            FieldKind::Type => self.ty().map(Attribute::Type),
            FieldKind::Array => {
                self.attribute_where("an array", |it| it.as_array().map(|_| it.clone()))
            }
            FieldKind::Enum(def) if self.at(SyntaxKind::HashName) => self
                .attribute_where(def.noun, |it| {
                    matches!(it, Attribute::Enum(found, _) if *found == def).then(|| it.clone())
                }),
            FieldKind::Enum(def) => Ok(Attribute::Enum(def, self.angled_enum(def)?)),
            FieldKind::BareEnum(def) => Ok(Attribute::Enum(def, self.bare_enum(def)?)),
        }
    }

    /// An attribute that `view` has an answer for.
    pub(crate) fn attribute_where<T>(
        &mut self,
        what: &str,
        view: impl Fn(&Attribute) -> Option<T>,
    ) -> Parsed<T> {
        let start = self.token.span.start;
        let attribute = self.attribute()?;
        view(&attribute).ok_or_else(|| {
            self.fail(verify::ATTRIBUTE, self.span_from(start), format!("expected {what}"))
        })
    }

    fn version(&mut self) -> Parsed<Version> {
        let token = self.expect(SyntaxKind::Word)?;
        self.text_of(token).strip_prefix('v').and_then(Version::named).ok_or_else(|| {
            let names: Vec<_> =
                Version::all().map(|version| format!("v1.{}", version.minor)).collect();
            self.unknown_enumerant(token.span, "version", names.iter().map(String::as_str))
        })
    }

    fn extension(&mut self) -> Parsed<Extension> {
        let token = self.expect(SyntaxKind::Word)?;
        let names = Extension::all().map(Extension::name);
        Extension::named(self.text_of(token))
            .ok_or_else(|| self.unknown_enumerant(token.span, "extension", names))
    }

    fn capability(&mut self) -> Parsed<Capability> {
        let span = self.token.span;
        let value = self.bare_enum(&enums::CAPABILITY)?;
        Capability::from_value(value)
            .ok_or_else(|| self.unknown_enumerant(span, "capability", std::iter::empty()))
    }
}

fn vce(p: &mut Parser<'_>) -> Parsed<Attribute> {
    let version = p.version()?;
    p.expect(SyntaxKind::Comma)?;
    let capabilities = p.list(SyntaxKind::LeftSquare, Parser::capability)?;
    p.expect(SyntaxKind::Comma)?;
    let extensions = p.list(SyntaxKind::LeftSquare, Parser::extension)?;
    Ok(Attribute::Vce(Arc::new(Vce { version, capabilities, extensions })))
}

fn target_env(p: &mut Parser<'_>) -> Parsed<Attribute> {
    let is_old = p.text_of(p.token) == "#spv.vce";
    let vce = p.attribute_where("a `#spirv.vce`", |it| match it {
        Attribute::Vce(vce) => Some(Vce::clone(vce)),
        _ => None,
    })?;
    p.expect(SyntaxKind::Comma)?;
    let (mut api, mut vendor, mut device_type, mut device_id) = (None, None, None, None);
    if p.eat_word("api") {
        p.expect(SyntaxKind::Equal)?;
        api = Some(p.enumerant_or_unknown(&enums::CLIENT_API)?);
        p.expect(SyntaxKind::Comma)?;
    }
    if p.at(SyntaxKind::Word) {
        vendor = Some(p.enumerant_or_unknown(&enums::VENDOR)?);
        if p.eat(SyntaxKind::Colon) {
            device_type = Some(p.enumerant_or_unknown(&enums::DEVICE_TYPE)?);
            if p.eat(SyntaxKind::Colon) {
                device_id = Some(p.word_number()?);
            }
        }
        p.expect(SyntaxKind::Comma)?;
    }
    let limits = match p.at(SyntaxKind::LeftBrace) && is_old {
        true => p.old_limits()?,
        false => p.attribute_where("a `#spirv.resource_limits`", |it| match it {
            Attribute::Record(limits) if limits.def == &records::RESOURCE_LIMITS => {
                Some(limits.clone())
            }
            _ => None,
        })?,
    };
    Ok(Attribute::TargetEnv(Arc::new(TargetEnv {
        vce,
        api,
        vendor,
        device_type,
        device_id,
        limits,
    })))
}

fn interface_var_abi(p: &mut Parser<'_>) -> Parsed<Attribute> {
    let (set, binding) = p.number_pair()?;
    let storage =
        if p.eat(SyntaxKind::Comma) { Some(p.bare_enum(&enums::STORAGE_CLASS)?) } else { None };
    Ok(Attribute::InterfaceVarAbi { set, binding, storage })
}
