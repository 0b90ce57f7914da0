#include "backend/device/driver.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <tuple>

#include "api/problems.h"
#include "api/program.h"
#include "api/substituting.h"
#include "backend/device/failures.h"
#include "runtime/substitution.h"
#include "support/environment.h"
#include "support/strings.h"

namespace rewarp::device {
namespace {

using api::guard;

constexpr std::string_view kDevice = "device";

/// What the instances of one back end share. A driver's threads do not survive a fork, and a call would then hang.
struct Loaded {
  void requireSameProcess() {
    if (pid_t first = 0; process.compare_exchange_strong(first, getpid()) || first == getpid()) return;
    unavailable("its driver was loaded before this process was forked",
                "fork first, or start the process afresh, as Python's `spawn` method does");
  }

  const Driver driver;
  std::atomic<pid_t> process = 0;
  std::mutex mutex;
  std::map<std::pair<size_t, BackendOptions>, std::unique_ptr<Device>> devices;
};

class DriverExecutable final : public api::SubstitutingExecutable {
 public:
  DriverExecutable(Loaded& loaded, std::unique_ptr<Kernel> kernel) : loaded_(loaded), kernel_(std::move(kernel)) {}

  Result<Prepared> prepare(const Launch& launch) override {
    return guard([&] {
      loaded_.requireSameProcess();
      kernel_->prepare(launch);
      const std::optional<runtime::Substitution> chosen = substitution();
      return Prepared{.substitution = chosen ? describe(*chosen) : ""};
    });
  }

  Result<> run(const Launch& launch) override {
    return guard([&] { kernel_->run(launch); });
  }

  std::optional<runtime::Substitution> substitution() const override { return kernel_->substitution(); }

 private:
  Loaded& loaded_;
  const std::unique_ptr<Kernel> kernel_;
};

class DriverBackend final : public api::SubstitutingBackend {
 public:
  DriverBackend(Loaded& loaded, BackendOptions options) : loaded_(loaded), given_(std::move(options)) {}

  std::string name() const override { return std::string(loaded_.driver.backend); }
  Result<std::string> device() const override {
    return guard([&] { return open().description(); });
  }

  Capabilities capabilities() const override {
    const Result<Capabilities> found = guard([&] { return open().capabilities(); });
    return found ? *found : Capabilities{.ops = std::set<std::string, std::less<>>{}};
  }

  Result<std::unique_ptr<Executable>> compile(const Program& program, bool optimize) override {
    return guard([&]() -> std::unique_ptr<Executable> {
      return std::make_unique<DriverExecutable>(loaded_, open().compile(program.data().loaded.program, optimize));
    });
  }

  std::unique_ptr<Executable> compileSubstituting(const Program& program, bool optimize) override {
    return std::make_unique<DriverExecutable>(loaded_,
                                              open().compileSubstituting(program.data().loaded.program, optimize));
  }

  Result<std::unique_ptr<DeviceMemory>> allocate(uint64_t size) override {
    return guard([&]() -> std::unique_ptr<DeviceMemory> { return open().allocate(size); });
  }

  std::vector<std::string> devices() const override {
    std::vector<std::string> names;
    std::ignore = guard([&] {
      loaded_.requireSameProcess();
      const std::scoped_lock lock(loaded_.mutex);
      for (const Listing& listing : loaded_.driver.list(options())) names.push_back(listing.name);
    });
    return names;
  }

  Result<std::shared_ptr<Backend>> configure(const BackendOptions& options) const override {
    BackendOptions merged = given_;
    for (const auto& [option, value] : options) {
      if (std::ranges::count(optionNames(), option) == 0) {
        return Problem{Problem::Kind::BadInput, "bad_usage",
                       fmt::format("the {} back end has no option `{}`", name(), option),
                       fmt::format("choose from: {}", fmt::join(optionNames(), ", "))};
      }
      merged[option] = value;
    }
    return std::shared_ptr<Backend>(std::make_shared<DriverBackend>(loaded_, std::move(merged)));
  }

  const Driver& driver() const { return loaded_.driver; }
  std::optional<machine::MachineShape> shape() const { return open().shape(); }

 private:
  std::vector<std::string_view> optionNames() const {
    std::vector<std::string_view> names = loaded_.driver.options;
    names.push_back(kDevice);
    return names;
  }

  BackendOptions options() const {
    BackendOptions all = given_;
    for (const std::string_view name : optionNames()) {
      if (const auto value = environmentVariable(variableOf(name).c_str())) all.emplace(name, *value);
    }
    return all;
  }

  Device& open() const {
    loaded_.requireSameProcess();
    const std::scoped_lock lock(loaded_.mutex);
    if (device_ != nullptr) return *device_;
    BackendOptions own = options();
    const auto choice = own.extract(std::string(kDevice));
    const size_t index = chooseDevice(loaded_.driver.list(own), choice ? choice.mapped() : "");
    std::unique_ptr<Device>& opened = loaded_.devices[{index, own}];
    if (!opened) opened = loaded_.driver.open(index, own);
    return *(device_ = opened.get());
  }

  Loaded& loaded_;
  const BackendOptions given_;
  mutable Device* device_ = nullptr;
};

}  // namespace

Result<> Memory::upload(uint64_t offset, std::span<const std::byte> bytes) {
  return guard([&] {
    if (!bytes.empty()) write(offset, bytes);
  });
}

Result<> Memory::download(uint64_t offset, std::span<std::byte> bytes) {
  return guard([&] {
    if (!bytes.empty()) read(offset, bytes);
  });
}

std::shared_ptr<Backend> createBackend(Driver driver) {
  return std::make_shared<DriverBackend>(*new Loaded{std::move(driver)}, BackendOptions{});
}

bool isOnlyByName(const Backend& backend) {
  const auto* driven = dynamic_cast<const DriverBackend*>(&backend);
  return driven != nullptr && driven->driver().isOnlyByName;
}

std::optional<machine::MachineShape> shapeOf(const Backend& backend) {
  const auto* driven = dynamic_cast<const DriverBackend*>(&backend);
  return driven != nullptr ? driven->shape() : std::nullopt;
}

std::string variableOf(std::string_view option) {
  std::string name = "REWARP_" + upperCase(option);
  std::ranges::replace(name, '-', '_');
  return name;
}

size_t chooseDevice(std::span<const Listing> devices, std::string_view choice) {
  const std::string wanted = upperCase(choice);
  const bool isNumber = std::ranges::all_of(wanted, isDigit);
  std::string all;
  for (size_t i = 0; i < devices.size(); ++i) {
    const bool matches = wanted.empty() || wanted == "GPU" ? devices[i].isGpu
                         : isNumber ? wanted == std::to_string(i)
                                    : upperCase(devices[i].name).find(wanted) != std::string::npos;
    if (matches) return i;
    all += fmt::format("{}{}: {}", i == 0 ? "" : "; ", i, devices[i].name);
  }
  if (wanted.empty()) return 0;
  unavailable(wanted == "GPU" ? "it has no GPU here, only software" : fmt::format("it has no device `{}`", choice),
              "give --device or $REWARP_DEVICE one of these, by number or by name: " + all);
}

}  // namespace rewarp::device
