/* The C99 interface of dtypekit. docs/c.md has examples, and docs/casts.md defines every result.
 *
 * A function that can fail returns a status and leaves a message for dtk_last_error(). All are
 * thread-safe, and the objects they create are immutable. Within a major version the ABI only
 * grows: options carry their size, and the other structs have reserved words, which are 0. */
#ifndef DTYPEKIT_DTYPEKIT_H_
#define DTYPEKIT_DTYPEKIT_H_

#include <stddef.h>
#include <stdint.h>

#include "dtypekit/dtype.h"
#include "dtypekit/enums.h"
#include "dtypekit/export.h"
#include "dtypekit/foreign_codes.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The library ---- */

typedef int32_t dtk_runtime;
enum {
  DTK_RUNTIME_NONE = 0,
  DTK_RUNTIME_THREAD_POOL = 1, /* the library's threads, or the caller's */
  DTK_RUNTIME_CUDA = 2
};

typedef struct dtk_version_info {
  int32_t major;
  int32_t minor;
  int32_t patch;
  dtk_runtime cpu_runtime;
  dtk_runtime gpu_runtime;
  const char* git_hash;    /* of the commit that it was built from, or "unknown" */
  const char* schema_hash; /* DTK_SCHEMA_HASH, if library and headers come from one schema */
} dtk_version_info;

DTK_API const dtk_version_info* dtk_version(void);

/* The message of this thread's most recent failed call. Valid until its next failed call. */
DTK_API const char* dtk_last_error(void);

/* The SIMD targets that this build, this CPU and DTYPEKIT_TARGET allow, best first, and the best
 * one's kernels. NULL past the last. */
DTK_API const char* dtk_target_name(size_t index);
DTK_API const char* dtk_kernel_name(size_t index);

/* ---- Dtypes ---- */

/* The dtypes and ecosystems of a schema. Wherever one is taken, NULL means the built-in one.
 * Strings that come from a registry live as long as it does. */
typedef struct dtk_registry dtk_registry;

/* On failure dtk_last_error() has a line for each mistake. Text can extend only `builtin`. */
DTK_API dtk_status dtk_registry_load(const char* path, dtk_registry** registry);
DTK_API dtk_status dtk_registry_parse(const char* text, size_t size_bytes, dtk_registry** registry);
/* Like every dtk_*_destroy, it accepts NULL. */
DTK_API void dtk_registry_destroy(dtk_registry* registry);

DTK_API size_t dtk_registry_num_dtypes(const dtk_registry* registry);
/* By rising id. Past the last, DTK_DTYPE_UNDEFINED and NULL. In a schema with an id 0, every
 * function gives -1 for DTK_DTYPE_UNDEFINED. */
DTK_API dtk_dtype dtk_registry_dtype(const dtk_registry* registry, size_t index);
DTK_API const char* dtk_registry_ecosystem(const dtk_registry* registry, size_t index);

/* Each takes a name or an alias. */
DTK_API dtk_status dtk_dtype_from_name(const char* name, dtk_dtype* dtype);
DTK_API dtk_status dtk_registry_find(const dtk_registry* registry, const char* name,
                                     dtk_dtype* dtype);

typedef int32_t dtk_nan_encoding;
enum {
  DTK_NAN_NONE = 0,
  DTK_NAN_IEEE = 1,         /* the top exponent is reserved */
  DTK_NAN_ALL_ONES = 2,     /* the top magnitude code */
  DTK_NAN_NEGATIVE_ZERO = 3 /* the code of -0 */
};

typedef struct dtk_dtype_info {
  const char* name;
  const char* doc;
  const char* const* aliases;
  int32_t num_aliases;
  dtk_kind kind;
  int32_t width_bits;
  int32_t num_parts; /* 2 for a complex dtype; what follows describes one part */
  int32_t is_signed;
  /* Floats only. */
  int32_t exponent_bits;
  int32_t mantissa_bits;
  int32_t bias;
  dtk_nan_encoding nan_encoding;
  int32_t has_infinity;
  int32_t has_zero;
  /* Finite limits. Exact, except that `max` of a 64-bit integer is rounded. 0 if opaque. */
  double lowest;
  double max;
  double min_normal;
  double min_positive;
  double epsilon;
  int64_t fraction_bits; /* of fixed point */
  uint64_t reserved[7];
} dtk_dtype_info;

