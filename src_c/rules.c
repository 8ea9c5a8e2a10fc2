/* The GLVQ and RSLVQ rules in double: scores, soft counts, and the cache behind a quick trial. */
#include "rules.h"

INLINE double distance_after(const mlvq_prototypes *prototypes, mlvq_swap swap, int32_t slot,
                             ptrdiff_t i)
{
    return slot == swap.slot ? swap.column[i] : distance_to(prototypes, slot, i);
}

/* (far - near) / (far + near), and 0 if both are 0. */
INLINE double relative_margin(double near, double far)
{
    if (near + far > 1e308)
        near *= 0.5, far *= 0.5;
    return near == far ? 0.0 : (far - near) / (far + near);
}

/* Each membership comes from its own quotient, since 1 minus the other would lose a tiny one. */
INLINE void glvq_memberships(double own, double rival, double sigma, double *right, double *wrong)
{
    double z = relative_margin(own, rival);
    double odds = z == 0.0 ? 1.0 : sigma == 0.0 ? 0.0 : exp(-fabs(z) / sigma);
    double larger = 1.0 / (1.0 + odds), smaller = odds * larger;
    *right = z > 0.0 ? larger : smaller;
    *wrong = z > 0.0 ? smaller : larger;
}

/* How far each class is from object i: its nearest prototype under GLVQ, and under RSLVQ minus
 * the logarithm of its Gaussians' sum, which is shifted by the nearest one against underflow. */
static void class_distances(const mlvq_prototypes *prototypes, mlvq_swap swap, ptrdiff_t i,
                            double *out)
{
    for (int32_t c = 0; c < prototypes->n_classes; c++) {
        int32_t first = prototypes->first_slot[c], last = prototypes->first_slot[c + 1];
        double nearest = INFINITY;
        for (int32_t slot = first; slot < last; slot++) {
            double distance = distance_after(prototypes, swap, slot, i);
            nearest = MIN(nearest, distance);
        }
        out[c] = nearest;
        if (prototypes->rule == MLVQ_GLVQ)
            continue;
        double shift = exponent_of(nearest, prototypes->sigma), mass = 0.0;
        for (int32_t slot = first; slot < last; slot++)
            mass += exp(shift - exponent_of(distance_after(prototypes, swap, slot, i),
                                            prototypes->sigma));
        out[c] = shift - log(mass);
    }
}

/* The score of each class against the rest, from the distances of the classes. */
static void one_against_rest(const mlvq_prototypes *prototypes, const double *distances,
                             double *scores, ptrdiff_t stride)
{
    int32_t n_classes = prototypes->n_classes, winner = 0;
    double second = INFINITY;
    for (int32_t c = 1; c < n_classes; c++) {
        double loser = MAX(distances[c], distances[winner]);
        second = MIN(second, loser);
        winner = distances[c] < distances[winner] ? c : winner;
    }
    double best = distances[winner];
    if (prototypes->rule == MLVQ_GLVQ) {
        for (int32_t c = 0; c < n_classes; c++)
            scores[c * stride] = relative_margin(distances[c], c == winner ? second : best);
        return;
    }
    double losers = 0.0; /* relative to the second class, which keeps the sum at 1 or more */
    for (int32_t c = 0; c < n_classes; c++)
        losers += c == winner ? 0.0 : exp(second - distances[c]);
    for (int32_t c = 0; c < n_classes; c++) {
        double lead = best - distances[c];
        scores[c * stride] = c == winner ? second - best - log(losers)
                                         : lead - log1p(losers * exp(best - second) - exp(lead));
    }
}

void mlvq_scores(const mlvq_prototypes *prototypes, mlvq_swap swap, ptrdiff_t n, ptrdiff_t begin,
                 ptrdiff_t end, double *scratch, double *scores)
{
    for (ptrdiff_t i = begin; i < end; i++) {
        class_distances(prototypes, swap, i, scratch);
        if (prototypes->n_classes > 2)
            one_against_rest(prototypes, scratch, scores + i, n);
        else if (prototypes->rule == MLVQ_GLVQ)
            scores[i] = relative_margin(scratch[1], scratch[0]);
        else
            scores[i] = scratch[0] - scratch[1];
    }
}

