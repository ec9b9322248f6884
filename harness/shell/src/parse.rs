//! The grammar of a line: pipelines joined by `;`, `&&` and `||`, all of equal precedence.

use crate::lex::{Lexer, SyntaxError, Token, Word};

#[derive(Debug, Default)]
pub(crate) struct Line<'a> {
    pub pipelines: Vec<Pipeline<'a>>,
    /// Whether bash would find the same words and operators.
    pub same_in_bash: bool,
}

#[derive(Debug)]
pub(crate) struct Pipeline<'a> {
    pub condition: Condition,
    /// Never empty.
    pub commands: Vec<Command<'a>>,
}

/// When a pipeline runs, given the status of what came before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Always,
    AfterSuccess,
    AfterFailure,
}

#[derive(Debug)]
pub(crate) struct Command<'a> {
    /// Never empty.
    pub words: Vec<Word<'a>>,
    pub redirects: Vec<Redirect<'a>>,
}

#[derive(Debug)]
pub(crate) struct Redirect<'a> {
    pub descriptor: Option<u32>,
    pub operator: &'static str,
    pub target: Word<'a>,
}

/// Parses a line, or says what is wrong with it. A blank line has no pipelines.
pub(crate) fn parse(line: &str) -> Result<Line<'_>, SyntaxError> {
    let mut lexer = Lexer::new(line);
    let mut pipelines = Vec::new();
    let mut pipeline = Pipeline { condition: Condition::Always, commands: Vec::new() };
    let mut separator = None;
    loop {
        let first = match (lexer.next_token()?, separator) {
            (None, None) => break,
            (None, Some(separator)) => return Err(SyntaxError::NothingAfter(separator)),
            (Some(Token::Word(word)), _) if word.text.is_empty() => {
                return Err(SyntaxError::EmptyName);
            }
            (Some(Token::Word(word)), _) => word,
            (Some(Token::Separator(operator) | Token::Redirect(_, operator)), _) => {
                return Err(SyntaxError::NothingBefore(operator));
            }
        };
        let mut command = Command { words: vec![first], redirects: Vec::new() };
        separator = parse_arguments(&mut lexer, &mut command)?;
        pipeline.commands.push(command);
        let condition = match separator {
            Some("|") => continue,
            Some("&") => return Err(SyntaxError::Background),
            Some("&&") => Condition::AfterSuccess,
            Some("||") => Condition::AfterFailure,
            _ => Condition::Always,
        };
        pipelines.push(pipeline);
        pipeline = Pipeline { condition, commands: Vec::new() };
    }
    Ok(Line { pipelines, same_in_bash: lexer.same_in_bash })
}

/// Completes a command, and returns the separator that ends it.
fn parse_arguments<'a>(
    lexer: &mut Lexer<'a>,
    command: &mut Command<'a>,
) -> Result<Option<&'static str>, SyntaxError> {
    while let Some(token) = lexer.next_token()? {
        match token {
            Token::Word(word) => command.words.push(word),
            Token::Separator(separator) => return Ok(Some(separator)),
            Token::Redirect(descriptor, operator) => match lexer.next_token()? {
                Some(Token::Word(target)) if !target.text.is_empty() => {
                    command.redirects.push(Redirect { descriptor, operator, target });
                }
                _ => return Err(SyntaxError::NoFile(operator)),
            },
        }
    }
    Ok(None)
}
