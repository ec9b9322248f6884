//! Declares undeclared intrinsics, gives each its proper name and built-in attributes, and has the
//! calls of outdated ones rewritten.
//!
//! New declarations go to the end of the module in LLVM's order, which decides attribute numbers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rewrite::{Edit, Plan, Rewrite, splice};
use super::{amdgpu, generic, nvvm, verifier_fault};
use crate::frontend::Context;
use crate::ir::model::attribute::{AttributeSet, Attributes, Place};
use crate::ir::model::instruction::Operand;
use crate::ir::model::intrinsic::Intrinsic;
use crate::ir::model::module::{Global, GlobalKind, Module};
use crate::ir::model::text::Spelling;
use crate::ir::model::types::{Signature, Type, TypeData};
use crate::ir::print::type_name;
use crate::ir::read::Parser;
use crate::releases::changes;
use crate::releases::{Dialect, Release, vocabulary};
use crate::support::error::{Fault, Result, poll};

/// A call, as its function and its index there.
type Site = (Global, usize);

pub struct Upgrader<'a> {
    pub module: &'a mut Module,
    pub context: Context<'a>,
    /// The calls of each function in `llvm.*`, found on first use.
    sites: Option<FxHashMap<Global, Vec<Site>>>,
    edits: FxHashMap<Global, Vec<Edit>>,
    /// Many intrinsics share their attributes.
    parsed_attributes: Vec<(&'static str, AttributeSet)>,
}

pub fn upgrade_intrinsics(module: &mut Module, context: Context<'_>) -> Result<()> {
    let is_reserved = |global: &Global, kind| {
        let data = &module.globals[*global];
        data.has_reserved_name && data.kind == kind && data.body.is_none()
    };
    let declared: Vec<_> =
        module.order.iter().copied().filter(|it| is_reserved(it, GlobalKind::Function)).collect();
    let mut undeclared: Vec<_> =
        module.globals.ids().filter(|it| is_reserved(it, GlobalKind::Missing)).collect();
    undeclared.sort_by_key(|&global| module.global_name(global));
    let (edits, parsed_attributes) = Default::default();
    let mut upgrader = Upgrader { module, context, sites: None, edits, parsed_attributes };
    undeclared.into_iter().try_for_each(|global| upgrader.undeclared(global))?;
    declared.into_iter().try_for_each(|global| upgrader.declared(global))?;
    let mut edits = upgrader.edits;
    module.edit_bodies(|module, function, body| {
        if let Some(edits) = edits.remove(&function) {
            splice(body, edits, &mut module.symbols);
        }
    });
    Ok(())
}

