/* Soft confusion counts, and the pair sums of MCC and the G measures in linear time. */
#include "common.h"

void mlvq_soft_confusion(const mlvq_sample *sample, const double *p, double counts[4])
{
    /* Summing block by block keeps the rounding error of millions of terms near that of a few. */
    enum { BLOCK = 1024 };
    counts[0] = counts[1] = counts[2] = counts[3] = 0.0;
    for (ptrdiff_t begin = 0; begin < sample->n; begin += BLOCK) {
        double tp = 0.0, fp = 0.0, fn = 0.0, tn = 0.0;
        for (ptrdiff_t i = begin; i < MIN(begin + BLOCK, sample->n); i++) {
            double positive = weight_of(sample, i) * sample->labels[i];
            double negative = weight_of(sample, i) - positive;
            tp += positive * p[i];
            fp += negative * p[i];
            fn += positive * (1.0 - p[i]);
            tn += negative * (1.0 - p[i]);
        }
        counts[0] += tp;
        counts[1] += fp;
        counts[2] += fn;
        counts[3] += tn;
    }
}

static double largest(const mlvq_sample *sample, const double *values)
{
    double top = 0.0;
    for (ptrdiff_t i = 0; i < sample->n; i++)
        if (weight_of(sample, i) > 0.0)
            top = MAX(top, values[i]);
    return top;
}

/* ln(1 + x) = -sum (-x)^k / k turns the sum over pairs into products of power sums over objects.
 * Here |x| = p_i q_j / (2 root) is at most 1/2, so no more than 54 terms reach double precision. */
double mlvq_mcc_pair_sum(const mlvq_sample *sample, mlvq_memberships before, double root_before,
                         mlvq_memberships after, double root_after)
{
    enum { MOST_TERMS = 54 };
    if (root_after == 0.0)
        return 0.0;
    /* Powers are taken of p / top_p and q / top_q, which cannot overflow whatever the root. */
    double top_p = largest(sample, after.p), top_q = largest(sample, after.q);
    double top_x = top_p * top_q / (2.0 * root_after);
    int n_terms = 1;
    for (double rest = top_x; rest > 1e-16 && n_terms < MOST_TERMS; rest *= top_x)
        n_terms++;

    struct { double p, q, p0_p, q0_q; } sums[2][MOST_TERMS] = {{{0.0, 0.0, 0.0, 0.0}}};
    for (ptrdiff_t i = 0; i < sample->n; i++) {
        double p_power = weight_of(sample, i), q_power = p_power;
        if (p_power == 0.0)
            continue;
        double p = after.p[i] / top_p, q = after.q[i] / top_q;
        int32_t label = sample->labels[i];
        for (int k = 0; k < n_terms; k++) {
            p_power *= p;
            q_power *= q;
            sums[label][k].p += p_power;
            sums[label][k].q += q_power;
            sums[label][k].p0_p += before.p[i] * p_power;
            sums[label][k].q0_q += before.q[i] * q_power;
        }
    }

    double total = 0.0;
    for (int label = 0; label < 2; label++) { /* of the object that gives p; the other gives q */
        double sign = label ? 1.0 : -1.0, power = 1.0;
        for (int k = 0; k < n_terms; k++) {
            double pairs = 2.0 * sums[label][k].p * sums[!label][k].q;
            if (root_before > 0.0)
                pairs += sign * sums[label][k].p0_p * sums[!label][k].q0_q / root_before;
            power *= -sign * top_x;
            total -= power / (k + 1) * pairs;
        }
    }
    return total;
}

void mlvq_root_sums(const mlvq_sample *sample, mlvq_memberships before, mlvq_memberships after,
                    double sums[2])
{
    sums[0] = sums[1] = 0.0;
    for (ptrdiff_t i = 0; i < sample->n; i++) {
        int32_t label = sample->labels[i];
        double product = label ? before.p[i] * after.p[i] : before.q[i] * after.q[i];
        sums[label] += weight_of(sample, i) * sqrt(product);
    }
}
