#include "io/text/plan.h"

#include "algorithms/columns/names.h"
#include "mpi/messages.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct planner {
    shoal_arena *arena;
    const char *path;
    const shoal_input_request *request;
    bool has_header;
    shoal_column *columns; /* the fields' names, for matching */
    shoal_plan plan;
} planner;

static void fix_kind(shoal_text_field *field, shoal_field_kind kind) {
    field->kind = kind;
    field->is_inferred = field->is_unnamed = false;
}

static void leave_out(shoal_text_field *field) {
    fix_kind(field, SHOAL_UNREAD_FIELD);
    field->is_left_out = true;
}

static void name_fields(planner *self, const shoal_layout *layout) {
    for (int64_t i = 0; i < layout->columns; i++) {
        const char *name = layout->names ? layout->names[i] : "";
        shoal_text_field *field = &self->plan.fields[i];
        field->is_inferred = true;
        field->is_unnamed = layout->names && !name[0];
        field->name = name[0] ? name : shoal_format(self->arena, "%" PRId64, i + 1);
        self->columns[i].name = field->name;
    }
    const char *first = layout->names ? layout->names[0] : "1";
    self->plan.has_index = layout->columns > 1 && (!first[0] || !strcmp(first, "Unnamed: 0"));
    if (self->plan.has_index) {
        leave_out(self->plan.fields);
        self->columns[0].name = "";
    }
}

/* With a noted failure where the field `is_needed`. */
static int64_t find_field(const planner *self, const char *name, bool is_needed) {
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
        if (i != found && !strcmp(self->columns[i].name, self->columns[found].name))
            shoal_fail(world, "%s has two columns named '%s'", self->path, name);
    return found;
}

void shoal_list_sources(shoal_plan *plan) {
    plan->columns = 0;
    for (int64_t i = 0; i < plan->field_count; i++)
        if (!plan->fields[i].is_left_out && i != plan->target)
            plan->sources[plan->columns++] = i;
}

static const char *const roles[] = {"user", "item", "rating"};

/* The first field whose name, such as userId or Movie_ID, shows that it has the role; or -1. */
static int64_t field_with_role(const shoal_plan *plan, int role) {
    static const char *const nouns[][4] = {
        {"user", "customer"}, {"item", "movie", "product"}, {"rating", "stars"}};
    for (const char *const *noun = nouns[role]; *noun; noun++) {
        for (int64_t i = 0; i < plan->field_count; i++) {
            const char *name = plan->fields[i].name;
            if (strncasecmp(name, *noun, strlen(*noun)) != 0)
                continue;
            name += strlen(*noun);
            name += strspn(name, "_-. ");
            if (!*name || strcasecmp(name, "id") == 0)
                return i;
        }
    }
    return -1;
}

/* User, item and rating are the columns so named, by the request or by the header, and otherwise
 * the first ones. */
static void plan_ratings(planner *self) {
    const shoal_input_request *request = self->request;
    shoal_plan *plan = &self->plan;
    const char *given[] = {request->user, request->item, request->target};
    int64_t chosen[3];
    for (int role = 0; role < 3; role++) {
        const bool is_needed = given[role] && (role < 2 || !request->may_lack_target);
        chosen[role] = given[role] ? find_field(self, given[role], is_needed) : -1;
    }
    for (int role = 0; role < 3; role++) {
        const int64_t named = field_with_role(plan, role);
        if (chosen[role] < 0 && named != chosen[0] && named != chosen[1] && named != chosen[2])
            chosen[role] = named;
    }
    for (int64_t role = 0, next = plan->has_index; role < 3; role++) {
        while (next == chosen[0] || next == chosen[1] || next == chosen[2])
            next++;
        if (chosen[role] < 0 && next < plan->field_count)
            chosen[role] = next;
    }
    if (chosen[0] < 0 || chosen[1] < 0 || chosen[0] == chosen[1] || chosen[0] == chosen[2] ||
        chosen[1] == chosen[2]) {
        shoal_fail(self->arena->world, "%s needs separate columns for user, item and rating",
                   self->path);
        return;
    }
    for (int64_t i = 0; i < plan->field_count; i++)
        leave_out(&plan->fields[i]);
    for (plan->columns = 0; plan->columns < 2; plan->columns++) {
        plan->sources[plan->columns] = chosen[plan->columns];
        plan->fields[chosen[plan->columns]] =
            (shoal_text_field){.name = roles[plan->columns], .kind = SHOAL_ID_FIELD};
    }
    plan->target = chosen[2];
    if (plan->target >= 0)
        fix_kind(&plan->fields[plan->target], SHOAL_NUMBER_FIELD);
}

