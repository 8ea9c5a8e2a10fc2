/* From a model's exact cache to the few floats per object that the swap scan needs. */
#include "rules.h"
#include "scan.h"

size_t mlvq_scan_scratch(ptrdiff_t n_slots, ptrdiff_t width)
{
    return (size_t)((2 + TILE_ROWS + 2 * (n_slots + 1)) * padded_width(width)) * sizeof(float);
}

/* The cost of a unit of membership that an object of class `label` has in class c. */
INLINE float cost_of(const mlvq_loss *loss, int32_t label, int32_t c)
{
    if (c == label)
        return 0.0f;
    return loss->kind == MLVQ_LOSS_COSTS ? loss->miss_costs[label] + loss->alarm_costs[c] : 1.0f;
}

/* A missing second prototype is infinitely far, and sums of two must stay finite. */
INLINE float narrowed(double distance)
{
    return (float)MAX(MIN(distance, 1e30), NEAR);
}

static void prepare_glvq(const mlvq_neighbours *near, const mlvq_loss *loss, mlvq_scan_row *row)
{
    for (int side = 0; side < 2; side++) {
        const double *distances = side ? near->rival : near->own;
        row->side[side].glvq.nearest = narrowed(distances[0]);
        row->side[side].glvq.second = narrowed(distances[1]);
        row->side[side].glvq.cost = cost_of(loss, row->label, near->rival_class[side]);
    }
    float own = row->side[0].glvq.nearest, rival = row->side[1].glvq.nearest;
    float wrong = glvq_wrong((rival - own) / (rival + own), glvq_slope(loss->sigma));
    row->loss = row->side[0].glvq.cost * loss_of(loss->kind, ranks_of(loss, row->label), wrong);
}

/* Under RSLVQ every prototype counts, so the scan's split is an estimate. Each removal is priced
 * exactly, here. A candidate's entry is priced exactly where the nearest prototype leaves, and
 * elsewhere as if one of average mass did. */
static void prepare_rslvq(const mlvq_model *model, const mlvq_loss *loss, ptrdiff_t i,
                          mlvq_scan_row *row, double *removals)
{
    const double least_mass = 0x1p-60; /* as in quick_exp2 */
    const mlvq_prototypes *prototypes = &model->prototypes;
    const float *ranks = ranks_of(loss, row->label);
    const double *gaussians = model->gaussians + i;
    ptrdiff_t n = model->sample.n;
    row->shift = (float)MIN(LOG2_E * smallest_exponent(model, i), 1e30);

    typedef struct { double mass, wrong_mass; } sum;
    sum nearest[2] = {{0.0, 0.0}, {0.0, 0.0}}, others[2] = {{0.0, 0.0}, {0.0, 0.0}};
    int n_others[2] = {0, 0};
    for (int32_t slot = 0; slot < prototypes->n_slots; slot++) {
        int32_t c = prototypes->slot_class[slot];
        int side = c != row->label, is_other = slot != row->side[side].slot;
        double mass = MAX(gaussians[slot * n], least_mass);
        sum *target = is_other ? others + side : nearest + side;
        target->mass += mass;
        target->wrong_mass += mass * cost_of(loss, row->label, c);
        n_others[side] += is_other;
    }

    for (int side = 0; side < 2; side++) {
        double kept = n_others[side] ? 1.0 - 1.0 / n_others[side] : 0.0;
        sum across = {nearest[!side].mass + others[!side].mass,
                      nearest[!side].wrong_mass + others[!side].wrong_mass};
        sum left[2] = {
            {across.mass + nearest[side].mass + kept * others[side].mass,
             across.wrong_mass + nearest[side].wrong_mass + kept * others[side].wrong_mass},
            {across.mass + others[side].mass, across.wrong_mass + others[side].wrong_mass},
        };
        for (int k = 0; k < 2; k++) {
            float mass = row->side[side].rslvq.mass[k] = (float)left[k].mass;
            float wrong_mass = row->side[side].rslvq.wrong_mass[k] = (float)left[k].wrong_mass;
            row->side[side].rslvq.loss[k] = loss_of(loss->kind, ranks, wrong_mass / mass);
        }
    }

    sum all = {nearest[0].mass + nearest[1].mass + others[0].mass + others[1].mass,
               nearest[1].wrong_mass + others[1].wrong_mass};
    float present = loss_of(loss->kind, ranks, (float)(all.wrong_mass / all.mass));
    for (int32_t slot = 0; slot < prototypes->n_slots; slot++) {
        int32_t c = prototypes->slot_class[slot];
        int side = c != row->label;
        float without = row->side[side].rslvq.loss[1];
        if (slot != row->side[side].slot) {
            double mass = gaussians[slot * n];
            double wrong_mass = all.wrong_mass - mass * cost_of(loss, row->label, c);
            without = loss_of(loss->kind, ranks, (float)(wrong_mass / (all.mass - mass)));
        }
        removals[slot] += row->weight * (without - present);
    }
}

void mlvq_prepare_scan(const mlvq_model *model, const mlvq_loss *loss, ptrdiff_t begin,
                       ptrdiff_t end, mlvq_scan_row *rows, double *removals)
{
    int32_t n_slots = model->prototypes.n_slots;
    memset(removals, 0, (size_t)(planes_of(loss) * n_slots) * sizeof *removals);
    for (ptrdiff_t i = begin; i < end; i++) {
        const mlvq_neighbours *near = model->neighbours + i;
        int32_t label = model->sample.labels[i];
        rows[i] = (mlvq_scan_row){
            .label = label,
            .weight = (float)(model->sample.weights[i] * loss->weight_scale),
            .miss_cost = loss->kind == MLVQ_LOSS_COSTS ? loss->miss_costs[label] : 0.0f,
            .side = {{.slot = near->own_slot}, {.slot = near->rival_slot}},
        };
        if (model->prototypes.rule == MLVQ_GLVQ)
            prepare_glvq(near, loss, rows + i);
        else
            prepare_rslvq(model, loss, i, rows + i,
                          removals + (planes_of(loss) - 1) * label * n_slots);
    }
}
