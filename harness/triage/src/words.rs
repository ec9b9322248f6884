//! Phrases that findings and reports share.

/// A list of lines is cut after this many.
const LONGEST_LIST: usize = 12;

/// `line 4`, or `lines 4, 7, 9`.
pub fn lines(numbers: impl ExactSizeIterator<Item = usize>) -> String {
    let total = numbers.len();
    let listed: Vec<_> = numbers.take(LONGEST_LIST).map(|number| number.to_string()).collect();
    let more = if total > LONGEST_LIST {
        format!(" and {} more", total - LONGEST_LIST)
    } else {
        String::new()
    };
    format!("line{} {}{more}", if total == 1 { "" } else { "s" }, listed.join(", "))
}
