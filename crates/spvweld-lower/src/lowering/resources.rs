//! The strings in a file's `{-# ... #-}`, which hold the elements of `dense_resource` constants.

use spvweld_syntax::SyntaxKind;
use spvweld_syntax::lexer::next_token;

use super::Lowering;

impl Lowering<'_> {
    pub(crate) fn resource(&self, name: &str) -> Option<&str> {
        let all =
            || self.body().metadata.iter().flat_map(|section| keyed_strings(section)).collect();
        self.resources.get_or_init(all).get(name).map(String::as_str)
    }
}

/// Each `key: "string"` in `text`.
fn keyed_strings(text: &str) -> Vec<(String, String)> {
    let tokens =
        std::iter::successors(Some(next_token(text, 0)), |it| Some(next_token(text, it.span.end)));
    let tokens: Vec<_> = tokens.take_while(|it| it.kind != SyntaxKind::End).collect();
    let entries = tokens.windows(3).filter(|it| it[2].kind == SyntaxKind::String);
    entries.map(|it| (it[0].text(text).into(), it[2].text(text).trim_matches('"').into())).collect()
}
