//! Configurations that need real Python.

use super::*;

/// A suite whose configuration ends with `more`, which the native evaluator must not take.
pub(super) fn suite(more: &str, files: &[(&str, &str)]) -> Scratch {
    let scratch = folder_of(files);
    scratch.write("lit.cfg.py", format!("import json\n{LIT_CFG}{more}"));
    scratch
}

pub(super) fn run_with(lit: &Path, scratch: &Scratch, arguments: &str) -> Finished {
    with_lit(command(scratch, arguments), lit).finish()
}

#[test]
fn one_python_loads_every_file_and_its_output_does_no_harm() {
    let Some(lit) = lit() else { return };
    let note = "lit_config.note('pid %d' % os.getpid())\n";
    let root = format!(
        "{note}lit_config.getBashPath()\nprint('{{}}')\nos.system('cat; echo stray')\nconfig.double = lambda text: text * 2\n\
         from lit.TestingConfig import SubstituteCaptures\n\
         config.substitutions.append((r'(?<![-/])\\b(\\w+)\\.cpp', SubstituteCaptures(r'\\1.o')))\n"
    );
    let local = format!(
        "{note}config.substitutions.append(('%twice', config.double(lit_config.params['word'])))"
    );
    let scratch = suite(
        &root,
        &[
            ("sub/lit.local.cfg", &local),
            ("sub/a.test", "RUN: echo %twice a.cpp /b.cpp | FileCheck %s\nCHECK: haha a.o /b.cpp"),
            ("b.test", "RUN: echo %twice | not grep haha"),
        ],
    );
    let output =
        run_with(&lit, &scratch, "-D word=ha .").exits(0).prints("Passed: 2").omits("stray");
    let notes: Vec<_> = output.stderr.lines().filter(|line| line.contains("note: pid")).collect();
    assert!(notes.len() == 2 && notes[0] == notes[1], "{notes:?}");
}

#[test]
fn python_can_build_on_llvms_defaults() {
    let Some(lit) = lit() else { return };
    let local = "config.available_features.update(t.lower() for t in config.root.targets)";
    let test = "; REQUIRES: nvptx\n; RUN: opt -mtriple=amdgcn-- -passes='print<uniformity>' -disable-output %s";
    let scratch = folder_of(&[("lit.local.cfg", local), ("a.ll", test)]);
    run_with(&lit, &scratch, "--llvm 21 .").gives(&[("a.ll", "PASS")]).prints("as LLVM 21");
}

#[test]
fn a_configuration_that_fails_gives_the_cause() {
    let Some(lit) = lit() else { return };
    for (more, cause) in [
        ("x = 1 / 0", "lit.cfg.py\", line 6, in <module>\n    x = 1 / 0"),
        ("def broken(:", "SyntaxError"),
        ("lit_config.fatal('no compiler')", "lit.cfg.py: no compiler"),
        ("lit_config.error('wrong compiler')", "lit.cfg.py: wrong compiler"),
        ("sys.exit(3)", "sys.exit(3)"),
        ("os._exit(0)", "Python ended without an answer"),
        ("config.environment['N'] = 1", "config.environment['N'] must be a string"),
        (
            "class Mine(lit.formats.ShTest):\n  def getTestsInDirectory(*_): return 1 / 0\n\
             config.test_format = Mine()",
            "ZeroDivisionError",
        ),
    ] {
        run_with(&lit, &suite(more, &[("a.test", "RUN: true")]), ".")
            .exits(2)
            .reports(cause)
            .gives(&[]);
    }
}

#[test]
fn a_missing_python_or_package_gives_the_cure() {
    let scratch = suite("", &[("a.test", "RUN: true")]);
    let output = command(&scratch, ".").env("PATH", "").finish();
    output.exits(2).reports("line 1 needs Python for `import json`").reports("WAVELIT_PYTHON");

    let Some(python) = program("python3") else { return };
    let real =
        Command::new(python).args(["-c", "import sys; print(sys.executable)"]).finish().stdout;
    let isolated =
        write_program(&scratch, "isolated", &format!("exec '{}' -I -S \"$@\"", real.trim()));
    let output = command(&scratch, ".").env("PATH", "").env("WAVELIT_PYTHON", isolated).finish();
    output.exits(2).reports("cannot find the lit package").reports("pip install lit");
}

