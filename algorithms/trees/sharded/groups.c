#include "algorithms/trees/sharded/groups.h"

#include <stdlib.h>

enum { LANES = SHOAL_GROUP_LANES, LEAST_BUNDLED_ROWS = 1 << 13, LEAST_BUNDLED_COLUMNS = 4 };

typedef struct sorted_column {
    int32_t column, bins;
    bool has_gaps, has_categories;
} sorted_column;

/* Categories come first, then the most bins. */
static int by_kind(const void *first, const void *second) {
    const sorted_column *a = first, *b = second;
    if (a->has_categories != b->has_categories)
        return b->has_categories - a->has_categories;
    return a->bins != b->bins ? b->bins - a->bins : a->column - b->column;
}

static int64_t sort_columns(const shoal_table *table, const shoal_binning *binning,
                            sorted_column *sorted) {
    int64_t count = 0;
    for (int32_t column = 0; column < table->columns; column++) {
        const int32_t edges = shoal_last_bin(binning, column) - 1;
        sorted[count] = (sorted_column){column, edges + 2, table->profile[column].gaps > 0,
                                        table->column[column].categories.count > 0};
        count += edges > 0 || sorted[count].has_gaps;
    }
    qsort(sorted, (size_t)count, sizeof *sorted, by_kind);
    return count;
}

/* How many of the last columns go into bundles. Unfolding them must cost less than it saves. */
static int64_t count_bundled(const shoal_table *table, const sorted_column *sorted, int64_t count) {
    int64_t bundled = 0;
    for (int64_t at = 0; at < count; at++)
        bundled += !sorted[at].has_categories && sorted[at].bins <= SHOAL_MOST_BUNDLED_BINS;
    const bool pays = table->rows.global >= LEAST_BUNDLED_ROWS && bundled >= LEAST_BUNDLED_COLUMNS;
    return pays && !table->is_sparse ? bundled : 0;
}

/* Fills groups from `first` onwards, and gives their end. */
static int64_t add_columns(const sorted_column *sorted, int64_t count, shoal_column_group *groups,
                           int64_t first) {
    int64_t end = first;
    for (const sorted_column *next = sorted; next < sorted + count; next++) {
        if (end == first || groups[end - 1].lanes == LANES ||
            groups[end - 1].has_categories != next->has_categories)
            groups[end++] =
                (shoal_column_group){.bins = next->bins, .has_categories = next->has_categories};
        shoal_column_group *group = &groups[end - 1];
        group->columns[group->lanes++] = next->column;
        group->has_gaps |= next->has_gaps;
    }
    return end;
}

static int64_t add_bundles(const shoal_bundle *bundles, int64_t count, shoal_column_group *groups,
                           int64_t end) {
    for (int64_t at = 0; at < count; at++) {
        end += end == 0 || groups[end - 1].lanes + groups[end - 1].bundles == LANES;
        shoal_column_group *group = &groups[end - 1];
        group->bundles++;
        group->bins = (int32_t)shoal_max(group->bins, bundles[at].values);
    }
    return end;
}

static void place_cells(shoal_column_group *groups, shoal_bundle *bundles,
                        shoal_grouping *grouping) {
    shoal_bundle *bundle = bundles;
    for (shoal_column_group *group = groups; group < groups + grouping->group_count; group++) {
        group->first_cell = grouping->cells;
        for (int i = 0; i < group->bundles; i++)
            bundle++->first_cell = group->first_cell + group->lanes + i;
        grouping->cells += (int64_t)group->bins * LANES;
    }
    int64_t lane = grouping->summed_groups * LANES;
    for (bundle = bundles; bundle < bundles + grouping->bundle_count; bundle++)
        for (shoal_digit *digit = bundle->digits; digit < bundle->digits + bundle->count; digit++) {
            digit->first_cell =
                groups[lane / LANES].first_cell + (int64_t)digit->first_bin * LANES + lane % LANES;
            lane++;
        }
    grouping->cells = shoal_max(grouping->cells, LANES);
}

shoal_status shoal_group_columns(shoal_arena *arena, const shoal_table *table,
                                 const shoal_binning *binning, shoal_grouping *grouping) {
    SHOAL_SCRATCH(scratch, arena->world);
    sorted_column *sorted = SHOAL_NEW(scratch, sorted_column, table->columns);
    TRY(shoal_agree(arena->world));
    const int64_t count = sort_columns(table, binning, sorted);
    const int64_t bundled = count_bundled(table, sorted, count), alone = count - bundled;
    shoal_column_group *groups =
        SHOAL_NEW(arena, shoal_column_group, (count + bundled) / LANES + 4);
    shoal_bundle *bundles = SHOAL_NEW(arena, shoal_bundle, bundled);
    TRY(shoal_agree(arena->world));
    *grouping = (shoal_grouping){.groups = groups, .bundles = bundles};
    for (const sorted_column *next = sorted + alone; next < sorted + count; next++) {
        const shoal_digit digit = {next->column, next->bins - !next->has_gaps,
                                   .first_bin = !next->has_gaps};
        grouping->bundle_count = shoal_bundle_digit(bundles, grouping->bundle_count, digit);
    }
    grouping->summed_groups =
        add_bundles(bundles, grouping->bundle_count, groups, add_columns(sorted, alone, groups, 0));
    grouping->group_count = add_columns(sorted + alone, bundled, groups, grouping->summed_groups);
    place_cells(groups, bundles, grouping);
    return SHOAL_OK;
}
