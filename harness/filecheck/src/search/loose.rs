//! Searches for a pattern although some of its variables have no value.

use std::sync::atomic::Ordering;

use super::{Search, Searcher};
use crate::check_file::DirectiveId;
use crate::limits::Stop;
use crate::regex::compile_whole;
use crate::source::Span;
use crate::variables::Values;

impl Searcher<'_> {
    /// As [`Self::find`], but a substitution with no value stands for any text on one line.
    pub fn find_loosely(
        &mut self,
        id: DirectiveId,
        range: Span,
        values: &Values,
    ) -> Result<Search, Stop> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err(Stop::Cancelled);
        }
        self.bindings.clear();
        self.reusable = None;
        let pattern = self.checks.pattern(id);
        let regex = pattern.regex_around(Some((values, self.input)), b".*");
        let groups = pattern.pieces.iter().filter_map(|piece| Some(piece.definition()?.1));
        if compile_whole(&regex, groups, self.checks.options.flavour(), &mut self.program).is_err()
        {
            return Ok(Search::NotFound);
        }
        let Some(found) = self.run_program(range)? else { return Ok(Search::NotFound) };
        self.collect_bindings(pattern, range.start)?;
        Ok(Search::Found(found))
    }
}
