/* A tree from left to right, with a line for each leaf. A split is level with its first child, so
 * the root is in the top left corner, and a long test moves only its own subtree along. */
#include "algorithms/pictures/outline.h"
#include "algorithms/trees/model/rules.h"
#include "algorithms/votes.h"
#include "io/report/figures/learned.h"

#include <math.h>

/* A tree within the first two limits is drawn whole, and any other is cut to fit the third. */
enum { MOST_DEPTH = 12, MOST_LEAVES = 512, MOST_ENDS_WHEN_CUT = 128 };
enum { ENSEMBLE_DEPTH = 4, MOST_IMPORTANT = 20 };

/* In pixels. A split has two lines of text, and a strip of its classes' shares under them. */
enum { FONT = 11, PITCH = 21, END_HEIGHT = 18, SPLIT_HEIGHT = 33, STRIP = 4 };
enum { PAD = 4, GAP = 14, MOST_NAME = 130, MOST_TEST = 240 };

typedef struct drawing {
    const shoal_schema *schema;
    const shoal_ensemble *model;
    shoal_tree tree;
    shoal_outline outline;
    bool leaves_vote;       /* for one class each, so their shares are not those of the rows */
    double least, greatest; /* of the numbers at the ends */
    shoal_svg *svg;
} drawing;

static const char *spell_rows(shoal_arena *arena, double cover) {
    return shoal_format(arena, "%s %s", shoal_brief_number(arena, cover),
                        cover == 1 ? "row" : "rows");
}

static const char *spell_outcome(const drawing *self, const shoal_outline_node *node) {
    shoal_arena *arena = self->svg->arena;
    if (!self->tree.classes)
        return shoal_brief_number(arena, node->mix[0]);
    const int32_t label = shoal_likeliest_class(node->mix, self->tree.classes);
    const char *name =
        shoal_fit_text(arena, self->schema->target.categories.text[label], FONT, MOST_NAME);
    const double percent = node->mix[label] < 1 - 1e-9 ? fmin(100 * node->mix[label], 99) : 100;
    return self->leaves_vote ? name : shoal_format(arena, "%s (%.0f%%)", name, percent);
}

/* Paler where the classes are mixed. */
static shoal_colour colour_of(const drawing *self, const shoal_outline_node *node) {
    const int64_t classes = self->tree.classes;
    if (!classes) {
        const double range = self->greatest - self->least;
        return shoal_ramp(range > 0 ? (node->mix[0] - self->least) / range : 0.5,
                          SHOAL_VIOLET_TO_YELLOW);
    }
    const int32_t label = shoal_likeliest_class(node->mix, classes);
    const double even = 1 / (double)shoal_max(2, classes);
    return shoal_blend(SHOAL_WHITE, shoal_class_colour(label),
                       0.15 + 0.45 * (node->mix[label] - even) / (1 - even));
}

static void draw_strip(const drawing *self, const shoal_outline_node *node, shoal_box strip) {
    shoal_svg_box(
        self->svg, strip,
        self->tree.classes ? shoal_class_colour(SHOAL_CLASS_COLOURS) : colour_of(self, node), NULL);
    const double whole = strip.width;
    for (int64_t label = 0; label < shoal_min(self->tree.classes, SHOAL_CLASS_COLOURS); label++) {
        strip.width = whole * node->mix[label];
        if (strip.width > 0)
            shoal_svg_box(self->svg, strip, shoal_class_colour(label), NULL);
        strip.x += strip.width;
    }
}

static double draw_end(const drawing *self, const shoal_outline_node *node, double x, double y) {
    shoal_svg *svg = self->svg;
    const char *outcome = spell_outcome(self, node), *rows = spell_rows(svg->arena, node->cover);
    if (node->leaves > 1)
        rows = shoal_format(svg->arena, "%s in %" PRId64 " leaves …", rows, node->leaves);
    const double width = shoal_text_width(outcome, FONT) + 2 * PAD;
    const shoal_colour fill = colour_of(self, node);
    shoal_svg_box(svg, (shoal_box){x, y, width, END_HEIGHT}, fill, NULL);
    shoal_svg_text(svg, x + PAD, y + END_HEIGHT / 2.0, outcome,
                   (shoal_lettering){.size = FONT, .colour = shoal_ink_on(fill)});
    shoal_svg_text(svg, x + width + PAD, y + END_HEIGHT / 2.0, rows,
                   (shoal_lettering){.size = FONT, .colour = SHOAL_GREY});
    return x + width + PAD + shoal_text_width(rows, FONT);
}

