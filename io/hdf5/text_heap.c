#include "io/hdf5/text_heap.h"

#include <stdint.h>
#include <string.h>
#include <unistd.h>

/* A heap and each of its objects start with 16 bytes, whose second half is a size. */
enum { SEARCHED_BYTES = 1 << 16, ALIGNMENT = 64, HEADER = 16, LEAST_HEAP = 4096 };

static uint64_t size_in(const char *header) {
    uint64_t size = 0;
    memcpy(&size, header + HEADER / 2, sizeof size);
    return size;
}

/* Object number 0 is the free space, whose size counts its header. */
static bool is_sound(const char *heap, uint64_t size) {
    for (uint64_t at = HEADER; at + HEADER <= size;) {
        uint16_t number = 0;
        memcpy(&number, heap + at, sizeof number);
        if (number == 0)
            return size_in(heap + at) == size - at;
        if (size_in(heap + at) > size - at - HEADER)
            return false;
        at += HEADER + (size_in(heap + at) + 7) / 8 * 8;
    }
    return size >= LEAST_HEAP;
}

bool shoal_are_text_heaps_sound(int file) {
    char bytes[SEARCHED_BYTES];
    const ssize_t count = pread(file, bytes, sizeof bytes, 0);
    for (ssize_t at = 0; at + HEADER <= count; at += ALIGNMENT) {
        const uint64_t size = size_in(bytes + at);
        if (memcmp(bytes + at, "GCOL\1\0\0", HEADER / 2) != 0)
            continue;
        const bool is_in_view = size <= (uint64_t)(count - at);
        if (is_in_view ? !is_sound(bytes + at, size) : count < SEARCHED_BYTES)
            return false;
    }
    return true;
}
