// Registers a back end from outside rewarp, holds it to the conformance suite, and keeps an array on its device.

#include <rewarp/rewarp.h>

#include <iostream>
#include <vector>

#include "toy.h"

namespace {

constexpr const char* kIncrement = R"(
kernel increment(%x: ptr) {
  %i = thread_id x
  %wide: i64 = zext %i
  %offset = mul %wide, i64 4
  %p = ptradd %x, %offset
  %old: i32 = load %p
  %new = add %old, i32 1
  store %p, %new
})";

}  // namespace

// `*` and `->` abort with the problems of a Result that has no value, which will do for an example.
int main() {
  *rewarp::registerBackend(std::make_shared<toy::Backend>());

  const rewarp::Conformance conformance = *rewarp::checkConformance(*rewarp::findBackend("toy"));
  std::cout << conformance.checked.size() << " ops checked, " << conformance.mismatches.size() << " differ\n";
  for (const auto& mismatch : conformance.mismatches) std::cout << mismatch.message << '\n' << mismatch.program.print();

  std::vector<int> x(256);
  rewarp::Resident resident(x);
  const rewarp::Pipeline increment = *rewarp::compile(*rewarp::Program::parse(kIncrement), "toy");
  for (int i = 0; i < 10; ++i) *increment.dispatch({resident});
  *resident.download();
  const rewarp::Transfers transfers = resident.transfers();
  std::cout << "x[0] = " << x[0] << " after " << transfers.coldUploads << " upload; " << transfers.warmReuses
            << " reuses saved " << transfers.bytesSaved << " bytes\n";
  return conformance.mismatches.empty() ? 0 : 1;
}
