// Engines and streams for C.
#include "c/bridge.hpp"

using namespace dtypekit;
using namespace dtypekit::c;

size_t dtk_engine_count(dtk_engine_kind kind) {
  return Engine::Count(static_cast<EngineKind>(kind));
}

dtk_status dtk_engine_create(dtk_engine_kind kind, size_t index, dtk_engine** engine) {
  DTK_REQUIRE(engine);
  *engine = nullptr;
  dtk_engine made;
  const Status status = Engine::Create(static_cast<EngineKind>(kind), index, &made.engine);
  return status == Status::kSuccess ? Create(made, engine) : ToC(status);
}

dtk_status dtk_engine_get_kind(const dtk_engine* engine, dtk_engine_kind* kind) {
  DTK_REQUIRE(engine);
  DTK_REQUIRE(kind);
  *kind = static_cast<dtk_engine_kind>(engine->engine.kind());
  return DTK_SUCCESS;
}

void dtk_engine_destroy(dtk_engine* engine) { delete engine; }

dtk_status dtk_stream_create(const dtk_engine* engine, const dtk_thread_pool* pool,
                             dtk_stream** stream) {
  DTK_REQUIRE(stream);
  *stream = nullptr;
  DTK_REQUIRE(engine);
  const Stream own(engine->engine);
  if (pool == nullptr) return Create(dtk_stream{engine, {}, own}, stream);
  if (own.IsGpu()) return Invalid("a GPU's stream takes no thread pool");
  DTK_REQUIRE(pool->run);
  return Create(dtk_stream{engine, {pool->run, pool->context}, own}, stream);
}

dtk_status dtk_stream_create_cuda(const dtk_engine* engine, CUstream_st* cuda_stream,
                                  dtk_stream** stream) {
  DTK_REQUIRE(stream);
  *stream = nullptr;
  DTK_REQUIRE(engine);
  const Stream own(engine->engine, cuda_stream);
  if (!own.IsGpu()) return Invalid("a CUDA stream needs a GPU engine, and this is the CPU");
  return Create(dtk_stream{engine, {}, own}, stream);
}

dtk_status dtk_stream_get_engine(const dtk_stream* stream, const dtk_engine** engine) {
  DTK_REQUIRE(stream);
  DTK_REQUIRE(engine);
  *engine = stream->engine;
  return DTK_SUCCESS;
}

dtk_status dtk_stream_wait(const dtk_stream* stream) {
  DTK_REQUIRE(stream);
  return ToC(stream->stream.Wait());
}

void dtk_stream_destroy(dtk_stream* stream) { delete stream; }
