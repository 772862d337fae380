#include "io/report/page.h"

#include "io/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_TABLE_ROWS = 100, MOST_WORDS = 200, CELL_EMS = 60, TITLE_HEIGHT = 30, BORDER = 10 };

static const char style[] =
    "body{font:15px/1.5 Helvetica,Arial,sans-serif;color:#222;background:#fff;max-width:1080px;"
    "margin:0 auto;padding:24px 14px 48px;overflow-wrap:anywhere}\n"
    "h1{font-size:28px;line-height:1.2;margin:0}h2{font-size:21px;margin:0}\n"
    "h3,figcaption b{display:block;font-size:15px;margin:0 0 4px}\n"
    "header p,figcaption span,dt,th,small{color:#666}header p{margin:0}\n"
    "figcaption span,small{font-size:13px;line-height:1.4;display:block}\n"
    "section{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(400px,100%),1fr));"
    "gap:26px 48px;border-top:1px solid #ccc;margin-top:28px;padding-top:18px}\n"
    "section>*{min-width:0;margin:0;break-inside:avoid}header,.wide{grid-column:1/-1}\n"
    "header{break-after:avoid}.scroll{overflow-x:auto}\n"
    "svg{display:block;width:100%;height:auto;margin-top:6px}\n"
    "dl{display:grid;grid-template-columns:fit-content(50%) 1fr;gap:1px 18px;margin:0}\n"
    "dd span{display:inline-block}"
    "dd{margin:0}dl,table{font-size:14px;font-variant-numeric:tabular-nums}\n"
    "table{border-collapse:collapse;overflow-wrap:normal}th{font-weight:normal}\n"
    "td,th{text-align:left;padding:3px 18px 3px 0;border-bottom:1px solid #e4e4e4}\n"
    ".number{text-align:right;white-space:nowrap}\n"
    "@media print{body{padding:0}section{grid-template-columns:1fr 1fr;gap:18px}"
    "svg{min-width:0!important}.scroll{overflow:visible}}\n";

typedef struct buffer {
    FILE *stream;
    char *text;
    size_t bytes;
} buffer;

typedef struct figure {
    struct figure *earlier;
    const char *id, *title;
    size_t start, end; /* among the page's drawings */
    double width, height;
} figure;

struct shoal_page {
    shoal_arena *arena;
    buffer html, drawings;
    bool has_section;
    json_t *uses; /* of each id */
    figure *latest, begun;
    const char *caption;
    shoal_arena scratch; /* for one figure or table */
    shoal_svg svg;
};

static void close_page(void *item) {
    shoal_page *page = item;
    shoal_arena_clear(&page->scratch);
    if (page->html.stream)
        fclose(page->html.stream);
    if (page->drawings.stream)
        fclose(page->drawings.stream);
    free(page->html.text);
    free(page->drawings.text);
}

static void put(shoal_page *page, const char *before, const char *text, const char *after) {
    if (!text)
        return;
    fputs(before, page->html.stream);
    shoal_escape(page->html.stream, text);
    fputs(after, page->html.stream);
}

shoal_page *shoal_new_page(shoal_arena *arena, const char *title) {
    shoal_page *page = SHOAL_NEW_HANDLE(arena, shoal_page, close_page);
    if (!page)
        return NULL;
    *page = (shoal_page){
        .arena = arena, .uses = shoal_new_object(arena), .scratch.world = arena->world};
    page->html.stream = open_memstream(&page->html.text, &page->html.bytes);
    page->drawings.stream = open_memstream(&page->drawings.text, &page->drawings.bytes);
    if (!page->html.stream || !page->drawings.stream) {
        shoal_fail(arena->world, "out of memory on rank %d", arena->world->rank);
        return NULL;
    }
    fprintf(page->html.stream,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none';style-src 'unsafe-inline'\">\n<style>\n%s</style>\n",
            style);
    put(page, "<title>", title, "</title></head><body>\n");
    put(page, "<h1>", title, "</h1>\n");
    return page;
}

void shoal_begin_section(shoal_page *page, const char *heading, const char *subheading) {
    fputs(page->has_section ? "</section>\n" : "", page->html.stream);
    page->has_section = true;
    put(page, "<section><header><h2>", heading, "</h2>");
    put(page, "<p>", subheading, "</p>");
    fputs("</header>\n", page->html.stream);
}

void shoal_add_paragraph(shoal_page *page, const char *text) {
    put(page, "<p class=\"wide\">", text, "</p>\n");
}

