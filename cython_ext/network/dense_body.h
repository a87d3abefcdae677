/* Included by dense.h once per variant. Each output row is summed in one fixed order, so it does not depend
   on the rest of its batch. */
#define VEC NAME(vec)
#define MASK NAME(mask)
#define INLINE TARGET static inline __attribute__((always_inline))
#define AT(pointer) (*(VEC *)(pointer))
#define ALL(value) ((VEC){0} + (value))

typedef float VEC __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t MASK __attribute__((vector_size(4 * LANES)));

INLINE VEC NAME(choose)(MASK first, VEC a, VEC b) { return (VEC)((first & (MASK)a) | (~first & (MASK)b)); }

INLINE VEC NAME(clamp)(VEC x, float limit) {
    x = NAME(choose)(x > limit, ALL(limit), x);
    return NAME(choose)(x < -limit, ALL(-limit), x);
}

INLINE float NAME(total)(VEC x) {
    typedef float four __attribute__((vector_size(16)));
    union { VEC whole; four parts[LANES / 4]; } split = {x};
    four sum = split.parts[0];
    for (int i = 1; i < LANES / 4; i++) sum += split.parts[i];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* exp(x) = 2^n exp(r) with |r| <= ln(2) / 2, by a Taylor series. Relative error under 3e-7. */
INLINE VEC NAME(exp)(VEC x) {
    const float shift = 12582912.f; /* 1.5 * 2^23: adding it leaves the rounded integer in the low bits */
    x = NAME(clamp)(x, 80.f);
    VEC shifted = x * 1.44269504f + shift, n = shifted - shift;
    VEC r = x - n * 0.693359375f + n * 2.12194440e-4f;
    VEC p = r * (1.f / 720) + 1.f / 120;
    p = ((((p * r + 1.f / 24) * r + 1.f / 6) * r + .5f) * r + 1.f) * r + 1.f;
    return p * (VEC)(((MASK)shifted - (MASK)ALL(shift) + 127) << 23);
}

INLINE VEC NAME(activate)(VEC x, int activation) {
    switch (activation) {
    case RECTIFIER: return NAME(choose)(x < 0.f, ALL(0.f), x);
    case TANH: return 1.f - 2.f / (NAME(exp)(x + x) + 1.f);
    case HARDTANH: return NAME(clamp)(x, 1.f);
    default: return x;
    }
}

/* n times f(bias + the sum of k rows of a table), over one slice of PAD columns; `rows` has where each starts, for
   `known` sums, so that later ones can be fetched early. Sum i goes to row places[i], or i, of `out`, whose rows are
   `width` apart. */
INLINE void NAME(sum_some)(const float *table, const int32_t *rows, size_t n, size_t known, const size_t k,
                           const float *bias, const int activation, size_t width, float *out, const int32_t *places) {
    for (size_t i = 0; i < n; i++, rows += k) {
        const int32_t *later = rows + (i + AHEAD < known) * AHEAD * k;
        float *own = out + (places ? (size_t)places[i] : i) * width;
#pragma GCC unroll 8
        for (size_t r = 0; r < k; r++)
            for (size_t j = 0; j < PAD; j += LINE) __builtin_prefetch(table + later[r] + j);
        for (size_t j = 0; j < PAD; j += 4 * LANES) {
            VEC sum[4];
            for (int v = 0; v < 4; v++) sum[v] = AT(bias + j + v * LANES);
#pragma GCC unroll 8
            for (size_t r = 0; r < k; r++) {
                const float *row = table + rows[r] + j;
                for (int v = 0; v < 4; v++) sum[v] += AT(row + v * LANES);
            }
            for (int v = 0; v < 4; v++) AT(own + j + v * LANES) = NAME(activate)(sum[v], activation);
        }
    }
}

/* With copies for the usual halves of a context, whose loops the compiler unrolls. */
TARGET static void NAME(sum_rows)(const float *table, const int32_t *rows, size_t n, size_t known, size_t k,
                                  const float *bias, int activation, size_t width, float *out, const int32_t *places) {
#define SUM(k, f) NAME(sum_some)(table, rows, n, known, k, bias, f, width, out, places)
    switch (activation == IDENTITY ? k : 0) {
    case 2: SUM(2, IDENTITY); break;
    case 4: SUM(4, IDENTITY); break;
    case 5: SUM(5, IDENTITY); break;
    case 6: SUM(6, IDENTITY); break;
    case 7: SUM(7, IDENTITY); break;
    default: SUM(k, activation);
    }
#undef SUM
}

/* Each of `uses` is two rows of `sums` [rows, PAD] and a row of `weights`, whose rows are `width` apart. Adds to
   out[i] the product of f(the sum of the two) with the third. */
INLINE void NAME(predict_some)(const float *sums, const int32_t *uses, size_t n, size_t known, const int activation,
                               const float *weights, size_t width, size_t n_weights, float *out) {
    float last[PAD];
    for (size_t i = 0; i < n; i++, uses += 3) {
        const int32_t *later = uses + (i + AHEAD < known) * AHEAD * 3;
        const float *first = sums + (size_t)uses[0] * PAD, *second = sums + (size_t)uses[1] * PAD;
        const size_t start = uses[2] * width;
        const float *own = weights + start;
        if (__builtin_expect(start + PAD > n_weights, 0)) { /* other rows may run into the next: it meets zeros */
            for (size_t j = 0; j < PAD; j++) last[j] = start + j < n_weights ? own[j] : 0;
            own = last;
        }
        for (size_t j = 0; j <= PAD; j += LINE) __builtin_prefetch(weights + later[2] * width + j);
        for (int r = 0; r < 2; r++)
            for (size_t j = 0; j < PAD; j += LINE) __builtin_prefetch(sums + (size_t)later[r] * PAD + j);
        VEC product = {0};
        for (size_t j = 0; j < PAD; j += LANES)
            product += NAME(activate)(AT(first + j) + AT(second + j), activation) * AT(own + j);
        out[i] += NAME(total)(product);
    }
}

TARGET static void NAME(predict)(const float *sums, const int32_t *uses, size_t n, size_t known, int activation,
                                 const float *weights, size_t width, size_t n_weights, float *out) {
    if (activation == RECTIFIER) NAME(predict_some)(sums, uses, n, known, RECTIFIER, weights, width, n_weights, out);
    else NAME(predict_some)(sums, uses, n, known, activation, weights, width, n_weights, out);
}

/* out [n, PAD] = x[ids] weights [depth, PAD], in register tiles of 6 rows. */
TARGET static void NAME(product)(const float *x, const int32_t *ids, size_t n, size_t depth, const float *weights,
                                 float *out) {
    size_t i = 0;
    for (; i + 3 <= n; i += 6) {
        size_t row[6]; /* a short last tile repeats its last row */
        const float *own[6];
        for (int r = 0; r < 6; r++) row[r] = i + r < n ? i + r : n - 1, own[r] = x + ids[row[r]] * depth;
        for (size_t r = i + 6; r < i + 12 && r < n; r++)
            for (size_t k = 0; k < depth; k += LINE) __builtin_prefetch(x + ids[r] * depth + k, 0, 2);
        for (size_t j = 0; j < PAD; j += TILE * LANES) {
            VEC sum[6][TILE] = {{{0}}};
            for (size_t k = 0; k < depth; k++)
                for (int r = 0; r < 6; r++)
                    for (int v = 0; v < TILE; v++) sum[r][v] += own[r][k] * AT(weights + k * PAD + j + v * LANES);
            for (int r = 0; r < 6; r++)
                for (int v = 0; v < TILE; v++) AT(out + row[r] * PAD + j + v * LANES) = sum[r][v];
        }
    }
    for (; i < n; i++) /* too few to fill a tile */
        for (size_t j = 0; j < PAD; j += 4 * LANES) {
            VEC sum[4] = {{0}};
            for (size_t k = 0; k < depth; k++)
                for (int v = 0; v < 4; v++) sum[v] += x[ids[i] * depth + k] * AT(weights + k * PAD + j + v * LANES);
            for (int v = 0; v < 4; v++) AT(out + i * PAD + j + v * LANES) = sum[v];
        }
}

/* Adds to `sum` some vectors of the product of x's row with weights whose rows are `width` apart. */
INLINE void NAME(add_product)(VEC *sum, const int vectors, const Sparse *x, size_t row, const float *weights,
                              const size_t width) {
    for (size_t e = x->offsets[row], end = x->offsets[row + 1]; e < end; e++) {
        const float *own = weights + x->columns[e] * width;
        for (int v = 0; v < vectors; v++) sum[v] += x->values[e] * AT(own + v * LANES);
    }
}

/* One slice of PAD columns of f([a row of each of k parts] weights + bias), to rows of `out` that are `width` apart.
   Row -1 is zeros. */
TARGET static void NAME(sparse_affine)(const Sparse *parts, const int32_t *rows, size_t n, size_t k,
                                       const float *weights, const float *bias, int activation, size_t width,
                                       float *out) {
    enum { VECTORS = PAD / LANES < 8 ? PAD / LANES : 8 };
    for (size_t i = 0; i < n; i++, rows += k)
        for (size_t j = 0; j < PAD; j += VECTORS * LANES) {
            VEC sum[VECTORS];
            const float *own = weights + j;
            for (int v = 0; v < VECTORS; v++) sum[v] = AT(bias + j + v * LANES);
            for (size_t r = 0; r < k; own += parts[r++].width * PAD)
                if (rows[r] >= 0) NAME(add_product)(sum, VECTORS, parts + r, rows[r], own, PAD);
            for (int v = 0; v < VECTORS; v++) AT(out + i * width + j + v * LANES) = NAME(activate)(sum[v], activation);
        }
}

/* out [n, 2 PAD] = x weights [depth, 2 PAD] */
TARGET static void NAME(sparse_product)(const Sparse *x, size_t n, const float *weights, float *out) {
    for (size_t j = 0; j < 2 * PAD; j += 8 * LANES)
        for (size_t i = 0; i < n; i++) {
            VEC sum[8] = {{0}};
            NAME(add_product)(sum, 8, x, i, weights + j, 2 * PAD);
            for (int v = 0; v < 8; v++) AT(out + i * 2 * PAD + j + v * LANES) = sum[v];
        }
}

TARGET static float NAME(dot)(const float *a, const float *b, size_t n) {
    VEC even = {0}, odd = {0};
    size_t j = 0;
    for (; j + 2 * LANES <= n; j += 2 * LANES) {
        even += AT(a + j) * AT(b + j);
        odd += AT(a + j + LANES) * AT(b + j + LANES);
    }
    float sum = NAME(total)(even + odd);
    for (; j < n; j++) sum += a[j] * b[j];
    return sum;
}

/* ln sum exp(x + bias) */
TARGET static float NAME(log_sum_exp)(const float *x, const float *bias, size_t n) {
    size_t whole = n - n % LANES;
    VEC tops = ALL(-INFINITY), sums = {0};
    for (size_t j = 0; j < whole; j += LANES) {
        VEC value = AT(x + j) + AT(bias + j);
        tops = NAME(choose)(value > tops, value, tops);
    }
    float top = -INFINITY;
    for (int i = 0; i < LANES; i++) top = tops[i] > top ? tops[i] : top;
    for (size_t j = whole; j < n; j++) top = x[j] + bias[j] > top ? x[j] + bias[j] : top;
    for (size_t j = 0; j < whole; j += LANES) sums += NAME(exp)(AT(x + j) + AT(bias + j) - top);
    float sum = NAME(total)(sums);
    for (size_t j = whole; j < n; j++) sum += expf(x[j] + bias[j] - top);
    return top + logf(sum);
}

static const Variant NAME(variant) = {
    LABEL, NAME(sum_rows), NAME(predict), NAME(product), NAME(sparse_affine), NAME(sparse_product), NAME(dot),
    NAME(log_sum_exp)};

#undef VEC
#undef MASK
#undef INLINE
#undef AT
#undef ALL
#undef NAME
#undef LABEL
#undef TARGET
#undef LANES
#undef TILE