static void find_target(planner *self) {
    const shoal_input_request *request = self->request;
    const shoal_table *known = request->trained_on;
    /* With no names, a file that is just as wide as the model's input has no room for a target. */
    if (!request->target || (request->may_lack_target && !self->has_header && known &&
                             known->columns == self->plan.field_count))
        return;
    self->plan.target = find_field(self, request->target, !request->may_lack_target);
    if (self->plan.target < 0)
        return;
    shoal_text_field *field = &self->plan.fields[self->plan.target];
    field->is_unnamed = false;
    /* Classes that were numbers stay so, because 1 and 1.0 are the same class. */
    if (known && known->target.categories.count > 0 &&
        known->target.categories.kind == SHOAL_TEXT_LABELS)
        fix_kind(field, SHOAL_CATEGORY_FIELD);
}

/* Columns correspond by position where either side has no names, as algorithms/columns has it. */
static void follow_training(planner *self, const shoal_table *known) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    shoal_plan *plan = &self->plan;
    const int64_t *by_name = shoal_match_columns(scratch, known->column, known->columns,
                                                 self->columns, plan->field_count);
    if (!by_name)
        return;
    bool has_all_names = self->has_header == !known->is_unnamed;
    for (int64_t column = 0; column < known->columns; column++)
        has_all_names &= by_name[column] >= 0 && by_name[column] != plan->target;
    const bool is_positional = !has_all_names && (!self->has_header || known->is_unnamed) &&
                               known->columns == plan->columns;
    for (int64_t column = 0; column < plan->columns; column++)
        fix_kind(&plan->fields[plan->sources[column]], SHOAL_UNREAD_FIELD);
    for (int64_t column = 0; column < known->columns; column++) {
        const int64_t at = is_positional ? plan->sources[column] : by_name[column];
        if (at >= 0 && at != plan->target)
            fix_kind(&plan->fields[at], known->column[column].categories.count > 0
                                            ? SHOAL_CATEGORY_FIELD
                                            : SHOAL_NUMBER_FIELD);
    }
}

static void drop_fields(planner *self) {
    const shoal_input_request *request = self->request;
    for (int64_t i = 0; i < request->drop.count; i++) {
        const int64_t at = find_field(self, request->drop.items[i], true);
        if (at >= 0 && at == self->plan.target)
            shoal_misuse(self->arena->world, "--drop names the target, '%s'", request->target);
        else if (at >= 0)
            leave_out(&self->plan.fields[at]);
    }
    shoal_list_sources(&self->plan);
}

/* A pivot table starts with its users' ids, which would otherwise pass for ratings. */
static void plan_matrix(planner *self) {

    shoal_text_field *fields = self->plan.fields;
    for (int64_t i = self->plan.has_index; i < self->plan.field_count; i++)
        fix_kind(&fields[i], SHOAL_NUMBER_FIELD);
    int64_t ids = self->request->user ? find_field(self, self->request->user, true)
                                      : field_with_role(&self->plan, 0);
    if (ids < 0 && strcasecmp(fields[0].name, "id") == 0)
        ids = 0;
    if (ids >= 0) {
        leave_out(&fields[ids]);
        shoal_warn(
            self->arena->world,
            "column '%.100s' is left out: the users and items of a matrix are its positions from 1",
            fields[ids].name);
    }
    drop_fields(self);
}

static void plan_table(planner *self) {
    const shoal_input_request *request = self->request;
    find_target(self);
    for (int64_t i = 0; i < request->categorical.count; i++) {
        const int64_t at = find_field(self, request->categorical.items[i], true);
        if (at >= 0)
            fix_kind(&self->plan.fields[at], SHOAL_CATEGORY_FIELD);
    }
    drop_fields(self);
    if (request->trained_on)
        follow_training(self, request->trained_on);
}

static void check_names_differ(const planner *self) {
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
            tallies[i].of[shoal_meaning_of(layout->rows[rows].cells[i], &plan->spelling, &value)]++;
        }
    }
    shoal_revise_plan(plan, tallies, rows);
}

shoal_plan shoal_plan_fields(shoal_arena *arena, const char *path, const shoal_layout *layout,
                             const shoal_input_request *request) {
    planner self = {.arena = arena,
                    .path = path,
                    .request = request,
                    .has_header = layout->names != NULL,
                    .columns = SHOAL_NEW(arena, shoal_column, layout->columns),
                    .plan = {.spelling = layout->spelling,
                             .field_count = layout->columns,
                             .fields = SHOAL_NEW(arena, shoal_text_field, layout->columns),
                             .sources = SHOAL_NEW(arena, int64_t, layout->columns),
                             .target = -1}};
    if (shoal_has_failed(arena->world))
        return self.plan;
    name_fields(&self, layout);
    if (request->matrix)
        plan_matrix(&self);
    else if (request->is_ratings)
        plan_ratings(&self);
    else
        plan_table(&self);
    if (request->ignores_target && self.plan.target >= 0) {
        leave_out(&self.plan.fields[self.plan.target]);
        self.plan.target = -1;
    }
    if (!request->matrix)
        check_names_differ(&self);
    guess_from_sample(arena, layout, &self.plan);
    return self.plan;
}
