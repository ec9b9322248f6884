//! Delta debugging: shrinks a list for as long as something stays true of it.

/// Drops ever smaller runs of `items`, until no single one can go without `holds` turning false.
///
/// `holds` must be true of the whole list, and is given lists in their original order.
pub fn minimize<T: Clone>(mut items: Vec<T>, mut holds: impl FnMut(&[T]) -> bool) -> Vec<T> {
    let mut size = items.len();
    while size > 0 {
        let (mut start, before) = (0, items.len());
        while start < items.len() {
            let end = items.len().min(start + size);
            let rest = [&items[..start], &items[end..]].concat();
            if holds(&rest) {
                items = rest;
            } else {
                start = end;
            }
        }
        // Dropping one item can free another that was needed only by it.
        size = if size == 1 && items.len() < before { 1 } else { size / 2 };
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_just_the_needed_items_in_few_trials() {
        let mut trials = 0;
        let kept = minimize((0..1000).collect(), |items| {
            trials += 1;
            items.contains(&17) && items.contains(&801)
        });
        assert_eq!(kept, [17, 801]);
        assert!(trials < 80, "{trials} trials");
    }

    #[test]
    fn drops_an_item_that_only_a_dropped_one_needed() {
        let needs =
            |items: &[u8]| items.contains(&0) && (items.contains(&1) || !items.contains(&2));
        assert_eq!(minimize(vec![1, 0, 2], needs), [0]);
    }
}
