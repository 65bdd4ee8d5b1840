// Another system's names and codes for dtypes. foreign_codes.hpp has the built-in ones.
#ifndef DTYPEKIT_ECOSYSTEM_INFO_HPP_
#define DTYPEKIT_ECOSYSTEM_INFO_HPP_

#include <cstdint>
#include <string_view>

#include "dtypekit/dtype_info.hpp"

namespace dtypekit {

enum class ForeignRole : std::uint8_t {
  kPrimary,    // converts to its dtype and back
  kSecondary,  // converts to its dtype, which converts to the primary entry
  kReserved,   // a type that the schema lacks
  kSentinel,   // marks a place in the enum, and is not a type
};

// What tells an ecosystem's types apart.
enum class KeyedBy : std::uint8_t { kCode, kName, kCodeAndBits };

struct ForeignEntry {
  const char* name;
  std::int32_t code;  // 0 under KeyedBy::kName
  std::int32_t bits;  // the dtype's width under KeyedBy::kCodeAndBits, and otherwise 0
  DType dtype;        // DType::kUndefined if reserved or a sentinel
  ForeignRole role;
  const char* note;

  // In a schema with an id 0, only this tells.
  constexpr bool HasDType() const { return role <= ForeignRole::kSecondary; }
};

// Each look-up scans the entries, and gives nullptr if none fits. `bits` matters only under
// KeyedBy::kCodeAndBits, as in DLPack.
struct EcosystemInfo {
  const char* name;
  const char* doc;
  KeyedBy keyed_by;
  List<ForeignEntry> entries;

  // The entry that `dtype` converts to.
  constexpr const ForeignEntry* Find(DType dtype) const {
    for (const ForeignEntry& entry : entries) {
      if (entry.dtype == dtype && entry.role == ForeignRole::kPrimary) return &entry;
    }
    return nullptr;
  }

  // Of several entries with one code, the first in the order of ForeignRole.
  constexpr const ForeignEntry* FindCode(std::int64_t code, int bits = 0) const {
    const ForeignEntry* found = nullptr;
    if (keyed_by == KeyedBy::kName) return found;
    for (const ForeignEntry& entry : entries) {
      if (entry.code != code || (entry.bits != 0 && entry.bits != bits)) continue;
      if (entry.role == ForeignRole::kPrimary) return &entry;
      if (found == nullptr || entry.role < found->role) found = &entry;
    }
    return found;
  }

  constexpr const ForeignEntry* FindName(std::string_view foreign_name, int bits = 0) const {
    for (const ForeignEntry& entry : entries) {
      if (entry.name == foreign_name && (entry.bits == 0 || entry.bits == bits)) return &entry;
    }
    return nullptr;
  }
};

}  // namespace dtypekit

#endif  // DTYPEKIT_ECOSYSTEM_INFO_HPP_
