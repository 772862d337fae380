#include "algorithms/trees/binning/survey.h"

#include <math.h>

void shoal_open_value_set(shoal_value_set *set) {
    set->count = 0;
    for (int slot = 0; slot < SHOAL_SLOTS; slot++)
        set->slots[slot] = (double)NAN;
}

void shoal_note_values(shoal_value_set *set, const shoal_rows *rows, int64_t column) {
    const shoal_rows view = *rows;
    for (int64_t row = 0; row < view.count && set->count < SHOAL_BINS; row++) {
        const double value = shoal_value_at(&view, row * view.columns + column) + 0.0;
        uint64_t slot = shoal_slot_of(value);
        if (set->slots[slot] == value || isnan(value))
            continue;
        while (!isnan(set->slots[slot]) && set->slots[slot] != value)
            slot = (slot + 1) % SHOAL_SLOTS;
        if (set->slots[slot] != value)
            set->taken[set->count++] = (uint16_t)slot;
        set->slots[slot] = value;
    }
}

int64_t shoal_drain_value_set(shoal_value_set *set, shoal_tally *tallies) {
    const int64_t count = set->count;
    for (int64_t i = 0; i < count; i++) {
        tallies[i] = (shoal_tally){set->slots[set->taken[i]], 0};
        set->slots[set->taken[i]] = (double)NAN;
    }
    set->count = 0;
    return count;
}