static void find_neighbours(const mlvq_prototypes *prototypes, int32_t label, ptrdiff_t i,
                            mlvq_neighbours *out)
{
    double own[2] = {INFINITY, INFINITY}, rival[2] = {INFINITY, INFINITY};
    int32_t own_slot = prototypes->first_slot[label], own_end = prototypes->first_slot[label + 1];
    int32_t rival_slot[2] = {0, 0};
    for (int32_t slot = own_slot; slot < own_end; slot++) {
        double distance = distance_to(prototypes, slot, i), loser = MAX(distance, own[0]);
        own_slot = distance < own[0] ? slot : own_slot;
        own[1] = MIN(own[1], loser);
        own[0] = MIN(own[0], distance);
    }
    for (int32_t slot = 0; slot < prototypes->n_slots; slot++) {
        if (prototypes->slot_class[slot] == label)
            continue;
        double distance = distance_to(prototypes, slot, i), loser = MAX(distance, rival[0]);
        rival_slot[1] = distance < rival[1] ? slot : rival_slot[1];
        rival_slot[1] = distance < rival[0] ? rival_slot[0] : rival_slot[1];
        rival_slot[0] = distance < rival[0] ? slot : rival_slot[0];
        rival[1] = MIN(rival[1], loser);
        rival[0] = MIN(rival[0], distance);
    }
    *out = (mlvq_neighbours){
        .own = {own[0], own[1]},
        .rival = {rival[0], rival[1]},
        .own_slot = own_slot,
        .rival_slot = rival_slot[0],
        .rival_class = {prototypes->slot_class[rival_slot[0]],
                        prototypes->slot_class[rival_slot[1]]},
    };
    if (prototypes->rule == MLVQ_GLVQ)
        glvq_memberships(own[0], rival[0], prototypes->sigma, &out->right, &out->wrong);
}

/* Recompute the Gaussians of object i in slots [first, last), and the sums of their classes. */
static void refresh_gaussians(const mlvq_model *model, ptrdiff_t i, int32_t first, int32_t last)
{
    const mlvq_prototypes *prototypes = &model->prototypes;
    ptrdiff_t n = model->sample.n;
    double shift = smallest_exponent(model, i);
    for (int32_t slot = first; slot < last; slot++)
        model->gaussians[slot * n + i] =
            exp(shift - exponent_of(distance_to(prototypes, slot, i), prototypes->sigma));
    for (int32_t c = prototypes->slot_class[first]; c <= prototypes->slot_class[last - 1]; c++)
        model->masses[c * n + i] = class_mass_without(model, c, -1, i);
}

void mlvq_refresh(const mlvq_model *model, mlvq_swap left, ptrdiff_t begin, ptrdiff_t end)
{
    const mlvq_prototypes *prototypes = &model->prototypes;
    for (ptrdiff_t i = begin; i < end; i++) {
        mlvq_neighbours *near = model->neighbours + i;
        int32_t label = model->sample.labels[i];
        int among_nearest = 1, is_nearest = 1;
        if (left.slot >= 0) {
            double entered = distance_to(prototypes, left.slot, i);
            double closer = MIN(left.column[i], entered);
            int is_own = prototypes->slot_class[left.slot] == label;
            among_nearest = closer <= (is_own ? near->own[1] : near->rival[1]);
            is_nearest = closer <= MIN(near->own[0], near->rival[0]);
        }
        if (among_nearest)
            find_neighbours(prototypes, label, i, near);
        if (prototypes->rule == MLVQ_RSLVQ)
            refresh_gaussians(model, i, is_nearest ? 0 : left.slot,
                              is_nearest ? prototypes->n_slots : left.slot + 1);
    }
}

typedef struct {
    double own, rival;
    int32_t rival_class;
} contest;

