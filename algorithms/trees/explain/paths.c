/* Contributions along the decision path (Saabas, 2014). */
#include "algorithms/trees/explain/methods.h"

enum { TOGETHER = 128 }; /* rows that take each step in turn, so that their cache misses overlap */

void shoal_credit_paths(const shoal_weighed_tree *weighed, const shoal_ledger *ledger) {
    const shoal_tree tree = weighed->tree;
    const shoal_ledger own = *ledger;
    const int64_t first_stop = shoal_first_stop(&tree), outputs = weighed->outputs;
    const double *means = weighed->means;
    int64_t rows[TOGETHER], places[TOGETHER];
    for (int64_t next_row = 0, count = 0; count || next_row < own.rows;) {
        for (; count < TOGETHER && next_row < own.rows; count++) {
            rows[count] = next_row++;
            places[count] = 0;
        }
        int64_t kept = 0;
        for (int64_t i = 0; i < count; i++) {
            const int64_t row = rows[i], at = places[i];
            const shoal_node node = shoal_node_at(&tree, at);
            const int64_t place = shoal_node_column(node);
            const int64_t next =
                shoal_next_node(&tree, node, shoal_bin_at(ledger, row, &tree, at, node));
            const int64_t child = next < first_stop ? next : at;
            double *credit =
                own.contributions + row * own.row_stride + own.columns[place] * own.column_stride;
            for (int64_t output = 0; output < outputs; output++)
                credit[output] += means[child * outputs + output] - means[at * outputs + output];
            rows[kept] = row;
            places[kept] = child;
            kept += next < first_stop;
        }
        count = kept;
    }
}