DTK_API dtk_status dtk_dtype_get_info(const dtk_registry* registry, dtk_dtype dtype,
                                      dtk_dtype_info* info);

/* The bytes that `num_elements` values occupy. Fails if that is more than memory can hold. */
DTK_API dtk_status dtk_size_bytes(const dtk_registry* registry, dtk_dtype dtype,
                                  uint64_t num_elements, dtk_storage storage, uint64_t* size_bytes);

/* Another system's names and codes. `ecosystem` is the schema's name for it, such as "onnx".
 * `bits` matters only where one code stands for several widths, as in DLPack. Each fails with
 * DTK_UNKNOWN_DTYPE if there is no counterpart. `code` and `name` may be NULL as outputs; asking
 * for a code fails in an ecosystem that has only names. */
DTK_API dtk_status dtk_dtype_to_foreign(const dtk_registry* registry, const char* ecosystem,
                                        dtk_dtype dtype, int32_t* code, const char** name);
DTK_API dtk_status dtk_dtype_from_foreign_code(const dtk_registry* registry, const char* ecosystem,
                                               int32_t code, int32_t bits, dtk_dtype* dtype);
DTK_API dtk_status dtk_dtype_from_foreign_name(const dtk_registry* registry, const char* ecosystem,
                                               const char* name, int32_t bits, dtk_dtype* dtype);

/* ---- Engines and streams ---- */

typedef struct dtk_engine dtk_engine; /* a device */
typedef struct dtk_stream dtk_stream; /* a queue of work on a device */

/* DTK_ENGINE_KIND_ANY counts and picks among all kinds. There is one CPU engine. GPUs follow
 * it, numbered as in CUDA. If there is none, asking for one is DTK_UNIMPLEMENTED, and the message
 * says why. docs/cuda.md describes work on a GPU. */
DTK_API size_t dtk_engine_count(dtk_engine_kind kind);
DTK_API dtk_status dtk_engine_create(dtk_engine_kind kind, size_t index, dtk_engine** engine);
DTK_API dtk_status dtk_engine_get_kind(const dtk_engine* engine, dtk_engine_kind* kind);
DTK_API void dtk_engine_destroy(dtk_engine* engine);

/* The caller's threads. `run` calls task(task_context, i) once for each i below num_tasks, on any
 * threads and in any order, and returns when all have finished. It must not throw. */
typedef void (*dtk_task)(void* task_context, uint64_t index);
typedef struct dtk_thread_pool {
  void (*run)(void* context, uint64_t num_tasks, dtk_task task, void* task_context);
  void* context;
} dtk_thread_pool;

/* With a `pool`, which is copied, work runs on it. With NULL it runs on the library's threads, as
 * many as each call's num_threads. On a GPU, `pool` must be NULL, and this is CUDA's default
 * stream. The engine must outlive the stream. */
DTK_API dtk_status dtk_stream_create(const dtk_engine* engine, const dtk_thread_pool* pool,
                                     dtk_stream** stream);
/* Wraps a cudaStream_t of that GPU, which stays the caller's. */
struct CUstream_st;
DTK_API dtk_status dtk_stream_create_cuda(const dtk_engine* engine, struct CUstream_st* cuda_stream,
                                          dtk_stream** stream);
DTK_API dtk_status dtk_stream_get_engine(const dtk_stream* stream, const dtk_engine** engine);
/* Returns when the stream's work is done. On the CPU each call finishes before it returns. */
DTK_API dtk_status dtk_stream_wait(const dtk_stream* stream);
DTK_API void dtk_stream_destroy(dtk_stream* stream);

/* ---- Casts ---- */

