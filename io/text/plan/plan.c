#include "algorithms/columns/names.h"
#include "io/reading/fields.h"
#include "io/text/plan/planner.h"
#include "mpi/unicode.h"

#include <string.h>

/* What pandas calls the index of a file that it has read. */
static bool is_old_index(const char *name) {
    static const char later[] = "Unnamed: 0.";
    return !strcmp(name, "Unnamed: 0") || !strncmp(name, later, strlen(later));
}

static void name_fields(shoal_planner *self, const shoal_layout *layout) {
    for (int64_t i = 0; i < layout->columns; i++) {
        const char *name = layout->names ? layout->names[i] : "";
        shoal_text_field *field = &self->plan.fields[i];
        field->is_inferred = true;
        field->is_unnamed = layout->names && !name[0];
        self->columns[i].name = name[0] ? name : shoal_format(self->arena, "%" PRId64, i + 1);
        field->name = shoal_composed(self->arena, self->columns[i].name);
    }
    const char *first = layout->names ? layout->names[0] : "1";
    self->plan.has_index = layout->columns > 1 && (!first[0] || is_old_index(first));
    if (self->plan.has_index) {
        shoal_leave_out(self->plan.fields);
        self->columns[0].name = "";
    }
    /* Each time pandas reads and writes a file again, it gains an index. */
    for (int64_t i = 1;
         self->plan.has_index && i + 1 < layout->columns && is_old_index(self->columns[i].name);
         i++)
        shoal_leave_out(&self->plan.fields[i]);
}

int64_t shoal_find_field(const shoal_planner *self, const char *name, bool is_needed) {
    shoal_world *world = self->arena->world;
    const int64_t count = self->plan.field_count;
    const int64_t found = shoal_find_column(self->columns, count, name);
    if (found < 0 && is_needed)
        shoal_fail_no_column(world,
                             self->has_header
                                 ? self->path
                                 : shoal_format(self->arena, "%s, with no header,", self->path),
                             self->columns, count, name);
    for (int64_t i = 0; found >= 0 && i < count; i++)
        if (i != found && !strcmp(self->plan.fields[i].name, self->plan.fields[found].name) &&
            *self->columns[i].name && *self->columns[found].name)
            shoal_fail(world, "%s has two columns named '%s'", self->path, name);
    return found;
}

void shoal_list_sources(shoal_plan *plan) {
    plan->columns = 0;
    for (int64_t i = 0; i < plan->field_count; i++)
        if (!plan->fields[i].is_left_out && i != plan->target &&
            plan->fields[i].kind != SHOAL_TEXT_FIELD)
            plan->sources[plan->columns++] = i;
}

static void find_target(shoal_planner *self) {
    const shoal_input_request *request = self->request;
    const shoal_table *known = request->trained_on;
    /* With no names, a file that is just as wide as the model's input has no room for a target. */
    if (!request->target || (request->may_lack_target && !self->has_header && known &&
                             self->trained_count == self->plan.field_count))
        return;
    self->plan.target = shoal_find_field(self, request->target, !request->may_lack_target);
    if (self->plan.target < 0)
        return;
    shoal_text_field *field = &self->plan.fields[self->plan.target];
    field->is_unnamed = false;
    /* Classes that were numbers stay so, because 1 and 1.0 are the same class. */
    if (known && known->target.categories.count > 0 &&
        known->target.categories.kind == SHOAL_TEXT_LABELS)
        shoal_fix_kind(field, SHOAL_CATEGORY_FIELD);
}

static void drop_fields(shoal_planner *self) {
    const shoal_input_request *request = self->request;
    for (int64_t i = 0; i < request->drop.count; i++) {
        const int64_t at = shoal_find_field(self, request->drop.items[i], true);
        if (at >= 0 && at == self->plan.target)
            shoal_misuse(self->arena->world, "--drop names the target, '%s'", request->target);
        else if (at >= 0 && at != self->plan.weight)
            shoal_leave_out(&self->plan.fields[at]);
    }
    shoal_list_sources(&self->plan);
}

/* -1, with a noted failure, unless the option names a field that has no other use yet. */
static int64_t find_free_field(const shoal_planner *self, const char *option, const char *name) {
    const int64_t at = shoal_find_field(self, name, true);
    if (at < 0 || (at != self->plan.target && !self->plan.fields[at].is_left_out))
        return at;
    shoal_misuse(self->arena->world, "%s names '%s', which is %s", option, name,
                 at == self->plan.target   ? "the target"
                 : at == self->plan.weight ? "the weight"
                                           : "left out");
    return -1;
}

static void find_weight(shoal_planner *self) {
    shoal_plan *plan = &self->plan;
    plan->weight = find_free_field(self, "--weight", self->request->weight);
    if (plan->weight < 0)
        return;
    shoal_leave_out(&plan->fields[plan->weight]);
    plan->fields[plan->weight].kind = SHOAL_NUMBER_FIELD;
}

static void find_texts(shoal_planner *self) {
    for (int64_t i = 0; i < self->request->text.count; i++) {
        const int64_t at = find_free_field(self, "--text", self->request->text.items[i]);
        if (at < 0)
            return;
        shoal_count_words_of(&self->plan.fields[at]);
    }
}

