// Prints what an installed LLVM knows about AMDGPU's machine instructions and registers, one
// record a line. machine.py builds it, runs it and packs the records into tables.
//
// Arguments: one processor for each operand mode, `--`, then every processor.

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

// Not from TargetSelect.h: the headers may be those of a build without this target.
extern "C" void LLVMInitializeAMDGPUTargetInfo(), LLVMInitializeAMDGPUTarget(),
    LLVMInitializeAMDGPUTargetMC();

// An empty function for one processor. Everything made here lives until the process ends.
static MachineFunction &emptyFunction(StringRef Processor) {
#if LLVM_VERSION_MAJOR >= 21
  Triple Name("amdgcn--");
#else
  std::string Name = "amdgcn--";
#endif
#if LLVM_VERSION_MAJOR >= 20
  using Machine = TargetMachine;
#else
  using Machine = LLVMTargetMachine;
#endif
  std::string Error;
  auto *TM = static_cast<Machine *>(
      TargetRegistry::lookupTarget(Name, Error)->createTargetMachine(Name, Processor, "", {}, {}));
  auto *M = new Module("probe", *new LLVMContext);
  M->setDataLayout(TM->createDataLayout());
  auto *Signature = FunctionType::get(Type::getVoidTy(M->getContext()), false);
  auto *F = Function::Create(Signature, Function::ExternalLinkage, "f", M);
  MachineFunction &MF = (new MachineModuleInfo(TM))->getOrCreateMachineFunction(*F);
  // The MIR parser does this before it verifies, and older releases' operand classes depend on it.
#if LLVM_VERSION_MAJOR >= 19
  MF.getRegInfo().freezeReservedRegs();
#else
  MF.getRegInfo().freezeReservedRegs(MF);
#endif
  return MF;
}

static StringRef operandClass(MachineFunction &MF, unsigned Opcode, unsigned Index) {
  const auto *TII = MF.getSubtarget().getInstrInfo();
  const auto *TRI = MF.getSubtarget().getRegisterInfo();
#if LLVM_VERSION_MAJOR >= 22
  const auto *Class = TII->getRegClass(TII->get(Opcode), Index);
#else
  const auto *Class = TII->getRegClass(TII->get(Opcode), Index, TRI, MF);
#endif
  return Class ? TRI->getRegClassName(Class) : "-";
}

static void printOpcodes(ArrayRef<MachineFunction *> Modes) {
  const auto *TII = Modes[0]->getSubtarget().getInstrInfo();
  const auto *TRI = Modes[0]->getSubtarget().getRegisterInfo();
  for (unsigned Opcode = 0; Opcode < TII->getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII->get(Opcode);
    outs() << "opcode " << TII->getName(Opcode) << ' ' << Desc.getNumDefs() << ' ' << Desc.TSFlags
           << " ,";
#define PROPERTY(NAME) outs() << (Desc.NAME() ? #NAME "," : "");
    PROPERTY(isPreISelOpcode) PROPERTY(isVariadic) PROPERTY(isTerminator) PROPERTY(isBarrier)
    PROPERTY(isBranch) PROPERTY(isIndirectBranch) PROPERTY(isReturn) PROPERTY(isCall)
    PROPERTY(mayLoad) PROPERTY(mayStore) PROPERTY(isConvergent) PROPERTY(variadicOpsAreDefs)
    PROPERTY(isMetaInstruction)
    PROPERTY(isPseudo) PROPERTY(hasExtraSrcRegAllocReq) PROPERTY(hasExtraDefRegAllocReq)
    outs() << (Opcode <= TargetOpcode::GENERIC_OP_END ? "isTargetIndependent," : "");
    for (MCPhysReg Reg : Desc.implicit_defs())
      outs() << " def:" << TRI->getName(Reg);
    for (MCPhysReg Reg : Desc.implicit_uses())
      outs() << " use:" << TRI->getName(Reg);
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index) {
      outs() << " operand:" << unsigned(Desc.operands()[Index].OperandType) << ':'
             << Desc.getOperandConstraint(Index, MCOI::TIED_TO) << ':'
             << Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER);
      for (MachineFunction *MF : Modes)
        outs() << ':' << operandClass(*MF, Opcode, Index);
    }
    outs() << '\n';
  }
}

static void printRegisters(const TargetRegisterInfo *TRI) {
  for (unsigned Index = 1; Index < TRI->getNumSubRegIndices(); ++Index)
    outs() << "subregister " << TRI->getSubRegIndexName(Index) << ' ' << Index << ' '
           << TRI->getSubRegIdxOffset(Index) << ' ' << TRI->getSubRegIdxSize(Index) << '\n';
  for (unsigned Reg = 1; Reg < TRI->getNumRegs(); ++Reg) {
    outs() << "register " << TRI->getName(Reg);
    for (MCSubRegIndexIterator Part(Reg, TRI); Part.isValid(); ++Part)
      outs() << ' ' << TRI->getName(Part.getSubReg()) << ':'
             << TRI->getSubRegIndexName(Part.getSubRegIndex());
    outs() << '\n';
  }
  for (unsigned Number = 0; Number < TRI->getNumRegClasses(); ++Number) {
    const auto *Class = TRI->getRegClass(Number);
    outs() << "class " << TRI->getRegClassName(Class) << ' ' << Class->getID() << ' '
           << uint64_t(TRI->getRegSizeInBits(*Class)) << ' ' << Class->isAllocatable();
    outs() << " ,";
    for (unsigned Index = 1; Index < TRI->getNumSubRegIndices(); ++Index)
      if (TRI->getSubClassWithSubReg(Class, Index) == Class)
        outs() << TRI->getSubRegIndexName(Index) << ',';
    for (MCPhysReg Reg : *Class)
      outs() << ' ' << TRI->getName(Reg);
    outs() << '\n';
  }
  for (unsigned Index = 0; Index < TRI->getRegMasks().size(); ++Index) {
    outs() << "mask " << TRI->getRegMaskNames()[Index];
    for (unsigned Reg = 1; Reg < TRI->getNumRegs(); ++Reg)
      if (!MachineOperand::clobbersPhysReg(TRI->getRegMasks()[Index], Reg))
        outs() << ' ' << TRI->getName(Reg);
    outs() << '\n';
  }
}

static void printReserved(StringRef Processor) {
  MachineFunction &MF = emptyFunction(Processor);
  const auto *TRI = MF.getSubtarget().getRegisterInfo();
  BitVector Reserved = TRI->getReservedRegs(MF);
  outs() << "reserved " << Processor;
  for (unsigned Reg : Reserved.set_bits())
    outs() << ' ' << TRI->getName(Reg);
  outs() << '\n';
}

int main(int Count, char **Arguments) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  std::vector<MachineFunction *> Modes;
  int Next = 1;
  for (; StringRef(Arguments[Next]) != "--"; ++Next)
    Modes.push_back(&emptyFunction(Arguments[Next]));
  printOpcodes(Modes);
  printRegisters(Modes[0]->getSubtarget().getRegisterInfo());
  while (++Next < Count)
    printReserved(Arguments[Next]);
}
