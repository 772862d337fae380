/* Ratings of low rank. Rows come user by user, the most active first. The k-th of a user's n items
 * is drawn from the k-th of n slices of a skewed distribution, so that no pair repeats and any row
 * can be made without the others. */
#include "algorithms/synthetic/maker.h"

#include <math.h>

enum { MOST_IDS = 1 << 24 /* float32 counts no further */, RATINGS_PER_USER = 50 };

typedef struct rating_plan {
    shoal_recipe recipe;
    int64_t skewed_rows; /* these go mostly to the first users, and the rest evenly to all */
    shoal_column column[2];
} rating_plan;

static int64_t first_row_of(const rating_plan *plan, int64_t user) {
    const int64_t users = plan->recipe.users;
    const int64_t even_rows = plan->recipe.rows - plan->skewed_rows;
    const double later = 1 - (double)user / (double)users;
    return even_rows / users * user + even_rows % users * user / users +
           (int64_t)((double)plan->skewed_rows * (1 - later * later * later * later));
}

/* A user and the rows that are theirs. */
typedef struct user_rows {
    int64_t user, first, end;
} user_rows;

static user_rows find_user(const rating_plan *plan, int64_t row) {
    int64_t low = 0;
    for (int64_t high = plan->recipe.users; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        *(first_row_of(plan, middle) <= row ? &low : &high) = middle;
    }
    return (user_rows){low, first_row_of(plan, low), first_row_of(plan, low + 1)};
}

/* A permutation, so that an id says nothing of popularity. */
static int64_t scatter(int64_t place, int64_t count) {
    const int64_t large_prime = 2654435761;
    return place * large_prime % count;
}

typedef struct pair {
    int64_t user, item;
} pair;

/* `current` remembers the user from one row to the next. */
static pair pair_of(const rating_plan *plan, int64_t row, user_rows *current) {
    const shoal_recipe *recipe = &plan->recipe;
    if (row >= current->end)
        *current = find_user(plan, row);
    shoal_random random =
        shoal_random_stream((uint64_t)recipe->seed, SHOAL_FOR_VALUES, (uint64_t)row);
    const int64_t k = row - current->first;
    const int64_t n = current->end - current->first;
    const int64_t unrated = recipe->items - n;
    const double place = ((double)k + shoal_random_uniform(&random)) / (double)n;
    const int64_t skipped = (int64_t)((double)(unrated + 1) * place * place * place);
    return (pair){scatter(current->user, recipe->users),
                  scatter(k + shoal_min(skipped, unrated), recipe->items)};
}

static void make_values(const void *plan, int64_t first, int64_t count, float *values) {
    user_rows current = {0};
    for (int64_t row = first; row < first + count; row++) {
        const pair rated = pair_of(plan, row, &current);
        *values++ = (float)rated.user;
        *values++ = (float)rated.item;
    }
}

static float rating_of(const shoal_recipe *recipe, pair rated, int64_t row) {
    const uint64_t seed = (uint64_t)recipe->seed;
    shoal_random user = shoal_random_stream(seed, SHOAL_FOR_USERS, (uint64_t)rated.user);
    shoal_random item = shoal_random_stream(seed, SHOAL_FOR_ITEMS, (uint64_t)rated.item);
    shoal_random chance = shoal_random_stream(seed, SHOAL_FOR_TARGETS, (uint64_t)row);
    const float biases = shoal_random_bell(&user) + shoal_random_bell(&item);
    float liking = 0;
    for (int64_t factor = 0; factor < recipe->rank; factor++)
        liking += shoal_random_bell(&user) * shoal_random_bell(&item);
    const float rating = 3 + 0.25F * biases + 0.6F * liking / sqrtf((float)recipe->rank) +
                         0.2F * (float)recipe->noise * shoal_random_bell(&chance);
    return fminf(fmaxf(rating, 1), 5);
}

static void make_targets(const void *context, int64_t first, int64_t count, double *targets) {
    const rating_plan *plan = context;
    user_rows current = {0};
    for (int64_t row = first; row < first + count; row++)
        *targets++ = (double)rating_of(&plan->recipe, pair_of(plan, row, &current), row);
}

/* Counts that are left to us keep at least half of the pairs unrated. */
static void choose_counts(shoal_recipe *recipe) {
    const int64_t root = (int64_t)ceil(sqrt((double)recipe->rows));
    if (recipe->users < 0) {
        const int64_t least =
            recipe->items < 0 ? root : shoal_pieces(2 * recipe->rows, recipe->items);
        recipe->users = shoal_min(MOST_IDS, shoal_max(least, recipe->rows / RATINGS_PER_USER));
    }
    if (recipe->items < 0)
        recipe->items =
            shoal_min(MOST_IDS, 2 * shoal_max(root, shoal_pieces(recipe->rows, recipe->users)));
}

static shoal_labels ids_from_1(shoal_arena *arena, int64_t count) {
    SHOAL_SCRATCH(scratch, arena->world);
    int64_t *ids = SHOAL_NEW(scratch, int64_t, count);
    for (int64_t i = 0; ids && i < count; i++)
        ids[i] = i + 1;
    return shoal_labels_of_integers(arena, ids, ids ? count : 0);
}

shoal_maker shoal_rating_maker(shoal_arena *arena, const shoal_recipe *recipe) {
    rating_plan *plan = SHOAL_NEW(arena, rating_plan, 1);
    if (!plan)
        return (shoal_maker){0};
    plan->recipe = *recipe;
    choose_counts(&plan->recipe);
    const int64_t users = plan->recipe.users;
    const int64_t items = plan->recipe.items;
    if (recipe->rows > users * items) {
        shoal_misuse(arena->world,
                     "--rows %" PRId64 " exceeds the pairs of %" PRId64 " users and %" PRId64
                     " items",
                     recipe->rows, users, items);
        return (shoal_maker){0};
    }
    /* The first user gets four times the mean of the skewed rows, and cannot outrun the items. */
    const int64_t spare_items = shoal_max(0, items - shoal_pieces(recipe->rows, users) - 2);
    plan->skewed_rows = shoal_min(recipe->rows / 4 * 3, spare_items * users / 4);
    plan->column[0].categories = ids_from_1(arena, users);
    plan->column[1].categories = ids_from_1(arena, items);
    return (shoal_maker){.columns = SHOAL_COUNT(plan->column),
                         .column = plan->column,
                         .plan = plan,
                         .make_values = make_values,
                         .make_targets = make_targets};
}