/* An index and the ids of ratings can be asked for by what they are, as they may have no name. */
static int64_t field_described_as(const shoal_planner *self, const char *name) {
    const shoal_plan *plan = &self->plan;
    if (plan->has_index && (!strcmp(name, "index") || !strcmp(name, plan->fields[0].name)))
        return 0;
    if (self->request->is_ratings && (!strcmp(name, "user") || !strcmp(name, "item")))
        return plan->sources[!strcmp(name, "item")];
    return -1;
}

static void find_kept(shoal_planner *self) {
    shoal_plan *plan = &self->plan;
    for (int64_t i = 0; i < self->request->keep.count; i++) {
        const char *name = self->request->keep.items[i];
        const int64_t described = field_described_as(self, name);
        const int64_t named = shoal_find_field(self, name, described < 0);
        const int64_t at = named < 0 ? described : named;
        if (at < 0)
            return;
        plan->kept[plan->kept_count++] =
            (shoal_kept_field){named < 0 ? name : self->columns[at].name, at};
        plan->fields[at].is_kept = true;
    }
}

static void plan_table(shoal_planner *self) {
    const shoal_input_request *request = self->request;
    shoal_plan *plan = &self->plan;
    if (request->trained_on)
        self->trained = shoal_list_fields(self->arena, request->trained_on, &self->trained_count);
    find_target(self);
    for (int64_t i = 0; i < request->categorical.count; i++) {
        const int64_t at = shoal_find_field(self, request->categorical.items[i], true);
        if (at >= 0)
            shoal_fix_kind(&self->plan.fields[at], SHOAL_CATEGORY_FIELD);
    }
    if (request->weight)
        find_weight(self);
    drop_fields(self);
    find_kept(self);
    if (request->trained_on) {
        shoal_follow_training(self);
    } else {
        find_texts(self);
        for (int64_t column = 0; column < plan->columns; column++) {
            shoal_text_field *field = &plan->fields[plan->sources[column]];
            if (field->is_kept && field->kind != SHOAL_TEXT_FIELD)
                shoal_leave_out(field);
        }
    }
    shoal_list_sources(plan);
}

static void check_names_differ(const shoal_planner *self) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    const char **names = SHOAL_NEW(scratch, const char *, self->plan.columns);
    if (!names)
        return;
    int64_t count = 0;
    for (int64_t column = 0; column < self->plan.columns; column++) {
        const shoal_text_field *field = &self->plan.fields[self->plan.sources[column]];
        if (field->kind != SHOAL_UNREAD_FIELD && !field->is_unnamed)
            names[count++] = field->name;
    }
    shoal_refuse_equal_names(scratch->world, self->path, names, count);
}

static void guess_from_sample(shoal_arena *arena, const shoal_layout *layout, shoal_plan *plan) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_tally *tallies = SHOAL_NEW(scratch, shoal_tally, plan->field_count);
    if (!tallies)
        return;
    int64_t rows = 0;
    for (; rows < layout->row_count && layout->rows[rows].count == plan->field_count; rows++) {
        for (int64_t i = 0; i < plan->field_count; i++) {
            double value;
            shoal_tally_cell(&tallies[i], shoal_meaning_of(layout->rows[rows].cells[i],
                                                           &plan->spelling, &value));
        }
    }
    shoal_revise_plan(plan, tallies, rows);
    for (int64_t i = 0; i < plan->field_count; i++)
        plan->fields[i].has_unclear_amounts = false; /* later rows may make them clear */
}

shoal_plan shoal_plan_fields(shoal_arena *arena, const char *path, const shoal_layout *layout,
                             const shoal_input_request *request) {
    shoal_planner self = {.arena = arena,
                          .path = path,
                          .request = request,
                          .has_header = layout->names != NULL,
                          .columns = SHOAL_NEW(arena, shoal_column, layout->columns),
                          .plan = {.spelling = layout->spelling,
                                   .field_count = layout->columns,
                                   .fields = SHOAL_NEW(arena, shoal_text_field, layout->columns),
                                   .sources = SHOAL_NEW(arena, int64_t, layout->columns),
                                   .kept = SHOAL_NEW(arena, shoal_kept_field, request->keep.count),
                                   .target = -1,
                                   .weight = -1}};
    if (shoal_has_failed(arena->world))
        return self.plan;
    name_fields(&self, layout);
    if (request->matrix) {
        shoal_plan_matrix(&self);
        drop_fields(&self);
    } else if (request->is_ratings) {
        shoal_plan_ratings(&self);
        find_kept(&self);
    } else {
        plan_table(&self);
    }
    if (request->ignores_target && self.plan.target >= 0) {
        shoal_leave_out(&self.plan.fields[self.plan.target]);
        self.plan.target = -1;
    }
    if (!request->matrix)
        check_names_differ(&self);
    guess_from_sample(arena, layout, &self.plan);
    if (!request->is_ratings && !request->trained_on && !shoal_has_failed(arena->world))
        shoal_find_sentences(&self, layout);
    return self.plan;
}
