use serde_json::{Value as Json, json};

use super::*;
use crate::config::defaults;
use crate::mutation;

/// What `source` leaves in `config.x`.
fn run(source: &str) -> Result<Json, Refusal> {
    let mut options = Options::new("/cwd".into(), [("HOME", "/h")].into_iter().collect());
    options.params.push(("mode".to_owned(), "fast".to_owned()));
    let mut attributes = defaults::lit(&options);
    evaluate(source, Path::new("/suite/lit.cfg"), &mut attributes, &options, Version::REFERENCE)?;
    Ok(attributes.get("x").map_or(Json::Null, Value::to_json))
}

#[cfg_attr(windows, ignore = "expects Unix's paths")]
#[test]
fn expressions_have_the_values_that_python_gives() {
    for (expression, expected) in [
        ("not 'a' in ['a'] or 0", json!(0)),
        ("'' or 'b' and 'c'", json!("c")),
        ("'pc' not in 'x-pc' if True == 1 else None", json!(false)),
        ("('a' in {'a'}) | (None is not None)", json!(true)),
        (r#"r'\d' "\d\'" """a'b""""#, json!(r"\d\d'a'b")),
        ("'%s-%s' % ('a', 'b') + '{}'.format('c')", json!("a-bc")),
        ("(' a b'.split() + ['c'])[1].upper()", json!("B")),
        ("'abc'.startswith(('x', 'ab'))", json!(true)),
        ("('a',)", json!(["tuple", ["a"]])),
        ("set('a a'.split()) | {'b'}", json!(["set", ["a", "b"]])),
        ("os.path.join(os.path.dirname(__file__), 'a', '')", json!("/suite/a/")),
        ("os.path.abspath('../a') + os.path.dirname('/a') + os.path.basename('a/')", json!("/a/")),
        (
            "lit_config.params.get('mode') + os.environ['HOME'] + os.getenv('NO', '!')",
            json!("fast/h!"),
        ),
        ("getattr(config, 'absent', config.root.pipefail)", json!(true)),
    ] {
        assert_eq!(run(&format!("config.x = {expression}")).unwrap(), expected, "{expression}");
    }
}

const PROGRAM: &str = "\
import os, lit.formats  # a comment
from lit.llvm.subst import ToolSubst

def never_called(path):
    try:
        return f'{path!r}'
    except OSError:
        pass

config.test_format = lit.formats.ShTest(execute_external=False)
config.x = []
alias = config.x
for name in [
    'a',  # the first
    'b', 'c',
]:
    if name == 'a': alias.append(name)
    elif name == 'b':
        alias += [name + \\
            '2']
    else:
        alias.insert(0, name)
config.environment['K'] = config.x[0]
config.suffixes.add(ToolSubst('FileCheck').regex)
";

#[test]
fn statements_run_and_containers_are_shared() {
    for source in [PROGRAM.to_owned(), PROGRAM.replace('\n', "\r\n")] {
        assert_eq!(run(&source).unwrap(), json!(["list", ["c", "a", "b2"]]));
    }
}

#[test]
fn what_is_not_understood_is_refused_with_its_line() {
    let deep = format!("x = {}", "[".repeat(100_000));
    let long = format!("x = 1{}", " + 1".repeat(100_000));
    let growing = format!("x = 'ab'\n{}", "x = x + x\n".repeat(64));
    for (source, line) in [
        ("import psutil", 1),
        ("def f():\n    return True\nconfig.unsupported = f()", 3),
        ("\nconfig.unsupported = config.no_such_setting", 2),
        ("config.unsupported = sys.maxsize", 1),
        ("config.unsupported = 1 < 2", 1),
        ("config.unsupported = 'a' == 'a' == 'b'", 1),
        ("config.name = f'{x}'", 1),
        ("config.name = '%d' % 1", 1),
        ("config.suffixes.append('.ll')", 1),
        ("os.environ['A'] = 'b'", 1),
        ("lit_config.maxIndividualTestTime = 1", 1),
        ("lit_config.fatal('no')", 1),
        ("x = []\nx.append(x)", 2),
        ("x = 1; y = 2", 1),
        ("if True:\n    x = 1\n  y = 2", 3),
        ("x = 'open", 1),
        (&deep, 1),
        (&long, 1),
        (&growing, 17),
    ] {
        assert_eq!(run(source).map_err(|refusal| refusal.line), Err(line), "{source:.80}");
    }
}

#[test]
fn damaged_files_are_evaluated_or_refused_with_a_line() {
    for damaged in mutation::damage(PROGRAM.as_bytes(), 3000) {
        let source = String::from_utf8_lossy(&damaged);
        if let Err(Refusal { line, what }) = run(&source) {
            assert!(line <= source.lines().count().max(1), "{what} at {line} in:\n{source}");
        }
    }
}
