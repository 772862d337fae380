/* Small text files, and their tables as text. All calls but `repeated` are collective. */
#pragma once

#include "io/input/input.h"
#include "io/text/delimited.h"
#include "tests/support/check.h"

#define LIST(...)                                                                                  \
    ((shoal_list){SHOAL_COUNT(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__}})
#define WITH(...) (&(shoal_input_request){__VA_ARGS__})
#define PLAIN WITH(0)

/* The whole table on one line: names, then rows, with <categories>, _ for a gap, *weight, [kept]
 * and =target. */
const char *table_as_text(shoal_table table);

/* The same for a text file. They check that streaming gives the same. */
const char *read_path(const char *path, const shoal_input_request *request);
const char *read_as(const char *text, const shoal_input_request *request);

/* Of a file in any format. */
shoal_table opened(const char *path, const shoal_input_request *request);

shoal_status attempt(const char *text, const shoal_input_request *request);

const char *repeated(const char *text, int times);
