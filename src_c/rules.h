/* Reading a model's cache: shared by the exact rules and by the preparation of a scan. */
#ifndef MEDLVQ_RULES_H
#define MEDLVQ_RULES_H

#include "common.h"

INLINE double distance_to(const mlvq_prototypes *prototypes, int32_t slot, ptrdiff_t i)
{
    return prototypes->distances[slot * prototypes->slot_stride + i * prototypes->object_stride];
}

/* (distance / sigma)^2, kept finite so that differences of exponents are never NaN. */
INLINE double exponent_of(double distance, double sigma)
{
    double ratio = distance / sigma;
    ratio = MIN(ratio, 1e150);
    return ratio * ratio;
}

INLINE double smallest_exponent(const mlvq_model *model, ptrdiff_t i)
{
    const mlvq_neighbours *near = model->neighbours + i;
    return exponent_of(MIN(near->own[0], near->rival[0]), model->prototypes.sigma);
}

INLINE double class_mass_without(const mlvq_model *model, int32_t c, int32_t left_out, ptrdiff_t i)
{
    const int32_t *first_slot = model->prototypes.first_slot;
    double mass = 0.0;
    for (int32_t slot = first_slot[c]; slot < first_slot[c + 1]; slot++)
        mass += slot == left_out ? 0.0 : model->gaussians[slot * model->sample.n + i];
    return mass;
}

/* The mass of a slot's class without that slot: a subtraction, unless that would cancel. */
INLINE double remaining_mass(const mlvq_model *model, int32_t slot, ptrdiff_t i)
{
    int32_t c = model->prototypes.slot_class[slot];
    double mass = model->masses[c * model->sample.n + i];
    double rest = mass - model->gaussians[slot * model->sample.n + i];
    return rest > mass / 1024.0 ? rest : class_mass_without(model, c, slot, i);
}

#endif
