//! From TOML to a [`Manifest`], going on after each mistake.

use std::path::{Path, PathBuf};

use clap::{Args, FromArgMatches};
use rustc_hash::FxHashSet;
use spvweld_diagnostics::{Code, Diagnostic, Span, codes, did_you_mean};
use spvweld_link::Specialization;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::{Group, Manifest, Pattern, Product};
use crate::linking::LinkOptions;
use crate::relaxations::Relaxations;
use crate::settings::Settings;
use crate::target::{load_target, profile_path};

const TOP_LEVEL_KEYS: [&str; 3] = ["target", "allow", "link"];
pub(super) const GROUP_KEYS: [&str; 6] = ["output", "inputs", "target", "allow", "map", "depfile"];

pub(super) fn parse(text: &str, folder: &Path) -> Manifest {
    let mut parser = Parser { folder, profiles: Vec::new(), diagnostics: Vec::new() };
    let mut settings = Settings::default();
    let mut groups = Vec::new();
    // What TOML's own recovery leaves behind would only give follow-on errors.
    match DeTable::parse(text) {
        Ok(table) => groups = parser.top_level(table.get_ref(), &mut settings),
        Err(error) => {
            let span = error.span().unwrap_or_default().into();
            parser.invalid(span, format!("this is not TOML: {}", error.message().trim_end()));
        }
    }
    let Parser { profiles, diagnostics, .. } = parser;
    Manifest { folder: folder.to_owned(), settings, groups, profiles, diagnostics }
}

struct Parser<'a> {
    folder: &'a Path,
    profiles: Vec<PathBuf>,
    diagnostics: Vec<Diagnostic<Span>>,
}

/// A key with its value, or with one element of its list.
#[derive(Clone, Copy)]
struct Entry<'a> {
    key: &'a Spanned<DeString<'a>>,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Entry<'a> {
    fn all(table: &'a DeTable<'a>) -> impl Iterator<Item = Entry<'a>> {
        table.iter().map(|(key, value)| Entry { key, value })
    }

    fn name(self) -> &'a str {
        self.key.get_ref()
    }

    fn span(self) -> Span {
        self.value.span().into()
    }

    /// The elements of a list. Any other value stands for a list of itself.
    fn elements(self) -> impl Iterator<Item = Entry<'a>> {
        let values = match self.value.get_ref() {
            DeValue::Array(values) => &values[..],
            _ => std::slice::from_ref(self.value),
        };
        values.iter().map(move |value| Entry { value, ..self })
    }
}

