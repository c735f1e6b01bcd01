macro_rules! syntax_kinds {
    ($($(#[$doc:meta])* $kind:ident $description:literal,)*) => {
        /// The kinds of tokens, then of nodes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum SyntaxKind {
            $($(#[$doc])* $kind,)*
        }

        impl SyntaxKind {
            pub(crate) const ALL: &[SyntaxKind] = &[$(SyntaxKind::$kind),*];

            /// How a message names it.
            pub fn description(self) -> &'static str {
                match self {
                    $(SyntaxKind::$kind => $description,)*
                }
            }
        }
    };
}

syntax_kinds! {
    Whitespace "white space",
    Comment "a comment",
    /// `spirv.IAdd`, `i32`, `Logical`
    Word "a name",
    /// `%x`
    ValueName "a value",
    /// `^bb0`
    BlockName "a block",
    /// `@f`, `@"f"`
    SymbolName "a symbol",
    /// `#spirv.vce`, `#alias`, the `#1` of `%x#1`
    HashName "an attribute",
    /// `!spirv.ptr`, `!alias`
    BangName "a type",
    Integer "an integer",
    Float "a floating-point number",
    String "a string",
    Arrow "`->`",
    Bar "`|`",
    Colon "`:`",
    Comma "`,`",
    Ellipsis "`...`",
    Equal "`=`",
    Minus "`-`",
    Plus "`+`",
    Question "`?`",
    Slash "`/`",
    Star "`*`",
    LeftAngle "`<`",
    RightAngle "`>`",
    LeftBrace "`{`",
    RightBrace "`}`",
    LeftParen "`(`",
    RightParen "`)`",
    LeftSquare "`[`",
    RightSquare "`]`",
    MetadataStart "`{-#`",
    MetadataEnd "`#-}`",
    /// Stands in a skeleton for a function that was cut out.
    Hole "a control character",
    /// A string that its line does not close, or that has a bad escape.
    BadString "a malformed string",
    /// A character that starts no token.
    Stray "a stray character",
    End "the end of the input",

    Root "a file",
    Op "an op",
    /// An op whose syntax is not known or not followed.
    OpaqueOp "an op",
    Region "a region",
    /// `^bb0(%x: i32):`
    BlockHeader "a block label",
    TypeSpelling "a type",
    AttributeValue "an attribute",
    Dictionary "an attribute dictionary",
    Location "a location",
    /// The `<...>` of a foreign type or attribute, where even white space may matter.
    Verbatim "foreign text",
    AliasDefinition "an alias",
    /// `{-# ... #-}`
    Metadata "file metadata",
}

impl SyntaxKind {
    pub fn is_trivia(self) -> bool {
        matches!(self, SyntaxKind::Whitespace | SyntaxKind::Comment)
    }
}
