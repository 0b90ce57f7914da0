#include "api/resident.h"

#include "api/global_storage.h"
#include "api/problems.h"

namespace rewarp {

using namespace api;
using enum Resident::State::Current;

void Resident::State::fetch(Transfers& counts) {
  if (current != Device) return;
  take(memory->download(0, {const_cast<std::byte*>(array.bytes.data()), array.bytes.size()}));
  current = Both;
  for (Transfers* total : {&transfers, &counts}) total->bytesDownloaded += array.bytes.size();
}

void Resident::State::useOnHost(bool isWritten, Transfers& counts) {
  fetch(counts);
  if (isWritten) current = Host;
}

DeviceMemory& Resident::State::useOn(const std::shared_ptr<Backend>& device, bool isWritten, Transfers& counts) {
  const uint64_t size = array.bytes.size();
  if (backend != device) {
    fetch(counts);
    memory = allocateOn(*device, size);
    backend = device;
    if (current == Both) current = Host;
  }
  if (current == Host) take(memory->upload(0, array.bytes));
  for (Transfers* total : {&transfers, &counts}) {
    if (current == Neither) break;
    ++(current == Host ? total->coldUploads : total->warmReuses);
    (current == Host ? total->bytesUploaded : total->bytesSaved) += size;
  }
  if (current == Host) current = Both;
  if (isWritten) current = Device;
  return *memory;
}

Resident::Resident(Array array) : state_(std::make_shared<State>(State{array})) {}

const Array& Resident::array() const { return state_->array; }

Result<> Resident::download() {
  return guard([&] {
    Transfers ignored;
    state_->fetch(ignored);
  });
}

void Resident::invalidate() { state_->current = Host; }

void Resident::discard() { state_->current = Neither; }

Transfers Resident::transfers() const { return state_->transfers; }

}  // namespace rewarp
