// Each allocation ends in a few marked bytes, up to CUDA's alignment, and then in a closed page.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "cuda/simulator/simulator.hpp"

namespace simulator {
namespace {

constexpr char kMark = 0x6B;

struct Mapping {
  Allocation allocation;
  char* pages;  // after a closed one
  std::size_t open_bytes;
  std::size_t size_bytes;

  void Open(bool for_gpu) const {
    const bool is_open = for_gpu || allocation.is_pinned || allocation.is_managed;
    mprotect(pages, open_bytes, is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
};

std::map<const char*, Mapping> mappings;
const std::size_t kPage = sysconf(_SC_PAGESIZE);

std::size_t RoundUp(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace

std::size_t NumAllocations() { return mappings.size(); }

void* Allocate(std::size_t size_bytes, const Allocation& allocation) {
  const std::size_t open_bytes = RoundUp(size_bytes, kPage);
  void* const all =
      mmap(nullptr, open_bytes + (2 * kPage), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (all == MAP_FAILED) Die("out of memory");
  const Mapping mapping{allocation, static_cast<char*>(all) + kPage, open_bytes, size_bytes};
  mapping.Open(true);
  std::fill_n(mapping.pages, open_bytes, kMark);
  mapping.Open(false);
  char* const address = mapping.pages + open_bytes - RoundUp(size_bytes, 256);
  mappings.emplace(address, mapping);
  return address;
}

void Free(void* address) {
  const char* const first = static_cast<char*>(address);
  const auto found = mappings.find(first);
  if (found == mappings.end()) Die("freeing what was not allocated");
  const Mapping& mapping = found->second;
  mapping.Open(true);
  const auto is_marked = [](const char* begin, const char* end) {
    return std::count(begin, end, kMark) == end - begin;
  };
  if (!is_marked(mapping.pages, first) ||
      !is_marked(first + mapping.size_bytes, mapping.pages + mapping.open_bytes)) {
    Die("something was written outside an allocation");
  }
  munmap(mapping.pages - kPage, mapping.open_bytes + (2 * kPage));
  mappings.erase(found);
}

const Allocation* Find(const void* address) {
  const char* const byte = static_cast<const char*>(address);
  auto found = mappings.upper_bound(byte);
  if (found == mappings.begin()) return nullptr;
  --found;
  return byte < found->first + found->second.size_bytes ? &found->second.allocation : nullptr;
}

void RunWithGpuMemory(const Work& work) {
  for (const auto& [address, mapping] : mappings) mapping.Open(true);
  work();
  for (const auto& [address, mapping] : mappings) mapping.Open(false);
}

}  // namespace simulator
