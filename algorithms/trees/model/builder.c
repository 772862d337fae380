#include "algorithms/trees/model/builder.h"

struct shoal_builder {
    shoal_arena *arena;
    int64_t columns, classes;
    shoal_node *nodes;
    float *covers; /* by node; 0 for a split */
    double *values;
    shoal_bin_set *sets;
    double *bounds; /* by node, once one is set */
    int64_t most_leaves;
    int64_t node_count, value_count, set_count, value_room, set_room;
};

shoal_builder *shoal_new_builder(shoal_arena *arena, int64_t columns, int64_t classes,
                                 int64_t most_leaves) {
    shoal_builder *builder = SHOAL_NEW(arena, shoal_builder, 1);
    if (builder)
        *builder =
            (shoal_builder){.arena = arena,
                            .columns = columns,
                            .classes = classes,
                            .most_leaves = most_leaves,
                            .nodes = SHOAL_RESERVE(arena, shoal_node, 3 * most_leaves + classes),
                            .covers = SHOAL_RESERVE(arena, float, 2 * most_leaves),
                            .values = SHOAL_NEW(arena, double, shoal_outputs(classes)),
                            .sets = SHOAL_NEW(arena, shoal_bin_set, 1),
                            .node_count = 1,
                            .value_room = shoal_outputs(classes),
                            .set_room = 1};
    return builder;
}

void shoal_enlarge_builder(shoal_builder *builder, int64_t most_leaves) {
    builder->most_leaves = most_leaves;
    builder->nodes = SHOAL_RESIZE(builder->arena, shoal_node, builder->nodes,
                                  3 * most_leaves + builder->classes);
    builder->covers = SHOAL_RESIZE(builder->arena, float, builder->covers, 2 * most_leaves);
}

int64_t shoal_split_count(const shoal_builder *builder) {
    return builder->node_count / 2;
}

/* Counts `more` items at the end of an array. If memory runs out the tree is lost, and they take
 * the place of the first, so that growers need not check. */
static void *extend(shoal_arena *arena, void *array, int64_t *count, int64_t *room, int64_t more,
                    size_t size) {
    *count = shoal_make_room(arena, &array, room, *count + more, size) ? *count + more : more;
    return array;
}

static int32_t split(shoal_builder *builder, int32_t node, shoal_node test) {
    builder->nodes[node] = test;
    builder->covers[node] = 0;
    builder->node_count += 2;
    return (int32_t)(builder->node_count - 2);
}

int32_t shoal_split_at_threshold(shoal_builder *builder, int32_t node, int64_t column,
                                 int threshold, bool gaps_go_right) {
    return split(builder, node,
                 shoal_threshold_node(column, threshold, gaps_go_right, builder->node_count));
}

int32_t shoal_split_by_set(shoal_builder *builder, int32_t node, int64_t column,
                           const uint64_t goes_right[SHOAL_BINS / 64]) {
    builder->sets = extend(builder->arena, builder->sets, &builder->set_count, &builder->set_room,
                           1, sizeof(shoal_bin_set));
    shoal_bin_set *set = &builder->sets[builder->set_count - 1];
    memcpy(set->goes_right, goes_right, sizeof set->goes_right);
    set->left_child = (uint64_t)builder->node_count;
    return split(builder, node, shoal_set_node(column, builder->set_count - 1));
}

void shoal_set_bound(shoal_builder *builder, int32_t node, double bound) {
    if (!builder->bounds)
        builder->bounds = SHOAL_RESERVE(builder->arena, double, 2 * builder->most_leaves);
    if (builder->bounds)
        builder->bounds[node] = bound;
}

/* Until the tree is whole, a leaf's link counts back from the greatest, by its outcome. */
static void end(shoal_builder *builder, int32_t node, int64_t outcome, double cover) {
    builder->nodes[node] = shoal_linking_node(UINT32_MAX - outcome);
    cover = cover > (double)FLT_MIN ? cover : (double)FLT_MIN;
    builder->covers[node] = cover < (double)FLT_MAX ? (float)cover : FLT_MAX;
}

void shoal_end_in_class(shoal_builder *builder, int32_t node, int32_t label, double cover) {
    end(builder, node, label, cover);
}

