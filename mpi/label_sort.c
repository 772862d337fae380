#include "mpi/label_sort.h"

#include <stdlib.h>
#include <string.h>

enum { FEW_LABELS = 24, DEEPEST_KEY = 64 };

typedef struct keyed {
    uint64_t key;
    const char *text;
} keyed;

/* The first eight bytes, most significant first, with zeros after the text's end. */
static uint64_t leading_bytes(const char *text) {
    uint64_t key = 0;
    for (int i = 0; i < 8; i++, text += *text != '\0')
        key = key << 8 | (uint8_t)*text;
    return key;
}

static void insert_by_key(keyed *items, int64_t count) {
    for (int64_t next = 1; next < count; next++) {
        const keyed item = items[next];
        int64_t at = next;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* Splits on the eight highest bits in which the keys differ, and then sorts each part. */
static void sort_by_key(keyed *items, keyed *spare, int64_t count) { // NOLINT(misc-no-recursion)
    if (count <= FEW_LABELS) {
        insert_by_key(items, count);
        return;
    }
    uint64_t differences = 0;
    for (int64_t i = 0; i < count; i++)
        differences |= items[i].key ^ items[0].key;
    if (!differences)
        return;
    const int shift = 56 - __builtin_clzll(differences | 0xFF);
    int64_t next[UINT8_MAX + 2] = {0};
    for (int64_t i = 0; i < count; i++)
        next[(uint8_t)(items[i].key >> shift) + 1]++;
    for (int part = 0; part < UINT8_MAX; part++)
        next[part + 1] += next[part];
    for (int64_t i = 0; i < count; i++)
        spare[next[(uint8_t)(items[i].key >> shift)]++] = items[i];
    memcpy(items, spare, (size_t)count * sizeof *items);
    for (int64_t part = 0, start = 0; start < count; start = next[part++])
        if (next[part] - start > 1)
            sort_by_key(items + start, spare, next[part] - start);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(((const keyed *)a)->text, ((const keyed *)b)->text);
}

/* The texts agree in their first `depth` bytes. */
static void sort_by_text(keyed *items, keyed *spare, int64_t count,
                         int depth) { // NOLINT(misc-no-recursion)
    if (depth == DEEPEST_KEY) {
        qsort(items, (size_t)count, sizeof *items, compare_texts);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        items[i].key = leading_bytes(items[i].text + depth);
    sort_by_key(items, spare, count);
    for (int64_t start = 0, end = 0; start < count; start = end) {
        while (end < count && items[end].key == items[start].key)
            end++;
        if (end - start > 1 && (uint8_t)items[start].key != 0)
            sort_by_text(items + start, spare, end - start, depth + 8);
    }
}

void shoal_sort_labels(shoal_world *world, const char **text, int64_t count,
                       shoal_label_kind kind) {
    SHOAL_SCRATCH(scratch, world);
    keyed *items = SHOAL_NEW(scratch, keyed, 2 * count);
    if (!items)
        return;
    for (int64_t i = 0; i < count; i++)
        items[i].text = text[i];
    if (kind == SHOAL_WHOLE_LABELS) {
        for (int64_t i = 0; i < count; i++)
            items[i].key = (uint64_t)strtoll(text[i], NULL, 10) ^ (uint64_t)1 << 63;
        sort_by_key(items, items + count, count);
    } else {
        sort_by_text(items, items + count, count, 0);
    }
    for (int64_t i = 0; i < count; i++)
        text[i] = items[i].text;
}
