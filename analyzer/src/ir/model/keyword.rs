//! Enums whose variants are spelt as keywords.

/// A closed set of keywords.
pub trait Keyword: Copy {
    fn parse(word: &[u8]) -> Option<Self>;
    fn text(self) -> &'static [u8];
}

/// Declares a [`Keyword`] enum, ordered as written.
macro_rules! keywords {
    ($(#[$doc:meta])* pub enum $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($variant,)* }

        impl $crate::ir::model::keyword::Keyword for $name {
            fn parse(word: &[u8]) -> Option<Self> {
                match word {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn text(self) -> &'static [u8] {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::ir::model::keyword::Keyword::text(*self).escape_ascii().fmt(formatter)
            }
        }
    };
}
pub(in crate::ir) use keywords;
