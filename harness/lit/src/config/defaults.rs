//! The attributes that a suite starts with: lit's own, and LLVM's for a suite with no lit.cfg.

use std::env::{self, consts};
use std::path::{Path, PathBuf};

use wavelit_process::system::{PATH_SEPARATOR, PYTHON, executable};
use wavelit_shell::protect;

use super::probe::Toolchain;
use super::resolve::BUNDLED;
use super::tree;
use super::value::{self, Attributes, Shape, Value};
use crate::{Options, pattern};

/// The variables that lit passes from its own environment to tests.
const PASSED_VARIABLES: &str = "ADB ADB_SERVER_SOCKET ANDROID_SERIAL ASAN_OPTIONS \
    ASAN_SYMBOLIZER_PATH AVRLIT_BOARD AVRLIT_PORT CLANG CLANG_TOOLCHAIN_PROGRAM_TIMEOUT DFLTCC \
    FILECHECK_OPTS GTEST_FILTER HOME HWASAN_OPTIONS HWASAN_SYMBOLIZER_PATH LD_LIBRARY_PATH \
    LD_PRELOAD LIBRARY_PATH LLDB LLVM_PROFILE_FILE LLVM_SYMBOLIZER_PATH LSAN_OPTIONS \
    LSAN_SYMBOLIZER_PATH MSAN_OPTIONS MSAN_SYMBOLIZER_PATH QEMU_CPU QEMU_LD_PREFIX RTSAN_OPTIONS \
    SANITIZER_IGNORE_CVE_2016_2143 SOURCE_DATE_EPOCH SSH_AUTH_SOCK SYSTEMROOT TEMP TEMPDIR TERM \
    TMP TMPDIR TSAN_OPTIONS TSAN_SYMBOLIZER_PATH UBSAN_OPTIONS UBSAN_SYMBOLIZER_PATH";

/// Those that lit and LLVM's configuration add on Windows.
const WINDOWS_VARIABLES: &str = "COMSPEC INCLUDE LIB PATHEXT SYSTEMDRIVE USERPROFILE VCINSTALLDIR \
    VCToolsinstallDir VSINSTALLDIR WindowsSDKLibVersion WindowsSdkDir";

const SUFFIXES: [&str; 8] = [".ll", ".c", ".test", ".txt", ".s", ".mir", ".yaml", ".spv"];

const EXCLUDES: [&str; 4] = ["Inputs", "CMakeLists.txt", "README.txt", "LICENSE.txt"];

/// Build options that LLVM's `lit.local.cfg` files ask about, and that an installation lacks.
const SWITCHED_OFF: &str = "dxil_tests enable_ffi gold_executable has_plugins have_dia_sdk \
    have_ondisk_cas have_vc_rev include_examples llvm_bindings llvm_locstats_used \
    llvm_use_intel_jitevents llvm_use_sanitizer spirv_tools_tests";

const SUBSTITUTIONS: [(&str, &str); 5] = [
    ("%errc_ENOENT", "'No such file or directory'"),
    ("%errc_EISDIR", "'Is a directory'"),
    ("%errc_EINVAL", "'Invalid argument'"),
    ("%errc_EACCES", "'Permission denied'"),
    ("%split-file", "split-file"),
];

/// The tools that LLVM's tests also call as `%NAME`.
const PERCENT_TOOLS: [&str; 5] =
    ["lli", "llvm-objcopy", "llvm-strip", "llvm-install-name-tool", "llvm-bitcode-strip"];

/// What lit's `config` holds before any file is loaded.
pub(super) fn lit(options: &Options) -> Attributes {
    let names =
        PASSED_VARIABLES.split(' ').chain(options.passed_variables.iter().map(|name| &**name));
    let names = names.chain(WINDOWS_VARIABLES.split(' ').filter(|_| cfg!(windows)));
    let passed = names.filter_map(|name| Some((name, options.variable(name)?)));
    let path = options.variable("PATH").unwrap_or_default();
    let environment = passed.chain([("PATH", path), ("LLVM_DISABLE_CRASH_REPORT", "1")]);
    // Otherwise Windows takes a program with "patch" or "update" in its name for an installer.
    let environment =
        environment.chain(cfg!(windows).then_some(("__COMPAT_LAYER", "RunAsInvoker")));
    let empty = |shape| Value::collect::<Value>(shape, []);
    let attributes = value::attributes([
        ("name", "<unnamed>".into()),
        ("environment", Value::dict(environment)),
        ("suffixes", empty(Shape::Set)),
        ("excludes", empty(Shape::Set)),
        ("available_features", empty(Shape::Set)),
        ("limit_to_features", empty(Shape::Set)),
        ("substitutions", empty(Shape::List)),
        ("test_format", Value::None),
        ("test_source_root", Value::None),
        ("test_exec_root", Value::None),
        ("parallelism_group", Value::None),
        ("unsupported", false.into()),
        ("standalone_tests", false.into()),
        ("pipefail", true.into()),
    ]);
    for folder in options.path.iter().chain(&options.tools).rev() {
        prepend_to_path(&attributes, folder);
    }
    attributes
}

