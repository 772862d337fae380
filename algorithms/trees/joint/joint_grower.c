#include "algorithms/trees/joint/joint_grower.h"

#include "algorithms/trees/joint/buds.h"
#include "algorithms/trees/model/graft.h"

/* A trunk's nodes must be large even when a sparse one has shrunk as far as it may. */
enum { LEAST_BUD_LIMIT = SHOAL_SPENT_ROWS * SHOAL_MOST_ORDERED_ROWS };

/* A bud has at most this part of a rank's rows, so the rows that are handed over take little memory
 * beside them. The tree does not depend on it. */
enum { BUDS_PER_RANK = 16 };

struct shoal_joint_grower {
    shoal_arena *arena;
    shoal_grower *trunk;
    int64_t bud_rows;
    shoal_bud *buds;
    int64_t bud_count, bud_room;
};

shoal_status shoal_new_joint_grower(shoal_arena *arena, const shoal_binned_table *table,
                                    shoal_growth growth, shoal_joint_grower **joint) {
    *joint = SHOAL_NEW(arena, shoal_joint_grower, 1);
    shoal_grower *trunk = shoal_new_grower(arena, table, growth);
    TRY(shoal_agree(arena->world));
    const int64_t share = table->shards->usable / arena->world->size;
    **joint = (shoal_joint_grower){arena, trunk,
                                   .bud_rows = shoal_max(share / BUDS_PER_RANK, LEAST_BUD_LIMIT)};
    return SHOAL_OK;
}

/* A leaf with values holds the bud's place, among the nodes and among such leaves. */
static shoal_status add_bud(shoal_joint_grower *joint, shoal_open_node at) {
    if (joint->bud_count == joint->bud_room) {
        SHOAL_MAKE_ROOM(joint->arena, joint->buds, joint->bud_room, joint->bud_count + 1);
        TRY(shoal_agree(joint->arena->world));
    }
    joint->buds[joint->bud_count++] = (shoal_bud){at, shoal_split_count(joint->trunk->builder)};
    shoal_end_in_values(joint->trunk->builder, at.node, 1);
    return SHOAL_OK;
}

static shoal_status grow_trunk(shoal_arena *arena, shoal_joint_grower *joint, const uint8_t *draws,
                               shoal_tree *tree) {
    shoal_world *world = arena->world;
    shoal_grower *trunk = joint->trunk;
    const int32_t own = shoal_list_drawn_rows(trunk, draws);
    trunk->pending[0] =
        (shoal_open_node){.count = (int32_t)shoal_total(world, own), .own_count = own};
    memset(trunk->split_gains, 0, (size_t)trunk->room * sizeof *trunk->split_gains);
    joint->bud_count = 0;
    for (trunk->waiting = 1; trunk->waiting;) {
        const shoal_open_node at = trunk->pending[--trunk->waiting];
        if (at.count <= joint->bud_rows) {
            TRY(add_bud(joint, at));
        } else {
            shoal_grow_node(trunk, at);
            TRY(shoal_agree(world));
        }
    }
    *tree = shoal_finish_tree(arena, trunk->builder);
    return shoal_agree(world);
}

static shoal_tree join(shoal_arena *arena, const shoal_joint_grower *joint, const shoal_tree *trunk,
                       const shoal_shoots *shoots, double *gains) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    int64_t leaves = shoal_leaf_count(trunk);
    for (int64_t i = 0; i < joint->bud_count; i++)
        leaves += shoal_leaf_count(shoots->trees + i) - 1;
    shoal_builder *builder =
        shoal_new_builder(scratch, joint->trunk->table->columns, trunk->classes, leaves);
    shoal_grafting stem = shoal_start_graft(scratch, builder, 0, trunk);
    stem.split_gains = joint->trunk->split_gains;
    stem.column_gains = gains;
    for (int64_t i = 0; i < joint->bud_count && !shoal_has_failed(world); i++) {
        SHOAL_SCRATCH(own, world);
        const shoal_bud *bud = joint->buds + i;
        const int32_t open = shoal_graft_up_to(&stem, bud->splits_before, bud->at.node);
        shoal_grafting shoot = shoal_start_graft(own, builder, open, shoots->trees + i);
        shoot.split_gains = shoots->gains[i];
        shoot.column_gains = gains;
        if (!shoal_has_failed(world))
            shoal_end_graft(&shoot);
    }
    if (shoal_has_failed(world))
        return (shoal_tree){0};
    shoal_end_graft(&stem);
    return shoal_finish_tree(arena, builder);
}

shoal_status shoal_grow_jointly(shoal_arena *arena, shoal_joint_grower *joint, const uint8_t *draws,
                                shoal_random random, int owner, double *gains, shoal_tree *tree) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    joint->trunk->key = shoal_random_64(&random);
    shoal_tree trunk;
    shoal_shoots shoots;
    TRY(grow_trunk(scratch, joint, draws, &trunk));
    TRY(shoal_grow_buds(scratch, joint->trunk, draws, joint->buds, joint->bud_count,
                        joint->bud_rows, owner, &shoots));
    *tree = world->rank == owner ? join(arena, joint, &trunk, &shoots, gains) : (shoal_tree){0};
    return shoal_agree(world);
}
