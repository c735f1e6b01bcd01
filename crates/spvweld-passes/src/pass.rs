//! What a pass is, how its options are written, and how passes chain.

use spvweld_diagnostics::{Diagnostic, did_you_mean};
use spvweld_ir::{Body, verifier};
use spvweld_spec::Target;

pub struct Pass {
    /// mlir-opt's name for it, without dashes.
    pub flag: &'static str,
    pub summary: &'static str,
    pub options: &'static [PassOption],
    pub run: fn(&mut Body, &PassSettings) -> Outcome,
}

/// All that a pass found. If any of it is an error, the body is of no further use.
pub type Outcome = Vec<Diagnostic>;

pub struct PassOption {
    pub name: &'static str,
    pub kind: OptionKind,
}

pub enum OptionKind {
    /// `name`, `name=true` or `name=false`
    Switch,
    Number,
    OneOf(&'static [&'static str]),
}

/// The options that were given to one pass, each already checked against its [`OptionKind`].
#[derive(Clone, Debug, Default)]
pub struct PassSettings {
    values: Vec<(&'static str, String)>,
    /// What `--target` names.
    pub target: Option<Target>,
}

impl PassSettings {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.values.iter().rfind(|(given, _)| *given == name).map(|(_, value)| value.as_str())
    }

    pub fn switch(&self, name: &str) -> Option<bool> {
        self.text(name).and_then(parse_switch)
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.text(name)?.parse().ok()
    }
}

fn parse_switch(text: &str) -> Option<bool> {
    match text {
        "" | "true" | "True" | "TRUE" | "1" => Some(true),
        "false" | "False" | "FALSE" | "0" => Some(false),
        _ => None,
    }
}

/// A pass with its options.
#[derive(Clone)]
pub struct Step {
    pub pass: &'static Pass,
    pub options: PassSettings,
}

impl Pass {
    /// Reads options as mlir-opt takes them: `name=value`, apart by spaces, perhaps in braces.
    pub fn with_options(&'static self, written: &str) -> Result<Step, String> {
        let written = written.trim();
        let inside = written.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        let options = inside.unwrap_or(written).split_whitespace().map(|it| self.option(it));
        Ok(Step {
            pass: self,
            options: PassSettings { values: options.collect::<Result<_, _>>()?, target: None },
        })
    }

    fn option(&self, written: &str) -> Result<(&'static str, String), String> {
        let (name, value) = written.split_once('=').unwrap_or((written, ""));
        let value = value.trim_matches(['\'', '"']);
        let Some(option) = self.options.iter().find(|option| option.name == name) else {
            let hint = hint(name, self.options.iter().map(|option| option.name));
            return Err(format!("`{}` has no option `{name}`{hint}", self.flag));
        };
        let expected = match option.kind {
            OptionKind::Switch if parse_switch(value).is_none() => "`true` or `false`".into(),
            OptionKind::Number if value.parse::<u32>().is_err() => "a number".into(),
            OptionKind::OneOf(cases) if !cases.contains(&value) => {
                format!("one of `{}`", cases.join("`, `"))
            }
            _ => return Ok((option.name, value.to_owned())),
        };
        Err(format!("`{name}` is {expected}, not `{value}`"))
    }
}

/// Reads mlir-opt's `builtin.module(a, spirv.module(b{option=value}))`, with passes from `passes`.
/// Each pass finds its own modules, so the names of the ops around it are passed over.
pub fn parse_pipeline(mut text: &str, passes: &[&'static Pass]) -> Result<Vec<Step>, String> {
    let (mut steps, mut depth) = (Vec::new(), 0usize);
    let unbalanced = || "its brackets do not match".to_owned();
    while !text.is_empty() {
        let (name, rest) = text.split_at(text.find([',', '(', ')', '{']).unwrap_or(text.len()));
        let options_end = match rest.starts_with('{') {
            true => rest.find('}').ok_or_else(unbalanced)? + 1,
            false => 0,
        };
        let (name, (options, rest)) = (name.trim(), rest.split_at(options_end));
        if rest.starts_with('(') {
            depth += 1;
        } else if !name.is_empty() {
            let pass = passes.iter().find(|pass| pass.flag == name).ok_or_else(|| {
                format!("there is no pass `{name}`{}", hint(name, passes.iter().map(|it| it.flag)))
            })?;
            steps.push(pass.with_options(options)?);
        }
        if rest.starts_with(')') {
            depth = depth.checked_sub(1).ok_or_else(unbalanced)?;
        }
        text = rest.strip_prefix([',', '(', ')']).unwrap_or(rest);
    }
    if depth == 0 { Ok(steps) } else { Err(unbalanced()) }
}

fn hint<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    did_you_mean("", name, known).map(|hint| format!("; {hint}")).unwrap_or_default()
}

/// Runs `steps` on a verified `body`, and stops after the first that gives an error. What each
/// leaves is verified, so that the next can trust it. For the last, the caller has to call
/// [`Step::verify_result`], which it can do while it prints.
pub fn run_pipeline(body: &mut Body, steps: &[Step]) -> Outcome {
    let mut found = Vec::new();
    let has_failed = |found: &Outcome| found.iter().any(Diagnostic::is_error);
    for (index, step) in steps.iter().enumerate() {
        found.extend((step.pass.run)(body, &step.options));
        if !has_failed(&found) && index + 1 < steps.len() {
            found.extend(step.verify_result(body));
        }
        if has_failed(&found) {
            break;
        }
    }
    found
}

impl Step {
    /// What is wrong with `body`, as this step left it.
    pub fn verify_result(&self, body: &Body) -> Outcome {
        let mut found = verifier::verify_file(body);
        for problem in &mut found {
            problem.message = format!("after `--{}`, {}", self.pass.flag, problem.message);
        }
        found
    }
}
