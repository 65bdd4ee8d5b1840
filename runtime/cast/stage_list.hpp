// Collects a program's stages from a catalog.
#ifndef DTYPEKIT_CAST_STAGE_LIST_HPP_
#define DTYPEKIT_CAST_STAGE_LIST_HPP_

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cast/program.hpp"

namespace dtypekit::internal {

// The bits that a value takes between stages.
constexpr int LaneBits(const Format& format) { return std::max<int>(format.width_bits, 8); }

struct StageList {
  const Catalog* catalog;
  std::vector<Stage> stages = {};
  std::vector<std::string> names = {};
  std::size_t step = 1;
  bool uses_float_state = false;
  bool uses_noise = false;
  bool complete = true;  // false once a kernel was missing

  // Joins the kernel to the unpacking before it, or packing to the kernel before that, where the
  // catalog has one kernel for both.
  template <class Params = Bits>
  void Add(KernelId id, const Params& params = {}) {
    std::shared_ptr<const void> bound = std::make_shared<Params>(params);
    const std::optional<KernelId> last_id =
        stages.empty() || !complete ? std::nullopt : stages.back().id;
    if (last_id && (last_id->op == Op::kUnpack || id.op == Op::kPack)) {
      const KernelId& main = id.op == Op::kPack ? *last_id : id;
      const KernelId joined{main.op, last_id->src_bits, id.dst_bits, main.variant};
      if (catalog->Find(joined) != nullptr) {
        if (id.op == Op::kPack) bound = stages.back().kernel.params;
        stages.pop_back();
        names.pop_back();
        id = joined;
      }
    }
    Append(catalog->Find(id), std::move(bound), id.src_bits, id.dst_bits);
    if (complete) stages.back().id = id;
    uses_float_state |= MayUseFloats(id);
  }

  // Puts a kernel that may stop early in front of the last one, which becomes its fallback.
  template <class Params>
  void Accelerate(const KernelId& id, const Params& params) {
    const NamedKernel* quick = catalog->Find(id);
    if (quick == nullptr || !complete) return;
    stages.back().fallback = stages.back().kernel;
    stages.back().kernel = {quick->kernel.fn, std::make_shared<Params>(params)};
    names.back() += "|" + quick->name;
    stages.back().id.reset();
    step = std::max(step, quick->kernel.step);
    uses_float_state |= MayUseFloats(id);
  }

  bool HasFused(const Format& from, const Format& to) const {
    return from == to || catalog->FindFused(from, to) != nullptr;
  }

  void AddFused(const Format& from, const Format& to) {
    if (from == to) return;
    Append(catalog->FindFused(from, to), nullptr, from.width_bits, to.width_bits);
    // Short integers convert exactly, whatever the state.
    const bool is_exact = from.width_bits <= 16 && to.width_bits >= 32;
    uses_float_state |= from.IsFloat() || (to.IsFloat() && !is_exact);
  }

  void AddCopy(int bits) {
    const KernelFn copy = [](const Args& args) {
      if (args.dst != args.src) {
        std::memcpy(args.dst, args.src, ((args.count * args.Get<std::size_t>()) + 7) / 8);
      }
      return args.count;
    };
    const NamedKernel named{{copy, bits < 8 ? 8U : 1U}, "copy"};
    Append(&named, std::make_shared<std::size_t>(bits), bits, bits);
  }

 private:
  // Names the kernels that certainly do not, so that a new one is safe. Shifts by lane count as
  // float instructions, since SSE2 has no others for them.
  static bool MayUseFloats(const KernelId& id) {
    switch (id.op) {
      case Op::kUnpack:
      case Op::kPack:
      case Op::kMask:
      case Op::kReplaceInfinity:
      case Op::kClamp:
      case Op::kToBool:
      case Op::kLowPart:
      case Op::kZeroExtend:
      case Op::kShiftUp:
      case Op::kTable:
      case Op::kDecodeLanes:
      case Op::kEncodeLanes: return false;
      default: return true;
    }
  }

  void Append(const NamedKernel* named, std::shared_ptr<const void> params, std::size_t src_bits,
              std::size_t dst_bits) {
    if (named == nullptr) {
      complete = false;
      return;
    }
    stages.push_back({{named->kernel.fn, std::move(params)}, {}, src_bits, dst_bits});
    names.push_back(named->name);
    step = std::max(step, named->kernel.step);
  }
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_STAGE_LIST_HPP_
