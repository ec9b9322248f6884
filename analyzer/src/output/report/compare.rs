//! Where two sets of rules disagree about one function, and which rule is to blame.

use rustc_hash::FxHashMap;

use super::{Item, ItemKind, ReasonKind, Report};

/// An item on which an LLVM release and sound rules disagree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// Its index in the sound report.
    pub item: usize,
    /// LLVM's verdict. The sound one is the opposite.
    pub llvm_says_divergent: bool,
    /// The item where the two first part, on the way from a source of divergence to this one.
    pub origin: usize,
    /// The rule that parts them there.
    pub rule: String,
}

impl Report {
    /// Compares this sound report with a release's report on the same function of the same text.
    pub fn differences_from(&self, llvm: &Self) -> Vec<Difference> {
        let (ours, theirs) = (Side::new(self, llvm), Side::new(llvm, self));
        let (our_origins, their_origins) = (ours.origins(), theirs.origins());
        let difference = |item: usize| {
            let twin = ours.twins[item]?;
            if let Some(origin) = our_origins[item] {
                let rule = missed_by_llvm(&self.items[origin], ours.twin(origin));
                return Some(Difference { item, llvm_says_divergent: false, origin, rule });
            }
            let origin = their_origins[twin]?;
            let rule = invented_by_llvm(&llvm.items[origin], theirs.twin(origin));
            let origin = theirs.twins[origin].unwrap_or(item);
            Some(Difference { item, llvm_says_divergent: true, origin, rule })
        };
        (0..self.items.len()).filter_map(difference).collect()
    }
}

fn missed_by_llvm(ours: &Item, theirs: Option<&Item>) -> String {
    let reason = ours.divergence.as_ref();
    let because = reason.map_or("", |reason| &reason.explanation);
    match (
        theirs.and_then(|item| item.uniform_rule),
        reason.and_then(|reason| reason.missed_by_llvm),
    ) {
        (Some(rule), _) => format!("LLVM keeps it uniform because {rule}, but {because}"),
        (None, Some(hole)) => hole.to_owned(),
        (None, None) if reason.is_some_and(|reason| reason.kind == ReasonKind::Source) => {
            format!("LLVM does not count it as a source, but {because}")
        }
        (None, None) => format!("LLVM misses that {because}"),
    }
}

fn invented_by_llvm(theirs: &Item, ours: Option<&Item>) -> String {
    let reason = theirs.divergence.as_ref();
    let because = reason.map_or("", |reason| &reason.explanation);
    let is_temporal = reason.is_some_and(|reason| reason.kind == ReasonKind::CycleExit);
    let invariant = is_temporal.then_some("every iteration gives the same value");
    match ours.and_then(|item| item.uniform_rule).or(invariant) {
        Some(rule) => format!("LLVM calls it divergent because {because}, but {rule}"),
        None => format!("LLVM calls it divergent because {because}"),
    }
}

/// One report, with each item's twin in the other.
struct Side<'a> {
    report: &'a Report,
    other: &'a Report,
    twins: Vec<Option<usize>>,
}

impl<'a> Side<'a> {
    /// Releases upgrade old calls differently, so items are paired by position, not by index.
    /// Of several at one position the last gives the result, so they pair from the end.
    fn new(report: &'a Report, other: &'a Report) -> Self {
        let key = |item: &Item| (item.position, item.kind == ItemKind::Argument);
        let mut unpaired = FxHashMap::<_, Vec<usize>>::default();
        for (index, item) in other.items.iter().enumerate() {
            unpaired.entry(key(item)).or_default().push(index);
        }
        let mut twins: Vec<_> =
            report.items.iter().rev().map(|item| unpaired.get_mut(&key(item))?.pop()).collect();
        twins.reverse();
        Self { report, other, twins }
    }

    fn twin(&self, item: usize) -> Option<&'a Item> {
        self.twins[item].map(|twin| &self.other.items[twin])
    }

    /// For each item that only this side calls divergent, the first of the run of such items
    /// that ends its chain.
    fn origins(&self) -> Vec<Option<usize>> {
        let items = &self.report.items;
        let is_disputed = |item: usize| {
            items[item].divergence.is_some()
                && self.twin(item).is_none_or(|twin| twin.divergence.is_none())
        };
        let earlier =
            |item: usize| items[item].divergence.as_ref()?.from.filter(|&from| is_disputed(from));
        let mut origins = vec![None; items.len()];
        for item in (0..items.len()).filter(|&item| is_disputed(item)) {
            let unknown = |&item: &usize| earlier(item).filter(|_| origins[item].is_none());
            let run: Vec<_> = std::iter::successors(Some(item), unknown).collect();
            let origin = run.last().map(|&first| origins[first].unwrap_or(first));
            for member in run {
                origins[member] = origin;
            }
        }
        origins
    }
}
