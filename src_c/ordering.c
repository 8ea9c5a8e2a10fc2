/* Sums over (positive, negative) pairs by the order of their scores, without visiting the pairs. */
#include "common.h"

typedef struct {
    uint64_t key;
    ptrdiff_t object;
} item;

size_t mlvq_ordering_scratch(ptrdiff_t n)
{
    return (size_t)(n + 2) * (2 * sizeof(item) + sizeof(double) + sizeof(ptrdiff_t));
}

/* An unsigned integer that sorts as the score does. */
INLINE uint64_t key_of(double score)
{
    uint64_t bits = bits_of_double(score);
    return bits ^ ((0 - (bits >> 63)) | (UINT64_C(1) << 63));
}

/* A radix sort, whose time does not depend on the scores. An even number of passes leaves the
 * result in `items`. */
static void sort_items(item *items, item *spare, ptrdiff_t n)
{
    ptrdiff_t starts[8][256] = {{0}};
    for (ptrdiff_t i = 0; i < n; i++)
        for (int byte = 0; byte < 8; byte++)
            starts[byte][items[i].key >> 8 * byte & 255]++;
    for (int byte = 0; byte < 8; byte++) {
        ptrdiff_t start = 0;
        for (int value = 0; value < 256; value++) {
            ptrdiff_t count = starts[byte][value];
            starts[byte][value] = start;
            start += count;
        }
        const item *from = byte % 2 ? spare : items;
        item *to = byte % 2 ? items : spare;
        for (ptrdiff_t i = 0; i < n; i++)
            to[starts[byte][from[i].key >> 8 * byte & 255]++] = from[i];
    }
}

/* Equal bins over a range of scores. Any monotonic map would be right; this one is quick. */
typedef struct {
    double low, density, last;
} binning;

INLINE ptrdiff_t bin_of(binning bins, double score)
{
    double place = (score - bins.low) * bins.density;
    place = place > 0.0 ? place : 0.0; /* also for the NaN that infinite scores give */
    return (ptrdiff_t)MIN(place, bins.last);
}

/* Only the rarer side is sorted. Each other object finds its place among the distinct sorted
 * scores through a table of bins, and then by bisection within its bin. */
double mlvq_auroc(const mlvq_sample *sample, int32_t positive, const double *scores, void *scratch)
{
    ptrdiff_t n = sample->n, n_positive = 0, n_sorted = 0, n_distinct = 0;
    for (ptrdiff_t i = 0; i < n; i++)
        n_positive += sample->labels[i] == positive;
    int sort_positives = 2 * n_positive <= n;

    item *items = scratch;
    for (ptrdiff_t i = 0; i < n; i++) {
        items[n_sorted] = (item){key_of(scores[i]), i};
        n_sorted += (sample->labels[i] == positive) == sort_positives;
    }
    if (n_sorted == 0)
        return 0.0;
    sort_items(items, items + n_sorted, n_sorted);

    struct step { double score, weight_below; } *steps = (void *)(items + 2 * n_sorted);
    double sorted_weight = 0.0;
    for (ptrdiff_t i = 0; i < n_sorted; i++) {
        if (i == 0 || items[i].key != items[i - 1].key)
            steps[n_distinct++] = (struct step){scores[items[i].object], sorted_weight};
        sorted_weight += weight_of(sample, items[i].object);
    }
    steps[n_distinct] = steps[n_distinct + 1] = (struct step){INFINITY, sorted_weight};

    ptrdiff_t n_bins = MIN(4 * n_distinct, n), *first_step = (void *)(steps + n_distinct + 2);
    double span = steps[n_distinct - 1].score - steps[0].score;
    binning bins = {steps[0].score, span > 0.0 ? (double)n_bins / span : 0.0, (double)(n_bins - 1)};
    memset(first_step, 0, (size_t)(n_bins + 1) * sizeof *first_step);
    for (ptrdiff_t step = 0; step < n_distinct; step++)
        first_step[bin_of(bins, steps[step].score) + 1]++;
    for (ptrdiff_t bin = 0; bin < n_bins; bin++)
        first_step[bin + 1] += first_step[bin];

    double other_weight = 0.0, other_higher = 0.0;
    for (ptrdiff_t i = 0; i < n; i++) {
        if ((sample->labels[i] == positive) == sort_positives)
            continue;
        ptrdiff_t bin = bin_of(bins, scores[i]), step = first_step[bin];
        for (ptrdiff_t span_left = first_step[bin + 1] - step; span_left > 1;) {
            ptrdiff_t half = span_left / 2;
            step += steps[step + half - 1].score < scores[i] ? half : 0;
            span_left -= half;
        }
        step += steps[step].score < scores[i];
        double below = steps[step].weight_below;
        double not_above = steps[step + (steps[step].score == scores[i])].weight_below;
        other_higher += weight_of(sample, i) * 0.5 * (below + not_above);
        other_weight += weight_of(sample, i);
    }
    double pairs = sorted_weight * other_weight;
    if (pairs == 0.0)
        return 0.0;
    return (sort_positives ? pairs - other_higher : other_higher) / pairs;
}

