//! What happened to many tests, on one screen.

use wavelit_triage::causes::{Change, Group, Summary};

use super::show::{Page, marked, place};
use crate::run::palette::{BAD, FAINT, GOOD, NOTABLE, STRONG, count, paint, visible};

/// How many causes get an example, and how many more a line.
const WITH_EXAMPLE: usize = 6;
const WITHOUT_EXAMPLE: usize = 6;
/// How many tests are listed as worth reading.
const MOST_TESTS: usize = 16;
/// How many bytes of a cause's title are shown beside a test.
const LONGEST_TITLE: usize = 100;

impl Page {
    /// The largest causes, and the tests that they leave unexplained, in at most 56 lines.
    pub fn overview<'a>(
        &mut self,
        summary: &Summary,
        name: &dyn Fn(usize) -> String,
        changes: &dyn Fn(usize) -> Vec<&'a Change>,
    ) {
        let common = summary.common();
        if !common.is_empty() {
            self.line(paint(STRONG, "Common causes"));
            let (first, rest) = common.split_at(common.len().min(WITH_EXAMPLE));
            first.iter().for_each(|group| self.cause_with_example(group));
            rest.iter().take(WITHOUT_EXAMPLE).for_each(|group| self.cause(group));
            if rest.len() > WITHOUT_EXAMPLE {
                self.line(format_args!("  and {} more", rest.len() - WITHOUT_EXAMPLE));
            }
            let (whole, part) =
                (count(summary.explained.len(), "test"), summary.partly_explained.len());
            self.line(format_args!(
                "Together they explain {whole} entirely, and {part} in part.\n"
            ));
        }
        let (indices, mut room) = (summary.indices(), MOST_TESTS);
        let is_own = |change: &&Change| !summary.groups[indices[&change.shape]].is_common();
        for (heading, tests) in [
            ("No common cause explains", &summary.unexplained),
            ("More than the common causes is wrong in", &summary.partly_explained),
        ] {
            if tests.is_empty() || room == 0 {
                continue;
            }
            self.line(paint(STRONG, format_args!("{heading} {}", count(tests.len(), "test"))));
            let own = |&test: &usize| (test, changes(test).into_iter().filter(is_own).collect());
            let mut own: Vec<(_, Vec<_>)> = tests.iter().map(own).collect();
            // A tool that failed comes before an output that changed.
            own.sort_by_key(|(_, changes)| {
                !changes.iter().any(|change| change.is_failed_command())
            });
            for (test, changes) in own.iter().take(room) {
                self.test(&name(*test), changes);
            }
            if tests.len() > room {
                self.line(format_args!("  and {} more", tests.len() - room));
            }
            room = room.saturating_sub(tests.len());
            self.line("");
        }
    }

    /// The first `most` causes, common or not, each with an example.
    pub fn causes(&mut self, summary: &Summary, most: usize) {
        summary.groups.iter().take(most).for_each(|group| self.cause_with_example(group));
        if summary.groups.len() > most {
            self.line(format_args!("  and {} more", summary.groups.len() - most));
        }
    }

    fn cause(&mut self, Group { shape, tests, lines, explains, .. }: &Group) {
        let alone =
            if *explains > 0 { format!("; the only change in {explains}") } else { String::new() };
        self.line(format_args!(
            "  {} {}: {}, {}{alone}",
            paint(FAINT, shape.id()),
            paint(NOTABLE, visible(&shape.to_string())),
            count(tests.len(), "test"),
            count(*lines, "line"),
        ));
    }

    fn cause_with_example(&mut self, group: &Group) {
        self.cause(group);
        let Change { file, line, old, new, diff, .. } = &group.example;
        self.line(format_args!("         {}", place(file, *line)));
        for (sign, excerpt, style) in [('-', old, BAD), ('+', new, GOOD)] {
            let sign = if diff.is_empty() { sign } else { ' ' };
            if !excerpt.text.trim().is_empty() {
                self.line(format_args!(
                    "         {} {}",
                    paint(style, sign),
                    marked(excerpt, style).0
                ));
            }
        }
    }

    /// A test, and the first of its changes.
    fn test(&mut self, name: &str, changes: &[&Change]) {
        let first = changes.iter().find(|change| change.is_failed_command()).or(changes.first());
        let Some(first) = first else { return };
        let title = visible(&first.shape.to_string()).into_owned();
        let end = title.floor_char_boundary(LONGEST_TITLE);
        let dots = if end < title.len() { "..." } else { "" };
        let more = changes.iter().map(|change| 1 + change.repeats).sum::<usize>() - 1;
        let more = if more > 0 { format!(" (and {more} more)") } else { String::new() };
        self.line(format_args!("  {name}: {}{dots}{}", &title[..end], paint(FAINT, more)));
    }
}
