// Matmul, for row-major operands in global memory.
#pragma once

#include "../kernel_operator.h"
#include "../model/product.h"

#pragma clang force_cuda_host_device begin

enum class CubeFormat : uint8_t { ND };

/// The model's Matmul sends no messages, so it has no use for a workspace.
inline uint8_t* GetSysWorkSpacePtr() { return nullptr; }

namespace AscendC {

using ::CubeFormat;
using ::GetSysWorkSpacePtr;

template <TPosition position, CubeFormat format, typename Element, bool mayTranspose = false>
struct MatmulType {
  static_assert(position == TPosition::GM, "the model's Matmul has its operands in global memory");
  using T = Element;
  static constexpr bool isTrans = mayTranspose;
};

#ifdef ASCENDC_CUBE_ONLY
#define ASCEND_MATMUL_KIND cube_only
#define ASCEND_IS_CUBE_ONLY true
#else
#define ASCEND_MATMUL_KIND mixed
#define ASCEND_IS_CUBE_ONLY false
#endif

// Two files of one program may differ in ASCENDC_CUBE_ONLY.
inline namespace ASCEND_MATMUL_KIND {

template <typename A, typename B, typename C, typename Bias = C>
class Matmul {
 public:
  void SetOrgShape(int m, int n, int k, ASCEND_WHERE) { model.setWholeShape({"SetOrgShape", where}, m, n, k, k, 0); }
  void SetOrgShape(int m, int n, int ka, int kb, int kc = 0, ASCEND_WHERE) {
    model.setWholeShape({"SetOrgShape", where}, m, n, ka, kb, kc);
  }
  void SetSingleShape(int m, int n, int k, ASCEND_WHERE) { model.setShape({"SetSingleShape", where}, m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1, ASCEND_WHERE) { model.setShape({"SetTail", where}, m, n, k); }

  void SetTensorA(const GlobalTensor<typename A::T>& tensor, bool isTransposed = false, ASCEND_WHERE) {
    model.setOperand({"SetTensorA", where}, 0, tensor.view, isTransposed);
  }
  void SetTensorB(const GlobalTensor<typename B::T>& tensor, bool isTransposed = false, ASCEND_WHERE) {
    model.setOperand({"SetTensorB", where}, 1, tensor.view, isTransposed);
  }
  void SetBias(const GlobalTensor<typename Bias::T>& tensor, ASCEND_WHERE) {
    model.setBias({"SetBias", where}, tensor.view);
  }

  void IterateAll(const GlobalTensor<typename C::T>& tensor, uint8_t atomic = 0, ASCEND_WHERE) {
    model.iterateAll({"IterateAll", where}, tensor.view, atomic);
  }
  void End(ASCEND_WHERE) { model.end({"End", where}); }

  ascend_model::Product model{{{ascend_model::typeOf<typename A::T>(), ascend_model::typeOf<typename B::T>(),
                                ascend_model::typeOf<typename C::T>(), ascend_model::typeOf<typename Bias::T>()},
                               {A::isTrans, B::isTrans},
                               ASCEND_IS_CUBE_ONLY}};
};

}  // namespace ASCEND_MATMUL_KIND

#undef ASCEND_IS_CUBE_ONLY
#undef ASCEND_MATMUL_KIND

}  // namespace AscendC

namespace matmul = AscendC;

namespace ascend_model {

template <typename Object, typename... Rest>
void enrol(Where where, AscendC::TPipe* pipe, uint8_t* workspace, Object& object, const TCubeTiling* tiling,
           Rest&&... rest) {
  object.model.enrol({"REGIST_MATMUL_OBJ", where}, *tiling);
  if constexpr (sizeof...(rest) > 0) enrol(where, pipe, workspace, rest...);
}

}  // namespace ascend_model

#define REGIST_MATMUL_OBJ(...) ::ascend_model::enrol(::ascend_model::Where::here(), __VA_ARGS__)

#pragma clang force_cuda_host_device end
