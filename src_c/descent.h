/* The body of the P-SVM's coordinate descent. */
#ifndef MEDLVQ_DESCENT_H
#define MEDLVQ_DESCENT_H

#include "common.h"

/* With the slopes kept up to date, a coordinate that stays at 0 or on the box costs one
 * comparison, so a sweep pays only for the active set. */
INLINE void descend(const double *restrict gram, ptrdiff_t n, double epsilon, double box,
                    double tolerance, ptrdiff_t n_sweeps, double *restrict a,
                    double *restrict slopes)
{
    for (double longest = INFINITY; n_sweeps > 0 && longest > tolerance; n_sweeps--) {
        longest = 0.0;
        for (ptrdiff_t j = 0; j < n; j++) {
            double free_value = a[j] + slopes[j], size = fabs(free_value) - epsilon;
            size = MAX(size, 0.0);
            double value = copysign(MIN(size, box), free_value), step = value - a[j];
            if (step == 0.0)
                continue;
            a[j] = value;
            longest = MAX(longest, fabs(step));
            for (ptrdiff_t k = 0; k < n; k++)
                slopes[k] -= step * gram[j * n + k];
        }
    }
}

#endif