static const char *spelled(shoal_page *page, const json_t *value) {
    if (json_is_integer(value))
        return shoal_format(&page->scratch, "%lld", json_integer_value(value));
    if (json_is_real(value))
        return shoal_brief_number(&page->scratch, json_real_value(value));
    if (json_is_string(value))
        return json_string_value(value);
    shoal_list items = {0};
    for (size_t at = 0; at < json_array_size(value); at++)
        shoal_append(&page->scratch, &items, spelled(page, json_array_get(value, at)));
    const char *joined = shoal_join(&page->scratch, &items, ", ");
    return joined ? joined : "";
}

/* Each word is kept whole, as a browser would break an option after its dashes. */
static void put_words(shoal_page *page, const char *text) {
    for (int words = 0; *text && words < MOST_WORDS; words++) {
        const int length = (int)strcspn(text, " ");
        put(page, words ? " <span>" : "<span>", shoal_format(&page->scratch, "%.*s", length, text),
            "</span>");
        text += length + (text[length] == ' ');
    }
    fputs(*text ? " …" : "", page->html.stream);
}

void shoal_add_facts(shoal_page *page, const char *heading, json_t *facts) {
    if (!json_object_size(facts))
        return;
    put(page, "<div><h3>", heading, "</h3><dl>\n");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(facts, key, value) {
        put(page, "<dt>", key, "</dt>");
        const char *text = spelled(page, value);
        fputs("<dd>", page->html.stream);
        if (strstr(text, " -"))
            put_words(page, text);
        else
            put(page, "", text, "");
        fputs("</dd>\n", page->html.stream);
    }
    fputs("</dl></div>\n", page->html.stream);
}

static const char *unique_id(shoal_page *page, const char *id) {
    const int64_t use = json_integer_value(json_object_get(page->uses, id)) + 1;
    shoal_set_whole(page->uses, id, use);
    return use == 1 ? shoal_format(page->arena, "%s", id)
                    : shoal_format(page->arena, "%s-%" PRId64, id, use);
}

void shoal_add_table(shoal_page *page, const char *id, const char *heading, json_t *rows) {
    const size_t count = (size_t)shoal_min((int64_t)json_array_size(rows), MOST_TABLE_ROWS);
    json_t *columns = shoal_new_object(&page->scratch); /* each with a value to show its type */
    for (size_t row = 0; row < count; row++)
        json_object_update_missing(columns, json_array_get(rows, row));
    put(page, json_object_size(columns) > 4 ? "<div class=\"wide\" id=\"" : "<div id=\"",
        unique_id(page, id), "\">");
    put(page, "<h3>", heading, "</h3><div class=\"scroll\"><table><tr>");
    const char *key = NULL;
    json_t *example = NULL;
    json_object_foreach(columns, key, example) put(
        page, json_is_string(example) || json_is_array(example) ? "<th>" : "<th class=\"number\">",
        key, "</th>");
    for (size_t row = 0; row < count; row++) {
        fputs("</tr>\n<tr>", page->html.stream);
        json_object_foreach(columns, key, example) {
            const char *cell = spelled(page, json_object_get(json_array_get(rows, row), key));
            put(page,
                json_is_string(example) || json_is_array(example) ? "<td>"
                                                                  : "<td class=\"number\">",
                shoal_fit_text(&page->scratch, cell, 1, CELL_EMS), "</td>");
        }
    }
    fputs("</tr></table></div>", page->html.stream);
    if (count < json_array_size(rows))
        fprintf(page->html.stream, "<small>The first %zu of %zu rows.</small>", count,
                json_array_size(rows));
    fputs("</div>\n", page->html.stream);
    shoal_arena_clear(&page->scratch);
}

static size_t settle(buffer *written) {
    fflush(written->stream);
    return written->bytes;
}

shoal_svg *shoal_begin_figure(shoal_page *page, const char *id, const char *title,
                              const char *caption) {
    page->begun = (figure){.earlier = page->latest,
                           .id = unique_id(page, id),
                           .title = shoal_format(page->arena, "%s", title),
                           .start = settle(&page->drawings)};
    page->caption = caption;
    page->svg = (shoal_svg){&page->scratch, page->drawings.stream, SHOAL_FIGURE_WIDTH, 0};
    return &page->svg;
}

static void put_drawing(const shoal_page *page, const figure *drawn, FILE *stream) {
    fprintf(stream,
            "<g font-family=\"Helvetica,Arial,sans-serif\" font-size=\"%d\" fill=\"#%06x\">\n",
            SHOAL_FONT, SHOAL_INK);
    fwrite(page->drawings.text + drawn->start, 1, drawn->end - drawn->start, stream);
    fputs("</g></svg>", stream);
}