double *shoal_end_in_values(shoal_builder *builder, int32_t node, double cover) {
    const int64_t outputs = shoal_outputs(builder->classes);
    builder->values = extend(builder->arena, builder->values, &builder->value_count,
                             &builder->value_room, outputs, sizeof(double));
    const int64_t first = builder->value_count - outputs;
    end(builder, node, builder->classes + first / outputs, cover);
    return memset(builder->values + first, 0, (size_t)outputs * sizeof(double));
}

static void link_leaves(shoal_builder *builder) {
    const int64_t first_stop = builder->node_count, classes = builder->classes;
    shoal_node *nodes = builder->nodes;
    for (int64_t at = 0; at < first_stop; at++) {
        const uint32_t link = shoal_node_link(nodes[at]);
        const shoal_node leaf = shoal_linking_node(first_stop + (UINT32_MAX - link));
        nodes[at] ^= (nodes[at] ^ leaf) & -(shoal_node)(link >= first_stop);
    }
    builder->node_count += classes + builder->value_count / shoal_outputs(classes);
    for (int64_t at = first_stop; at < builder->node_count; at++)
        nodes[at] = shoal_linking_node(at);
}

static void *copy_of(shoal_arena *arena, const void *items, int64_t count, size_t size) {
    void *copy = shoal_allocate(arena, count, size);
    return copy ? memcpy(copy, items, (size_t)count * size) : NULL;
}

/* Leaves and splits alternate at random, so this does not branch on which a node is. */
static void store_covers(shoal_arena *arena, shoal_builder *builder, shoal_tree *tree) {
    float *covers = builder->covers;
    uint8_t *bytes = SHOAL_NEW(arena, uint8_t, builder->node_count / 2 + 2);
    int64_t leaves = 0, others = 0;
    for (int64_t at = 0, count = builder->node_count; at < count; at++) {
        covers[leaves] = covers[at];
        leaves += covers[at] > 0;
    }
    for (int64_t leaf = 0; bytes && leaf < leaves; leaf++) {
        const float cover = covers[leaf];
        const uint8_t whole = (uint8_t)(cover < UINT8_MAX ? cover : UINT8_MAX);
        bytes[leaf] = whole == cover ? whole : 0;
        covers[others] = cover;
        others += whole != cover;
    }
    tree->covers = bytes;
    tree->other_covers = copy_of(arena, covers, others, sizeof *covers);
    tree->other_cover_count = others;
}

static int choose_link_bits(const shoal_builder *builder) {
    int bits = SHOAL_MOST_NARROW_LINK_BITS;
    for (int64_t columns = 2; columns < builder->columns; columns *= 2)
        bits--;
    return builder->set_count == 0 && builder->node_count <= 1 << bits ? bits
                                                                       : SHOAL_WIDE_LINK_BITS;
}

static const uint32_t *store_nodes(shoal_arena *arena, const shoal_node *nodes, int64_t count,
                                   int link_bits) {
    if (link_bits == SHOAL_WIDE_LINK_BITS)
        return copy_of(arena, nodes, count, sizeof *nodes);
    uint32_t *words = SHOAL_NEW(arena, uint32_t, count);
    for (int64_t at = 0; words && at < count; at++)
        words[at] = shoal_narrow_node(nodes[at], link_bits);
    return words;
}

shoal_tree shoal_finish_tree(shoal_arena *arena, shoal_builder *builder) {
    shoal_tree tree = {.classes = builder->classes,
                       .value_count = builder->value_count,
                       .set_count = builder->set_count,
                       .vote = 1};
    store_covers(arena, builder, &tree);
    if (builder->bounds)
        tree.bounds = copy_of(arena, builder->bounds, builder->node_count, sizeof(double));
    shoal_release(builder->arena, builder->bounds);
    builder->bounds = NULL;
    link_leaves(builder);
    tree.node_count = builder->node_count;
    tree.link_bits = choose_link_bits(builder);
    tree.words = store_nodes(arena, builder->nodes, tree.node_count, tree.link_bits);
    tree.values = copy_of(arena, builder->values, tree.value_count, sizeof(double));
    tree.sets = copy_of(arena, builder->sets, tree.set_count, sizeof(shoal_bin_set));
    builder->node_count = 1;
    builder->value_count = builder->set_count = 0;
    return shoal_has_failed(arena->world) ? (shoal_tree){0} : tree;
}
