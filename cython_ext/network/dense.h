/* Feed-forward arithmetic, compiled once per instruction set. Needs GCC or Clang. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Hidden layers are padded to a multiple of this many floats, and their matrices are stored in slices this wide. */
#define PAD 64
#define LINE 16  /* floats in a cache line */
#define AHEAD 20 /* sums by which rows are fetched early */

enum { IDENTITY, RECTIFIER, TANH, HARDTANH };

/* A matrix without its zeros: row i is entries offsets[i] to offsets[i + 1]. */
typedef struct {
    int32_t *offsets, *columns;
    float *values;
    size_t width;
} Sparse;

typedef struct {
    const char *name;
    void (*sum_rows)(const float *table, const int32_t *rows, size_t n, size_t known, size_t k, const float *bias,
                     int activation, size_t width, float *out, const int32_t *places);
    void (*predict)(const float *sums, const int32_t *uses, size_t n, size_t known, int activation,
                    const float *weights, size_t width, size_t n_weights, float *out);
    void (*product)(const float *x, const int32_t *ids, size_t n, size_t depth, const float *weights, float *out);
    void (*sparse_affine)(const Sparse *parts, const int32_t *rows, size_t n, size_t k, const float *weights,
                          const float *bias, int activation, size_t width, float *out);
    void (*sparse_product)(const Sparse *x, size_t n, const float *weights, float *out);
    float (*dot)(const float *a, const float *b, size_t n);
    float (*log_sum_exp)(const float *x, const float *bias, size_t n);
} Variant;

#define NAME(f) f##_baseline
#define LABEL "baseline" /* SSE2 or NEON */
#define TARGET
#define LANES 4
#define TILE 2
#include "dense_body.h"

#if defined(__x86_64__)
#define NAME(f) f##_avx2
#define LABEL "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 8
#define TILE 2
#include "dense_body.h"

#define NAME(f) f##_avx512
#define LABEL "avx512"
#define TARGET __attribute__((target("avx512f,avx512dq,fma")))
#define LANES 16
#define TILE 4
#include "dense_body.h"
#endif

/* Fills `out` (room for 3) with the variants that this processor runs, fastest first. */
static inline int supported_variants(const Variant **out) {
    int n = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) out[n++] = &variant_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) out[n++] = &variant_avx2;
#endif
    out[n++] = &variant_baseline;
    return n;
}
