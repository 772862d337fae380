/* A multilinear hash: each 32-bit word times an odd 64-bit key of its position, summed. A change to
 * one word always shows, and any other is missed with a chance of 2^-32 at worst. */
#include "io/checkpoint/checksum.h"

#include "mpi/spill.h"
#include "mpi/stop.h"

#include <string.h>

enum { WORD = sizeof(uint32_t) };

/* SplitMix64's output function. */
static uint64_t scramble(uint64_t x) {
    x = (x + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Of bytes within one word. */
static uint64_t term(int64_t offset, const char *bytes, int64_t count) {
    uint32_t word = 0;
    memcpy((char *)&word + offset % WORD, bytes, (size_t)count);
    return word * (scramble((uint64_t)offset / WORD) | 1);
}

uint64_t shoal_checksum(int64_t offset, const void *bytes, int64_t count) {
    if (count == 0)
        return 0;
    const char *all = bytes;
    int64_t at = shoal_min(count, shoal_round_up(offset, WORD) - offset);
    uint64_t sum = term(offset, all, at);
    for (int64_t word = (offset + at) / WORD; at + WORD <= count; at += WORD)
        sum += term(word++ * WORD, all + at, WORD);
    return sum + term(offset + at, all + at, count - at);
}

static uint64_t with_bytes(uint64_t sum, const void *bytes, int64_t count, size_t size) {
    return scramble(scramble(sum + (uint64_t)count) +
                    shoal_checksum(0, bytes, count * (int64_t)size));
}

static uint64_t with_text(uint64_t sum, const char *text) {
    return with_bytes(sum, text, text ? (int64_t)strlen(text) : 0, 1);
}

static uint64_t with_column(uint64_t sum, const shoal_column *column) {
    for (int64_t i = 0; i < column->categories.count; i++)
        sum = with_text(sum, column->categories.text[i]);
    return with_text(sum + column->is_word, column->name);
}

static uint64_t with_values(uint64_t sum, const shoal_rows *rows) {
    const int64_t start = shoal_row_start(rows, 0);
    const int64_t count = shoal_row_start(rows, rows->count) - start;
    const size_t size = shoal_type_bytes(rows->type);
    for (int64_t row = 0; rows->starts && row < rows->count; row++)
        sum = scramble(sum + (uint64_t)(rows->starts[row] - start));
    if (count > 0 && rows->starts)
        sum = with_bytes(sum, rows->indices + start, count, sizeof *rows->indices);
    return count ? with_bytes(sum, (const char *)rows->values + (size_t)start * size, count, size)
                 : sum;
}

static uint64_t block_checksum(const shoal_table *table, int64_t first) {
    const shoal_rows rows = shoal_table_block(table, first);
    uint64_t sum = with_values((uint64_t)(table->rows.first + first), &rows);
    if (table->labels)
        sum = with_bytes(sum, table->labels + first, rows.count, sizeof *table->labels);
    if (table->numbers)
        sum = with_bytes(sum, table->numbers + first, rows.count, sizeof *table->numbers);
    if (table->weights)
        sum = with_bytes(sum, table->weights + first, rows.count, sizeof *table->weights);
    for (int64_t kept = 0; kept < table->kept_count; kept++)
        for (int64_t row = first; row < first + rows.count; row++)
            sum = with_text(sum, table->kept[kept].cells.text[row]);
    return sum;
}

uint64_t shoal_table_checksum(shoal_world *world, const shoal_table *table) {
    uint64_t sum = 0;
    for (int64_t first = 0; first < table->rows.local && !shoal_should_give_up(world);
         first += table->rows.block) {
        shoal_reach_row(world, first);
        sum += block_checksum(table, first);
    }
    SHOAL_ALLREDUCE(world, &sum, 1, SHOAL_ADD);
    for (int64_t column = 0; table->column && column < table->columns; column++)
        sum = with_column(sum, &table->column[column]);
    return with_column(sum + (uint64_t)table->columns, &table->target);
}
