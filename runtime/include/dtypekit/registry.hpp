// The dtypes and ecosystems of a schema, at run time.
#ifndef DTYPEKIT_REGISTRY_HPP_
#define DTYPEKIT_REGISTRY_HPP_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dtypekit/block_format_info.hpp"
#include "dtypekit/dtype.hpp"
#include "dtypekit/ecosystem_info.hpp"
#include "dtypekit/enums.hpp"
#include "dtypekit/error.hpp"
#include "dtypekit/export.h"

namespace dtypekit {

namespace schema {
struct Model;
}

// Immutable once loaded, so any number of threads may read it. Copies are cheap and share their
// tables; what a look-up returns lives as long as any copy. For limits, see value_limits.hpp.
class DTK_API Registry {
 public:
  // The built-in schema, from compiled tables.
  Registry() noexcept;
  static const Registry& Builtin() noexcept;

  // Over tables that outlive it, such as generated ones. `dtypes` must rise by id.
  Registry(List<DTypeInfo> dtypes, List<EcosystemInfo> ecosystems,
           List<BlockFormatInfo> block_formats = {}) noexcept
      : dtypes_(dtypes), ecosystems_(ecosystems), block_formats_(block_formats) {}

  Registry(const Registry& other) noexcept;
  Registry& operator=(const Registry& other) noexcept;
  ~Registry();

  // Reads a schema file and those that it extends. Fails with kIoError or kInvalidSchema, leaving
  // `registry` as it was; LastError() then has a line for each mistake.
  [[nodiscard]] static Status Load(const char* path, Registry* registry) noexcept;
  // The same for text, which can extend only `builtin`. Messages call it `name`.
  [[nodiscard]] static Status Parse(std::string_view text, Registry* registry,
                                    const char* name = "<text>") noexcept;

  // By rising id.
  List<DTypeInfo> dtypes() const noexcept { return dtypes_; }
  List<EcosystemInfo> ecosystems() const noexcept { return ecosystems_; }
  List<BlockFormatInfo> block_formats() const noexcept { return block_formats_; }

  // Each gives nullptr if there is none.
  const DTypeInfo* Find(DType dtype) const noexcept {
    // The built-in ids are dense from 1, and so lie at their own index.
    const std::size_t guess = static_cast<std::uint32_t>(dtype) - 1U;
    if (guess < dtypes_.size() && dtypes_[guess].dtype == dtype) return &dtypes_[guess];
    std::size_t low = 0;
    for (std::size_t high = dtypes_.size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (dtypes_[middle].dtype == dtype) return &dtypes_[middle];
      if (dtypes_[middle].dtype < dtype) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return nullptr;
  }
  const DTypeInfo* Find(std::string_view name_or_alias) const noexcept;
  const EcosystemInfo* FindEcosystem(std::string_view name) const noexcept;
  const BlockFormatInfo* FindBlockFormat(std::string_view name) const noexcept;

  // As Find, but fails with kUnknownDtype and a message that suggests the nearest name.
  [[nodiscard]] Status Lookup(std::string_view name_or_alias, DType* dtype) const noexcept;

 private:
  class Tables;
  friend const schema::Model* LoadedModel(const Registry& registry) noexcept;

  List<DTypeInfo> dtypes_;
  List<EcosystemInfo> ecosystems_;
  List<BlockFormatInfo> block_formats_;
  const Tables* tables_ = nullptr;  // counted by hand, which keeps <memory> out of this header
};

}  // namespace dtypekit

#endif  // DTYPEKIT_REGISTRY_HPP_
