//! The constraint strings of inline assembly, such as `=&s,v,~{vcc}`.

/// What a constraint stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Output,
    Input,
    Clobber,
    Label,
}

/// One comma-separated part of a constraint string.
#[derive(Clone, Copy, Debug)]
pub struct Constraint<'a> {
    pub role: Role,
    /// The operand is a pointer to the value.
    pub is_indirect: bool,
    codes: &'a [u8],
}

impl<'a> Constraint<'a> {
    /// Each part, or `None` for one that is malformed.
    pub fn each(text: &'a [u8]) -> impl Iterator<Item = Option<Self>> + Clone {
        text.split(|&byte| byte == b',').filter(move |_| !text.is_empty()).map(Self::parse)
    }

    fn parse(text: &'a [u8]) -> Option<Self> {
        let (role, rest) = match text {
            [b'=', rest @ ..] => (Role::Output, rest),
            [b'~', rest @ ..] if rest.starts_with(b"{") => (Role::Clobber, rest),
            [b'~', ..] => return None,
            [b'!', rest @ ..] => (Role::Label, rest),
            _ => (Role::Input, text),
        };
        let (is_indirect, rest) =
            rest.strip_prefix(b"*").map_or((false, rest), |rest| (true, rest));
        let modifiers = rest.iter().take_while(|byte| b"&%".contains(byte)).count();
        let (modifiers, codes) = rest.split_at(modifiers);
        let constraint = Self { role, is_indirect, codes };
        let is_valid = !matches!(codes, [] | [b'*' | b'#', ..])
            && matches!(modifiers, [] | [_] | b"&%" | b"%&")
            && (role == Role::Output || !modifiers.contains(&b'&'))
            && (role == Role::Input || !constraint.codes().any(|code| code[0].is_ascii_digit()))
            && constraint.codes().all(|code| !code.starts_with(b"{") || code.ends_with(b"}"));
        is_valid.then_some(constraint)
    }

    pub fn is_direct_output(&self) -> bool {
        self.role == Role::Output && !self.is_indirect
    }

    pub fn has_alternatives(&self) -> bool {
        self.codes.contains(&b'|')
    }

    /// The choices that it offers: `s`, `{v0}`, `^VA`, or `|` between alternatives.
    pub fn codes(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let mut rest = self.codes;
        std::iter::from_fn(move || {
            let length = match rest.first()? {
                b'{' => memchr::memchr(b'}', rest).map_or(rest.len(), |close| close + 1),
                b'^' => rest.len().min(3),
                b'0'..=b'9' => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
                _ => 1,
            };
            rest.split_off(..length)
        })
    }
}