/* In the place of a seed: each call draws a fresh one. Any other number, 0 included, is a seed. */
#define DTK_FRESH_SEED UINT64_C(0xF4E5C0DE5EEDA11D)

/* Start from DTK_CAST_OPTIONS_INIT. Wherever options are taken, NULL means the same. Later
 * releases add fields at the end. An older library accepts them as long as they are 0. */
typedef struct dtk_cast_options {
  uint32_t struct_size;
  dtk_rounding rounding;
  dtk_overflow overflow;
  /* How values that do not fill whole bytes lie in memory. Other dtypes ignore these. */
  dtk_storage src_storage;
  dtk_storage dst_storage;
  /* If not 0, allows complex to real, which keeps the real part. */
  int32_t discard_imaginary;
  /* At most this many threads; 0 means one per available core. The default is 1. */
  int32_t num_threads;
  uint32_t reserved;
  /* Stochastic rounding of element i depends only on `seed` and `first_index` + i. The default is
   * DTK_FRESH_SEED. */
  uint64_t seed;
  uint64_t first_index;
  /* Where to find dtypes that are not built in. */
  const dtk_registry* registry;
  /* Where to run. NULL is the CPU. A GPU's call only queues its work, unless DTK_OVERFLOW_ERROR or
   * a report make it wait. It never waits if the report lies in the GPU's memory. */
  const dtk_stream* stream;
  /* Caps the SIMD target by name, as DTYPEKIT_TARGET does for the whole process. */
  const char* target;
} dtk_cast_options;

#define DTK_CAST_OPTIONS_INIT \
  {sizeof(dtk_cast_options),  \
   DTK_ROUNDING_DEFAULT,      \
   DTK_OVERFLOW_DEFAULT,      \
   DTK_STORAGE_PACKED,        \
   DTK_STORAGE_PACKED,        \
   0,                         \
   1,                         \
   0,                         \
   DTK_FRESH_SEED,            \
   0,                         \
   NULL,                      \
   NULL,                      \
   NULL}

#define DTK_NO_INDEX UINT64_MAX

/* What a cast did beyond rounding. The parts of a complex value count separately. Asking for one
 * costs a scan of the source; wherever one is taken, it may be NULL. */
typedef struct dtk_cast_report {
  uint64_t num_clipped;         /* out of range: saturated, wrapped or made non-finite */
  uint64_t num_zeroed;          /* not zero, and rounded to zero */
  uint64_t num_unrepresentable; /* NaN, to a dtype without one */
  uint64_t error_index;         /* where DTK_OVERFLOW_ERROR failed, or DTK_NO_INDEX */
  uint64_t reserved[4];
} dtk_cast_report;

/* Converts `num_elements` values, each rounded once. Any alignment works. The buffers must not
 * overlap, unless they start at one address, `to` is no wider than `from` and the mode is not
 * DTK_OVERFLOW_ERROR. After a value fails that mode, the contents of `dst` are unspecified. */
DTK_API dtk_status dtk_cast(const void* src, dtk_dtype from, void* dst, dtk_dtype to,
                            uint64_t num_elements, const dtk_cast_options* options);
DTK_API dtk_status dtk_cast_with_report(const void* src, dtk_dtype from, void* dst, dtk_dtype to,
                                        uint64_t num_elements, const dtk_cast_options* options,
                                        dtk_cast_report* report);

/* Rounds values of `dtype` to values of `grid` and stores them as `dtype` again, in one pass. */
DTK_API dtk_status dtk_round_through(const void* src, void* dst, dtk_dtype dtype, dtk_dtype grid,
                                     uint64_t num_elements, const dtk_cast_options* options,
                                     dtk_cast_report* report);

/* A cast that is checked and resolved once, then run many times. Of the options and what they
 * point to, only the context of the stream's pool, or its CUDA stream, must outlive it. */
typedef struct dtk_cast_plan dtk_cast_plan;

/* Whether dtk_cast_plan_create would succeed. */
DTK_API dtk_status dtk_cast_validate(dtk_dtype from, dtk_dtype to, const dtk_cast_options* options);
DTK_API dtk_status dtk_cast_plan_create(dtk_dtype from, dtk_dtype to,
                                        const dtk_cast_options* options, dtk_cast_plan** plan);
