use std::path::Path;

use wavelit_shell::Env;

use super::*;
use crate::{Config, Options, discover, mutation};

/// The configuration of a folder with this `lit.local.cfg`.
fn config(local: &str) -> Config {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("lit.local.cfg"), local).unwrap();
    std::fs::write(folder.path().join("a.test"), "").unwrap();
    let options = Options::new(folder.path().into(), Env::default());
    discover(&[".".into()], &options, &mut |_, _| {}).unwrap()[0].config().clone()
}

fn commands(text: &[u8], config: &Config) -> Result<Vec<String>, ScriptError> {
    let (source, folder) = (Path::new("/src/a.ll"), Path::new("/src"));
    let temporary = "/out/Output/a.ll.tmp".into();
    let paths = Paths { source, folder, temporary, version: config.version };
    let run_lines = expand(&Script::parse(text)?, config, &paths)?;
    Ok(run_lines.into_iter().map(|run_line| run_line.expanded).collect())
}

#[track_caller]
fn check(local: &str, cases: &[(&str, &[&str])]) {
    let config = config(local);
    for (text, expected) in cases {
        assert_eq!(commands(text.as_bytes(), &config).unwrap(), *expected, "{text}");
    }
}

#[test]
fn keywords_count_anywhere_and_take_the_rest_of_their_line() {
    check(
        "",
        &[
            ("; RUN: a \\ \n; x\n; RUN:  b\r\nRERUN: c", &["a   b", "c"]),
            ("RUN: echo RUN: END.\nRUN: b", &["echo RUN: END.", "b"]),
            ("RUN: a\n%x.END.bc RUN: no\nRUN: b\nBACKEND.\nRUN: c", &["a", "b"]),
            ("RUN:\n", &[""]),
        ],
    );
    let script = Script::parse(b"RUN: a\nEND.\n\nRUN: b\n").unwrap();
    assert_eq!((script.end, script.run_lines_after_end), (Some(2), vec![4]));
}

#[cfg_attr(windows, ignore = "expects Unix's paths")]
#[test]
fn built_in_substitutions() {
    check(
        "",
        &[
            (
                "RUN: %s %S %p %/s %:s %{s:basename}",
                &["/src/a.ll /src /src /src/a.ll src/a.ll a.ll"],
            ),
            ("RUN: %t.o %basename_t %{t:stem}", &["/out/Output/a.ll.tmp.o a.ll a.ll"]),
            ("RUN: %{pathsep} %{fs-sep} %{fs-src-root} %{/S:real}", &[": / / /src"]),
            ("RUN: %%s %%%s %x %{x} %é 5%", &["%s %/src/a.ll %x %{x} %é 5%"]),
            ("\nRUN: %(line) \\\nRUN: %(line + 2) %(line-5) %(lines)", &["2  5 -2 %(lines)"]),
        ],
    );
}

#[test]
fn definitions_apply_newest_first_and_before_the_configuration() {
    check(
        "config.substitutions.append(('%{tool}', 'cc %s'))",
        &[
            (
                "DEFINE: %{a} = %{tool}\nDEFINE: %{b} = %{a} \\\nDEFINE:   -c\nRUN: %{b}",
                &["cc /src/a.ll -c"],
            ),
            ("DEFINE: %{b} = %{a}\nDEFINE: %{a} = 1\nRUN: %{b}", &["%{a}"]),
            ("RUN: %{tool}\nREDEFINE: %{tool} = a\\1\nRUN: %{tool}", &["cc /src/a.ll", "a\\1"]),
        ],
    );
    let reversed = "DEFINE: %{b} = %{a}\nDEFINE: %{a} = 1\nRUN: %{b}";
    check("config.recursiveExpansionLimit = 2", &[(reversed, &["1"])]);
    assert!(commands(reversed.as_bytes(), &config("config.recursiveExpansionLimit = 1")).is_err());
}

#[test]
fn conditionals_nest() {
    check(
        "config.available_features.add('a')",
        &[
            ("RUN: x%if a %{1%} %else %{2%}y", &["x1y"]),
            ("RUN: x%if !a %{1%} y", &["x y"]),
            ("RUN: %if b %{1%} %else %{%if {{.}} %{%S%}%}", &["/src"]),
            ("RUN: %%if a %} %iffy", &["%if a %} %iffy"]),
        ],
    );
}

#[test]
fn mistakes_are_reported_with_their_line() {
    let config = config("");
    let deep = format!("\nRUN: {}", "%if a %{".repeat(100_000));
    let doubling =
        |n: usize| format!("DEFINE: %{{d{}}} = {}\n", n + 1, format!("%{{d{n}}}").repeat(8));
    let bomb = (0..20).map(doubling).collect::<String>() + "RUN: %{d20}";
    for (text, line, reason) in [
        ("\nRUN: a \\", 2, "unterminated 'RUN:'"),
        ("RUN: a \\\nDEFINE: %{a} = 1\nRUN: b", 1, "unterminated 'RUN:'"),
        ("DEFINE: a = 1", 1, "malformed"),
        ("DEFINE: %{a}", 1, "does not contain '='"),
        ("DEFINE: %{pathsep} = 1", 1, "already defined"),
        ("REDEFINE: %{a} = 1", 1, "not defined yet"),
        ("RUN: a\nREQUIRES: a b", 2, "expected: <end of expression>"),
        ("XFAIL: a \\", 1, "unterminated"),
        ("ALLOW_RETRIES: 1\nALLOW_RETRIES: 2", 2, "more than one"),
        ("ALLOW_RETRIES: many", 1, "needs a count"),
        ("RUN: ls %T", 1, "%T is no longer supported"),
        ("RUN: %if a %{ b", 1, "'%}' is missing"),
        ("RUN: a\0", 1, "not UTF-8"),
        (&deep, 2, "nested more than"),
        (&bomb, 21, "grows past"),
    ] {
        let error = commands(text.as_bytes(), &config).unwrap_err();
        assert!(
            error.line == Some(line) && error.to_string().contains(reason),
            "{reason}: {error}"
        );
    }
}

#[test]
fn damaged_scripts_give_commands_or_a_located_error() {
    let seed = "; DEFINE: %{a} = %s \\\n; DEFINE: %(line+1) %%\n; REQUIRES: (a || !{{b.*}}) \\\n\
        ; REQUIRES: && c, d\n; XFAIL: *\n; ALLOW_RETRIES: 2\n; REDEFINE: %{a} = %{/t:real} %:S\n\
        ; RUN: %{a} %if a %{ %{/p:regex_replacement} %} %else %{ é %} \\\n; RUN: | b\n; END.\n";
    let config = config("config.recursiveExpansionLimit = 2");
    assert!(commands(seed.as_bytes(), &config).is_ok());
    for damaged in mutation::damage(seed.as_bytes(), 2000) {
        if let Err(error) = commands(&damaged, &config) {
            assert!(error.line.is_some() || error.to_string().contains("UTF-16"), "{error}");
        }
    }
}
