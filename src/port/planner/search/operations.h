#pragma once

#include <cmath>
#include <limits>

#include "ir/opcode.h"

/// What the search composes. A row is tried only if the kernel has the op that it `needs`; every kernel has an exit.
namespace rewarp::port::planner {

struct Unary {
  const char* form;
  ir::Opcode needs;
  double (*apply)(double);
  double (*undo)(double) = nullptr;
};

inline constexpr Unary kUnaries[] = {
    {"({0} * {0})", ir::Opcode::Exit, [](double a) { return a * a; }},
    {"fneg({})", ir::Opcode::FNeg, [](double a) { return -a; }, [](double y) { return -y; }},
    {"fabs({})", ir::Opcode::FAbs, [](double a) { return std::abs(a); }},
    {"exp({})", ir::Opcode::Exp, [](double a) { return std::exp(a); }, [](double y) { return std::log(y); }},
    {"log({})", ir::Opcode::Log, [](double a) { return std::log(a); }, [](double y) { return std::exp(y); }},
    {"sqrt({})", ir::Opcode::Sqrt, [](double a) { return std::sqrt(a); }, [](double y) { return y * y; }},
    {"rsqrt({})", ir::Opcode::Rsqrt, [](double a) { return 1 / std::sqrt(a); }, [](double y) { return 1 / (y * y); }},
    {"tanh({})", ir::Opcode::Tanh, [](double a) { return std::tanh(a); }, [](double y) { return std::atanh(y); }},
};

struct Binary {
  const char* form;
  ir::Opcode needs;
  bool commutes;
  bool isAdditive;
  double (*apply)(double, double);
  /// Each operand, from the result and the other. One that commutes has only the first.
  double (*left)(double, double) = nullptr;
  double (*right)(double, double) = nullptr;
};

inline constexpr Binary kBinaries[] = {
    {"({} + {})", ir::Opcode::Exit, true, true, [](double a, double b) { return a + b; },
     [](double y, double b) { return y - b; }},
    {"({} * {})", ir::Opcode::Exit, true, false, [](double a, double b) { return a * b; },
     [](double y, double b) { return y / b; }},
    {"({} - {})", ir::Opcode::FSub, false, true, [](double a, double b) { return a - b; },
     [](double y, double b) { return y + b; }, [](double y, double a) { return a - y; }},
    {"({} / {})", ir::Opcode::FDiv, false, false, [](double a, double b) { return a / b; },
     [](double y, double b) { return y * b; }, [](double y, double a) { return a / y; }},
    {"fmax({}, {})", ir::Opcode::FMax, true, false, [](double a, double b) { return std::fmax(a, b); }},
    {"fmin({}, {})", ir::Opcode::FMin, true, false, [](double a, double b) { return std::fmin(a, b); }},
};

struct Fold {
  const char* name;
  ir::Opcode needs;
  double start;
  double (*apply)(double, double);
};

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// The sum comes first.
inline constexpr Fold kFolds[] = {{"fadd", ir::Opcode::Exit, 0, kBinaries[0].apply},
                                  {"fmax", ir::Opcode::FMax, -kInfinity, kBinaries[4].apply},
                                  {"fmin", ir::Opcode::FMin, kInfinity, kBinaries[5].apply}};

}  // namespace rewarp::port::planner