DTK_API void dtk_cast_plan_destroy(dtk_cast_plan* plan);

DTK_API dtk_status dtk_cast_plan_run(const dtk_cast_plan* plan, const void* src, void* dst,
                                     uint64_t num_elements, dtk_cast_report* report);
/* Converts elements [begin, end) of the arrays that start at `src` and `dst`, on the calling
 * thread and without allocating. Windows may run at once. `begin` must be a multiple of the window
 * alignment, and so must `end` unless it is the end of the array. */
DTK_API dtk_status dtk_cast_plan_run_window(const dtk_cast_plan* plan, const void* src, void* dst,
                                            uint64_t begin, uint64_t end, dtk_cast_report* report);
/* The same two, with `seed` in the place of the plan's own. */
DTK_API dtk_status dtk_cast_plan_run_with_seed(const dtk_cast_plan* plan, const void* src,
                                               void* dst, uint64_t num_elements, uint64_t seed,
                                               dtk_cast_report* report);
DTK_API dtk_status dtk_cast_plan_run_window_with_seed(const dtk_cast_plan* plan, const void* src,
                                                      void* dst, uint64_t begin, uint64_t end,
                                                      uint64_t seed, dtk_cast_report* report);
/* For a NULL plan these give 0 and NULL. */
DTK_API uint64_t dtk_cast_plan_window_alignment(const dtk_cast_plan* plan);
DTK_API const char* dtk_cast_plan_kernel_name(const dtk_cast_plan* plan);
DTK_API const char* dtk_cast_plan_target_name(const dtk_cast_plan* plan);

/* ---- Tensors ---- */

#define DTK_MAX_RANK 12

typedef int32_t dtk_stride_unit;
enum { DTK_STRIDE_ELEMENTS = 0, DTK_STRIDE_BITS = 1 };

/* Where the rows of a packed tensor start. */
typedef int32_t dtk_row_start;
enum { DTK_ROW_START_ANY_BIT = 0, DTK_ROW_START_WHOLE_BYTE = 1 };

/* Element (i0, i1, ...) lies offset + i0 * strides[0] + ... units from `data`. Strides may be
 * negative, and 0 in a source. Start from dtk_tensor_init or from all zeros. */
typedef struct dtk_tensor {
  void* data; /* a source is only read */
  dtk_dtype dtype;
  dtk_storage storage;
  dtk_stride_unit unit;
  int32_t rank;
  int64_t offset;
  int64_t sizes[DTK_MAX_RANK];
  int64_t strides[DTK_MAX_RANK];
  /* A packed destination whose values lie in runs of exactly this length also gets the rest of
   * each run's last byte written as 0. Otherwise, as in a slice, those bits stay as they are. */
  int64_t values_before_padding;
  uint64_t reserved[4];
} dtk_tensor;

/* Describes a row-major tensor. */
DTK_API dtk_status dtk_tensor_init(const dtk_registry* registry, const void* data, dtk_dtype dtype,
                                   int32_t rank, const int64_t* sizes, dtk_row_start row_start,
                                   dtk_tensor* tensor);
/* `dl_tensor` points to a DLTensor in CPU or CUDA memory. Pass DTK_STORAGE_PADDED if its
 * DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED is set. */
DTK_API dtk_status dtk_tensor_from_dlpack(const void* dl_tensor, dtk_storage storage,
                                          dtk_tensor* tensor);

/* Converts each element of `src`, broadcast as in NumPy, into the same position of `dst`. Indices
 * count dst's elements in row-major order. The tensors' storage replaces that of the options. */
DTK_API dtk_status dtk_cast_tensor(const dtk_tensor* src, const dtk_tensor* dst,
                                   const dtk_cast_options* options, dtk_cast_report* report);

#ifdef __cplusplus
}
#endif

#include "dtypekit/quantize.h"

#endif /* DTYPEKIT_DTYPEKIT_H_ */
