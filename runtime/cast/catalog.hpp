// The kernels of one SIMD target.
#ifndef DTYPEKIT_CAST_CATALOG_HPP_
#define DTYPEKIT_CAST_CATALOG_HPP_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cast/kernel.hpp"
#include "dtypekit/dtype.hpp"

namespace dtypekit::internal {

struct KernelId {
  Op op;
  int src_bits;
  int dst_bits;
  int variant = 0;

  friend auto operator<=>(const KernelId&, const KernelId&) = default;
};

struct NamedKernel {
  Kernel kernel;
  std::string name;
};

// A row of the generated route table: a pair with a kernel of its own for the default modes.
// Every other pair is routed from its layouts, by planner.cc.
struct FusedRoute {
  DType from;
  DType to;
  Kernel (*kernel_for)(std::int64_t target);
};
std::span<const FusedRoute> FusedRoutes();

class Catalog {
 public:
  // `target` is one of Highway's bits, or 0 for the scalar reference, which has no kernels.
  explicit Catalog(std::int64_t target);

  void Add(KernelId id, KernelFn fn, std::size_t step);

  // Null if this target lacks it.
  const NamedKernel* Find(const KernelId& id) const;
  const NamedKernel* FindFused(const Format& from, const Format& to) const;

  std::vector<const char*> KernelNames() const;
  std::int64_t target() const { return target_; }
  const char* TargetName() const { return target_name_; }

 private:
  struct Entry {
    KernelId id;
    NamedKernel named;
  };
  struct FusedEntry {
    Format from;
    Format to;
    NamedKernel named;
  };

  std::int64_t target_;
  const char* target_name_;
  std::vector<Entry> entries_;  // by id
  std::vector<FusedEntry> fused_;
};

// One per file in kernels/.
void AddBitKernels(std::int64_t target, Catalog& catalog);
void AddByteLaneKernels(std::int64_t target, Catalog& catalog);
void AddPackingKernels(std::int64_t target, Catalog& catalog);
void AddTableKernels(std::int64_t target, Catalog& catalog);
void AddDecodeKernels(std::int64_t target, Catalog& catalog);
void AddEncodeKernels(std::int64_t target, Catalog& catalog);
void AddQuickEncodeKernels(std::int64_t target, Catalog& catalog);
void AddTileKernels(std::int64_t target, Catalog& catalog);
void AddDitherKernels(std::int64_t target, Catalog& catalog);
void AddShortKernels(std::int64_t target, Catalog& catalog);
void AddRoundKernels(std::int64_t target, Catalog& catalog);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_CATALOG_HPP_
