#include "algorithms/trees/model/packed.h"

/* The tree's parts follow, each padded to whole words. */
typedef struct heading {
    int64_t place, classes, node_count, value_count, set_count, other_cover_count;
    int32_t link_bits, has_bounds;
    double vote;
} heading;

shoal_span shoal_part_of(const shoal_tree *tree, shoal_tree_part which) {
    const shoal_span spans[SHOAL_TREE_PARTS] = {
        {tree->words, tree->node_count * shoal_words_per_node(tree->link_bits), sizeof(uint32_t)},
        {tree->values, tree->value_count, sizeof(double)},
        {tree->sets, tree->set_count, sizeof(shoal_bin_set)},
        {tree->bounds, tree->bounds ? shoal_first_stop(tree) : 0, sizeof(double)},
        {tree->covers, shoal_leaf_count(tree), sizeof(uint8_t)},
        {tree->other_covers, tree->other_cover_count, sizeof(float)}};
    return spans[which];
}

static int64_t padded_bytes(shoal_span part) {
    return shoal_round_up(part.count * (int64_t)part.size, sizeof(uint64_t));
}

/* Gives the number of bytes, and writes them unless `to` is NULL. */
static int64_t pack_tree(const shoal_tree *tree, int64_t place, char *to) {
    if (tree->node_count == 0)
        return 0;
    const heading head = {
        place,           tree->classes,           tree->node_count, tree->value_count,
        tree->set_count, tree->other_cover_count, tree->link_bits,  tree->bounds != NULL,
        tree->vote};
    if (to)
        memcpy(to, &head, sizeof head);
    int64_t bytes = sizeof head;
    for (shoal_tree_part which = 0; which < SHOAL_TREE_PARTS; which++) {
        const shoal_span part = shoal_part_of(tree, which);
        if (to && part.count)
            memcpy(to + bytes, part.items, (size_t)part.count * part.size);
        bytes += padded_bytes(part);
    }
    return bytes;
}

shoal_kept_bytes shoal_pack_trees(shoal_arena *arena, const shoal_tree *trees, int64_t count) {
    int64_t room = 0, used = 0;
    for (int64_t place = 0; place < count; place++)
        room += pack_tree(trees + place, place, NULL);
    char *bytes = SHOAL_NEW(arena, char, room);
    for (int64_t place = 0; bytes && place < count; place++)
        used += pack_tree(trees + place, place, bytes + used);
    return (shoal_kept_bytes){bytes, used};
}

static const void *take_part(const char **next, const shoal_tree *tree, shoal_tree_part which) {
    const char *part = *next;
    *next += padded_bytes(shoal_part_of(tree, which));
    return part;
}

void shoal_unpack_trees(shoal_kept_bytes packs, shoal_tree *trees) {
    const char *const start = packs.bytes;
    for (const char *next = start; next && next - start < packs.count;) {
        heading head;
        memcpy(&head, next, sizeof head);
        next += sizeof head;
        shoal_tree *tree = trees + head.place;
        *tree = (shoal_tree){.classes = head.classes,
                             .node_count = head.node_count,
                             .value_count = head.value_count,
                             .set_count = head.set_count,
                             .other_cover_count = head.other_cover_count,
                             .link_bits = head.link_bits,
                             .vote = head.vote};
        tree->words = take_part(&next, tree, SHOAL_NODES);
        tree->values = take_part(&next, tree, SHOAL_VALUES);
        tree->sets = take_part(&next, tree, SHOAL_SETS);
        tree->bounds = head.has_bounds ? (const void *)next : NULL;
        take_part(&next, tree, SHOAL_BOUNDS);
        tree->covers = take_part(&next, tree, SHOAL_COVERS);
        tree->other_covers = take_part(&next, tree, SHOAL_OTHER_COVERS);
    }
}

void shoal_checkpoint_trees(shoal_state *state, shoal_arena *arena, shoal_tree *trees,
                            int64_t count) {
    SHOAL_SCRATCH(scratch, arena->world);
    const bool is_restoring = shoal_is_restoring(state);
    shoal_kept_bytes packs =
        is_restoring ? (shoal_kept_bytes){0} : shoal_pack_trees(scratch, trees, count);
    shoal_keep_bytes(state, "trees", arena, &packs);
    if (is_restoring && !shoal_has_failed(arena->world))
        shoal_unpack_trees(packs, trees);
}
