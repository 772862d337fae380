#include "io/hdf5/schema.h"
#include "io/json.h"
#include "io/model_file.h"

static void put_scores(shoal_arena *arena, shoal_writer *writer, const shoal_scores *scores) {
    json_t *metrics = shoal_new_object(arena);
    shoal_set_record(metrics, &scores->record);
    shoal_put_attributes(writer, "/metrics", metrics);
    if (scores->confusion)
        shoal_put_array(writer, "/metrics",
                        &(shoal_array){"confusion",
                                       SHOAL_INT64,
                                       2,
                                       {scores->classes, scores->classes},
                                       .values = scores->confusion});
}

shoal_status shoal_save_model(const shoal_output *output, const shoal_model *model, json_t *run) {
    SHOAL_SCRATCH(scratch, output->world);
    shoal_writer *writer = NULL;
    TRY(shoal_start_writing(scratch, output, "shoal-model", model->algorithm->name, &writer));
    for (const shoal_field *field = model->algorithm->fields; field->name; field++) {
        const shoal_array array = shoal_field_array(field, model->learned);
        shoal_put_array(writer, "/model", &array);
        json_t *marks = shoal_new_object(scratch);
        shoal_set_text(marks, "description", field->help);
        shoal_put_attributes(writer, shoal_format(scratch, "/model/%s", field->name), marks);
    }
    shoal_put_schema(writer, &model->schema);
    shoal_put_attributes(writer, "/history", NULL);
    for (const shoal_series *series = model->history.first; series; series = series->next)
        shoal_put_array(
            writer, "/history",
            &(shoal_array){
                series->name, SHOAL_FLOAT64, 1, {series->count, 1}, .values = series->values});
    put_scores(scratch, writer, &model->scores);
    shoal_put_attributes(writer, "/run", run);
    return shoal_finish_writing(writer);
}

shoal_status shoal_save_scores(const shoal_output *output, const shoal_model *model,
                               const shoal_scores *scores, json_t *run) {
    SHOAL_SCRATCH(scratch, output->world);
    shoal_writer *writer = NULL;
    TRY(shoal_start_writing(scratch, output, "shoal-evaluation", model->algorithm->name, &writer));
    put_scores(scratch, writer, scores);
    if (model->schema.target.categories.count)
        shoal_put_labels(writer, "/schema", "classes", &model->schema.target.categories);
    shoal_put_attributes(writer, "/run", run);
    return shoal_finish_writing(writer);
}