static double draw_split(const drawing *self, const shoal_outline_node *node, double x, double y) {
    shoal_svg *svg = self->svg;
    const shoal_table shape = shoal_raw_shape(self->schema);
    const int64_t column = shoal_node_column(shoal_node_at(&self->tree, node->at));
    const char *name = shoal_column_title(svg->arena, &shape, column);
    const char *test = shoal_describe_test(svg->arena, self->schema, self->model, &self->tree,
                                           node->at, false, true);
    const char *count = shoal_brief_number(svg->arena, node->cover);
    const double below =
        fmin(shoal_text_width(test, FONT), MOST_TEST) + 2 * PAD + shoal_text_width(count, FONT);
    const double width = fmax(fmin(shoal_text_width(name, FONT), MOST_NAME), below) + 2 * PAD;
    shoal_svg_box(svg, (shoal_box){x, y, width, SPLIT_HEIGHT},
                  shoal_blend(SHOAL_WHITE, SHOAL_FAINT, 0.6), NULL);
    if (!self->leaves_vote)
        draw_strip(self, node, (shoal_box){x, y + SPLIT_HEIGHT - STRIP, width, STRIP});
    shoal_svg_text(svg, x + PAD, y + 8, name,
                   (shoal_lettering){.room = fmax(MOST_NAME, below), .size = FONT});
    shoal_svg_text(svg, x + PAD, y + 21, test, (shoal_lettering){.room = MOST_TEST, .size = FONT});
    shoal_svg_text(svg, x + width - PAD, y + 21, count,
                   (shoal_lettering){SHOAL_AT_END, .size = FONT, .colour = SHOAL_GREY});
    return x + width;
}

/* `path` has the conditions that lead here. The outline's depth bounds the recursion. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void draw_node(const drawing *self, const shoal_outline_node *node, const char *path,
                      double x, double y) {
    shoal_svg *svg = self->svg;
    shoal_svg_begin_group(svg, shoal_format(svg->arena, "%s: %s, %s", path,
                                            spell_rows(svg->arena, node->cover),
                                            spell_outcome(self, node)));
    const double right = node->left ? draw_split(self, node, x, y) : draw_end(self, node, x, y);
    shoal_svg_end_group(svg);
    svg->width = fmax(svg->width, ceil(right + PAD));
    if (!node->left)
        return;
    const shoal_outline_node *children = self->outline.nodes + node->left;
    const double tops[] = {y, y + PITCH * (double)children->ends}, middle = END_HEIGHT / 2.0;
    const double stem = right + GAP / 2.0;
    shoal_svg_line(svg, right, y + middle, right + GAP, y + middle, SHOAL_GREY);
    shoal_svg_line(svg, stem, y + middle, stem, tops[1] + middle, SHOAL_GREY);
    shoal_svg_line(svg, stem, tops[1] + middle, right + GAP, tops[1] + middle, SHOAL_GREY);
    for (int side = 0; side < 2; side++) {
        const char *condition = shoal_fit_text(
            svg->arena,
            shoal_describe_side(svg->arena, self->schema, self->model, &self->tree, node->at, side),
            FONT, 2 * MOST_TEST);
        draw_node(self, &children[side],
                  node->depth ? shoal_format(svg->arena, "%s; %s", path, condition) : condition,
                  right + GAP, tops[side]);
    }
}

static void draw_key(drawing *self) {
    shoal_legend_entry entries[SHOAL_CLASS_COLOURS + 1];
    int64_t count = shoal_min(self->tree.classes, SHOAL_COUNT(entries));
    for (int64_t label = 0; label < count; label++)
        entries[label] = (shoal_legend_entry){
            label < SHOAL_CLASS_COLOURS ? self->schema->target.categories.text[label] : "others",
            shoal_class_colour(label), SHOAL_BLOCK};
    self->least = HUGE_VAL;
    self->greatest = -HUGE_VAL;
    for (int64_t at = 0; at < self->outline.count; at++) {
        self->least = fmin(self->least, self->outline.nodes[at].mix[0]);
        self->greatest = fmax(self->greatest, self->outline.nodes[at].mix[0]);
    }
    for (; !self->tree.classes && count < 3; count++) {
        const double share = (double)count / 2;
        entries[count] = (shoal_legend_entry){
            shoal_brief_number(self->svg->arena,
                               self->least + share * (self->greatest - self->least)),
            shoal_ramp(share, SHOAL_VIOLET_TO_YELLOW), SHOAL_BLOCK};
    }
    shoal_draw_legend(self->svg, entries, count);
}

/* A boosted tree has a correction in each leaf, and not a prediction. */
static const char *explain_leaves(shoal_arena *arena, const drawing *self, bool is_boosted) {
    const shoal_labels *classes = &self->schema->target.categories;
    if (self->leaves_vote)
        return "A leaf gives the class that it votes for.";
    if (self->tree.classes)
        return "A leaf gives its commonest class and that class's share; the strip under a test "
               "shows the mix.";
    if (!is_boosted)
        return "A leaf gives its prediction.";
    if (!classes->count)
        return "A leaf gives what this tree adds to the prediction.";
    return shoal_format(arena, "A leaf gives what this tree adds to the score of %s.",
                        classes->text[self->model->outputs == 1 ? classes->count - 1 : 0]);
}

