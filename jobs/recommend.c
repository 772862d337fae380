#include "algorithms/ratings/later_ratings.h"
#include "io/saved/model_file.h"
#include "io/saved/results.h"
#include "jobs/job.h"

enum { MOST_PRINTED = 10000 };

typedef struct settings {
    int64_t top;
    shoal_list users;
    const char *similar;
} settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(settings, top), .preset = "10", .range = "[1,inf)",
     .help = "items for each user"},
    {SHOAL_OPTION(settings, users), .takes = "IDS", .help = "only these users"},
    {SHOAL_OPTION(settings, similar), .takes = "ITEM",
     .help = "list the items most like this one, by cosine"},
    {0}};

static shoal_status open_inputs(shoal_job *job, shoal_model *model, shoal_table *ratings) {
    TRY(shoal_load_model(job->arena, job->operands.items[0], model));
    if (model->algorithm->form != SHOAL_FACTORS)
        shoal_misuse(job->world, "recommend is for models of ratings, not %s",
                     model->algorithm->name);
    TRY(shoal_agree(job->world));
    if (ratings)
        return shoal_open_data_for(job, true, model, ratings);
    shoal_set_text(job->result, "algorithm", model->algorithm->name);
    shoal_end_phase(job, "read");
    return SHOAL_OK;
}

static shoal_status write_items(shoal_job *job, const shoal_model *model, const char *heading,
                                const shoal_labels *users, const shoal_best_items *best) {
    const shoal_labels *items = &((const shoal_als_model *)model->learned)->items;
    const shoal_result columns[] = {{heading, SHOAL_INT32, best->users, .labels = users},
                                    {"item", SHOAL_INT32, best->items, .labels = items},
                                    {"rank", SHOAL_INT32, .values = best->places},
                                    {"score", SHOAL_FLOAT64, .values = best->scores}};
    shoal_results results = {.format = "shoal-recommendations",
                             .algorithm = model->algorithm->name,
                             .rows = {shoal_total(job->world, best->count), best->count,
                                      best->count, SHOAL_LARGEST_BLOCK},
                             .count = SHOAL_COUNT(columns),
                             .items = columns};
    shoal_totals_before(job->world, &results.rows.first, 1);
    shoal_set_whole(job->result, "recommendations", results.rows.global);
    TRY(shoal_describe_run(job, &results.run));
    return shoal_write_results(job->output, &results);
}

/* Before the search, which for every user of a large model is long. */
static shoal_status check_printable(shoal_job *job, const shoal_als_model *als,
                                    const shoal_table *ratings) {
    const settings *chosen = job->settings;
    const int64_t users = ratings               ? ratings->column[SHOAL_USERS].categories.count
                          : chosen->similar     ? 1
                          : chosen->users.count ? chosen->users.count
                                                : als->user_count;
    if (users * shoal_min(chosen->top, als->item_count) > MOST_PRINTED)
        shoal_misuse(job->world,
                     "over %d recommendations are too many to print; name a file with -o, or a "
                     "few --users",
                     MOST_PRINTED);
    return shoal_agree(job->world);
}

static shoal_status print_items(shoal_job *job, const char *heading, const shoal_labels *users,
                                const shoal_labels *items, const shoal_best_items *best) {
    typedef struct line {
        int32_t user, item, place;
        double score;
    } line;
    line *own = SHOAL_NEW(job->arena, line, best->count);
    TRY(shoal_agree(job->world));
    for (int64_t at = 0; at < best->count; at++)
        own[at] = (line){best->users[at], best->items[at], best->places[at], best->scores[at]};
    shoal_parcel all;
    TRY(shoal_concatenate(job->arena, own, best->count, sizeof *own, &all));
    json_t *rows = json_array();
    for (const line *next = all.items; next < (const line *)all.items + all.count; next++) {
        json_t *row = json_object();
        shoal_set_text(row, heading, users->text[next->user]);
        shoal_set_text(row, "item", items->text[next->item]);
        shoal_set_whole(row, "rank", next->place);
        shoal_set_number(row, "score", next->score);
        json_array_append_new(rows, row);
    }
    shoal_set_whole(job->result, "recommendations", all.count);
    if (all.count || job->general.json)
        json_object_set(job->result, "best", rows);
    json_decref(rows);
    return SHOAL_OK;
}

static shoal_status run(shoal_job *job) {
    const settings *chosen = job->settings;
    const bool has_ratings = job->operands.count > 1;
    if (has_ratings + (chosen->users.count > 0) + (chosen->similar != NULL) > 1)
        shoal_misuse(job->world, "give only one of --users, --similar and a file of ratings");
    TRY(shoal_agree(job->world));
    TRY(shoal_prepare_output(job));
    shoal_model model;
    shoal_table ratings;
    TRY(open_inputs(job, &model, has_ratings ? &ratings : NULL));
    const shoal_als_model *als = model.learned;
    shoal_labels users = chosen->similar ? als->items : als->users;
    shoal_best_items best;
    if (!job->output)
        TRY(check_printable(job, als, has_ratings ? &ratings : NULL));
    if (has_ratings)
        TRY(shoal_recommend_to_new_users(job->arena, &model, &ratings, chosen->top, &users, &best));
    else if (chosen->similar)
        TRY(shoal_find_similar(job->arena, als, chosen->similar, chosen->top, &best));
    else
        TRY(shoal_recommend(job->arena, als, &chosen->users, chosen->top, &best));
    shoal_end_phase(job, "recommend");
    const char *heading = chosen->similar ? "similar_to" : "user";
    return job->output ? write_items(job, &model, heading, &users, &best)
                       : print_items(job, heading, &users, &als->items, &best);
}

const shoal_command shoal_recommend_command = {
    .name = "recommend",
    .usage = "MODEL [RATINGS...] [-o OUT.h5|OUT.csv]",
    .summary = "list the best unseen items for a model's users, or for new users by their ratings",
    .example = "recommend als.h5 --top 10 -o best.csv",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .traits = SHOAL_READS_DATA | SHOAL_MAY_WRITE | SHOAL_CAN_WRITE_TEXT,
    .options = options,
    .settings_bytes = sizeof(settings),
    .run = run};
