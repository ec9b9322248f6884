//! Reads LLVM's printed analysis, for comparing two of them.

/// The text, with the lists that LLVM prints in the order of pointer hashes sorted.
pub fn in_fixed_order(listing: &str) -> String {
    let mut fixed = String::new();
    let mut rest = listing;
    while !rest.is_empty() {
        let (line, after) =
            rest.split_at(rest.find('\n').map_or(rest.len(), |newline| newline + 1));
        fixed += line;
        let mut entries: Vec<_> = match line {
            "DIVERGENT ARGUMENTS:\n" => {
                after.split_inclusive('\n').take_while(|line| line.starts_with("  ")).collect()
            }
            "TEMPORAL DIVERGENCE LIST:\n" => after
                .split_inclusive("\n\n")
                .take_while(|record| record.starts_with("Value "))
                .collect(),
            _ if line.starts_with("CYCLES ") => {
                after.split_inclusive('\n').take_while(|line| line.starts_with("  ")).collect()
            }
            _ => Vec::new(),
        };
        rest = &after[entries.iter().map(|entry| entry.len()).sum()..];
        entries.sort_unstable();
        fixed.extend(entries);
    }
    fixed
}

/// The listing of each function, header included.
pub fn functions(listing: &str) -> Vec<&str> {
    let headers = listing.match_indices("UniformityInfo for function");
    let starts: Vec<_> =
        headers.map(|(at, _)| listing[..at].rfind('\n').map_or(0, |newline| newline + 1)).collect();
    let ends = starts.iter().skip(1).copied().chain([listing.len()]);
    starts.iter().zip(ends).map(|(&start, end)| &listing[start..end]).collect()
}

/// The names of the divergent arguments and results in a listing, without `%`.
pub fn divergent_names(listing: &str) -> Vec<&str> {
    let entries = listing.lines().filter_map(|line| line.strip_prefix("  DIVERGENT: "));
    let definitions = entries.filter(|entry| !entry.starts_with("  ") || entry.starts_with("  %"));
    definitions.filter_map(|entry| entry.split_once('%')?.1.split([' ', ':']).next()).collect()
}

/// The first line on which our text differs from LLVM's.
pub fn first_difference(theirs: &str, ours: &str) -> Option<String> {
    let same = theirs.lines().zip(ours.lines()).take_while(|(real, own)| real == own).count();
    let [real, own] = [theirs, ours].map(|text| text.lines().nth(same));
    (theirs != ours).then(|| format!("{own:?}, not {real:?}"))
}

/// Asserts that exactly the files that are known to differ from LLVM do so.
#[track_caller]
pub fn assert_only_known(found: Vec<(String, String)>, known: &[(&str, &str)]) {
    let is_known = |file: &str| known.iter().any(|(name, _)| *name == file);
    let new: Vec<_> = found.iter().filter(|(file, _)| !is_known(file)).collect();
    let gone: Vec<_> =
        known.iter().filter(|(name, _)| found.iter().all(|it| it.0 != *name)).collect();
    assert!(
        new.is_empty() && gone.is_empty(),
        "new differences: {new:#?}\nno longer so: {gone:#?}"
    );
}
