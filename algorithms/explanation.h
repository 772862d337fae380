/* How much each column moves each row's prediction away from a baseline. */
#pragma once

#include <stdint.h>

typedef enum shoal_attribution {
    SHOAL_AUTO_ATTRIBUTION,
    SHOAL_BY_SHAPLEY,
    SHOAL_BY_PATH
} shoal_attribution;

typedef struct shoal_explanation {
    /* Set by the caller. */
    shoal_attribution method; /* an automatic one is replaced by the choice */
    int32_t positive;         /* of two classes, the one to explain; otherwise 1 */
    int64_t classes;

    const char *quantity;  /* what a row's baseline and contributions add up to */
    int64_t outputs;       /* the classes if there are more than two, or else 1 */
    double *baselines;     /* local rows x outputs */
    double *contributions; /* local rows x columns x outputs */
} shoal_explanation;
