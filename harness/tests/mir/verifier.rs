//! Each family of LLVM's rules, as a function that keeps a rule and a twin that breaks it.

use super::oracle::real_llc;
use super::{PRINT_UNIFORMITY, function, llc};
use crate::support::{Finish, llvm_tools, wavelit};

/// Each row has a processor, a text in which `«right|wrong»` marks the difference, and the message.
type Twins<'a> = &'a [(&'a str, &'a str, &'a str)];

/// Where LLVM is installed, it must agree about both twins.
fn check_twins(rows: Twins<'_>, make_file: impl Fn(&str) -> String) {
    let tools = llvm_tools();
    for (processor, text, message) in rows {
        let (before, rest) = text.split_once('«').unwrap();
        let (choices, after) = rest.split_once('»').unwrap();
        let options = ["-mtriple=amdgcn--", &format!("-mcpu={processor}"), "-x", "mir"];
        for (choice, is_right) in choices.split('|').zip([true, false]) {
            let file = make_file(&[before, choice, after].concat());
            let mut ours = wavelit(["llc", "--llvm", "22"]);
            let ours = ours.args(options).args(PRINT_UNIFORMITY).feed(&file);
            let is_as_expected =
                if is_right { ours.code == Some(0) } else { ours.stderr.contains(message) };
            assert!(is_as_expected && (ours.code == Some(0)) == is_right, "{file}{}", ours.stderr);
            if let Some(tools) = &tools {
                let theirs = real_llc(tools).args(options).args(PRINT_UNIFORMITY).feed(&file);
                assert_eq!(theirs.code == Some(0), is_right, "{file}{}", theirs.stderr);
            }
        }
    }
}

/// `V` stands for a VGPR, `S` for an SGPR, and `END` for what a vector instruction reads anyway.
fn selected(instructions: &str) -> String {
    let word = |word| match word {
        "V," => "undef $vgpr1,",
        "S," => "undef $sgpr1,",
        "END" => "implicit $mode, implicit $exec",
        word => word,
    };
    function(&instructions.split(' ').map(word).collect::<Vec<_>>().join(" "))
}

#[test]
fn constants_must_fit_their_operands() {
    #[rustfmt::skip]
    let rows = [
        ("gfx900", "$vgpr0 = V_ADD_F32_e64 0, «1065353216|15360», 0, V, 0, 0, END", "the long encoding has no literal"),
        ("gfx900", "$vgpr0 = V_ADD_F16_e64 0, «15360|1065353216», 0, V, 0, 0, END", "the long encoding has no literal"),
        ("tahiti", "$vgpr0 = V_ADD_F32_e64 0, «64|1042479491», 0, V, 0, 0, END", "the long encoding has no literal"),
        ("gfx1030", "$vgpr0 = V_ADD_F32_e64 0, 100, 0, «100|101», 0, 0, END", "V_ADD_F32_e64: there is room for one literal"),
        ("gfx900", "$vgpr0 = V_ADD_F32_e64 0, S, 0, undef $sgpr«1|2», 0, 0, END", "V_ADD_F32_e64: it reads more scalar registers"),
        ("gfx900", "$vgpr0 = V_WRITELANE_B32 S, undef «$m0|$sgpr2», undef $vgpr0", "V_WRITELANE_B32: it reads more scalar registers"),
        ("gfx900", "$sgpr0 = S_ADD_U32 100, «64|65», implicit-def $scc", "S_ADD_U32: there is room for one literal"),
        ("gfx900", "$sgpr0 = S_MOVK_I32 «32767|32768»", "no such 'simm16'"),
    ];
    check_twins(&rows, selected);
}

#[test]
fn modifiers_must_exist_on_the_processor() {
    #[rustfmt::skip]
    let rows = [
        ("gfx900", "$vgpr0 = V_MOV_B32_sdwa 0, V, 0, «6|7», 0, 0, END", "no such 'sel'"),
        ("fiji", "$vgpr0 = V_MOV_B32_sdwa 0, «V,|S,» 0, 6, 0, 0, END", "SDWA's sources must be VGPRs"),
        ("gfx900", "$vgpr0 = V_MOV_B32_sdwa 0, V, 0, 4, «0|2», 0, END", "as a tied, implicit operand"),
        ("gfx1030", "$vgpr0 = V_MOV_B32_dpp undef $vgpr0, V, «336|304», 15, 15, 0, END", "dpp_ctrl"),
        ("gfx900", "$vgpr0 = V_MOV_B32_dpp undef $vgpr0, V, «304|336», 15, 15, 0, END", "dpp_ctrl"),
        ("gfx1200", "$sgpr0 = S_LOAD_DWORD_IMM undef $sgpr2_sgpr3, 0, «1|2048»", "no such 'cpol'"),
        ("gfx90a", "$vgpr0 = DS_READ_B32_gfx9 V, 0, «0|1», END", "no such 'gds'"),
        ("fiji", "$vgpr0 = FLAT_LOAD_DWORD undef $vgpr2_vgpr3, «0|4», 0, implicit $flat_scr, END", "a flat access has no offset"),
        ("generic", "$vgpr0 = DS_READ_B32 V, 0, «0|1», implicit $m0, END", "no such 'gds'"),
        ("gfx908", "$agpr0 = V_ACCVGPR_WRITE_B32_e64 «V,|S,» END", "an SGPR cannot go to an AGPR"),
        ("gfx900", "$vgpr0, $vcc = V_DIV_SCALE_F32_e64 0, V, 0, undef $vgpr«1|2», 0, undef $vgpr3, 0, 0, END", "must repeat one of the others"),
        ("gfx900", "$vgpr0 = V_MOVRELS_B32_e32 undef $vgpr«2|4», implicit $m0, implicit $exec, implicit undef $vgpr2_vgpr3", "the vector that holds the element"),
    ];
    check_twins(&rows, selected);
}

#[test]
fn images_need_as_many_registers_as_their_operands_imply() {
    // The operands are `dmask`, `dim`, and then flags, of which the fourth is `a16`.
    let rows = [
        ("gfx1030", "«3|7», 1, 0, 0, 0, 0, 0", "the result is too narrow"),
        ("gfx1030", "3, 1, 0, 0, 0, 0, «0|1»", "the result is too narrow"),
        ("gfx1030", "3, «1|2», 0, 0, 0, 0, 0", "address is not as wide"),
        ("gfx1030", "3, 2, 0, 0, 0, «1|0», 0", "address is not as wide"),
        ("gfx1030", "3, «1|8», 0, 0, 0, 0, 0", "'dim' names no kind of image"),
    ];
    check_twins(&rows, |operands| {
        function(&format!(
            "%0:vreg_64 = IMAGE_LOAD_V2_V2_gfx10 undef %1:vreg_64, undef %2:sgpr_256, {operands}, \
             0, 0, implicit $exec :: (load (s64))"
        ))
    });
}

#[test]
fn generic_instructions_keep_their_typing_rules() {
    #[rustfmt::skip]
    let rows = [
        ("gfx900", "%0:_(«s2|s1») = G_SCMP %w, %w", "wide enough for three values"),
        ("gfx900", "%0:_(s1) = G_IS_FPCLASS %w, «1023|1024»", "operand 2 must be a number from 0 to 1023"),
        ("gfx900", "%0:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.rcp), %w«|(tied-def 0)»", "where the opcode ties them"),
        ("gfx900", "G_PREFETCH %p, 0, «3|4», 0", "operand 2 must be a number from 0 to 3"),
        ("gfx900", "%0:«_|vgpr»(s32) = G_ASSERT_ZEXT %w, 8", "bank or class on the result"),
        ("gfx900", "«%0:_(s32) = G_SMIN %w, %w|%0:_(p1) = G_SMIN %p, %p»", "operand 0 must be free of pointers"),
        ("gfx900", "%0:vreg_64 = INSERT_SUBREG undef %1:vreg_64, «%w|%p», %subreg.sub0", "must fit in the subregister"),
        ("gfx900", "%0:sreg_64 = COPY undef %1.«sub2_sub3|sub1_sub2»:sgpr_128", "no such subregister"),
    ];
    let values = "%w:_(s32) = G_IMPLICIT_DEF\n%p:_(p1) = G_IMPLICIT_DEF\n";
    check_twins(&rows, |instruction| function(&[values, instruction].concat()));
}

#[test]
fn what_spans_instructions_and_blocks_is_followed() {
    #[rustfmt::skip]
    let rows = [
        ("gfx900", "ADJCALLSTACKUP 8, 0, implicit-def $scc\nADJCALLSTACKDOWN «8|4», 0, implicit-def $scc", "no frame of this size"),
        ("gfx900", "ADJCALLSTACKUP 8, 0, implicit-def $scc\nbb.1 (call-frame-size «8|0»):", "must say 'call-frame-size 8'"),
        ("gfx900", "S_NOP 0, implicit-def «|dead »$scc\nbb.1:\nliveins: $scc", "a predecessor does not leave it so"),
        ("gfx900", "$vgpr0 = IMPLICIT_DEF\nS_NOP 0, CustomRegMask($vgpr«0|1»)\nS_NOP 0, implicit $vgpr0", "$vgpr0 holds no value"),
        ("gfx900", "CFI_INSTRUCTION offset $vgpr0«, 16|»", "expected ','"),
    ];
    check_twins(&rows, function);
}

#[test]
fn convergence_tokens_nest() {
    #[rustfmt::skip]
    let rows = [
        ("gfx900", "«S_BARRIER|S_NOP 0,» implicit %t", "S_NOP: it takes no token"),
        ("gfx900", "S_BARRIER «implicit %t|»", "must take one convergence token"),
        ("gfx900", "%u:sgpr_64 = CONVERGENCECTRL_«ANCHOR|ENTRY»", "must open the convergent code"),
        ("gfx900", "%u:sgpr_64 = CONVERGENCECTRL_ANCHOR\nS_BARRIER implicit «%u|%t»\nbb.1:\nS_BARRIER implicit %u", "region was closed"),
        ("gfx900", "bb.1:\n%u:sgpr_64 = CONVERGENCECTRL_LOOP %t\nS_BARRIER implicit «%u|%t»\nS_BRANCH %bb.1", "in a cycle"),
        ("gfx900", "bb.1:\n«|bb.2:»\n%u:sgpr_64 = CONVERGENCECTRL_LOOP %t\nS_BRANCH %bb.1", "its cycle's only entry"),
    ];
    check_twins(&rows, |rest| function(&format!("%t:sgpr_64 = CONVERGENCECTRL_ENTRY\n{rest}")));
}

#[test]
fn attributes_decide_which_registers_are_reserved() {
    // After the signature comes the last register that may be allocated, and then the next.
    #[rustfmt::skip]
    let rows = [
        ("gfx900", "void @f() $vgpr«63|64»", "reserved register"),
        ("gfx908", "void @f() $vgpr«62|63»", "reserved register"),
        ("gfx1100", "void @f() $vgpr«191|192»", "reserved register"),
        ("gfx900", "amdgpu_ps void @f() $vgpr«255|256»", "reserved register"),
        ("gfx900", r#"void @f() "amdgpu-waves-per-eu"="10" $vgpr«23|24»"#, "reserved register"),
        ("gfx900", r#"void @f() "amdgpu-flat-work-group-size"="1,0x200" $vgpr«127|128»"#, "reserved register"),
        ("gfx90a", r#"void @f() "amdgpu-agpr-alloc"="0" $vgpr«127|128»"#, "reserved register"),
        ("gfx1030", r#"void @f() "amdgpu-num-sgpr"="40" $sgpr«37|38»"#, "reserved register"),
    ];
    check_twins(&rows, |text| {
        let (signature, register) = text.rsplit_once(' ').unwrap();
        let body = function(&format!("renamable {register} = IMPLICIT_DEF"));
        format!("--- |\n  define {signature} {{ ret void }}\n...\n{body}")
    });
}

#[test]
fn what_the_keys_refer_to_is_checked() {
    #[rustfmt::skip]
    let rows = [
        ("gfx900", "machineFunctionInfo: { ldsSize: «4294967295|4294967296» }", "invalid number"),
        ("gfx900", "machineFunctionInfo: { frameOffsetReg: '$«fp|sp»_reg' }", "incorrect register class"),
        ("gfx900", "machineFunctionInfo: { argumentInfo: { queuePtr: { «offset|mask»: 4 } } }", "missing required key"),
        ("gfx900", "stack: [ { id: 0, size: 4, type: «spill-slot|variable-sized» } ]", "unknown key 'size'"),
        ("gfx900", "callSites: [ «|{ bb: 0, offset: 0 }» ]", "call site info"),
        ("gfx900", "constants: [ { id: 0, value: '«i32|ptr» 1' } ]", "integer type"),
        ("gfx900", "jumpTable: { kind: inline, entries: [ { id: 0, blocks: [ '%bb.«0|1»' ] } ] }", "undefined machine basic block"),
        ("gfx900", "machineMetadataNodes: [ '!4 = distinct !{!«4|5», !\"x\"}' ]", "undefined metadata"),
        ("gfx900", "hasFakeUses: «true|false»", "but has a FAKE_USE"),
    ];
    check_twins(&rows, |key| function("FAKE_USE $exec").replace("body:", &format!("{key}\nbody:")));
}

#[test]
fn a_range_must_suit_its_load() {
    let load = "%p:_(p1) = G_IMPLICIT_DEF\n%0:_(s32) = G_LOAD %p :: (load (s32), !range !0)";
    check_twins(&[("gfx900", "«i32|i64»", "!range must be of the loaded")], |ty| {
        let module = format!("define void @f() {{ ret void }}\n  !0 = !{{{ty} 0, {ty} 9}}");
        format!("--- |\n  {module}\n...\n{}", function(load))
    });
}

#[test]
fn what_we_have_no_rules_for_is_refused() {
    for (file, name) in [
        (function("$vgpr0 = COPY_LANEMASK undef $vgpr1, lanemask(1)"), "this use of COPY_LANEMASK"),
        (function("$sgpr0 = COPY $mode"), "this use of COPY"),
        (function("S_BRANCH 4"), "this use of S_BRANCH"),
        (function("%0:_(<vscale x 2 x s32>) = G_IMPLICIT_DEF"), "scalable vectors"),
        (function("bb.1 (landing-pad):"), "landing-pad"),
        ("name: f\nframeInfo: { stackProtector: '%stack.0' }".to_owned(), "stackProtector"),
    ] {
        llc("22", &file).exits(2).reports(&format!("the verifier has no rules for {name}"));
        wavelit(["analyze", "--triple", "amdgcn--", "-"]).feed(format!("---\n{file}")).exits(0);
    }
}