/* The nearest own and rival prototype of object i after a swap. Ties go to the lower class. */
INLINE contest contest_after(const mlvq_model *model, mlvq_swap swap, ptrdiff_t i)
{
    const mlvq_neighbours *near = model->neighbours + i;
    int rank = near->rival_slot == swap.slot;
    contest after = {near->own[near->own_slot == swap.slot], near->rival[rank],
                     near->rival_class[rank]};
    if (swap.slot < 0)
        return after;
    int32_t entering = model->prototypes.slot_class[swap.slot];
    double distance = swap.column[i];
    if (entering == model->sample.labels[i]) {
        after.own = MIN(after.own, distance);
    } else {
        int wins = (distance < after.rival) |
                   ((distance == after.rival) & (entering < after.rival_class));
        after.rival_class = wins ? entering : after.rival_class;
        after.rival = MIN(after.rival, distance);
    }
    return after;
}

void mlvq_model_scores(const mlvq_model *model, mlvq_swap swap, ptrdiff_t begin, ptrdiff_t end,
                       double *scratch, double *scores)
{
    if (model->prototypes.rule == MLVQ_RSLVQ || model->prototypes.n_classes > 2) {
        mlvq_scores(&model->prototypes, swap, model->sample.n, begin, end, scratch, scores);
        return;
    }
    for (ptrdiff_t i = begin; i < end; i++) {
        contest after = contest_after(model, swap, i);
        scores[i] = (2 * model->sample.labels[i] - 1) * relative_margin(after.own, after.rival);
    }
}

/* The masses of the classes at object i after a swap, in any common unit; returns their sum. */
INLINE double masses_after(const mlvq_model *model, mlvq_swap swap, ptrdiff_t i, double *masses)
{
    const mlvq_prototypes *prototypes = &model->prototypes;
    ptrdiff_t n = model->sample.n;
    int32_t changed = swap.slot < 0 ? -1 : prototypes->slot_class[swap.slot];
    double total = 0.0;
    for (int32_t c = 0; c < prototypes->n_classes; c++) {
        double mass = model->masses[c * n + i];
        if (c == changed) {
            double exponent = exponent_of(swap.column[i], prototypes->sigma);
            mass = remaining_mass(model, swap.slot, i);
            mass += exp(smallest_exponent(model, i) - exponent);
        }
        total += masses[c] = mass;
    }
    if (total > 1e-100 && total < 1e100)
        return total;

    /* The swap moved the nearest prototype so far that the cached shift no longer serves. */
    class_distances(prototypes, swap, i, masses);
    double shift = INFINITY;
    for (int32_t c = 0; c < prototypes->n_classes; c++)
        shift = MIN(shift, masses[c]);
    total = 0.0;
    for (int32_t c = 0; c < prototypes->n_classes; c++)
        total += masses[c] = exp(shift - masses[c]);
    return total;
}

void mlvq_class_counts(const mlvq_model *model, mlvq_swap swap, ptrdiff_t begin, ptrdiff_t end,
                       double *scratch, double *counts)
{
    int32_t n_classes = model->prototypes.n_classes;
    double *tp = counts, *fp = tp + n_classes, *fn = fp + n_classes;
    memset(counts, 0, 3 * (size_t)n_classes * sizeof *counts);
    for (ptrdiff_t i = begin; i < end; i++) {
        int32_t label = model->sample.labels[i];
        double weight = model->sample.weights[i];
        if (model->prototypes.rule == MLVQ_GLVQ) {
            const mlvq_neighbours *near = model->neighbours + i;
            contest after = contest_after(model, swap, i);
            double right = near->right, wrong = near->wrong;
            if ((after.own != near->own[0]) | (after.rival != near->rival[0]))
                glvq_memberships(after.own, after.rival, model->prototypes.sigma, &right, &wrong);
            tp[label] += weight * right;
            fn[label] += weight * wrong;
            fp[after.rival_class] += weight * wrong;
        } else {
            double share = weight / masses_after(model, swap, i, scratch), wrong = 0.0;
            tp[label] += share * scratch[label];
            for (int32_t c = 0; c < n_classes; c++) {
                double lost = c == label ? 0.0 : share * scratch[c];
                fp[c] += lost;
                wrong += lost;
            }
            fn[label] += wrong;
        }
    }
}