/// What LLVM's `lit.cfg.py` would set up for `toolchain`, with `root` as its `test` folder.
pub(super) fn llvm(options: &Options, toolchain: &Toolchain, root: &Path) -> Attributes {
    let mut attributes = lit(options);
    let source_root = root.parent().unwrap_or(root);
    let targets = toolchain.targets.iter().map(String::as_str);
    let python = python(options, toolchain);
    let substitutions = SUBSTITUTIONS.map(|(name, text)| Value::pair(name, text));
    let substitutions = substitutions.into_iter().chain([Value::pair("%python", python.clone())]);
    attributes.extend(SWITCHED_OFF.split(' ').map(|name| (name.to_owned(), "".into())));
    attributes.extend(value::attributes([
        ("test_format", script_format(false)),
        ("suffixes", Value::collect(Shape::Set, SUFFIXES)),
        ("excludes", Value::collect(Shape::Set, EXCLUDES)),
        ("available_features", Value::collect(Shape::Set, toolchain.features())),
        ("substitutions", Value::collect(Shape::List, substitutions)),
        ("targets", Value::collect(Shape::Set, targets)),
        ("targets_to_build", toolchain.targets.join(" ").into()),
        ("host_triple", toolchain.triple.as_str().into()),
        ("target_triple", toolchain.triple.as_str().into()),
        ("host_arch", consts::ARCH.into()),
        ("native_target", consts::ARCH.into()),
        ("python_executable", python),
        ("llvm_src_root", source_root.into()),
        ("llvm_tools_dir", toolchain.folder.as_deref().map_or("".into(), Value::from)),
        (BUNDLED, toolchain.folder.is_none().into()),
    ]));
    if let Some(folder) = &toolchain.folder {
        use_real_tools(&attributes, options, folder);
        if tree::is_llvm_test_folder(root) {
            attributes["substitutions"].extend(checkout_substitutions(toolchain, folder, root));
        }
        attributes["substitutions"].extend(toolchain.clang_substitutions(root));
    }
    attributes
}

fn use_real_tools(attributes: &Attributes, options: &Options, folder: &Path) {
    if helper_folder(folder).is_dir() {
        prepend_to_path(attributes, &helper_folder(folder));
    }
    prepend_to_path(attributes, folder);
    let substitutions = &attributes["substitutions"];
    substitutions.extend([Value::pair("%llc_dwarf", "llc")]);
    substitutions.extend(PERCENT_TOOLS.map(|tool| Value::pair(format!(r"%{tool}\b"), tool)));
    // As under LLVM's configuration, `-Dllc="llc -verify-machineinstrs"` replaces a tool.
    let replaced =
        options.params.iter().filter(|(name, _)| executable(&folder.join(name)).is_some());
    substitutions
        .extend(replaced.map(|(name, command)| Value::pair(tool_pattern(name), &**command)));
}

/// Where some packages keep FileCheck and its helpers, apart from the tools in `folder`.
fn helper_folder(folder: &Path) -> PathBuf {
    folder.with_file_name("libexec").join("llvm")
}

/// What only the tests in LLVM's own `test` folder, which is `root`, count on.
fn checkout_substitutions(toolchain: &Toolchain, folder: &Path, root: &Path) -> Vec<Value> {
    let source_root = root.parent().unwrap_or(root);
    let script = source_root.join("utils/llvm-original-di-preservation.py");
    let mut substitutions = vec![
        Value::pair("%llvmshlibdir", toolchain.libraries.as_deref().unwrap_or(folder)),
        Value::pair("%shlibext", consts::DLL_SUFFIX),
        Value::pair("%pluginext", consts::DLL_SUFFIX),
        Value::pair("%exeext", consts::EXE_SUFFIX),
        Value::pair("%llvm_src_root", source_root),
        Value::pair("%ir2vec_test_vocab_dir", &*root.join("Analysis/IR2Vec/Inputs")),
        Value::pair("%llvm-original-di-preservation", format!("{PYTHON} {}", protect(&script))),
    ];
    // llvm-reduce takes FileCheck as an argument, and does not look for it on PATH.
    let name = format!("FileCheck{}", consts::EXE_SUFFIX);
    let places = [folder.join(&name), helper_folder(folder).join(&name)];
    let found = places.iter().find(|file| file.is_file());
    substitutions.extend(found.map(|file| Value::pair(tool_pattern("FileCheck"), file.as_path())));
    substitutions
}

/// Python's full path if there are real tools, since some of those take it as an argument.
fn python(options: &Options, toolchain: &Toolchain) -> Value {
    let path = toolchain.folder.as_ref().and(options.variable("PATH"));
    let folders = path.into_iter().flat_map(env::split_paths).filter(|it| it.is_absolute());
    let mut places = folders.map(|it| it.join(PYTHON).with_extension(consts::EXE_EXTENSION));
    let found = places.find(|file| file.is_file());
    found.map_or(PYTHON.into(), |file| (*file).into())
}

/// The pattern by which lit's `ToolSubst` finds a tool's name in a command.
pub(super) fn tool_pattern(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    let name = if is_plain { name.to_owned() } else { pattern::escape(name) };
    format!(r"(?<!(\.|\-|\^|/|\\|<))\b{name}\b(?!(\-|\.))")
}

/// `lit.formats.ShTest(execute_external)`.
pub(super) fn script_format(execute_external: bool) -> Value {
    Value::object("ShTest", [("execute_external", execute_external.into())])
}

pub(super) fn prepend_to_path(attributes: &Attributes, folder: &Path) {
    let Some(Value::Dict(environment)) = attributes.get("environment") else { return };
    let mut environment = environment.borrow_mut();
    let rest = environment.get("PATH").and_then(Value::as_str).unwrap_or_default();
    let separator = if rest.is_empty() { "" } else { PATH_SEPARATOR };
    let path = format!("{}{separator}{rest}", folder.display());
    environment.insert("PATH".to_owned(), path.into());
}
