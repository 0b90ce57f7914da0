#include "machine/cpu_parameters.h"

#include "machine/host_shape.h"

namespace rewarp::machine {
namespace {

void deriveVectors(Derivation& derivation, const Term& bits, const Term& registers) {
  const Term lanes = derivation.define("lanes", bits / 32);
  derivation.define("threads_per_pass", max(Term("cuda_warp", 32), lanes * Term("fma_latency", 4)));
  derivation.define("vectors_in_flight", min(registers / 2, kMostThreadsPerPass / lanes));
  derivation.define("most_live_vectors", registers * 2);
}

}  // namespace

VectorParameters vectorParameters(uint32_t vectorBits, uint32_t vectorRegisters) {
  Derivation derivation;
  deriveVectors(derivation, vectorBits, vectorRegisters);
  const auto get = [&](std::string_view name) { return static_cast<uint32_t>(derivation.valueOf(name)); };
  return {get("lanes"), get("threads_per_pass"), get("vectors_in_flight"), get("most_live_vectors")};
}

Derivation deriveCpuParameters(const MachineShape& shape) {
  Derivation derivation;
  deriveVectors(derivation, termOf(shape, &MachineShape::vectorBits), termOf(shape, &MachineShape::vectorRegisters));
  const Term bytes("float_bytes", 4);
  derivation.define("chunks_per_worker", 4);
  derivation.define("merged_blocks", Term("page_bytes", 4096) / (Term("small_block", 128) * bytes));
  const Term columns = derivation.define("panel_columns", 256);
  const Term depth = derivation.define(
      "panel_depth", clamp(floorPow2(termOf(shape, &MachineShape::l2Bytes) / 2 / (columns * bytes)), 128, 1024));
  derivation.define("tile_edge",
                    clamp(floorPow2(termOf(shape, &MachineShape::lastLevelBytes) / 4 / (depth * bytes)), 256, 1024));
  derivation.define("query_tile", Term("register_tile_rows", 6) * 16);
  return derivation;
}

const CpuParameters& hostParameters() {
  static const CpuParameters parameters = [] {
    const Derivation derivation = deriveCpuParameters(hostShape());
    const auto get = [&](std::string_view name) { return static_cast<uint32_t>(derivation.valueOf(name)); };
    return CpuParameters{get("chunks_per_worker"), get("merged_blocks"), get("tile_edge"),
                         get("panel_columns"),     get("panel_depth"),   get("query_tile")};
  }();
  return parameters;
}

}  // namespace rewarp::machine
