/* The C core against literal loops, without Python, so that it also runs under an emulator. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "medlvq.h"

enum { N = 150, M = 4 };

static int n_checks, n_failures;
static float cells[N][N];
static uint8_t bytes_by_column[N][N];
static int32_t labels[N];
static double weights[N];
static const mlvq_sample sample = {N, labels, weights};

#define CLOSE(actual, expected, tolerance) check(actual, expected, tolerance, #actual, __LINE__)
#define EACH(i) for (int i = 0; i < N; i++)

static void check(double actual, double expected, double tolerance, const char *what, int line)
{
    n_checks++;
    if (!(fabs(actual - expected) <= tolerance) && n_failures++ < 10)
        printf("line %d: %s is %.17g, not %.17g\n", line, what, actual, expected);
}

static uint32_t draw(uint32_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % limit;
}

static int order(double a, double b)
{
    return (a > b) + (a >= b);
}

static void test_pair_sums(void)
{
    double p0[N], q0[N], p[N], q[N], counts[4], table[9], roots[2];
    double expected_table[9] = {0}, pairs = 0, right = 0, mcc_sum = 0, tp = 0, root_sum = 0;
    EACH(i) {
        p0[i] = draw(9) / 8.0, q0[i] = 1 - p0[i], p[i] = draw(9) / 8.0, q[i] = 1 - p[i];
        tp += weights[i] * labels[i] * p[i];
        root_sum += weights[i] * labels[i] * sqrt(p0[i] * p[i]);
    }
    EACH(i) EACH(j) {
        double weight = weights[i] * weights[j], sign = labels[i] - labels[j];
        mcc_sum += weight * (2 + sign * p0[i] * q0[j] / 3) * log1p(sign * p[i] * q[j] / 4);
        if (sign == 1) {
            expected_table[3 * order(p0[i], p0[j]) + order(p[i], p[j])] += weight;
            right += weight * order(p[i], p[j]) / 2;
            pairs += weight;
        }
    }
    mlvq_memberships before = {p0, q0}, after = {p, q};
    void *scratch = malloc(mlvq_ordering_scratch(N));
    mlvq_soft_confusion(&sample, p, counts);
    mlvq_order_table(&sample, p0, p, scratch, table);
    mlvq_root_sums(&sample, before, after, roots);
    CLOSE(counts[0], tp, 1e-12);
    CLOSE(roots[1], root_sum, 1e-12);
    CLOSE(mlvq_auroc(&sample, 1, p, scratch), right / pairs, 1e-14);
    CLOSE(mlvq_mcc_pair_sum(&sample, before, 3, after, 2), mcc_sum, 1e-8);
    for (int k = 0; k < 9; k++)
        CLOSE(table[k], expected_table[k], 0);
    free(scratch);
}

/* The soft false positives and negatives, with slots 0 and 1 negative and 2 and 3 positive. */
static void literal_errors(mlvq_rule rule, double sigma, const int columns[M], double errors[2])
{
    errors[0] = errors[1] = 0;
    EACH(i) {
        double d[M], mass[2] = {0, 0};
        for (int k = 0; k < M; k++) {
            d[k] = cells[i][columns[k]];
            mass[k / 2] += exp(-d[k] * d[k] / (sigma * sigma));
        }
        double far = fmin(d[0], d[1]), near = fmin(d[2], d[3]);
        double z = far == near ? 0 : (far - near) / (far + near);
        double p = rule == MLVQ_GLVQ ? 1 / (1 + exp(-z / sigma)) : mass[1] / (mass[0] + mass[1]);
        errors[labels[i]] += weights[i] * (labels[i] ? 1 - p : p);
    }
}

static void test_swaps(const mlvq_kernels *kernels, const mlvq_matrix *matrix, mlvq_rule rule)
{
    static const int32_t first_slot[] = {0, 2, 4}, slot_class[] = {0, 0, 1, 1};
    static double distances[M][N], gaussians[M][N], masses[2][N], changes[2][2][N];
    static mlvq_neighbours neighbours[N];
    static mlvq_scan_row rows[N];
    double sigma = rule == MLVQ_GLVQ ? 0.2 : 20, removals[2 * M], before[2], after[2];
    const int start[M] = {1, 2, 0, 3};
    for (int k = 0; k < M; k++)
        mlvq_read_column(matrix, start[k], 0, N, distances[k]);
    mlvq_model model = {{rule, sigma, 2, M, first_slot, slot_class, (double *)distances, N, 1},
                        sample, neighbours, (double *)gaussians, (double *)masses};
    mlvq_loss loss = {MLVQ_LOSS_COUNTS, sigma, 1, NULL, NULL, NULL};
    mlvq_scan scan = {&model, &loss, rows, removals, matrix, labels, 2, (double *)changes};
    void *scratch = malloc(mlvq_scan_scratch(M, N));
    mlvq_refresh(&model, (mlvq_swap){-1, NULL}, 0, N);
    mlvq_prepare_scan(&model, &loss, 0, N, rows, removals);
    kernels->scan_swaps(&scan, 0, N, scratch);

    literal_errors(rule, sigma, start, before);
    EACH(j) for (int rank = 0; rank < 2; rank++) {
        int columns[M] = {1, 2, 0, 3}, slot = 2 * labels[j] + rank;
        double column[N], counts[3][2];
        columns[slot] = j;
        literal_errors(rule, sigma, columns, after);
        mlvq_read_column(matrix, j, 0, N, column);
        mlvq_class_counts(&model, (mlvq_swap){slot, column}, 0, N, scratch, (double *)counts);
        for (int plane = 0; plane < 2; plane++) {
            CLOSE(counts[1 + plane][1], after[plane], 1e-10);
            CLOSE(changes[plane][rank][j], after[plane] - before[plane], 2e-4);
        }
    }
    free(scratch);
}

