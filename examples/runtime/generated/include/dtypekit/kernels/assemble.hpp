// Wraps a conversion in the stages for packing and complex numbers, and makes a program of it.
#ifndef DTYPEKIT_KERNELS_ASSEMBLE_HPP_
#define DTYPEKIT_KERNELS_ASSEMBLE_HPP_

#include <cstddef>
#include <cstdint>

#include "dtypekit/kernels/planner.hpp"
#include "dtypekit/kernels/program.hpp"

namespace dtypekit::internal {

// Turns the source into one padded real number per lane.
constexpr void AddUnwrap(const Program& program, Route& route) {
  const int bits = static_cast<int>(program.src_bits);
  if (bits % 8 != 0) route.Add({{Op::kUnpack, bits, PaddedBits(bits)}});
  if (program.request.from.IsComplex() && !program.request.to.IsComplex()) {
    route.Add({{Op::kLowPart, bits, bits / 2}});
  }
}

// Whether every bit of the storage stays as it is.
constexpr bool IsCopy(const Program& program) {
  const Request& request = program.request;
  const Format& part = request.from.part;
  return request.from == request.to && !part.IsBool() && !part.IsCodebook() &&
         program.src_bits == part.width_bits && program.dst_bits == part.width_bits &&
         part.PaddingBits() == 0 && !(part.has_infinity && request.overflow == Overflow::kSaturate);
}

constexpr Route PlanCast(const Request& request, const Features& features) {
  const Program program(request);
  const Format& from = request.from.part;
  const Format& to = request.to.part;
  const int src_bits = static_cast<int>(program.src_bits);
  const int dst_bits = static_cast<int>(program.dst_bits);
  Route route{features};
  if (IsCopy(program)) {
    route.AddCopy(src_bits);
  } else if (request.from.IsComplex() && to.IsBool()) {
    const std::uint64_t mask = NonzeroMask(from);
    route.Add({{Op::kToBool, src_bits, 8}, {mask | (mask << (from.width_bits % 64))}});
    route.complete &= from.has_zero;
  } else {
    AddUnwrap(program, route);
    AddConversion(from, to, {request.rounding, request.overflow}, route);
    if (request.to.IsComplex() && !request.from.IsComplex()) {
      route.Add({{Op::kZeroExtend, to.width_bits, dst_bits}});
    }
    if (dst_bits % 8 != 0) route.Add({{Op::kPack, PaddedBits(dst_bits), dst_bits}});
    if (route.size == 0) route.AddCopy(src_bits);
  }
  if (!route.complete) route.size = 0;
  return route;
}

// At most one stage, for Program::expose_codes.
constexpr Route PlanScan(const Request& request, const Features& features) {
  const Program program(request);
  const Format& from = request.from.part;
  Route route{features};
  AddUnwrap(program, route);
  if (from.width_bits % 8 != 0 && program.src_bits % 8 == 0)
    route.Add({{Op::kMask, LaneBits(from), LaneBits(from)}, {LowBits(from.width_bits)}});
  return route;
}

// `quick` counts only if the stage has such a kernel.
constexpr Stage MakeStage(const RouteStage& planned, const BoundKernel& main,
                          const BoundKernel& quick) {
  const auto src_bits = static_cast<std::size_t>(planned.main.id.src_bits);
  const auto dst_bits = static_cast<std::size_t>(planned.main.id.dst_bits);
  if (planned.has_quick) return {quick, main, src_bits, dst_bits};
  return {main, {}, src_bits, dst_bits, planned.main.id};
}

// Gives a program the stages of a route. `step` is the largest of their kernels' steps.
constexpr void SetStages(Program& program, const Route& route, List<Stage> stages, std::size_t step,
                         KernelFn noise, KernelFn stream) {
  // The two ends lie in the caller's memory, and need only stay in the first-level cache.
  std::size_t widest_bits = 8;
  const auto fit = [&](std::size_t bits) { widest_bits = bits > widest_bits ? bits : widest_bits; };
  fit(PaddedBits(static_cast<int>(program.src_bits)) / 2);
  fit(PaddedBits(static_cast<int>(program.dst_bits)) / 2);
  for (std::size_t i = 1; i < stages.size(); ++i) fit(stages[i].src_bits);
  program.block =
      8 * kBlockBytes / widest_bits < kMaxBlock ? 8 * kBlockBytes / widest_bits : kMaxBlock;
  if (stages.empty()) return;
  program.stages = stages;
  program.step = step;
  program.uses_float_state = route.uses_float_state;
  if (route.uses_noise) {
    program.noise = noise;
  } else if (program.request.overflow != Overflow::kError && stages.size() == 1 &&
             program.values_per_element == 1) {
    program.indirect_counts = step - 1;
  }
  // A plain copy is left to memcpy, which knows the caches.
  if (route.stages[0].main.id.op != Op::kCopy) program.stream = stream;
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_ASSEMBLE_HPP_