static const char *describe(shoal_arena *arena, const drawing *self, bool is_boosted) {
    const shoal_outline *outline = &self->outline;
    const char *cut = outline->depth < outline->tree_depth
                          ? shoal_format(arena, ", cut here at depth %" PRId64, outline->depth)
                          : "";
    return shoal_format(
        arena,
        "Depth %" PRId64 " with %" PRId64 " %s%s. Rows that pass a test go straight on, and the "
        "rest go down. Grey numbers count training rows, with any weights or repeated draws. "
        "%s Point at a box for "
        "the whole rule, and for where missing values go.",
        outline->tree_depth, outline->nodes->leaves,
        outline->nodes->leaves == 1 ? "leaf" : "leaves", cut,
        explain_leaves(arena, self, is_boosted));
}

static void draw_first_tree(const shoal_subject *subject) {
    shoal_arena *arena = subject->arena;
    const shoal_ensemble *model = subject->model->learned;
    const shoal_form form = subject->model->algorithm->form;
    drawing self = {&subject->model->schema, model, .tree = shoal_ensemble_tree(model, 0)};
    self.leaves_vote = self.tree.classes && form == SHOAL_VOTING_TREES;
    const bool is_alone = model->trees == 1;
    self.outline =
        shoal_outline_tree(arena, &self.tree, is_alone ? MOST_DEPTH : ENSEMBLE_DEPTH, MOST_LEAVES);
    if (is_alone && self.outline.depth < self.outline.tree_depth)
        self.outline = shoal_outline_tree(arena, &self.tree, MOST_DEPTH, MOST_ENDS_WHEN_CUT);
    if (shoal_has_failed(arena->world))
        return;
    self.svg = shoal_begin_figure(
        subject->page, "tree",
        is_alone ? "The tree" : shoal_format(arena, "The first of %" PRId64 " trees", model->trees),
        describe(arena, &self, form == SHOAL_ADDED_TREES));
    draw_key(&self);
    draw_node(&self, self.outline.nodes, "all", PAD, self.svg->height + PAD);
    self.svg->height += 2 * PAD + PITCH * (double)self.outline.nodes->ends;
    shoal_end_figure(subject->page);
}

static void draw_importance(const shoal_subject *subject) {
    const shoal_ensemble *model = subject->model->learned;
    const shoal_table shape = shoal_raw_shape(&subject->model->schema);
    int64_t columns[MOST_IMPORTANT];
    int64_t count =
        shoal_find_strongest(model->importance, model->columns, MOST_IMPORTANT, columns);
    while (count > 1 && model->importance[columns[count - 1]] == 0)
        count--;
    const char *names[MOST_IMPORTANT];
    double shares[MOST_IMPORTANT];
    for (int64_t at = 0; at < count; at++) {
        names[at] = shoal_column_title(subject->arena, &shape, columns[at]);
        shares[at] = model->importance[columns[at]];
    }
    const char *caption =
        shoal_format(subject->arena,
                     "How much the splits on each column improved the fit to the training rows%s.",
                     count < model->columns
                         ? shoal_format(subject->arena, ", for the leading %" PRId64 " of %" PRId64,
                                        count, model->columns)
                         : "");
    shoal_draw_bars(shoal_begin_figure(subject->page, "importance", "Importance", caption),
                    &(shoal_bars){"share of the gain", count, names, .values = shares});
    shoal_end_figure(subject->page);
}

shoal_status shoal_draw_trees(const shoal_subject *subject) {
    const int64_t leaves = shoal_most_leaves(subject->model->learned);
    if (leaves > 1) /* with no split, the columns share alike */
        draw_importance(subject);
    if (leaves > 0)
        draw_first_tree(subject);
    return shoal_agree(subject->arena->world);
}
