// Without a GPU, the program ends with the status that CTest reports as skipped.
#include <cstdio>
#include <cstdlib>

#include "dtypekit/engine.hpp"
#include "dtypekit/error.hpp"

namespace {

const bool has_gpu = [] {
  using namespace dtypekit;
  Engine engine;
  if (Engine::Create(EngineKind::kGpu, 0, &engine) == Status::kSuccess) return true;
  std::printf("Skipped: %s\n", LastError());
  std::exit(77);
}();

}  // namespace