static void sort_by(const double *scores, item *items, ptrdiff_t n)
{
    for (ptrdiff_t i = 0; i < n; i++)
        items[i] = (item){key_of(scores[i]), i};
    sort_items(items, items + n, n);
}

/* The weight of ranks 1 to `rank` in a Fenwick tree. */
INLINE double weight_up_to(const double *tree, ptrdiff_t rank)
{
    double weight = 0.0;
    for (; rank > 0; rank &= rank - 1)
        weight += tree[rank];
    return weight;
}

/* Pair the positives among `items` with the negatives in the tree, and add the pairs in which the
 * positive's rank is {anything, no lower, higher}. */
static void add_pairs(const mlvq_sample *sample, const item *items, ptrdiff_t n_items,
                      const ptrdiff_t *ranks, const double *tree, double in_tree, double pairs[3])
{
    for (const item *it = items; it < items + n_items; it++) {
        if (!sample->labels[it->object])
            continue;
        double weight = weight_of(sample, it->object);
        pairs[0] += weight * in_tree;
        pairs[1] += weight * weight_up_to(tree, ranks[it->object]);
        pairs[2] += weight * weight_up_to(tree, ranks[it->object] - 1);
    }
}

void mlvq_order_table(const mlvq_sample *sample, const double *before, const double *after,
                      void *scratch, double table[9])
{
    ptrdiff_t n = sample->n, n_ranks = 0;
    item *items = scratch;
    double *tree = (void *)(items + 2 * n), in_tree = 0.0;
    ptrdiff_t *ranks = (void *)(tree + n + 1);

    sort_by(after, items, n);
    for (ptrdiff_t i = 0; i < n; i++) {
        n_ranks += i == 0 || items[i].key != items[i - 1].key;
        ranks[items[i].object] = n_ranks;
    }
    memset(tree, 0, (size_t)(n_ranks + 1) * sizeof *tree);

    /* at_least[a][b]: pairs ordered a or higher before, and b or higher after. */
    double at_least[4][4] = {{0.0}};
    sort_by(before, items, n);
    for (ptrdiff_t begin = 0, end = 0; begin < n; begin = end) {
        while (end < n && items[end].key == items[begin].key)
            end++;
        add_pairs(sample, items + begin, end - begin, ranks, tree, in_tree, at_least[2]);
        for (const item *it = items + begin; it < items + end; it++) {
            if (sample->labels[it->object])
                continue;
            double weight = weight_of(sample, it->object);
            in_tree += weight;
            for (ptrdiff_t rank = ranks[it->object]; rank <= n_ranks; rank += rank & -rank)
                tree[rank] += weight;
        }
        add_pairs(sample, items + begin, end - begin, ranks, tree, in_tree, at_least[1]);
    }
    add_pairs(sample, items, n, ranks, tree, in_tree, at_least[0]);

    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            table[3 * a + b] = (at_least[a][b] - at_least[a][b + 1]) -
                               (at_least[a + 1][b] - at_least[a + 1][b + 1]);
}