void shoal_end_figure(shoal_page *page) {
    figure *drawn = SHOAL_NEW(page->arena, figure, 1);
    if (!drawn)
        return;
    *drawn = page->begun;
    drawn->end = settle(&page->drawings);
    drawn->width = page->svg.width;
    drawn->height = page->svg.height + 2;
    page->latest = drawn;
    const bool is_wide = drawn->width > SHOAL_FIGURE_WIDTH;
    put(page, "<figure id=\"", drawn->id, is_wide ? "\" class=\"wide\">" : "\">");
    put(page, "<figcaption><b>", drawn->title, "</b>");
    put(page, "<span>", page->caption, "</span>");
    put(page, "</figcaption><div class=\"scroll\"><svg role=\"img\" aria-label=\"", drawn->title,
        "\"");
    fprintf(page->html.stream,
            " viewBox=\"0 0 %.0f %.0f\" style=\"min-width:%.0fpx;max-width:%.0fpx\">", drawn->width,
            drawn->height, is_wide ? 0.85 * drawn->width : 0, 1.15 * drawn->width);
    put_drawing(page, drawn, page->html.stream);
    fputs("</div></figure>\n", page->html.stream);
    shoal_arena_clear(&page->scratch);
}

int64_t shoal_figure_count(const shoal_page *page) {
    int64_t count = 0;
    for (const figure *drawn = page->latest; drawn; drawn = drawn->earlier)
        count++;
    return count;
}

static void put_alone(shoal_page *page, const figure *drawn, FILE *stream) {
    const double width = drawn->width + 2 * BORDER, height = drawn->height + TITLE_HEIGHT + BORDER;
    shoal_svg svg = {&page->scratch, stream, width, height};
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
            "viewBox=\"%d %d %.0f %.0f\" font-family=\"Helvetica,Arial,sans-serif\">\n",
            width, height, -BORDER, -TITLE_HEIGHT, width, height);
    shoal_svg_box(&svg, (shoal_box){-BORDER, -TITLE_HEIGHT, width, height}, SHOAL_WHITE, NULL);
    shoal_svg_text(&svg, 0, -TITLE_HEIGHT / 2.0, drawn->title,
                   (shoal_lettering){.room = drawn->width, .size = 14, .is_bold = true});
    put_drawing(page, drawn, stream);
}

/* Collective. One figure, or with NULL the page. */
static shoal_status save(shoal_page *page, const figure *drawn, const shoal_output *output) {
    TRY(shoal_begin_output(output));
    if (output->world->rank == 0) {
        FILE *file = fopen(output->temporary, "w");
        if (file && drawn)
            put_alone(page, drawn, file);
        else if (file)
            fwrite(page->html.text, 1, page->html.bytes, file);
        const bool is_written = file && !ferror(file);
        if ((file && fclose(file) != 0) || !is_written)
            shoal_fail_to_write(output, strerror(errno));
    }
    return shoal_finish_output(output);
}

/* Collective. */
static shoal_status save_figures(shoal_page *page, const char *folder, const shoal_list *inputs) {
    shoal_world *world = page->arena->world;
    if (world->rank == 0 && mkdir(folder, 0777) != 0 && errno != EEXIST)
        shoal_fail(world, "cannot make the folder %s: %s", folder, strerror(errno));
    TRY(shoal_agree(world));
    int64_t count = shoal_figure_count(page);
    shoal_broadcast(world, &count, sizeof count, 0);
    for (const figure *drawn = page->latest; count > 0; count--) {
        SHOAL_SCRATCH(scratch, world);
        const shoal_output *output = NULL;
        const char *path = shoal_format(scratch, "%s/%s.svg", folder, drawn ? drawn->id : "");
        TRY(shoal_plan_output(scratch, path, inputs, &output));
        TRY(save(page, drawn, output));
        drawn = drawn ? drawn->earlier : NULL;
    }
    return SHOAL_OK;
}

shoal_status shoal_save_page(shoal_page *page, const shoal_output *output, const char *folder,
                             const shoal_list *inputs) {
    fputs("</section></body></html>\n", page->html.stream);
    settle(&page->html);
    if (ferror(page->html.stream) || ferror(page->drawings.stream))
        shoal_fail_to_write(output, strerror(ENOMEM));
    TRY(shoal_agree(output->world));
    if (folder)
        TRY(save_figures(page, folder, inputs));
    return save(page, NULL, output);
}
