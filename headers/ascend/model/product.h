// The library's side of a Matmul object and of its tiling.
#pragma once

#include "../kernel_tiling/kernel_tiling.h"
#include "calls.h"

#pragma clang force_cuda_host_device begin

namespace ascend_model {

class Product {
 public:
  /// What the object's template arguments say.
  struct Kinds {
    Type types[4];  ///< Of A, B, C and the bias.
    bool mayTranspose[2];
    bool isCubeOnly;
  };

  explicit Product(const Kinds& kinds) : kinds_(kinds) {}

  void enrol(const Site& site, const TCubeTiling& tiling);
  void setWholeShape(const Site& site, int64_t m, int64_t n, int64_t ka, int64_t kb, int64_t kc);
  /// -1 keeps an extent.
  void setShape(const Site& site, int64_t m, int64_t n, int64_t k);
  void setOperand(const Site& site, int index, const Global& tensor, bool isTransposed);
  void setBias(const Site& site, const Global& tensor);
  void iterateAll(const Site& site, const Global& to, int atomic);
  void end(const Site& site);

 private:
  void enter(const Site& site) const;

  Kinds kinds_;
  TCubeTiling tiling_;
  bool isEnrolled_ = false;
  bool hasFreshOperand_ = false;
  bool needsEnd_ = false;
  int64_t wholeM_ = 0, wholeN_ = 0, wholeKa_ = 0, wholeKb_ = 0, pitchC_ = 0;
  int64_t m_ = 0, n_ = 0, k_ = 0;
  Global operands_[2];
  bool isTransposed_[2] = {};
  Global bias_;
};

/// Completes a tiling whose shapes and types are set, for `cores` at most. An extent of a core's share that is not
/// positive is chosen. False if there is no such tiling.
bool tileProduct(TCubeTiling& tiling, int64_t m, int64_t n, int64_t cores);

}  // namespace ascend_model

#pragma clang force_cuda_host_device end
