//! AMDGPU's machine IR: reading `.mir` files, checking them as `llc` does, printing and lowering.
//!
//! A file is a series of YAML documents: an optional IR module, then one for each function.

mod lower;
mod model;
mod print;
mod read;
mod verify;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::frontend::{Context, Lowered, Program};
use crate::gpu::Architecture;
use crate::ir;
use crate::support::error::{Fault, Result};
use model::document::{Shape, Value};
use model::function::Function;
use read::yaml::{self, Reader};

struct MachineModule<'a> {
    module: ir::Module,
    /// In the order of the IR's functions, which is the order that LLVM visits them in.
    functions: Vec<Function<'a>>,
    context: Context<'a>,
}

/// Reads and verifies a file.
pub(crate) fn parse<'a>(source: &'a [u8], context: Context<'a>) -> Result<impl Program + 'a> {
    yaml::check_characters(source)?;
    let mut reader = Reader::new(source, context.cancel);
    let mut next = reader.next_document()?;
    let embedded = next.take_if(|document| Value::root(document).shape() == Shape::Block);
    let text = embedded.as_deref().map(Value::root).unwrap_or_default();
    let mut module = ir::read_embedded(text.text(), context)
        .map_err(|fault| fault.map_offset(|offset| text.offset() + offset))?;
    if module.triple().architecture != Architecture::Amdgcn {
        let message = "only AMDGPU's machine IR can be read: name an amdgcn triple";
        return Err(Fault::unsupported(text.offset(), message));
    }
    if embedded.is_some() {
        next = reader.next_document()?;
    }

    let (mut functions, mut described) = (Vec::new(), FxHashSet::default());
    while let Some(document) = next {
        let header = Value::root(&document);
        read::keys::check(header, context.dialect)?;
        let name = header.get("name");
        let global = counterpart(name, &mut module, embedded.is_some(), context)?;
        if !described.insert(global) {
            let message =
                format!("redefinition of machine function '{}'", name.text().escape_ascii());
            return Err(Fault::invalid(name.offset(), message));
        }
        let function = read::function(source, document, &mut module, global, context)?;
        verify::verify(&function, &module, context)?;
        functions.push(function);
        next = reader.next_document()?;
    }
    if embedded.is_some() {
        functions = in_order_of_module(functions, &mut module, context)?;
    }
    Ok(MachineModule { module, functions, context })
}

/// What LLVM makes up for a function of the IR that has no document.
const UNDESCRIBED_FUNCTION: &[u8] = b"{ tracksRegLiveness: true, noPhis: false, noVRegs: false,
    machineFunctionInfo: { scratchRSrcReg: $sgpr0_sgpr1_sgpr2_sgpr3, frameOffsetReg: $sgpr33,
    stackPtrOffsetReg: $sgpr32 } }";

/// One machine function for each that the module compiles.
fn in_order_of_module<'a>(
    described: Vec<Function<'a>>,
    module: &mut ir::Module,
    context: Context<'a>,
) -> Result<Vec<Function<'a>>> {
    let mut described: FxHashMap<_, _> = described.into_iter().map(|f| (f.global, f)).collect();
    let mut functions = Vec::with_capacity(described.len());
    for global in module.defined_functions().to_vec() {
        match described.remove(&global) {
            Some(function) if context.dialect.sound => functions.push(function),
            _ if context.dialect.sound || module.is_available_externally(global) => {}
            Some(function) => functions.push(function),
            None => {
                let document = Reader::new(UNDESCRIBED_FUNCTION, context.cancel).next_document()?;
                functions.push(read::function(
                    b"",
                    document.unwrap_or_default(),
                    module,
                    global,
                    context,
                )?);
            }
        }
    }
    Ok(functions)
}

/// The IR function that a document describes. A file without IR gets an empty one for each.
fn counterpart(
    name: Value<'_>,
    module: &mut ir::Module,
    has_ir: bool,
    context: Context<'_>,
) -> Result<ir::Global> {
    match module.global(ir::Reference::Named(name.text())) {
        Some(global) if module.is_function(global) => Ok(global),
        _ if has_ir => {
            let name_text = name.text().escape_ascii();
            let message = format!("function '{name_text}' isn't defined in the provided LLVM IR");
            Err(Fault::invalid(name.offset(), message))
        }
        _ => Ok(ir::add_stub_function(module, name.text(), context)),
    }
}

impl Program for MachineModule<'_> {
    fn function_count(&self) -> usize {
        self.functions.len()
    }

    fn lower(&self, index: usize) -> Result<Lowered<'_>> {
        lower::lower(&self.functions[index], &self.module, self.context)
    }

    fn write_module(&self, out: &mut Vec<u8>) -> Result<()> {
        print::write_module(&self.module, &self.functions, self.context, out)
    }

    fn write_reading_notes(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.module.notes().as_bytes());
    }
}
