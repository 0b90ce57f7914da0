#include "cli/export.h"
#include "cli/grammar/options.h"

namespace rewarp::cli {

namespace {

void addPtx(CLI::App& command, PtxFlags& flags) {
  command.add_option("--arch", flags.arch, "For PTX: the architecture (default sm_70)")->option_text("sm_NN");
  command.add_option("--ptx-precision", flags.precision, "Let the tensor cores round a proved matmul's f32 factors")
      ->option_text("tf32");
  command.add_flag("--no-substitute", flags.noSubstitute, "For PTX: add no entry for the tensor cores");
}

}  // namespace

void addEmit(Grammar& grammar) {
  auto& flags = grammar.keep<EmitFlags>();
  CLI::App& command =
      grammar.addCommand("emit", "Print a kernel as a Program, or as code for a CPU or a GPU",
                         "  rewarp emit softmax.cu --to ir -O0\n"
                         "  rewarp emit softmax.cu --to asm --block 128 --processor neoverse-n1 -o softmax.s",
                         [&flags](Console& console) { return emit(flags, console); });
  addSource(command, flags.source, false);
  command.add_option("--to", flags.format, "ir, bytecode; lowered, llvm, asm, remarks; ptx, spirv, wgsl, opencl")
      ->required()
      ->option_text("FORMAT");
  command.add_option("-o,--output", flags.output, "Write there, not to standard output")->option_text("FILE");
  command.add_option("--block", flags.block, "The block size, in place of the spec's")
      ->delimiter(',')
      ->expected(1, 3)
      ->allow_extra_args(false)
      ->check(atLeast(1, "a positive whole number"))
      ->option_text("X[,Y[,Z]]");
  command.add_option("--processor", flags.processor, "LLVM's name for a CPU (default: this one)")->option_text("NAME");
  addOptimization(command, flags.optimization);
  addPtx(command, flags.ptx);
  addTargetShape(command, flags.source);
}

void addAudit(Grammar& grammar) {
  auto& flags = grammar.keep<AuditFlags>();
  CLI::App& command =
      grammar.addCommand("audit", "Show by source line which PTX patterns are applied, and what blocks others",
                         "  rewarp audit gemm.cu --spec spec.yaml --arch sm_90",
                         [&flags](Console& console) { return audit(flags, console); });
  addSource(command, flags.source, true);
  addPtx(command, flags.ptx);
  addTargetShape(command, flags.source);
}

#ifdef REWARP_HAS_EXPORT
void addExport(Grammar& grammar) {
  auto& flags = grammar.keep<ExportFlags>();
  CLI::App& command =
      grammar.addCommand("export", "Write a kernel as a shared library that checks its calls, and a C header",
                         "  rewarp export softmax.cu --spec spec.yaml -o libsoftmax.so\n"
                         "  rewarp export softmax.cu --spec spec.yaml -o libsoftmax.so --processor x86-64-v3",
                         [&flags](Console& console) { return exportLibrary(flags, console); });
  addSource(command, flags.source, true);
  command.add_option("-o,--output", flags.output, "The library")->required()->option_text("LIB.so");
  command.add_option("--header", flags.header, "The header (default: LIB.h)")->option_text("FILE");
  command.add_option("--name", flags.name, "The function's name, in place of the kernel's")->option_text("NAME");
  command.add_option("--processor", flags.processor, "LLVM's name for a CPU (default: this one)")->option_text("NAME");
  addList(command, "--block", flags.blocks, "X[,Y[,Z]]", "A block size that calls may need, beside the spec's");
  addTargetShape(command, flags.source);
}
#endif

void addPatch(Grammar& grammar) {
  auto& flags = grammar.keep<PatchFlags>();
  CLI::App& command =
      grammar.addCommand("patch", "Run a command with PyTorch's CUDA extensions ported; options come first",
                         "  rewarp patch python train.py\n"
                         "  rewarp patch pip install --no-build-isolation ./some-extension\n"
                         "  rewarp patch --out record pytest tests/",
                         [&flags](Console& console) { return patch(flags, console); });
  command.add_option("COMMAND", flags.command, "A command and its arguments")->option_text(" ");
  command.positionals_at_end();
  command.add_flag("--capture-only", flags.captureOnly, "Record the extensions' sources, and build nothing");
  command.add_flag("--execute-original", flags.executeOriginal, "Record them, and leave the rest to PyTorch")
      ->excludes("--capture-only");
  command.add_flag("--verify", flags.verify, "Save each kernel's first launch, and check it with the interpreter")
      ->excludes("--capture-only", "--execute-original");
  command.add_flag("--no-substitute", flags.noSubstitute, "Never replace a kernel by a proved equivalent");
  command.add_option("--cache-root", flags.cacheRoot, "In place of $REWARP_CACHE_DIR")->option_text("DIR");
  command.add_option("--out", flags.record.out, "Keep the record there, in place of a session")->option_text("DIR");
  addSession(command, flags.record);
}

}  // namespace rewarp::cli
