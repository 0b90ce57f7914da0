#include <fmt/core.h>

#include "backend/ptx/select/patterns.h"
#include "ir/memory.h"
#include "ir/walk.h"

namespace rewarp::nvptx {

void reportTransfers(Accesses& accesses) {
  const ir::Kernel& kernel = accesses.kernel;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    if (!isPlainAccess(op)) return;
    const Transfer& transfer = accesses[id];
    const bool isLoad = op.opcode == ir::Opcode::Load;
    const std::string name = accesses.nameOf(id);
    const auto note = [&](Pattern pattern, std::string detail) {
      const char* instruction = transfer.source ? "cp.async" : isLoad ? "ld" : "st";
      accesses.note({pattern, op.location, true, std::move(detail), instruction, transfer.bytes});
    };

    const bool fillsZeros = transfer.source && transfer.source->fillsZeros;
    if (transfer.isGuarded && !fillsZeros) {
      note(Pattern::Predication, fmt::format("the {} {} has a predicate", isLoad ? "load from" : "store to", name));
    }
    if (transfer.source) {
      return note(Pattern::AsyncCopy, fmt::format("{} bytes go to {} with no register{}", transfer.bytes, name,
                                                  fillsZeros ? ", or zeros where the condition fails" : ""));
    }
    const size_t count = isLoad ? op.results.size() : op.operands.size() - 1 - transfer.isGuarded;
    if (count == 1) return;
    note(isLoad ? Pattern::VectorLoad : Pattern::VectorStore,
         fmt::format("{} {} {} are one of {} bytes", count, isLoad ? "loads from" : "stores to", name, transfer.bytes));
  });
}

}  // namespace rewarp::nvptx
