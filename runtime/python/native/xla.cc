// Lets XLA run operations on its own buffers, through its foreign function interface. A compiled
// program names an operation by its description, so equal programs always mean the same one.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "python/native/operation.hpp"

namespace dtypekit::python {
namespace {

namespace ffi = xla::ffi;

struct Entry {
  Operation operation;
  std::vector<std::size_t> buffers;  // the operands after the noise, then the results
};

// Entries are never removed, since a compiled program may run at any time.
struct Table {
  std::mutex mutex;
  std::map<std::string, Entry, std::less<>> entries;
};

Table& TheTable() {
  static auto* const table = new Table;
  return *table;
}

const Entry* Find(std::string_view description) {
  Table& table = TheTable();
  const std::scoped_lock lock(table.mutex);
  const auto found = table.entries.find(description);
  return found == table.entries.end() ? nullptr : &found->second;
}

void Register(std::string description, const Operation& operation,
              const std::vector<std::string>& names) {
  Entry entry{operation, {}};
  for (const std::string& name : names) {
    std::size_t index = std::ranges::find(Buffers::kNames, name) - Buffers::kNames;
    if (index == std::size(Buffers::kNames)) index += std::stoul(name) % kMaxStoredTensors;
    entry.buffers.push_back(index);
  }
  Table& table = TheTable();
  const std::scoped_lock lock(table.mutex);
  table.entries.emplace(std::move(description), std::move(entry));
}

// `noise` holds the seed and the first index, each as two words with the low one first. Under vmap
// all buffers have the same leading dimensions, and each item is one run of the operation.
ffi::Error Handle(ffi::Buffer<ffi::U32> noise, ffi::RemainingArgs operands,
                  ffi::RemainingRets results, std::string_view description) {
  constexpr std::size_t kNoiseWords = 4;
  const Entry* const entry = Find(description);
  if (entry == nullptr || entry->buffers.size() != operands.size() + results.size()) {
    return ffi::Error::InvalidArgument(
        "dtypekit runs only in programs that this process has traced");
  }
  const std::size_t num_items = noise.element_count() / kNoiseWords;
  for (std::size_t item = 0; item < num_items; ++item) {
    Buffers buffers;
    for (std::size_t i = 0; i < entry->buffers.size(); ++i) {
      const ffi::AnyBuffer buffer = i < operands.size()
                                        ? operands.get<ffi::AnyBuffer>(i).value()
                                        : *results.get<ffi::AnyBuffer>(i - operands.size()).value();
      buffers[entry->buffers[i]] =
          static_cast<char*>(buffer.untyped_data()) + (item * (buffer.size_bytes() / num_items));
    }
    const std::uint32_t* words = noise.typed_data() + (item * kNoiseWords);
    const auto join = [&](int i) { return words[i] | (std::uint64_t{words[i + 1]} << 32); };
    if (entry->operation.run(buffers, {join(0), join(2)}, {}) != Status::kSuccess)
      return ffi::Error::InvalidArgument(LastError());
  }
  return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER(kHandler, Handle,
                       ffi::Ffi::Bind()
                           .Arg<ffi::Buffer<ffi::U32>>()
                           .RemainingArgs()
                           .RemainingRets()
                           .Attr<std::string_view>("description"));

}  // namespace

void BindXla(nb::module_& module) {
  module.attr("xla_handler") = nb::capsule(reinterpret_cast<void*>(kHandler));
  module.def("register_for_xla", &Register);
}

}  // namespace dtypekit::python
