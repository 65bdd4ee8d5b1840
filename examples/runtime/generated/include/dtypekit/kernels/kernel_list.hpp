// Which kernels a SIMD target has. The planner chooses among them, the library compiles them all,
// and generated code compiles those that its routes take.
#ifndef DTYPEKIT_KERNELS_KERNEL_LIST_HPP_
#define DTYPEKIT_KERNELS_KERNEL_LIST_HPP_

#include <initializer_list>

#include "dtypekit/kernels/constants.hpp"
#include "dtypekit/kernels/lane_tables.hpp"

namespace dtypekit::internal {

// All that makes routes differ between targets.
struct Features {
  bool has_vectors = false;
  bool has_float16 = false;
  bool has_byte_lanes = false;
};

// With its width, this names a format that processors convert.
enum class Element : std::uint8_t { kNone, kBool, kInt, kUint, kFloat, kBfloat };

constexpr Element ElementOf(const Format& format) {
  if (format.IsBool()) return Element::kBool;
  if (format.IsInt() && format.width_bits % 8 == 0)
    return format.is_signed ? Element::kInt : Element::kUint;
  if (format == kFloat16 || format == kFloat32 || format == kFloat64) return Element::kFloat;
  return format == kBfloat16 ? Element::kBfloat : Element::kNone;
}

constexpr int FusedVariant(const Format& from, const Format& to) {
  return (8 * static_cast<int>(ElementOf(from))) + static_cast<int>(ElementOf(to));
}

constexpr bool HasFused(const Format& from, const Format& to, const Features& features) {
  return features.has_vectors && ElementOf(from) != Element::kNone &&
         ElementOf(to) > Element::kBool &&
         (features.has_float16 || (from != kFloat16 && to != kFloat16));
}

struct KernelList {
  using Ints = std::initializer_list<int>;

  // Every combination.
  constexpr void Add(Ints src_bits, Ints dst_bits, Ints variants = {0}) {
    for (const int src : src_bits) {
      for (const int dst : dst_bits) {
        for (const int variant : variants) ids[size++] = {op, src, dst, variant};
      }
    }
  }
  constexpr void AddSameWidth(Ints bits, Ints variants = {0}) {
    for (const int both : bits) Add({both}, {both}, variants);
  }

