//! What is printed reads back as the same module, for sources that shrink when one fails.

use std::sync::atomic::AtomicBool;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use wavelit_analyzer::{Language, Module, Options, Release, Rules};

/// The module and its analysis, as a release prints them.
fn printed(source: &str, language: Language, release: Release) -> [String; 2] {
    let (mut options, cancel) = (Options::default(), AtomicBool::new(false));
    (options.language, options.rules) = (language, Rules::Llvm(release));
    (options.triple, options.source_name) = ("amdgcn--".into(), "source".into());
    let module = Module::parse(source.as_bytes(), &options, &cancel)
        .unwrap_or_else(|error| panic!("{error} at {:?} in:\n{source}", error.position));
    let (mut text, mut listing) = (Vec::new(), Vec::new());
    module.write_llvm(&mut text).unwrap();
    module.analyze().for_each(|analysis| analysis.unwrap().write_llvm(&mut listing));
    [text, listing].map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", String::from_iter(bytes.iter().map(|byte| format!("\\{byte:02X}"))))
}

/// A type and a constant of it.
fn constant() -> impl Strategy<Value = (String, String)> {
    let scalar = prop_oneof![
        (select(&[1, 7, 32, 64, 100][..]), any::<i128>())
            .prop_map(|(bits, value)| (format!("i{bits}"), value.to_string())),
        any::<u64>().prop_map(|bits| ("double".to_owned(), format!("0x{bits:016X}"))),
        any::<u16>().prop_map(|bits| ("half".to_owned(), format!("0xH{bits:04X}"))),
        (-99..99).prop_map(|whole| ("float".to_owned(), format!("{whole}.25"))),
        select(&["null", "undef", "poison"][..])
            .prop_map(|word| ("i8 addrspace(1)*".to_owned(), word.to_owned())),
    ];
    let repeated = |[open, close]: [char; 2]| {
        move |((ty, value), count): ((String, String), usize)| {
            let elements = vec![format!("{ty} {value}"); count].join(", ");
            (format!("{open}{count} x {ty}{close}"), format!("{open}{elements}{close}"))
        }
    };
    let string = vec(any::<u8>(), 1..6)
        .prop_map(|bytes| (format!("[{} x i8]", bytes.len()), format!("c{}", quoted(&bytes))));
    let vector = (scalar.clone(), 1..4usize).prop_map(repeated(['<', '>']));
    prop_oneof![scalar, vector, string].prop_recursive(3, 12, 3, move |inner| {
        let structure = vec(inner.clone(), 1..4).prop_map(|fields| {
            let types = Vec::from_iter(fields.iter().map(|(ty, _)| ty.as_str())).join(", ");
            let values = Vec::from_iter(fields.iter().map(|(ty, value)| format!("{ty} {value}")));
            (format!("{{ {types} }}"), format!("{{ {} }}", values.join(", ")))
        });
        prop_oneof![(inner, 1..3usize).prop_map(repeated(['[', ']'])), structure]
    })
}

/// Statements that make a number from two earlier ones, `<A>` and `<B>`.
fn statements(
    forms: &'static [&'static str],
) -> impl Strategy<Value = Vec<(&'static str, [Index; 2])>> {
    vec((select(forms), any::<[Index; 2]>()), 0..8)
}

fn with_operands(form: &str, picks: [Index; 2], names: &[String]) -> String {
    let [first, second] = picks.map(|pick| pick.get(names).as_str());
    form.replace("<A>", first).replace("<B>", second)
}

fn ir() -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "add nsw nuw i32 <A>, <B>",
        "sdiv exact i32 <A>, -7",
        "load volatile i32, i32 addrspace(1)* %p",
        "atomicrmw add i32 addrspace(1)* %p, i32 <A> syncscope(\"agent\") acquire",
        "tail call i32 @callee(i32 noundef <A>) nounwind readnone, !note !0",
        "call i32 asm sideeffect \"mov $0\", \"=s,v\"(i32 <B>)",
        "select i1 true, i32 <A>, i32 <B>",
    ];
    let name = || proptest::option::of(vec(1..=u8::MAX, 1..4));
    (constant(), vec(any::<u8>(), 0..5), statements(FORMS), vec(name(), 8)).prop_map(
        |((ty, value), text, statements, spellings)| {
            let (mut body, mut names, mut unnamed) = (String::new(), vec!["%n".to_owned()], 0..);
            for ((form, picks), spelling) in statements.into_iter().zip(spellings) {
                let name = match spelling {
                    Some(bytes) => {
                        quoted(&[&bytes[..], b".", &[b'0' + names.len() as u8]].concat())
                    }
                    None => unnamed.next().unwrap().to_string(),
                };
                body += &format!("%{name} = {}\n", with_operands(form, picks, &names));
                names.push(format!("%{name}"));
            }
            let text = quoted(&text);
            format!(
                "@g = addrspace(1) global {ty} {value}\ndeclare i32 @callee(i32) \"key\"={text}\n\
                 define {ty} @f(i32 %n, i32 addrspace(1)* nocapture %p) {{\nentry:\n{body}\
                 ret {ty} {value}\n}}\n!0 = !{{!{text}, {ty} {value}}}\n"
            )
        },
    )
}

fn mir() -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "nsw G_ADD <A>, <B>",
        "nnan G_FMUL <A>, <B>",
        "G_CONSTANT i32 -7",
        "G_FCONSTANT float 2.5",
        "COPY $sgpr0",
        "G_LOAD %p :: (volatile load (s32), align 8, addrspace 1)",
        "G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)",
    ];
    (statements(FORMS), vec(any::<bool>(), 8)).prop_map(|(statements, are_named)| {
        let (mut body, mut names) = (String::new(), vec!["%n".to_owned()]);
        for ((form, picks), is_named) in statements.into_iter().zip(are_named) {
            let name = format!("%{}{}", if is_named { "v" } else { "" }, 40 - names.len());
            body += &format!("    {name}:_(s32) = {}\n", with_operands(form, picks, &names));
            names.push(name);
        }
        format!(
            "---\nname: f\nbody: |\n  bb.3:\n    %n:_(s32) = COPY $vgpr0\n    \
             %p:_(p1) = G_IMPLICIT_DEF\n{body}    S_ENDPGM 0\n...\n"
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn printed_ir_reads_back_the_same(source in ir(), release in select(Release::ALL)) {
        let first = printed(&source, Language::Ir, release);
        prop_assert_eq!(printed(&first[0], Language::Ir, release), first);
    }

    #[test]
    fn printed_mir_reads_back_the_same(source in mir(), release in select(&Release::ALL[2..])) {
        // LLVM declares named registers after numbered ones, which renumbers them once more.
        let [text, _] = printed(&source, Language::Mir, release);
        let [text, _] = printed(&text, Language::Mir, release);
        let settled = printed(&text, Language::Mir, release);
        prop_assert_eq!(&settled[0], &text);
        prop_assert_eq!(settled[1].matches("DIVERGENT").count(),
            printed(&source, Language::Mir, release)[1].matches("DIVERGENT").count());
    }
}
