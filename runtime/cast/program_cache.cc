#include <atomic>

#include "cast/program.hpp"
#include "dtypekit/noise.hpp"

namespace dtypekit::internal {
namespace {

struct Node {
  const Program& program;
  const Node* next;
};

constexpr int kBucketBits = 12;
std::atomic<const Node*> buckets[1 << kBucketBits];

std::size_t BucketOf(const Request& request) {
  const auto modes = (static_cast<std::uint64_t>(request.rounding) << 3) |
                     static_cast<std::uint64_t>(request.overflow);
  return reference::Mix64((request.from.part.Key() * 0x10003) + request.to.part.Key() +
                          (modes << 56)) >>
         (64 - kBucketBits);
}

}  // namespace

const Program& CachedProgram(const Request& request) {
  std::atomic<const Node*>& bucket = buckets[BucketOf(request)];
  const Node* head = bucket.load(std::memory_order_acquire);
  for (const Node* node = head; node != nullptr; node = node->next) {
    if (node->program.request == request) return node->program;
  }
  // Threads that race here each add an equal program, which does no harm.
  auto* node = new Node{BuildProgram(request), head};
  while (!bucket.compare_exchange_weak(node->next, node, std::memory_order_acq_rel)) {
  }
  return node->program;
}

}  // namespace dtypekit::internal
