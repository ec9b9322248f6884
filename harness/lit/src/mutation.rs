//! Damaged copies of an input, for the tests that feed them to a parser.

/// `quick` copies of `original`, times `WAVELIT_TEST_SCALE`. They are the same on every run.
pub(crate) fn damage(original: &[u8], quick: u64) -> impl Iterator<Item = Vec<u8>> {
    let scale = std::env::var("WAVELIT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    (0..quick * scale).map(|seed| {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), original.to_vec());
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=bytes.len());
            let end = bytes.len().min(start + random.usize(..12));
            let from = random.usize(..original.len());
            let piece = &original[from..original.len().min(from + random.usize(1..20))];
            match random.u8(..6) {
                0 => bytes.truncate(start),
                1 => drop(bytes.drain(start..end)),
                2 => bytes.insert(start, random.u8(..)),
                3 => drop(bytes.splice(start..start, "é".bytes())),
                4 => drop(bytes.splice(start..start, piece.repeat(random.usize(..300)))),
                _ => drop(bytes.splice(start..end, piece.iter().copied())),
            }
        }
        bytes
    })
}
