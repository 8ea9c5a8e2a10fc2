/* Builds each kernel body once for each kind of CPU, and says which of them this CPU can run. */
#include "bits.h"
#include "descent.h"
#include "projection.h"
#include "scan.h"
#include "summaries.h"

/* X(variant, target, kernel, its parameters, their names), in the order of mlvq_kernels. */
#define FOR_EACH_KERNEL(X, variant, target)                                                     \
    X(variant, target, value_range,                                                             \
      (const mlvq_matrix *matrix, ptrdiff_t begin, ptrdiff_t end, double *range),               \
      (matrix, begin, end, range))                                                              \
    X(variant, target, class_sums,                                                              \
      (const mlvq_matrix *matrix, const int32_t *row_class, const int32_t *column_class,        \
       ptrdiff_t begin, ptrdiff_t end, double *sums),                                           \
      (matrix, row_class, column_class, begin, end, sums))                                      \
    X(variant, target, add_distinct,                                                            \
      (const mlvq_matrix *matrix, ptrdiff_t begin, ptrdiff_t end, double *set, ptrdiff_t *room),\
      (matrix, begin, end, set, room))                                                          \
    X(variant, target, descend,                                                                 \
      (const double *gram, ptrdiff_t n, double epsilon, double box, double tolerance,           \
       ptrdiff_t n_sweeps, double *a, double *slopes),                                          \
      (gram, n, epsilon, box, tolerance, n_sweeps, a, slopes))                                  \
    X(variant, target, scan_swaps,                                                              \
      (const mlvq_scan *scan, ptrdiff_t begin, ptrdiff_t end, void *scratch),                   \
      (scan, begin, end, scratch))                                                              \
    X(variant, target, project,                                                                 \
      (const mlvq_projection *job, ptrdiff_t begin, ptrdiff_t end, void *scratch),              \
      (job, begin, end, scratch))                                                               \
    X(variant, target, jaccard,                                                                 \
      (const uint64_t *a, const uint64_t *b, const int32_t *b_sizes, ptrdiff_t n_b,             \
       ptrdiff_t n_words, double *out),                                                         \
      (a, b, b_sizes, n_b, n_words, out))

#define DEFINE(variant, target, kernel, parameters, names) \
    target static void kernel##_##variant parameters { kernel names; }
#define LIST(variant, target, kernel, parameters, names) kernel##_##variant,
#define BUILD(variant, target)                  \
    FOR_EACH_KERNEL(DEFINE, variant, target)    \
    static const mlvq_kernels variant = {#variant, FOR_EACH_KERNEL(LIST, variant, target)};

#define BASELINE
BUILD(portable, BASELINE)

#if defined(__x86_64__) && defined(__GNUC__)
#define HAS_X86_VARIANTS
#define HAS(feature) __builtin_cpu_supports(feature)
BUILD(avx2, __attribute__((target("popcnt,avx2,fma"))))
BUILD(avx512, __attribute__((target("popcnt,avx2,fma,avx512f,avx512bw,avx512dq,avx512vl"))))
#endif

size_t mlvq_projection_scratch(ptrdiff_t n_vectors, ptrdiff_t width)
{
    return (size_t)(padded_width(width) * (TILE_ROWS + 1 + 2 * (n_vectors + 1))) * sizeof(float);
}

const mlvq_kernels *mlvq_variant(int index)
{
#ifdef HAS_X86_VARIANTS
    int has_avx2 = HAS("popcnt") && HAS("avx2") && HAS("fma");
    if (index == 1 && has_avx2)
        return &avx2;
    if (index == 2 && has_avx2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") &&
        HAS("avx512vl"))
        return &avx512;
#endif
    return index == 0 ? &portable : NULL;
}
