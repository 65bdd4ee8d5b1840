// Wraps a route in the stages for packing and complex numbers, and prepares the scan for events.
#include "cast/program.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <span>

#include "cast/events.hpp"
#include "cast/planner.hpp"

namespace dtypekit::internal {
namespace {

// Turns the source into one real number per whole-byte lane.
void AddUnwrap(const Program& program, StageList& list) {
  const int bits = static_cast<int>(program.src_bits);
  if (bits < 8) list.Add({Op::kUnpack, bits, 8});
  if (program.request.from.IsComplex() && !program.request.to.IsComplex()) {
    list.Add({Op::kLowPart, bits, bits / 2});
  }
}

// Whether every bit of the storage stays as it is.
bool IsCopy(const Program& program) {
  const Request& request = program.request;
  const Format& part = request.from.part;
  return request.from == request.to && !part.IsBool() && program.src_bits == part.width_bits &&
         program.dst_bits == part.width_bits && (!part.IsFloat() || part.PaddingBits() == 0) &&
         !(part.has_infinity && request.overflow == Overflow::kSaturate);
}

StageList ChooseStages(const Program& program) {
  const Request& request = program.request;
  const Format& from = request.from.part;
  const Format& to = request.to.part;
  const int src_bits = static_cast<int>(program.src_bits);
  const int dst_bits = static_cast<int>(program.dst_bits);
  StageList list{request.catalog};
  if (IsCopy(program)) {
    list.AddCopy(src_bits);
  } else if (request.from.IsComplex() && to.IsBool()) {
    const std::uint64_t mask = NonzeroMask(from);
    list.Add({Op::kToBool, src_bits, 8}, Bits{mask | (mask << (from.width_bits % 64))});
    list.complete &= from.has_zero;
  } else {
    AddUnwrap(program, list);
    Route(from, to, {request.rounding, request.overflow}, list);
    if (request.to.IsComplex() && !request.from.IsComplex()) {
      list.Add({Op::kZeroExtend, to.width_bits, dst_bits});
    }
    if (dst_bits < 8) list.Add({Op::kPack, 8, dst_bits});
    if (list.stages.empty()) list.AddCopy(src_bits);
  }
  return list;
}

KernelFn Lookup(const Program& program, const KernelId& id) {
  const NamedKernel* named = program.request.catalog->Find(id);
  return named == nullptr ? nullptr : named->kernel.fn;
}

void PrepareScan(Program& program) {
  const Request& request = program.request;
  const Format& from = request.from.part;
  program.ranges = FindEventRanges(from, request.to.part, {request.rounding, request.overflow});
  program.checks_range = request.overflow == Overflow::kError && !program.ranges.suspect.empty();
  StageList list{request.catalog};
  AddUnwrap(program, list);
  if (from.width_bits < 8 && program.src_bits == 8) {
    list.Add({Op::kMask, 8, 8}, Bits{LowBits(from.width_bits)});
  }
  if (!list.stages.empty()) program.expose_codes = list.stages.front();
  program.reaches = Lookup(program, {Op::kReaches, 8, 0});
  program.count = Lookup(program, {Op::kCount, LaneBits(from), 0});
}

}  // namespace

Program BuildProgram(const Request& request) {
  Program program;
  program.request = request;
  program.values_per_element = request.from.IsComplex() && request.to.IsComplex() ? 2 : 1;
  program.src_bits = StorageBits(request.from, request.src_storage) / program.values_per_element;
  program.dst_bits = StorageBits(request.to, request.dst_storage) / program.values_per_element;
  PrepareScan(program);

  StageList list = ChooseStages(program);
  // The two ends lie in the caller's memory, and need only stay in the first-level cache.
  std::size_t widest_bits = std::max({program.src_bits / 2, program.dst_bits / 2, std::size_t{8}});
  if (list.complete) {
    for (const Stage& stage : std::span(list.stages).subspan(1))
      widest_bits = std::max(widest_bits, stage.src_bits);
    program.stages = std::move(list.stages);
    program.name = fmt::format("{}", fmt::join(list.names, "+"));
    // Scalable vectors are powers of two as well.
    program.step = std::bit_ceil(list.step);
    program.uses_float_state = list.uses_float_state;
    if (list.uses_noise) program.noise = Lookup(program, {Op::kNoise, 0, 16});
    if (!list.uses_noise && request.overflow != Overflow::kError) {
      program.run_padded = Lookup(program, {Op::kRunPadded, 0, 0});
      if (program.stages.size() == 1 && program.values_per_element == 1)
        program.indirect_counts = program.step - 1;
    }
    // A plain copy is left to memcpy, which knows the caches.
    if (program.name != "copy") program.stream = Lookup(program, {Op::kStream, 8, 8});
  } else {
    program.name = "reference";
  }
  program.block = std::min(kMaxBlock, 8 * kBlockBytes / widest_bits);
  return program;
}

}  // namespace dtypekit::internal