#[test]
fn the_trees_own_lit_package_comes_first() {
    let Some(lit) = lit() else { return };
    let scratch = suite(
        "",
        &[
            ("a.test", "RUN: true"),
            ("utils/lit/lit/__init__.py", "raise ImportError('from the tree')"),
            ("utils/lit/lit/LitConfig.py", ""),
        ],
    );
    run_with(&lit, &scratch, "a.test").exits(2).reports("from the tree");
    assert!(!scratch.path().join("utils/lit/lit/__pycache__").exists());
}

#[test]
fn a_timeout_comes_from_python() {
    let Some(lit) = lit() else { return };
    let scratch = suite("lit_config.maxIndividualTestTime = 1", &[("a.test", "RUN: sleep 600")]);
    run_with(&lit, &scratch, ".").gives(&[("a.test", "TIMEOUT")]);
}

#[test]
fn settings_may_have_any_type_that_lit_takes() {
    let Some(lit) = lit() else { return };
    let more = "import re\nconfig.substitutions.append((re.compile('%tool', re.I), 'true'))\n\
        config.environment = os.environ\nconfig.available_features = {'x': 1, None: 2}.keys()\n\
        os.chdir('sub')\nconfig.test_source_root = '.'";
    let scratch = suite(more, &[("sub/a.test", "REQUIRES: x\nRUN: %TOOL")]);
    run_with(&lit, &scratch, ".").gives(&[("a.test", "PASS")]);
}

#[test]
fn before_lit_22_any_value_is_a_replacement() {
    let Some(lit) = lit() else { return };
    let more =
        "lit.__versioninfo__ = (21, 1, 0)\nconfig.substitutions += [('%n', 7), ('%x', None)]";
    let scratch = suite(more, &[("a.test", "RUN: echo %n %x | grep -x '7 None'")]);
    run_with(&lit, &scratch, ".").exits(0);
}

#[test]
fn retries_preambles_and_groups_come_from_python() {
    let Some(lit) = lit() else { return };
    let more = "config.test_retry_attempts = 1\n\
        config.test_format = lit.formats.ShTest(preamble_commands=['echo x >> %t'])\n\
        lit_config.parallelism_groups['alone'] = 1\n\
        config.parallelism_group = lambda test: 'alone' if 'lone' in test.getFullName() else None\n";
    let alone = "RUN: mkdir %S/held && sleep 0.1 && rmdir %S/held\nALLOW_RETRIES: 0";
    let scratch = suite(
        more,
        &[("flaky.test", "RUN: count 2 < %t"), ("lone1.test", alone), ("lone2.test", alone)],
    );
    run_with(&lit, &scratch, "-j4 .").gives(&[
        ("flaky.test", "FLAKYPASS"),
        ("lone1.test", "PASS"),
        ("lone2.test", "PASS"),
    ]);
}

#[test]
fn what_a_configuration_starts_or_sets_lasts_for_the_run() {
    let Some(lit) = lit() else { return };
    let more = "import atexit, pathlib, resource, threading, time
here = pathlib.Path(__file__).parent
def serve():
    while not (here / 'asked').exists(): time.sleep(0.01)
    (here / 'answered').touch()
threading.Thread(target=serve, daemon=True).start()
atexit.register(lambda: (here / 'answered').rename(here / 'cleaned'))
os.umask(0o077)
resource.setrlimit(resource.RLIMIT_NOFILE, (99, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))";
    let test = "RUN: echo > %S/asked\nRUN: ls -l %S/asked | grep -e -rw-------\n\
        RUN: sh -c 'ulimit -n' | grep -x 99\nRUN: sh -c 'until test -f answered; do sleep 0.01; done'";
    let scratch = suite(more, &[("a.test", test)]);
    run_with(&lit, &scratch, "--timeout 60 .").gives(&[("a.test", "PASS")]);
    assert!(scratch.path().join("cleaned").exists());
}