impl Upgrader<'_> {
    /// The calls of a function, the latest first.
    fn take_sites(&mut self, callee: Global) -> Vec<Site> {
        let module = &*self.module;
        let sites = self.sites.get_or_insert_with(|| {
            let mut sites = FxHashMap::<_, Vec<_>>::default();
            for (function, body) in module.bodies() {
                for (index, instruction) in body.instructions.iter().enumerate() {
                    let callee = module.called_global(instruction, body);
                    if let Some(callee) = callee.filter(|&it| module.globals[it].has_reserved_name)
                    {
                        sites.entry(callee).or_default().push((function, index));
                    }
                }
            }
            sites
        });
        sites.remove(&callee).unwrap_or_default().into_iter().rev().collect()
    }

    /// The function type that a call uses, and its offset.
    fn called_type(&self, (function, index): Site) -> Option<(Type, u32)> {
        let body = self.module.globals[function].body.as_ref()?;
        let instruction = &body.instructions[index];
        Some((body.call_of(instruction)?.signature, instruction.offset))
    }

    /// An intrinsic is outdated only in a release that no longer has it with this type.
    fn plan(&self, global: Global, ty: Type) -> Option<Plan> {
        let name = str::from_utf8(self.module.global_name(global)).ok()?.strip_prefix("llvm.")?;
        let signature = self.module.types.signature(ty)?;
        if !self.context.dialect.has(vocabulary::upgrade(name)) {
            return None;
        }
        let plan = match name.split_once('.') {
            Some(("amdgcn", rest)) => amdgpu::plan(rest, signature, self.module),
            Some(("nvvm", rest)) => nvvm::plan(rest, signature, self.module),
            _ => generic::plan(name, signature, self.module),
        }?;
        let current = Intrinsic::find(self.module.global_name(global), self.context.dialect);
        let is_current = current.and_then(|it| it.mangled_name(signature, self.module)).is_some();
        let is_record =
            name.starts_with("dbg.") && self.context.dialect.has(changes::DEBUG_RECORDS);
        (is_record || !is_current).then_some(plan)
    }

    fn undeclared(&mut self, global: Global) -> Result<()> {
        let name = self.module.global_name(global).to_vec();
        let intrinsic = Intrinsic::find(&name, self.context.dialect);
        let sites = self.take_sites(global);
        let fail = |offset: u32, reason| {
            Fault::invalid(offset as usize, format!("{reason} '{}'", name.escape_ascii()))
        };
        if sites.is_empty() {
            return Err(fail(
                self.module.globals[global].offset,
                "only a call can use the undeclared",
            ));
        }
        let mut last = None;
        for site in sites {
            poll(self.context.cancel)?;
            let Some((ty, offset)) = self.called_type(site) else { continue };
            let plan = self.plan(global, ty);
            let same_as_last =
                last.filter(|&(last_type, _)| last_type == ty).map(|(_, callee)| callee);
            let is_record = plan.as_ref().is_some_and(|_| name.starts_with(b"llvm.dbg."));
            let proper = same_as_last
                .or_else(|| self.declare(intrinsic.filter(|_| !is_record)?, ty, offset));
            let callee = match (proper, plan) {
                (Some(callee), _) => callee,
                (None, Some(plan)) => {
                    self.declare_ahead(&plan, global, ty, offset);
                    self.apply(&plan, global, site)?;
                    continue;
                }
                (None, None) if intrinsic.is_some() && !self.is_of_other_release(&name, ty) => {
                    return Err(fail(offset, "invalid intrinsic signature for"));
                }
                (None, None) if self.tolerates_unknown(&name) => {
                    self.function_named(&name, ty, offset)
                }
                (None, None) => return Err(fail(offset, "unknown intrinsic")),
            };
            last = Some((ty, callee));
            self.redirect(site, callee);
        }
        Ok(())
    }

    /// Our own analysis takes another release's form of an intrinsic for an unknown one.
    fn is_of_other_release(&self, name: &[u8], ty: Type) -> bool {
        let fits = |&release: &Release| {
            let intrinsic = Intrinsic::find(name, Dialect { release, sound: false })?;
            intrinsic.mangled_name(self.module.types.signature(ty)?, self.module)
        };
        self.context.dialect.sound && Release::ALL.iter().any(|it| fits(it).is_some())
    }

    fn tolerates_unknown(&self, name: &[u8]) -> bool {
        self.context.dialect.sound || Intrinsic::is_of_other_target(name)
    }

    fn declared(&mut self, global: Global) -> Result<()> {
        poll(self.context.cancel)?;
        let (ty, offset) =
            (self.module.globals[global].value_type, self.module.globals[global].offset);
        if let Some(plan) = self.plan(global, ty) {
            self.module.globals[global].kind = GlobalKind::Missing;
            self.declare_ahead(&plan, global, ty, offset);
            return self
                .take_sites(global)
                .into_iter()
                .try_for_each(|site| self.apply(&plan, global, site));
        }
        let name = self.module.global_name(global);
        let Some(intrinsic) = Intrinsic::find(name, self.context.dialect) else { return Ok(()) };
        let signature = self.module.signature_of(global);
        match signature.and_then(|signature| intrinsic.mangled_name(signature, self.module)) {
            Some(proper) if proper == name => self.adopt(global, intrinsic),
            Some(_) => {
                let replacement = self.declare(intrinsic, ty, offset).unwrap_or(global);
                self.module.globals[global].kind = GlobalKind::Missing;
                self.module.globals[replacement].convention =
                    self.module.globals[global].convention;
                self.take_sites(global)
                    .into_iter()
                    .for_each(|site| self.redirect(site, replacement));
            }
            None => self.check_mismatch(global, intrinsic)?,
        }
        Ok(())
    }

    /// Adds the declaration that LLVM makes before it looks at any call.
    fn declare_ahead(&mut self, plan: &Plan, old: Global, ty: Type, offset: u32) -> Option<Global> {
        if let Plan::Rename(name) = plan {
            return self.declare_named(name, ty, offset);
        }
        let (name, ty) = generic::successor(self.module, old, ty)?;
        let is_misfit = name.starts_with("lifetime") && name.ends_with(".i64");
        if is_misfit {
            return Some(self.function_named(format!("llvm.{name}").as_bytes(), ty, offset));
        }
        self.declare_named(&name, ty, offset)
    }

    /// A declaration that its intrinsic does not fit is an error only if something calls it.
    fn check_mismatch(&mut self, global: Global, intrinsic: Intrinsic) -> Result<()> {
        let is_called = !self.take_sites(global).is_empty();
        let data = &self.module.globals[global];
        let result =
            self.module.signature_of(global).map_or(Type::VOID, |signature| signature.result);
        let message = format!("intrinsic 'llvm.{}' has an incorrect signature", intrinsic.name());
        let has_outdated_result = self.module.types.fields(result).is_some_and(|fields| {
            fields.packed || matches!(self.module.types[result], TypeData::Named(_))
        });
        let is_tolerated = has_outdated_result
            || !is_called
            || self.is_of_other_release(self.module.global_name(global), data.value_type);
        if is_tolerated && self.context.dialect.sound {
            return Ok(());
        }
        if has_outdated_result {
            let message = "cannot upgrade an intrinsic that returns a named or packed struct";
            return Err(Fault::unsupported(data.offset as usize, message));
        }
        if is_called || self.context.dialect.has(changes::UNUSED_INTRINSICS_ARE_VERIFIED) {
            return Err(verifier_fault(self.module, Fault::invalid(data.offset as usize, message)));
        }
        Ok(())
    }

    fn redirect(&mut self, (function, index): Site, callee: Global) {
        let address = Operand::Constant(self.module.globals[callee].address);
        if let Some(body) = &mut self.module.globals[function].body {
            body.operands[body.instructions[index].operands.range().start] = address;
        }
    }

    fn apply(&mut self, plan: &Plan, old: Global, site: Site) -> Result<()> {
        poll(self.context.cancel)?;
        let Some((ty, offset)) = self.called_type(site) else { return Ok(()) };
        let name = String::from_utf8_lossy(self.module.global_name(old)).into_owned();
        let done = match plan {
            Plan::Rename(new) => {
                self.declare_named(new, ty, offset).map(|new| self.redirect(site, new))
            }
            Plan::Expand(expand) => self.module.globals[site.0].body.take().and_then(|mut body| {
                let edit =
                    Rewrite::new(self, &mut body, site.1).run(*expand, &name["llvm.".len()..]);
                self.module.globals[site.0].body = Some(body);
                self.edits.entry(site.0).or_default().push(edit?);
                Some(())
            }),
        };
        done.ok_or_else(|| {
            Fault::unsupported(offset as usize, format!("cannot upgrade this call of '{name}'"))
        })
    }

    pub fn declare_named(&mut self, name: &str, ty: Type, offset: u32) -> Option<Global> {
        self.declare(Intrinsic::named(name.as_bytes(), self.context.dialect)?, ty, offset)
    }

    /// The declaration of an intrinsic with this type, if it can have the type.
    fn declare(&mut self, intrinsic: Intrinsic, ty: Type, offset: u32) -> Option<Global> {
        let name = intrinsic.mangled_name(self.module.types.signature(ty)?, self.module)?;
        let global = self.function_named(&name, ty, offset);
        self.adopt(global, intrinsic);
        Some(global)
    }

    /// The function with this name and type, which is declared if need be.
    fn function_named(&mut self, name: &[u8], ty: Type, offset: u32) -> Global {
        let module = &mut *self.module;
        let spelling = Spelling::Named(module.symbols.intern(name));
        let known = module.global_names.get(&spelling).copied().filter(|&global| {
            module.globals[global].kind == GlobalKind::Function
                && module.globals[global].value_type == ty
        });
        known.unwrap_or_else(|| module.add_function(spelling, ty, offset))
    }

    /// Marks a function as an intrinsic, whose attributes are built in.
    fn adopt(&mut self, global: Global, intrinsic: Intrinsic) {
        if self.module.globals[global].intrinsic.replace(intrinsic).is_none()
            && let Some(signature) = self.module.signature_of(global)
        {
            self.module.globals[global].attributes = self.built_in_attributes(intrinsic, signature);
        }
    }

    fn built_in_attributes(&mut self, intrinsic: Intrinsic, signature: Signature) -> Attributes {
        let mut texts = intrinsic.attribute_texts();
        let function = self.attribute_set(texts.next().unwrap_or(""), Place::Function, Type::VOID);
        let result =
            self.attribute_set(texts.next().unwrap_or(""), Place::Result, signature.result);
        let types =
            SmallVec::<[Type; 16]>::from_slice(&self.module.types.lists[signature.parameters]);
        let parameters =
            texts.zip(types).map(|(text, ty)| self.attribute_set(text, Place::Parameter, ty));
        let parameters: SmallVec<[_; 16]> = parameters.collect();
        Attributes {
            function,
            result,
            parameters: self.module.attributes.intern_parameters(&parameters),
        }
    }

    fn attribute_set(&mut self, text: &'static str, place: Place, ty: Type) -> AttributeSet {
        if text.is_empty() {
            return AttributeSet::EMPTY;
        }
        if let Some(&(_, set)) = self.parsed_attributes.iter().find(|(known, _)| *known == text) {
            return set;
        }
        let typed = text.contains("range(").then(|| {
            text.replace(
                "range(",
                &format!("range({} ", type_name(self.module, self.module.types.scalar(ty))),
            )
        });
        let mut parser =
            Parser::new(typed.as_deref().unwrap_or(text).as_bytes(), self.module, self.context);
        // Only a range that is too wide for an overloaded type can fail, and then there is none.
        let set = parser.attributes(place).unwrap_or(AttributeSet::EMPTY);
        if typed.is_none() {
            self.parsed_attributes.push((text, set));
        }
        set
    }
}
