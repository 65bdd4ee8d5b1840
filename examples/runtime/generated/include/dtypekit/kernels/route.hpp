// The kernels that a cast passes through, by their ids, and the constants that each takes.
#ifndef DTYPEKIT_KERNELS_ROUTE_HPP_
#define DTYPEKIT_KERNELS_ROUTE_HPP_

#include <cstdint>

#include "dtypekit/kernels/kernel_list.hpp"
#include "dtypekit/kernels/lane_encoder.hpp"
#include "dtypekit/kernels/search_tree.hpp"
#include "dtypekit/kernels/table.hpp"

namespace dtypekit::internal {

// The bits that a value takes between stages.
constexpr int LaneBits(const Format& format) { return PaddedBits(format.width_bits); }

// A kernel, and what MakeParams needs for it.
struct Step {
  KernelId id;
  Bits bits = {};
  Format from = {};
  Format to = {};
  reference::Modes modes = {};
};

// `quick` goes first if there is one. It may stop early, and `main` is then its fallback.
struct RouteStage {
  Step main;
  Step quick = {};
  bool has_quick = false;
};

// Names the kernels that certainly do not, so that a new one is safe. Shifts by lane count as
// float instructions, since SSE2 has no others for them.
constexpr bool MayUseFloats(const Step& step) {
  switch (step.id.op) {
    case Op::kFused:  // short integers convert exactly, whatever the state
      return step.from.IsFloat() ||
             (step.to.IsFloat() && (step.from.width_bits > 16 || step.to.width_bits < 32));
    case Op::kCopy:
    case Op::kUnpack:
    case Op::kPack:
    case Op::kMask:
    case Op::kSignExtend:
    case Op::kReplaceInfinity:
    case Op::kClamp:
    case Op::kToBool:
    case Op::kLowPart:
    case Op::kZeroExtend:
    case Op::kShiftUp:
    case Op::kTable:
    case Op::kLookUp:
    case Op::kDecodeLanes:
    case Op::kEncodeLanes: return false;
    default: return true;
  }
}

struct Route {
  static constexpr int kMaxStages = 10;

  constexpr bool Has(const KernelId& id) const { return HasKernel(id, features); }
  constexpr bool HasFused(const Format& from, const Format& to) const {
    return from == to || internal::HasFused(from, to, features);
  }

  // Joins the kernel to the unpacking before it, or packing to the kernel before that, where the
  // target has one kernel for both.
  constexpr void Add(const Step& step) {
    if (size > 0 && complete && !stages[size - 1].has_quick) {
      Step& last = stages[size - 1].main;
      Step joined = step.id.op == Op::kPack ? last : step;
      joined.id.src_bits = last.id.src_bits;
      joined.id.dst_bits = step.id.dst_bits;
      if ((last.id.op == Op::kUnpack || step.id.op == Op::kPack) && Has(joined.id)) {
        last = joined;
        return;
      }
    }
    Append(step, Has(step.id));
  }

  constexpr void Accelerate(const Step& quick) {
    if (!complete || !Has(quick.id)) return;
    stages[size - 1].quick = quick;
    stages[size - 1].has_quick = true;
    uses_float_state |= MayUseFloats(quick);
  }

  constexpr void AddFused(const Format& from, const Format& to) {
    if (from == to) return;
    Append({{Op::kFused, from.width_bits, to.width_bits, FusedVariant(from, to)}, {}, from, to},
           HasFused(from, to));
  }

  constexpr void AddCopy(int bits) {
    Append({{Op::kCopy, bits, bits}, {static_cast<std::uint64_t>(bits)}}, true);
  }

  Features features;
  RouteStage stages[kMaxStages] = {};
  int size = 0;
  bool uses_float_state = false;
  bool uses_noise = false;
  bool complete = true;  // false once a kernel was missing

 private:
  constexpr void Append(const Step& step, bool exists) {
    complete &= exists && size < kMaxStages;
    if (!complete) return;
    stages[size++] = {step};
    uses_float_state |= MayUseFloats(step);
  }
};

// What Args::params points to. The planner has made sure that the optional ones exist.
template <Op kOp, bool kIsFrom64Bits>
constexpr auto MakeParams(const Step& s) {
  if constexpr (kOp == Op::kClamp) {
    return ClampParams{static_cast<int>(s.bits.first), static_cast<int>(s.bits.second),
                       static_cast<int>(LowBits(s.to.width_bits))};
  } else if constexpr (kOp == Op::kTable || kOp == Op::kDecodeLanes) {
    return *MakeTable(s.from, s.to, s.modes);
  } else if constexpr (kOp == Op::kLookUp) {
    return LookUpParams{*s.from.codebook, std::size_t{1} << s.from.width_bits};
  } else if constexpr (kOp == Op::kSearch) {
    return SearchTree<std::conditional_t<kIsFrom64Bits, double, float>>::Make(s.to, s.modes);
  } else if constexpr (kOp == Op::kEncodeLanes) {
    return MakeLaneEncodeTables(s.from, s.to, s.modes)->params;
  } else if constexpr (kOp == Op::kDecode) {
    return *MakeDecodeParams(s.from, s.to);
  } else if constexpr (kOp == Op::kDecodeQuick) {
    return *MakeQuickDecodeParams(s.from, s.to);
  } else if constexpr (kOp == Op::kEncode || kOp == Op::kEncodeTop) {
    return *MakeEncodeParams(s.from, s.from.width_bits / (kOp == Op::kEncode ? 1 : 2), s.to,
                             s.modes);
  } else if constexpr (kOp == Op::kEncodeNormal) {
    return *MakeEncodeNormalParams(s.from, s.to, s.modes.rounding);
  } else if constexpr (kOp == Op::kEncodeByte) {
    return *MakeEncodeByteParams(s.from, s.to, s.modes);
  } else if constexpr (kOp == Op::kEncodePower) {
    return *MakeEncodePowerParams(s.from, s.to, s.modes);
  } else if constexpr (kOp == Op::kDitherToFloat) {
    return *MakeDitherParams(s.from, s.to, s.modes);
  } else if constexpr (kOp == Op::kRoundInt64 || kOp == Op::kRoundUint64) {
    return MakeRounderParams(s.modes.rounding, kFloat64);
  } else if constexpr (kOp == Op::kRoundToInteger) {
    return WrapParams{s.bits.first == 0 ? 0 : TwoTo<double>(static_cast<int>(s.bits.first))};
  } else {
    return s.bits;
  }
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_ROUTE_HPP_
