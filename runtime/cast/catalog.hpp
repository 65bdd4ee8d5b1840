// The kernels of one SIMD target.
#ifndef DTYPEKIT_CAST_CATALOG_HPP_
#define DTYPEKIT_CAST_CATALOG_HPP_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "dtypekit/kernels/kernel_list.hpp"
#include "dtypekit/kernels/program.hpp"

namespace dtypekit::internal {

struct NamedKernel {
  Kernel kernel;
  std::string name;
};

class Catalog {
 public:
  // `target` is one of Highway's bits, or 0 for the scalar reference, which has no kernels.
  explicit Catalog(std::int64_t target);

  void Add(KernelId id, KernelFn fn, std::size_t step);
  // The stages of a pair that the schema lists, as generated.
  void AddFixed(const Request& request, List<Stage> stages) { fixed_.push_back({request, stages}); }
  void SetFeatures(const Features& features) { features_ = features; }

  // Null if this target lacks it.
  const NamedKernel* Find(const KernelId& id) const;
  // Empty unless the schema lists it.
  List<Stage> FindFixed(Request request) const;

  std::vector<const char*> KernelNames() const;
  const Features& features() const { return features_; }
  std::int64_t target() const { return target_; }
  const char* TargetName() const { return target_name_; }

 private:
  struct Entry {
    std::uint32_t key;
    NamedKernel named;
  };
  struct FixedEntry {
    Request request;
    List<Stage> stages;
  };

  std::int64_t target_;
  const char* target_name_;
  Features features_;
  std::vector<Entry> entries_;  // by key
  std::vector<FixedEntry> fixed_;
};

// One per file in kernels/, and in generated/kernels/.
void AddBitKernels(std::int64_t target, Catalog& catalog);
void AddDecodeKernels(std::int64_t target, Catalog& catalog);
void AddEncodeKernels(std::int64_t target, Catalog& catalog);
void AddRoundKernels(std::int64_t target, Catalog& catalog);
void AddTileKernels(std::int64_t target, Catalog& catalog);
void AddShortKernels(std::int64_t target, Catalog& catalog);
void AddPairs0(std::int64_t target, Catalog& catalog);
void AddPairs1(std::int64_t target, Catalog& catalog);
void AddPairs2(std::int64_t target, Catalog& catalog);
void AddPairs3(std::int64_t target, Catalog& catalog);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_CATALOG_HPP_
