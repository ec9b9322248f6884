//! DWARF's names, and the shape of a `!DIExpression`.

use super::table::Table;

const NAMES: Table = Table(include_str!("../../../data/ir/dwarf.tsv"));

/// The number that a name such as `DW_TAG_member` stands for.
pub fn code_of(name: &[u8]) -> Option<u64> {
    NAMES.find(name)?.1.parse().ok()
}

/// The name with this prefix that stands for a number.
pub fn name_of(prefix: &str, code: u64) -> Option<&'static str> {
    let is_wanted =
        |(name, number): &(&str, &str)| name.starts_with(prefix) && number.parse() == Ok(code);
    NAMES.rows().find(is_wanted).map(|(name, _)| name)
}

/// How many arguments follow an operation in an expression.
pub fn argument_count(operation: &[u8]) -> usize {
    match operation.strip_prefix(b"DW_OP_").unwrap_or_default() {
        b"LLVM_convert"
        | b"LLVM_fragment"
        | b"LLVM_extract_bits_sext"
        | b"LLVM_extract_bits_zext"
        | b"bregx" => 2,
        b"constu"
        | b"consts"
        | b"deref_size"
        | b"plus_uconst"
        | b"LLVM_tag_offset"
        | b"LLVM_entry_value"
        | b"LLVM_arg"
        | b"regx"
        | [b'b', b'r', b'e', b'g', ..] => 1,
        _ => 0,
    }
}
