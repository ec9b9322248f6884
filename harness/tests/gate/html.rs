//! The page, as text and in a browser.

use std::process::Command;

use super::{FAILS, PASSES, Project, hostile_test};
use crate::support::{self, Finish};

fn project_with_page() -> Project {
    let tests = [
        ("a-known.test", FAILS),
        ("fixed.test", FAILS),
        ("gone.test", PASSES),
        ("kept.test", PASSES),
    ];
    let project = Project::recorded(&tests);
    project.write("z-new.test", FAILS);
    project.write("z<i>hostile.test", &hostile_test());
    project.write("fixed.test", PASSES);
    project.remove("gone.test");
    project.gate("--html page.html").exits(1);
    project
}

#[cfg_attr(windows, ignore = "needs Unix's file names")]
#[test]
fn regressions_come_first_with_their_checks_beside_the_output() {
    let page = project_with_page().read("page.html");
    let parts = [
        "<h1 class=bad>Gate failed: 2 regressions",
        "<h2>New failures",
        "z-new.test",
        "<tr><th>2<td>CHECK: one<tr class=marked><th>3<td>CHECK-NEXT: three",
        "<figure class=output>",
        "<td>two",
        "<h2>Fixed",
        "<h2>Known failures",
        "a-known.test",
        "<h2>Deleted",
        "<h2>Slowest tests",
        "kept.test",
        "<h2>Other tests",
    ];
    parts.iter().fold(page.as_str(), |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("{part}: {page}")).1
    });
    assert!(
        !["http:", "https:", "<link", "<img", "url("]
            .iter()
            .any(|reference| page.contains(reference))
    );
}

#[test]
fn a_browser_filters_the_page_and_runs_nothing_of_the_tests() {
    let Some(chromium) = support::program("chromium") else { return };
    let project = project_with_page();
    let mut command = Command::new(chromium);
    // Its sandbox cannot start as root, which is how containers run.
    command.args(["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]);
    command.arg(format!("--user-data-dir={}", project.path("profile").display()));
    command.arg(format!(
        "file://{}#filter=document.body+HOSTILE",
        project.path("page.html").display()
    ));
    let dom = command.finish().exits(0).stdout;

    assert_eq!((dom.matches("<script>").count(), dom.matches("<img").count()), (1, 0), "{dom}");
    assert!(
        dom.contains(
            "&lt;script&gt;document.body.remove()&lt;/script&gt; ]]&gt; &amp;amp; ␛[31m ␀"
        ),
        "{dom}"
    );
    assert!(dom.contains("New failures <small>1 of 2</small>"), "{dom}");
    let tests = dom.split(" class=\"test\"").skip(1);
    let shown: Vec<_> =
        tests.filter(|test| !test.split_once('>').unwrap().0.contains("hidden")).collect();
    assert!(shown.len() == 1 && shown[0].contains("z&lt;i&gt;hostile.test"), "{shown:?}");
}
