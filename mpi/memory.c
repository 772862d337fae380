#include "mpi/memory.h"

#include "mpi/collectives.h"
#include "mpi/memory_limit.h"
#include "mpi/traffic.h"

#include <stdio.h>

/* Asking the system takes about as long as touching one megabyte. */
enum { WEIGHING_STEP = 16 << 20 };

static const int64_t BEYOND_ANY_NODE = INT64_C(1) << 60; /* keeps sums from overflowing */

/* Of the process, whichever worlds it is in. The marks are what was last found to fit. */
static shoal_claim claimed;
static int64_t mark_alone, mark_together;

void shoal_add_claim(shoal_claim claim) {
    claimed.own += claim.own;
    claimed.shared += claim.shared;
}

void shoal_drop_claim(shoal_claim claim) {
    shoal_add_claim((shoal_claim){-claim.own, -claim.shared});
}

/* Of one rank, or added up over a node's. */
typedef struct usage {
    int64_t resident, untouched, shared;
} usage;

static usage own_usage(int64_t more) {
    const int64_t resident = shoal_private_resident();
    return (usage){resident, shoal_max(0, claimed.own - resident) + more, claimed.shared};
}

static usage node_usage(shoal_world *world, int64_t more_per_rank) {
    usage sum = own_usage(more_per_rank);
    MPI_Allreduce(MPI_IN_PLACE, &sum, sizeof sum / sizeof(int64_t), MPI_INT64_T, MPI_SUM,
                  world->neighbors);
    shoal_count_message(world, sizeof sum);
    return sum;
}

typedef struct amount {
    char text[32];
} amount;

static amount in_words(int64_t bytes) {
    amount said;
    if (bytes < INT64_C(10) << 30)
        snprintf(said.text, sizeof said.text, "%" PRId64 " MiB", bytes >> 20);
    else
        snprintf(said.text, sizeof said.text, "%.1f GiB", (double)bytes / (1 << 30));
    return said;
}

static bool fits(shoal_world *world, usage use, int64_t more_shared, int ranks) {
    const int64_t in_use = use.resident + use.shared;
    const shoal_memory_limit limit = shoal_node_limit(in_use);
    if (!limit.source) {
        shoal_misuse(world, "SHOAL_MEMORY takes a size for each node, such as 500M or 16G");
        return false;
    }
    if (use.untouched + more_shared <= shoal_max(0, limit.left))
        return true;
    const int64_t own = use.resident + use.untouched, shared = use.shared + more_shared;
    shoal_fail(world,
               "out of memory: node %d needs at least %s (%s a rank for %d of its %d, and %s that "
               "they share), but has %s, by %s. %s",
               world->node, in_words(own + shared).text, in_words(own / ranks).text, ranks,
               world->node_size, in_words(shared).text, in_words(in_use + limit.left).text,
               limit.source,
               shared > in_use + limit.left
                   ? "Every node holds the shared part: use larger nodes, or a smaller model"
                   : "Use more nodes or more memory, or fewer columns or a smaller model");
    return false;
}

bool shoal_may_claim(shoal_world *world, int64_t bytes) {
    if (bytes < mark_alone + WEIGHING_STEP - claimed.own)
        return true;
    if (!fits(world, own_usage(shoal_min(bytes, BEYOND_ANY_NODE)), 0, 1))
        return false;
    mark_alone = claimed.own + bytes;
    return true;
}

bool shoal_claims_have_grown(void) {
    return claimed.own + claimed.shared >= mark_together + WEIGHING_STEP;
}

/* One rank judges, and the others wait for it: pages that they touched meanwhile would count twice.
 */
bool shoal_weigh_claims(shoal_world *world, int64_t per_rank, int64_t per_node) {
    const usage use = node_usage(world, per_rank);
    bool has_room = world->node_rank > 0 ||
                    fits(world, use, shoal_min(per_node, BEYOND_ANY_NODE), world->node_size);
    MPI_Bcast(&has_room, 1, MPI_C_BOOL, 0, world->neighbors);
    if (has_room)
        mark_together = shoal_max(mark_together, claimed.own + claimed.shared);
    else
        shoal_fail(world, "out of memory"); /* the judge's message is the one that is shared */
    return has_room;
}

bool shoal_may_share(shoal_world *world, int64_t bytes) {
    return bytes < WEIGHING_STEP || shoal_weigh_claims(world, 0, bytes);
}

shoal_status shoal_require_memory(shoal_world *world, int64_t per_rank, int64_t per_node) {
    if (shoal_total(world, per_rank + per_node >= WEIGHING_STEP))
        shoal_weigh_claims(world, per_rank, per_node);
    return shoal_agree(world);
}

int64_t shoal_memory_left(shoal_world *world) {
    const usage use = node_usage(world, 0);
    int64_t left = shoal_addresses_left();
    if (world->node_rank == 0)
        left = shoal_min(left, shoal_node_limit(use.resident + use.shared).left - use.untouched);
    SHOAL_ALLREDUCE(world, &left, 1, SHOAL_LEAST);
    return shoal_max(0, left);
}

int64_t shoal_memory_to_spare(shoal_world *world) {
    return shoal_memory_left(world) / 4 / world->node_size;
}

bool shoal_can_spare(const shoal_world *world, int64_t bytes) {
    const usage use = own_usage(2 * bytes);
    const int ranks = world->node_size;
    return ranks * use.untouched <= shoal_node_limit(ranks * (use.resident + use.shared)).left &&
           (!shoal_has_ulimit() || shoal_can_map((size_t)(2 * bytes)));
}