  Op op;
  int size = 0;
  KernelId ids[112] = {};
};

template <class Enum>
constexpr int Variant(Enum value) {
  return static_cast<int>(value);
}

constexpr void ListByteLaneKernels(KernelList& list) {
  if (list.op == Op::kDecodeLanes) {
    list.Add({1, 2, 3, 4, 5, 6, 8}, {8, 16, 32}, {Variant(LaneDecoding::kOf64)});
    list.Add({7, 8}, {8, 16, 32}, {Variant(LaneDecoding::kOf128)});
    list.Add({8}, {8, 16, 32}, {Variant(LaneDecoding::kOf256)});
    list.Add({8}, {16, 32},
             {Variant(LaneDecoding::kSigned), Variant(LaneDecoding::kSignedButZero)});
    return;
  }
  for (const LaneSource source :
       {LaneSource::kFloat16, LaneSource::kBfloat16, LaneSource::kFloat32}) {
    for (int binades = 64; binades <= (source == LaneSource::kFloat16 ? 64 : 128); binades *= 2) {
      for (const int steps : {64, 128, 256}) {
        list.Add({source == LaneSource::kFloat32 ? 32 : 16}, {2, 3, 4, 5, 6, 7, 8},
                 {LaneEncoding{source, binades, steps}.Variant()});
      }
    }
  }
}

// Of the operations that a route can have, but for Op::kCopy and Op::kFused.
constexpr KernelList ListKernels(Op op, const Features& features) {
  constexpr int kEven = Variant(Rounder::kNearestEven);
  constexpr int kThreshold = Variant(Rounder::kThreshold);
  constexpr int kStochastic = Variant(Rounder::kStochastic);
  const KernelList::Ints rounders = {kEven, kThreshold, kStochastic};
  const KernelList::Ints packed = {1, 2, 3, 4, 5, 6, 7};
  const KernelList::Ints wide_packed = {9, 10, 11, 12, 13, 14, 15};
  const bool has_lanes = features.has_byte_lanes;
  KernelList list{op};
  if (!features.has_vectors) return list;
  switch (op) {
    case Op::kUnpack:
      list.Add(packed, {8});
      list.Add(wide_packed, {16});
      break;
    case Op::kPack:
      list.Add({8}, packed);
      list.Add({16}, wide_packed);
      break;
    case Op::kMask: list.AddSameWidth({8, 16, 32}); break;
    case Op::kSignExtend: list.AddSameWidth({16}); break;
    case Op::kScale: list.AddSameWidth({32, 64}); break;
    case Op::kReplaceInfinity: list.AddSameWidth({16, 32, 64}); break;
    case Op::kClamp: list.AddSameWidth({8, 16}, {0, 1}); break;
    case Op::kToBool: list.Add({8, 16, 32, 64, 128}, {8}); break;
    case Op::kLowPart:
      list.Add({16, 32, 64}, {8});
      list.Add({32, 64}, {16});
      list.Add({64}, {32});
      list.Add({128}, {64});
      break;
    case Op::kZeroExtend:
      for (const int bits : {16, 32, 64}) list.Add({bits}, {2 * bits});
      break;
    case Op::kShiftUp:
      for (const int bits : {8, 16}) list.Add({bits}, {2 * bits});
      break;
    case Op::kTable:
      if (!has_lanes) list.Add({8}, {8, 16, 32}, {0, 1, 2});  // each TableShape
      break;
    case Op::kLookUp: list.Add({8}, {32}); break;
    case Op::kSearch:
      list.Add({32, 64}, {8}, {kThreshold});
      list.Add({64}, {8}, {kStochastic});
      break;
    case Op::kDecodeLanes:
    case Op::kEncodeLanes:
      if (has_lanes) ListByteLaneKernels(list);
      break;
    case Op::kDecode: list.Add({8, 16, 32}, {32, 64}); break;
    case Op::kDecodeQuick:
      list.Add({16}, {32});
      // With a 128-entry permute, the table is as fast as memory already.
      if (features.has_float16 && !has_lanes) list.Add({8}, {32});
      break;
    case Op::kEncode:
      list.Add({16}, {8}, rounders);
      list.Add({32}, {8, 16, 32}, rounders);
      list.Add({64}, {32}, rounders);
      break;
    case Op::kEncodeTop:  // a sticky bit cannot stand for 16 bits of odds
      list.Add({32}, {8}, {kEven, kThreshold});
      list.Add({64}, {8, 16, 32}, {kEven, kThreshold});
      break;
    case Op::kEncodeNormal:
      for (const int bits : {16, 32}) list.Add({2 * bits}, {bits}, rounders);
      break;
    case Op::kEncodeByte:
      list.Add({16}, {8}, {kStochastic});
      if (has_lanes) break;
      list.Add({16}, {8}, {kEven, kThreshold});
      list.Add({32}, {8},
               {kEven});  // in other modes Op::kEncodeTop or Op::kDitherToFloat is faster
      break;
    case Op::kEncodePower: list.Add({16, 32}, {8}); break;
    case Op::kSticky:
      list.Add({32, 64}, {32}, {Variant(StickySource::kInt), Variant(StickySource::kUint)});
      list.Add({64}, {32}, {Variant(StickySource::kFloat)});
      break;
    case Op::kRoundInt64:
    case Op::kRoundUint64: list.AddSameWidth({64}, rounders); break;
    case Op::kRoundToInteger:
      for (const Rounding rounding : kAllRoundings) {
        if (rounding != Rounding::kDefault) list.AddSameWidth({32, 64}, {Variant(rounding)});
      }
      break;
    case Op::kDitherToByte: list.Add({32}, {8}, {0, 1}); break;
    case Op::kDitherToFloat: list.Add({32}, {8}); break;
    case Op::kNoise: list.Add({0}, {16}); break;
    case Op::kCount: list.Add({8, 16, 32, 64}, {0}); break;
    case Op::kReaches: list.Add({8}, {0}); break;
    case Op::kStream: list.AddSameWidth({8}); break;
    default: break;
  }
  return list;
}

constexpr bool HasKernel(const KernelId& id, const Features& features) {
  const KernelList list = ListKernels(id.op, features);
  for (int i = 0; i < list.size; ++i) {
    if (list.ids[i] == id) return true;
  }
  return false;
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_KERNEL_LIST_HPP_
