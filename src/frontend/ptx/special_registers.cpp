#include "frontend/ptx/special_registers.h"

#include <fmt/core.h>

#include "ir/warp.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;

Value along(Code& code, Opcode opcode, unsigned axis) { return code.op(opcode, kU32, {code.word(axis)}); }

Value linearThreadId(Code& code) {
  Value linear = along(code, Opcode::ThreadId, 2);
  for (const unsigned axis : {1, 0}) {
    linear = linear * along(code, Opcode::BlockDim, axis);
    linear = linear + along(code, Opcode::ThreadId, axis);
  }
  return linear;
}

Value clock(Code& code) { return code.op(Opcode::Clock, kU64); }

constexpr std::pair<std::string_view, Opcode> kGeometry[] = {
    {"%tid", Opcode::ThreadId}, {"%ntid", Opcode::BlockDim}, {"%ctaid", Opcode::BlockId}, {"%nctaid", Opcode::GridDim}};

constexpr std::pair<std::string_view, Value (*)(Code&)> kScalars[] = {
    {"%laneid", laneId},
    {"%lanemask_eq", [](Code& code) { return code.word(1) << laneId(code); }},
    {"%lanemask_lt", [](Code& code) { return ~(code.word(~0U) << laneId(code)); }},
    {"%lanemask_le", [](Code& code) { return ~(code.word(~1U) << laneId(code)); }},
    {"%lanemask_ge", [](Code& code) { return code.word(~0U) << laneId(code); }},
    {"%lanemask_gt", [](Code& code) { return code.word(~1U) << laneId(code); }},
    {"%warpid", [](Code& code) { return linearThreadId(code) / ir::kWarpSize; }},
    {"%nwarpid", [](Code& code) { return code.word(64); }},
    // Nothing says where a block runs, so all may share one multiprocessor.
    {"%smid", [](Code& code) { return code.word(0); }},
    {"%nsmid", [](Code& code) { return code.word(1); }},
    {"%clock", clock},
    {"%clock64", clock},
    {"%clock_hi", [](Code& code) { return clock(code) >> 32; }},
    {"%globaltimer", clock},
    {"%globaltimer_lo", clock},
    {"%globaltimer_hi", [](Code& code) { return clock(code) >> 32; }}};

constexpr std::string_view kUnsupportedPrefixes[] = {
    "%gridid", "%envreg",        "%pm",         "%cluster",      "%ncluster",     "%is_explicit_cluster",
    "%aggr_",  "%reserved_smem", "%total_smem", "%dynamic_smem", "%current_graph"};

}  // namespace

Value laneId(Code& code) { return linearThreadId(code) & (ir::kWarpSize - 1); }

Value readSpecialRegister(Code& code, const syntax::Operand& name) {
  const size_t axis = name.selector.size() == 1 ? std::string_view("xyz").find(name.selector) : std::string_view::npos;
  for (const auto& [known, opcode] : kGeometry) {
    if (name.name == known && axis != std::string_view::npos) return along(code, opcode, axis);
  }
  for (const auto& [known, read] : kScalars) {
    if (name.name == known && name.selector.empty()) return read(code);
  }
  for (const std::string_view prefix : kUnsupportedPrefixes) {
    if (name.name.starts_with(prefix))
      syntax::unsupported(name.position, fmt::format("the PTX register `{}`", name.name));
  }
  undeclared(name);
}

void undeclared(const syntax::Operand& name) {
  syntax::malformed(name.position, fmt::format("`{}{}{}` is not declared", name.name, name.selector.empty() ? "" : ".",
                                               name.selector));
}

}  // namespace rewarp::ptx