impl Parser<'_> {
    fn top_level(&mut self, table: &DeTable, settings: &mut Settings) -> Vec<Group> {
        let mut links = Vec::new();
        for entry in Entry::all(table) {
            match entry.name() {
                "target" => self.target(entry, settings),
                "allow" => self.allow(entry, settings),
                "link" => links.extend(entry.elements()),
                _ if self.relaxation(entry, settings) => {}
                _ => self.unknown_key(entry, "at the top level", &TOP_LEVEL_KEYS),
            }
        }
        links.into_iter().filter_map(|link| self.group(link, settings)).collect()
    }

    fn group(&mut self, link: Entry, settings: &Settings) -> Option<Group> {
        let table = self.expect(link, "a table, written `[[link]]`", DeValue::as_table)?;
        let mut group = Group { settings: settings.clone(), ..Group::default() };
        let command = LinkOptions::augment_args(clap::Command::new("link").no_binary_name(true));
        let mut flags = Vec::new();
        for entry in Entry::all(table) {
            match entry.name() {
                "target" => self.target(entry, &mut group.settings),
                "allow" => self.allow(entry, &mut group.settings),
                "inputs" => self.inputs(entry, &mut group),
                "output" => group.output = self.product(entry, &mut group).unwrap_or_default(),
                "map" => group.side_outputs.map = self.product(entry, &mut group),
                "depfile" => group.side_outputs.depfile = self.product(entry, &mut group),
                "specialize" => flags.extend(self.specializations(entry)),
                "entry" | "export" => flags.extend(self.names(entry, &command)),
                _ if self.relaxation(entry, &mut group.settings) => {}
                _ => flags.extend(self.flag(entry, &command)),
            }
        }
        let matches = command.args_override_self(true).try_get_matches_from(flags);
        match matches.and_then(|matches| LinkOptions::from_arg_matches(&matches)) {
            Ok(options) => group.options = options,
            Err(error) => self.invalid(link.span(), error.kind().to_string()),
        }
        for key in ["output", "inputs"].into_iter().filter(|&key| !table.contains_key(key)) {
            self.invalid(link.span(), format!("this group has no `{key}`"));
        }
        Some(group)
    }

    /// The flag of `spvweld link` that `entry` stands for, unless it is switched off.
    fn flag(&mut self, entry: Entry, command: &clap::Command) -> Option<String> {
        let name = entry.name().replace('_', "-");
        let Some(option) = command.get_arguments().find(|it| it.get_long() == Some(&name)) else {
            let options = command.get_arguments().filter_map(clap::Arg::get_long);
            let known: Vec<&str> = GROUP_KEYS.into_iter().chain(options).collect();
            self.unknown_key(entry, "in a `[[link]]` group", &known);
            return None;
        };
        if !option.get_action().takes_values() {
            let is_on = self.expect(entry, "`true` or `false`", DeValue::as_bool)?;
            return is_on.then(|| format!("--{name}"));
        }
        let value = self.string(entry)?;
        let choices = option.get_possible_values();
        if !choices.is_empty() && !choices.iter().any(|choice| choice.matches(value, false)) {
            let choices: Vec<&str> = choices.iter().map(|choice| choice.get_name()).collect();
            let choices = choices.join("`, `");
            self.invalid(entry.span(), format!("`{name}` is one of `{choices}`, not `{value}`"));
            return None;
        }
        Some(format!("--{name}={value}"))
    }

    /// The flags for a name or a list of names.
    fn names(&mut self, entry: Entry, command: &clap::Command) -> Vec<String> {
        if entry.elements().next().is_none() {
            self.invalid(entry.span(), format!("`{}` is empty", entry.name()));
        }
        entry.elements().filter_map(|name| self.flag(name, command)).collect()
    }

    /// The flags for a table such as `{ 0 = 64 }`, or for a list such as `["0=64"]`.
    fn specializations(&mut self, entry: Entry) -> Vec<String> {
        let texts: Vec<(Span, Option<String>)> = match entry.value.get_ref().as_table() {
            Some(table) => Vec::from_iter(Entry::all(table).map(|it| {
                let value = self.expect(it, "a number or a boolean", scalar_text);
                (it.key.span().into(), value.map(|value| format!("{}={value}", it.name())))
            })),
            None => {
                entry.elements().map(|it| (it.span(), self.string(it).map(Into::into))).collect()
            }
        };
        let mut flags = Vec::new();
        for (span, text) in texts.into_iter().filter_map(|(span, text)| Some((span, text?))) {
            match text.parse::<Specialization>() {
                Ok(_) => flags.push(format!("--specialize={text}")),
                Err(reason) => self.invalid(span, format!("in `specialize`: {reason}")),
            }
        }
        flags
    }

    fn target(&mut self, entry: Entry, settings: &mut Settings) {
        let Some(name) = self.string(entry) else { return };
        self.profiles.extend(profile_path(name, self.folder));
        match load_target(name, self.folder) {
            Ok(target) => {
                self.profiles.extend(target.files.iter().skip(1).cloned());
                settings.target = Some(target);
            }
            Err(error) => self.invalid(entry.span(), format!("in `target`: {error:#}")),
        }
    }

    /// Reads `entry` if it is a key that relaxes a rule, and says whether it is.
    fn relaxation(&mut self, entry: Entry, settings: &mut Settings) -> bool {
        let Some(features) = Relaxations::of_key(&entry.name().replace('_', "-")) else {
            return false;
        };
        if self.expect(entry, "`true` or `false`", DeValue::as_bool) == Some(true) {
            settings.relaxations = settings.relaxations.union(features);
        }
        true
    }

    fn allow(&mut self, entry: Entry, settings: &mut Settings) {
        for element in entry.elements() {
            match self.string(element).map(str::parse) {
                Some(Ok(allowed)) => settings.allow.push(allowed),
                Some(Err(reason)) => self.invalid(element.span(), format!("in `allow`: {reason}")),
                None => {}
            }
        }
    }

    fn inputs(&mut self, entry: Entry, group: &mut Group) {
        if entry.elements().next().is_none() {
            self.invalid(entry.span(), "`inputs` is empty");
        }
        let mut seen = FxHashSet::default();
        for element in entry.elements() {
            let Some(text) = self.string(element) else { continue };
            let found = Pattern::new(text, element.span(), self.folder).and_then(|pattern| {
                Ok(group.searches.push_mut(pattern.search(self.folder)?).files())
            });
            match found {
                Ok(files) if files.is_empty() => {
                    let message = format!("`{text}` in `inputs` matches no file");
                    let help = "paths are relative to the folder of the manifest".to_owned();
                    self.report(codes::manifest::NO_MATCH, element.span(), message).help =
                        Some(help);
                }
                Ok(files) => {
                    group.inputs.extend(files.into_iter().filter(|it| seen.insert(it.clone())))
                }
                Err(error) => self.invalid(element.span(), format!("in `inputs`: {error:#}")),
            }
        }
    }

    /// The path of a file that the group writes.
    fn product(&mut self, entry: Entry, group: &mut Group) -> Option<PathBuf> {
        let text = self.string(entry)?;
        let path = PathBuf::from(text);
        if path.file_name().is_none() || text.ends_with('/') || text == "-" {
            self.invalid(entry.span(), format!("`{}` has to name a file", entry.name()));
            return None;
        }
        group.products.push(Product { path: path.clone(), span: entry.span() });
        Some(path)
    }

    fn string<'a>(&mut self, entry: Entry<'a>) -> Option<&'a str> {
        self.expect(entry, "a string", DeValue::as_str)
    }

    fn expect<'a, T>(
        &mut self,
        entry: Entry<'a>,
        expected: &str,
        read: impl Fn(&'a DeValue<'a>) -> Option<T>,
    ) -> Option<T> {
        let value = read(entry.value.get_ref());
        if value.is_none() {
            let (name, found) = (entry.name(), entry.value.get_ref().type_str());
            self.invalid(entry.span(), format!("`{name}` takes {expected}, not this {found}"));
        }
        value
    }

    fn unknown_key(&mut self, entry: Entry, place: &str, known: &[&str]) {
        let relaxations = Relaxations::keys();
        let help = did_you_mean(
            "",
            entry.name(),
            known.iter().copied().chain(relaxations.iter().map(String::as_str)),
        )
        .unwrap_or_else(|| format!("the keys here are `{}`", known.join("`, `")));
        let message = format!("unknown key `{}` {place}", entry.name());
        self.report(codes::manifest::UNKNOWN_KEY, entry.key.span().into(), message).help =
            Some(help);
    }

    fn invalid(&mut self, span: Span, message: impl Into<String>) {
        self.report(codes::manifest::INVALID, span, message.into());
    }

    fn report(&mut self, code: Code, span: Span, message: String) -> &mut Diagnostic<Span> {
        self.diagnostics.push_mut(Diagnostic::new(code, span, message))
    }
}

/// A value as `--specialize` takes it.
fn scalar_text(value: &DeValue) -> Option<String> {
    match value {
        DeValue::Boolean(value) => Some(value.to_string()),
        DeValue::Integer(number) if number.radix() == 16 => Some(format!("0x{}", number.as_str())),
        DeValue::Integer(number) => {
            i128::from_str_radix(number.as_str(), number.radix()).ok().map(|it| it.to_string())
        }
        DeValue::Float(number) => Some(number.as_str().to_owned()),
        _ => value.as_str().map(str::to_owned),
    }
}