static void test_summaries(const mlvq_kernels *kernels, const mlvq_matrix *matrix)
{
    static double set[MLVQ_SET_SLOTS], projected[MLVQ_VECTOR_GROUP + 1][N];
    static float centres[N], row_weights[N], vectors[N][MLVQ_VECTOR_GROUP];
    double range[2], sums[N];
    ptrdiff_t room = 100;
    for (int slot = 0; slot < MLVQ_SET_SLOTS; slot++)
        set[slot] = NAN;
    EACH(i) centres[i] = 25, row_weights[i] = (float)weights[i], vectors[i][3] = (float)labels[i];
    mlvq_projection job = {matrix, centres, row_weights, (float *)vectors, MLVQ_VECTOR_GROUP,
                           (double *)projected};
    void *scratch = malloc(mlvq_projection_scratch(MLVQ_VECTOR_GROUP, N));
    kernels->value_range(matrix, 0, N, range);
    kernels->class_sums(matrix, labels, labels, 0, N, sums);
    kernels->add_distinct(matrix, 0, N, set, &room);
    kernels->project(&job, 0, N, scratch);
    CLOSE(range[0], 0, 0);
    CLOSE(range[1], 49, 0);
    CLOSE((double)room, 50, 0);
    EACH(j) {
        double sum = 0, product = 0, squares = 0;
        EACH(i) {
            sum += labels[i] == labels[j] ? cells[i][j] : 0;
            product += labels[i] * (cells[i][j] - 25.0);
            squares += weights[i] * pow(cells[i][j] - 25.0, 2);
        }
        CLOSE(sums[j], sum, 0);
        CLOSE(projected[3][j], product, 0);
        CLOSE(projected[MLVQ_VECTOR_GROUP][j], squares, 0);
    }
    free(scratch);
}

static void test_sets_and_descent(const mlvq_kernels *kernels)
{
    const uint64_t a[5] = {7, 0, 0, 0, 1}, b[5] = {14, 0, 0, 1, 1};
    double distance;
    kernels->jaccard(a, b, (int32_t[]){5}, 1, 5, &distance);
    CLOSE(distance, 3.0 / 6, 0);

    /* The context ab, ab, abc, ac, bc, c, cd, a, with the two equal rows pooled. */
    const uint64_t holders[64] = {0x47, 0x0b, 0x3e, 0x20}, ab = 3, ac = 5;
    const double counts[64] = {2, 1, 1, 1, 1, 1, 1}, count_logs[64] = {2};
    mlvq_context context = {1, 1, holders, counts, count_logs, 2.75};
    uint64_t scratch;
    CLOSE(mlvq_residual_entropy(&context, &ab, &ac, &scratch), -0.010964, 1e-6);

    double coefficients[2] = {0, 0}, slopes[2] = {3, 1};
    kernels->descend((double[]){1, 0.5, 0.5, 1}, 2, 0.1, 1.5, 0, 100, coefficients, slopes);
    CLOSE(coefficients[0], 1.5, 0);
    CLOSE(coefficients[1], 0.15, 1e-15);
}

int main(void)
{
    EACH(i) {
        labels[i] = i % 3 == 0, weights[i] = 1 + draw(3);
        EACH(j) cells[i][j] = bytes_by_column[j][i] = (uint8_t)draw(50);
    }
    const mlvq_matrix matrices[] = {
        {(char *)cells, N, N, sizeof cells[0], sizeof(float), sizeof(float), MLVQ_FLOAT, 0, 1, 0},
        {(char *)bytes_by_column, N, N, 1, N, 1, MLVQ_UINT8, 0, 1, 0},
    };
    test_pair_sums();
    for (int index = 0; mlvq_variant(index); index++) {
        const mlvq_kernels *kernels = mlvq_variant(index);
        printf("%s ", kernels->name);
        test_sets_and_descent(kernels);
        for (const mlvq_matrix *matrix = matrices; matrix < matrices + 2; matrix++) {
            test_summaries(kernels, matrix);
            test_swaps(kernels, matrix, MLVQ_GLVQ);
            test_swaps(kernels, matrix, MLVQ_RSLVQ);
        }
    }
    printf("%d checks, %d failures\n", n_checks, n_failures);
    return n_failures != 0;
}
