// TPipe with its queues and buffers, and synchronisation.
#pragma once

#include "tensors.h"

#pragma clang force_cuda_host_device begin

namespace AscendC {

inline int64_t GetBlockIdx() { return ascend_model::blockIndex(); }
inline int64_t GetBlockNum() { return ascend_model::blockCount(); }
inline int64_t GetTaskRatio() { return ascend_model::taskRatio(); }

template <TPosition from, TPosition to, int32_t depth>
class TQueBind {
  static_assert(depth > 0, "the model has no in-place queues");
  static_assert((from == TPosition::GM && to == TPosition::VECIN) ||
                    (from == TPosition::VECOUT && to == TPosition::GM) ||
                    (from == TPosition::VECIN && to == TPosition::VECOUT),
                "the model has queues at VECIN, at VECOUT, and from the one to the other");

 public:
  template <typename T>
  LocalTensor<T> AllocTensor(ASCEND_WHERE) {
    return {ascend_model::allocateTensor({"AllocTensor", where}, queue_, ascend_model::typeOf<T>())};
  }
  template <typename T>
  bool EnQue(const LocalTensor<T>& tensor, ASCEND_WHERE) {
    ascend_model::enqueue({"EnQue", where}, queue_, tensor.view);
    return true;
  }
  template <typename T>
  LocalTensor<T> DeQue(ASCEND_WHERE) {
    return {ascend_model::dequeue({"DeQue", where}, queue_, ascend_model::typeOf<T>())};
  }
  template <typename T>
  void FreeTensor(LocalTensor<T>& tensor, ASCEND_WHERE) {
    ascend_model::freeTensor({"FreeTensor", where}, queue_, tensor.view);
  }

 private:
  friend class TPipe;
  int32_t queue_ = -1;
};

template <TPosition position, int32_t depth>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECIN ? position : TPosition::GM, depth> {};

template <TPosition position = TPosition::VECCALC>
class TBuf {
  static_assert(position != TPosition::GM, "a TBuf is in the Unified Buffer");

 public:
  template <typename T>
  LocalTensor<T> Get(ASCEND_WHERE) {
    return {ascend_model::partOfBuffer({"Get", where}, whole_, ascend_model::typeOf<T>(), 0, whole_.bytes)};
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t count, ASCEND_WHERE) {
    return {ascend_model::partOfBuffer({"Get", where}, whole_, ascend_model::typeOf<T>(), 0, count * sizeof(T))};
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset, ASCEND_WHERE) {
    return {ascend_model::partOfBuffer({"GetWithOffset", where}, whole_, ascend_model::typeOf<T>(), offset,
                                       count * sizeof(T))};
  }

 private:
  friend class TPipe;
  ascend_model::Local whole_;
};

class TPipe {
 public:
  TPipe(ASCEND_WHERE) : where_(where) { ascend_model::openPipe({"TPipe", where}, this); }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;
  ~TPipe() {
    if (ascend_model::currentPipe() == this) ascend_model::closePipe({"the end of the TPipe", where_}, false);
  }

  template <TPosition from, TPosition to, int32_t depth>
  bool InitBuffer(TQueBind<from, to, depth>& queue, int64_t buffers, int64_t bytes, ASCEND_WHERE) {
    queue.queue_ = ascend_model::makeQueue({"InitBuffer", where}, from, to, depth, buffers, bytes);
    return true;
  }
  template <TPosition position>
  bool InitBuffer(TBuf<position>& buffer, int64_t bytes, ASCEND_WHERE) {
    buffer.whole_ = ascend_model::makeBuffer({"InitBuffer", where}, position, bytes);
    return true;
  }

  void Reset(ASCEND_WHERE) { ascend_model::closePipe({"Reset", where}, true); }
  void Destroy(ASCEND_WHERE) { ascend_model::closePipe({"Destroy", where}, false); }

  TEventID FetchEventID(HardEvent event, ASCEND_WHERE) {
    return static_cast<TEventID>(ascend_model::fetchEvent({"FetchEventID", where}, event, false));
  }
  template <HardEvent event>
  TEventID FetchEventID(ASCEND_WHERE) {
    return FetchEventID(event, where);
  }
  template <HardEvent event>
  TEventID AllocEventID(ASCEND_WHERE) {
    return static_cast<TEventID>(ascend_model::fetchEvent({"AllocEventID", where}, event, true));
  }
  template <HardEvent event>
  void ReleaseEventID(TEventID id, ASCEND_WHERE) {
    ascend_model::releaseEvent({"ReleaseEventID", where}, event, id);
  }

 private:
  ascend_model::Where where_;
};

inline TPipe* GetTPipePtr() { return static_cast<TPipe*>(ascend_model::currentPipe()); }

template <HardEvent event>
void SetFlag(int32_t id, ASCEND_WHERE) {
  ascend_model::setFlag({"SetFlag", where}, event, id);
}

template <HardEvent event>
void WaitFlag(int32_t id, ASCEND_WHERE) {
  ascend_model::waitFlag({"WaitFlag", where}, event, id);
}

template <pipe_t pipe>
void PipeBarrier(ASCEND_WHERE) {
  ascend_model::pipeBarrier({"PipeBarrier", where}, pipe);
}

template <bool onlyVectorCores = true>
void SyncAll(ASCEND_WHERE) {
  ascend_model::syncAll({"SyncAll", where}, onlyVectorCores);
}

template <typename T, CacheLine extent, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, ASCEND_WHERE) {
  ascend_model::flushCache({"DataCacheCleanAndInvalid", where}, tensor.view, extent == CacheLine::ENTIRE_DATA_CACHE);
}

}  // namespace AscendC

#pragma clang force_cuda_host_device end
