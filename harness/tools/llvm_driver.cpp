// An `opt` and an `llc` over LLVM 23's library, for comparisons: no package has those programs.
// They read, verify, run passes and print, and generate no code. The program's name picks the tool.
//
//   c++ -std=c++17 -fno-rtti -I INCLUDE llvm_driver.cpp -L LIB -lLLVM-23 -Wl,-rpath,LIB -o opt
//   ln -s opt llc

#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

static codegen::RegisterCodeGenFlags CodeGenFlags;
static cl::opt<std::string> Input(cl::Positional, cl::init("-")), Output("o"),
    GivenTriple("mtriple"), Passes("passes"), RunPass("run-pass");
static cl::opt<bool> AsText("S"), DisableOutput("disable-output"), DisableVerify("disable-verify");

#define EACH_PART(DO)                                                                              \
  DO(AMDGPUTargetInfo) DO(AMDGPUTarget) DO(AMDGPUTargetMC) DO(AMDGPUAsmParser)                     \
  DO(NVPTXTargetInfo) DO(NVPTXTarget) DO(NVPTXTargetMC)
#define DECLARE(PART) extern "C" void LLVMInitialize##PART();
#define CALL(PART) LLVMInitialize##PART();
EACH_PART(DECLARE)

static bool IsLlc;
static std::unique_ptr<TargetMachine> Machine;

// Called by the readers once they know the module's triple.
static std::optional<std::string> chooseLayout(StringRef OwnTriple, StringRef OwnLayout) {
  Triple Name(GivenTriple.empty() ? OwnTriple.str() : Triple::normalize(GivenTriple));
  std::string Error;
  if (const Target *Found = TargetRegistry::lookupTarget(codegen::getMArch(), Name, Error))
    Machine.reset(Found->createTargetMachine(Name, codegen::getCPUStr(), codegen::getFeaturesStr(),
                                             codegen::InitTargetOptionsFromCodeGenFlags(Name), {}));
  if (!Machine && IsLlc) {
    errs() << Error << '\n';
    exit(1);
  }
  if (!Machine || (!IsLlc && !OwnLayout.empty()))
    return std::nullopt;
  return Machine->createDataLayout().getStringRepresentation();
}

static void applyTargetOptions(Function &F) {
  codegen::setFunctionAttributes(F, codegen::getCPUStr(), codegen::getFeaturesStr());
}

static int runMachinePass(Module &M, MIRParser &Parser) {
  legacy::PassManager Manager;
  Manager.add(new TargetLibraryInfoWrapperPass(M.getTargetTriple()));
  auto *Info = new MachineModuleInfoWrapperPass(Machine.get());
  TargetPassConfig *Config = Machine->createPassConfig(Manager);
  Manager.add(Config);
  Manager.add(Info);
  if (const PassInfo *Pass = PassRegistry::getPassRegistry()->getPassInfo(RunPass))
    Manager.add(Pass->getNormalCtor()());
  else if (RunPass != "none")
    return 1;
  Config->setInitialized();
  Manager.add(createPrintMIRPass(Output == "-" ? outs() : nulls()));
  if (Parser.parseMachineFunctions(M, Info->getMMI()))
    return 1;
  Manager.run(M);
  return 0;
}

static int runPasses(Module &M) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(Machine.get());
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  ModulePassManager Manager;
  if (Error Failure = Passes.empty() ? Error::success() : Builder.parsePassPipeline(Manager, Passes)) {
    errs() << toString(std::move(Failure)) << '\n';
    return 1;
  }
  Manager.run(M, Modules);
  if (AsText && !DisableOutput)
    M.print(outs(), nullptr);
  return 0;
}

int main(int Count, char **Arguments) {
  EACH_PART(CALL)
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  for (auto Initialize : {initializeCore, initializeCodeGen, initializeAnalysis,
                          initializeGlobalISel, initializeTarget})
    Initialize(Registry);
  cl::ParseCommandLineOptions(Count, Arguments);
  IsLlc = StringRef(Arguments[0]).ends_with("llc");

  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<MIRParser> Parser;
  std::unique_ptr<Module> M;
  if (!IsLlc)
    M = parseIRFile(Input, Problem, Context, ParserCallbacks(chooseLayout));
  else if ((Parser = createMIRParserFromFile(Input, Problem, Context, applyTargetOptions)))
    M = Parser->parseIRModule(chooseLayout);
  if (!M) {
    Problem.print(Arguments[0], errs());
    return 1;
  }
  if (!GivenTriple.empty())
    M->setTargetTriple(Triple(Triple::normalize(GivenTriple)));
  if (!DisableVerify && verifyModule(*M, &errs()))
    return 1;
  for (Function &F : *M)
    applyTargetOptions(F);
  return IsLlc ? runMachinePass(*M, *Parser) : runPasses(*M);
}
