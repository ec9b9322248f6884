//! Splits a line into words and operators, as lit's internal shell does.
//!
//! That shell knows quotes and backslashes, but no variables, comments or subshells. The lexer
//! also notes whether bash would have split the line in the same way.

use std::borrow::Cow;

/// A word, without its quotes. Protected bytes are still stand-ins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Word<'a> {
    pub text: Cow<'a, str>,
    /// Whether it has a `*` or `?` outside quotes.
    pub is_glob: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Word(Word<'a>),
    /// One of `;`, `&`, `&&`, `|` and `||`.
    Separator(&'static str),
    /// A redirection's operator, and the descriptor written before it.
    Redirect(Option<u32>, &'static str),
}

/// Why a line cannot be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SyntaxError {
    #[error("nothing follows a backslash")]
    LoneBackslash,
    #[error("a quote is not closed")]
    OpenQuote,
    #[error("'{0}' has wildcards both inside and outside quotes")]
    MixedWildcards(String),
    #[error("no command before '{0}'")]
    NothingBefore(&'static str),
    #[error("no command after '{0}'")]
    NothingAfter(&'static str),
    #[error("no file name after '{0}'")]
    NoFile(&'static str),
    #[error("a command's name is empty")]
    EmptyName,
    #[error("lit's internal shell has no background jobs ('&')")]
    Background,
}

const SEPARATORS: [&str; 5] = ["&&", "||", "&", "|", ";"];
const REDIRECTS: [&str; 6] = ["&>", ">&", ">>", "<&", ">", "<"];

pub(crate) struct Lexer<'a> {
    rest: &'a str,
    /// Whether bash would have read everything so far in the same way.
    pub same_in_bash: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line, same_in_bash: true }
    }

    pub fn next_token(&mut self) -> Result<Option<Token<'a>>, SyntaxError> {
        let text = self.rest.trim_start_matches(is_blank);
        let blanks = &self.rest[..self.rest.len() - text.len()];
        self.same_in_bash &= blanks.bytes().all(|byte| matches!(byte, b' ' | b'\t'));
        self.rest = text;
        let Some(first) = text.chars().next() else { return Ok(None) };
        if is_operator(first) {
            return Ok(Some(match self.take_any(&REDIRECTS) {
                Some(operator) => Token::Redirect(None, operator),
                None => Token::Separator(self.take_any(&SEPARATORS).expect("an operator is next")),
            }));
        }
        let word = self.word()?;
        if self.rest.starts_with(['<', '>'])
            && word.text.bytes().all(|byte| byte.is_ascii_digit())
            && let Ok(descriptor) = word.text.parse()
        {
            // Lit takes even a quoted number for a descriptor.
            self.same_in_bash &= matches!(word.text, Cow::Borrowed(_));
            let operator = self.take_any(&REDIRECTS).expect("a redirection is next");
            return Ok(Some(Token::Redirect(Some(descriptor), operator)));
        }
        Ok(Some(Token::Word(word)))
    }

    fn take_any(&mut self, operators: &[&'static str]) -> Option<&'static str> {
        let operator = operators.iter().find(|operator| self.rest.starts_with(**operator))?;
        self.rest = &self.rest[operator.len()..];
        Some(operator)
    }

    fn take_char(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let character = characters.next();
        self.rest = characters.as_str();
        character
    }

    fn word(&mut self) -> Result<Word<'a>, SyntaxError> {
        self.same_in_bash &= !self.rest.starts_with(['#', '\\']);
        let mut word = Word { text: Cow::Borrowed(""), is_glob: false };
        // Lit keeps a backslash that begins a word, and lets it escape nothing.
        if let Some(rest) = self.rest.strip_prefix('\\') {
            (word.text, self.rest) = (Cow::Borrowed("\\"), rest);
        }
        let mut has_quoted_wildcard = false;
        loop {
            let bare = self.bare_text(&mut word.is_glob);
            match &mut word.text {
                Cow::Borrowed("") => word.text = Cow::Borrowed(bare),
                text => text.to_mut().push_str(bare),
            }
            if !self.rest.starts_with(['\'', '"', '\\']) {
                break;
            }
            let text = word.text.to_mut();
            match self.take_char() {
                Some('\\') => {
                    self.same_in_bash &= !self.rest.starts_with('\n');
                    text.push(self.take_char().ok_or(SyntaxError::LoneBackslash)?);
                }
                quote => {
                    let start = text.len();
                    self.quoted(quote, text)?;
                    has_quoted_wildcard |= text[start..].contains(['*', '?']);
                }
            }
        }
        if word.is_glob && has_quoted_wildcard {
            return Err(SyntaxError::MixedWildcards(word.text.into()));
        }
        Ok(word)
    }

    /// Takes text up to a quote, a backslash or the end of the word.
    fn bare_text(&mut self, is_glob: &mut bool) -> &'a str {
        let end = self.rest.find(|character| {
            match character {
                // There it separates folders, and escapes nothing outside quotes.
                '\\' if cfg!(windows) => self.same_in_bash = false,
                '\'' | '"' | '\\' => return true,
                '*' | '?' => (*is_glob, self.same_in_bash) = (true, false),
                '$' | '`' | '(' | ')' | '{' | '}' | '[' | '~' => self.same_in_bash = false,
                _ => {}
            }
            is_operator(character) || is_blank(character)
        });
        let (bare, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        bare
    }

    /// Takes the rest of a quoted string.
    fn quoted(&mut self, quote: Option<char>, text: &mut String) -> Result<(), SyntaxError> {
        let is_double = quote == Some('"');
        while let Some(character) = self.take_char() {
            match character {
                _ if Some(character) == quote => return Ok(()),
                '\\' if is_double && self.rest.starts_with(['"', '\\', '$']) => {
                    text.extend(self.take_char());
                }
                _ => {
                    self.same_in_bash &= !(is_double && matches!(character, '$' | '`' | '\n'));
                    text.push(character);
                }
            }
        }
        Err(SyntaxError::OpenQuote)
    }
}

fn is_operator(character: char) -> bool {
    matches!(character, '|' | '&' | ';' | '<' | '>')
}

/// Python's idea of white space.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}
