#include "io/report/figures/figures.h"

#include <string.h>

static const shoal_illustrator illustrators[] = {
    {.algorithm = "knn"},
};

shoal_illustrator shoal_find_illustrator(const shoal_algorithm *algorithm) {
    for (int64_t at = 0; at < SHOAL_COUNT(illustrators); at++)
        if (strcmp(illustrators[at].algorithm, algorithm->name) == 0)
            return illustrators[at];
    return (shoal_illustrator){0};
}
