#include "cast/catalog.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>

namespace dtypekit::internal {
namespace {

std::string ElementName(int element, int bits) {
  static constexpr const char* kStems[] = {"", "bool", "int", "uint", "float", "bfloat"};
  return element == Variant(Element::kBool) ? kStems[element]
                                            : fmt::format("{}{}", kStems[element], bits);
}

std::string LaneEncodingName(const LaneEncoding& encoding) {
  return fmt::format("_e{}_{}x{}", encoding.source == LaneSource::kFloat16 ? 5 : 8,
                     encoding.num_binades, encoding.num_steps);
}

std::string NameOf(const KernelId& id) {
  static constexpr const char* kRounders[] = {"_even", "_threshold", "_stochastic"};
  static constexpr const char* kShapes[] = {"_nibble", "_two_patches", "_patched"};
  static constexpr const char* kDecodings[] = {"_of_64", "_of_128", "_signed", "_signed_but_zero",
                                               "_of_256"};
  static constexpr const char* kSources[] = {"_int", "_uint", "_float"};
  const auto name = [&](const char* op, const std::string& variant = "") {
    return fmt::format("{}_{}_to_{}{}", op, id.src_bits, id.dst_bits, variant);
  };
  switch (id.op) {
    case Op::kCopy: return "copy";
    case Op::kFused:
      return fmt::format("fused_{}_to_{}", ElementName(id.variant / 8, id.src_bits),
                         ElementName(id.variant % 8, id.dst_bits));
    case Op::kSignExtend: return name("sign_extend");
    case Op::kScale: return name("scale");
    case Op::kLookUp: return name("look_up");
    case Op::kSearch: return name("search", kRounders[id.variant]);
    case Op::kUnpack: return name("unpack");
    case Op::kPack: return name("pack");
    case Op::kMask: return name("mask");
    case Op::kReplaceInfinity: return name("replace_infinity");
    case Op::kClamp: return name("clamp", id.variant != 0 ? "_signed" : "");
    case Op::kToBool: return name("nonzero");
    case Op::kLowPart: return name("low_part");
    case Op::kZeroExtend: return name("zero_extend");
    case Op::kShiftUp: return name("shift_up");
    case Op::kTable: return name("table", kShapes[id.variant]);
    case Op::kDecodeLanes: return name("decode_lanes", kDecodings[id.variant]);
    case Op::kEncodeLanes:
      return name("encode_lanes", LaneEncodingName(LaneEncoding::Of(id.variant)));
    case Op::kDecode: return name("decode");
    case Op::kDecodeQuick: return name("decode_finite");
    case Op::kEncode: return name("encode", kRounders[id.variant]);
    case Op::kEncodeTop: return name("encode_top", kRounders[id.variant]);
    case Op::kEncodeNormal: return name("encode_normal", kRounders[id.variant]);
    case Op::kEncodeByte: return name("encode_byte", kRounders[id.variant]);
    case Op::kRunPadded: return "run_padded";
    case Op::kEncodePower: return name("encode_power");
    case Op::kSticky: return name("sticky", kSources[id.variant]);
    case Op::kRoundInt64: return name("round_int", kRounders[id.variant]);
    case Op::kRoundUint64: return name("round_uint", kRounders[id.variant]);
    case Op::kRoundToInteger:
      return name("integral", fmt::format("_{}", Name(static_cast<Rounding>(id.variant))));
    case Op::kDitherToByte: return name("dither", id.variant != 0 ? "_signed" : "");
    case Op::kDitherToFloat: return name("dither_float");
    case Op::kNoise: return "noise";
    case Op::kCount: return fmt::format("count_{}", id.src_bits);
    case Op::kTranspose: return fmt::format("transpose_{}", id.src_bits);
    case Op::kStrided: return fmt::format("strided_{}", id.src_bits);
    case Op::kWindows: return "windows";
    case Op::kReaches: return "reaches";
    case Op::kStream: return "stream";
  }
  return {};
}

}  // namespace

Catalog::Catalog(std::int64_t target)
    : target_(target), target_name_(target == 0 ? "REFERENCE" : hwy::TargetName(target)) {
  if (target == 0) return;
  for (const auto add :
       {AddBitKernels, AddDecodeKernels, AddEncodeKernels, AddRoundKernels, AddShortKernels,
        AddTileKernels, AddPairs0, AddPairs1, AddPairs2, AddPairs3}) {
    add(target, *this);
  }
  std::ranges::sort(entries_, {}, &Entry::key);
}

void Catalog::Add(KernelId id, KernelFn fn, std::size_t step) {
  entries_.push_back({id.Key(), {{fn, step}, NameOf(id)}});
}

const NamedKernel* Catalog::Find(const KernelId& id) const {
  const auto found = std::ranges::lower_bound(entries_, id.Key(), {}, &Entry::key);
  return found == entries_.end() || found->key != id.Key() ? nullptr : &found->named;
}

List<Stage> Catalog::FindFixed(Request request) const {
  request.catalog = nullptr;
  const auto found = std::ranges::find(fixed_, request, &FixedEntry::request);
  return found == fixed_.end() ? List<Stage>() : found->stages;
}

std::vector<const char*> Catalog::KernelNames() const {
  std::vector<const char*> names = {"copy", "reference"};
  for (const Entry& entry : entries_) names.push_back(entry.named.name.c_str());
  return names;
}

}  // namespace dtypekit::internal
