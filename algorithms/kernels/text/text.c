#include "algorithms/kernels/text/text.h"

#include "algorithms/kernels/integers.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

/* Lines and cells are found with one bit for each byte of a stretch, after Langdale and Lemire. */
enum { STRETCH = 64, BLIND_CELLS = 8 };

/* Bit i is set where text[i] is `byte`, or with `or_below` any lower one too. */
KERNEL_INLINE uint64_t places_of(const char *text, char byte, bool or_below) {
#if defined(__AVX512BW__)
    const __m512i given = _mm512_loadu_si512(text);
    return or_below ? _mm512_cmple_epu8_mask(given, _mm512_set1_epi8(byte))
                    : _mm512_cmpeq_epi8_mask(given, _mm512_set1_epi8(byte));
#else
    uint64_t places = 0;
    UNROLLED
    for (int at = 0; at < STRETCH; at += SHOAL_VECTOR_BYTES) {
        bytes given;
        memcpy(&given, text + at, sizeof given);
        const signed_bytes found = or_below ? given <= (uint8_t)byte : given == (uint8_t)byte;
#if SHOAL_VECTOR_BYTES == 32
        places |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)found) << at;
#else
        for (int lane = 0; lane < DOUBLE_LANES; lane++) /* the product gathers the top bits */
            places |= (((words)found)[lane] & 0x8080808080808080) * 0x0002040810204081 >>
                      56 << (at + 8 * lane);
#endif
    }
    return places;
#endif
}

/* What one stretch hands to the next. Each is 0 or 1, and tells of the stretch's last byte. */
typedef struct carries {
    uint64_t border, in_quotes, closing_quote, carriage_return, blank_line;
} carries;

typedef struct stretch {
    uint64_t line_ends, borders; /* a border ends a cell */
    uint64_t irregular, doubled_quotes;
    uint64_t openings; /* a quote or a space that starts a cell */
    uint64_t unquoted_starts;
} stretch;

KERNEL_INLINE uint64_t following(uint64_t places, uint64_t *carry) {
    const uint64_t moved = places << 1 | *carry;
    *carry = places >> 63;
    return moved;
}

KERNEL_INLINE uint64_t after_odd_count(uint64_t places) {
    UNROLLED
    for (int distance = 1; distance < STRETCH; distance *= 2)
        places ^= places << distance;
    return places;
}

KERNEL_INLINE stretch scan_stretch(const shoal_lines *lines, uint32_t at, carries *last) {
    const char *text = lines->text + at;
    const uint64_t line_ends = places_of(text, lines->line_end, false);
    const uint64_t separators = places_of(text, lines->separator, false);
    const uint64_t quotes = places_of(text, '"', false);
    const uint64_t returns = places_of(text, '\r', false) & ~line_ends;
    stretch found = {.line_ends = line_ends, .borders = separators | line_ends};
    found.irregular = following(returns, &last->carriage_return) & ~line_ends;

    /* A bit that is added at a line's start ripples through filler, to the end if that is all. */
    const uint64_t filler = (separators | quotes | places_of(text, ' ', true)) & ~line_ends;
    uint64_t rippled;
    const bool runs_on =
        __builtin_add_overflow(filler, line_ends << 1 | last->blank_line, &rippled);
    last->blank_line = runs_on | line_ends >> 63;
    found.irregular |= rippled & line_ends;

    uint64_t quoted = 0; /* from an opening quote up to its partner */
    if (quotes | last->in_quotes | last->closing_quote) {
        quoted = after_odd_count(quotes) ^ -last->in_quotes;
        last->in_quotes = quoted >> 63;
        found.borders &= ~quoted;
        const uint64_t after_closing = following(quotes & ~quoted, &last->closing_quote);
        found.doubled_quotes = quotes & after_closing;
        found.irregular |= (line_ends & quoted) | (lines->may_have_quotes ? 0 : quotes) |
                           (after_closing & ~(found.borders | quotes | returns));
    }
    const uint64_t cell_starts = following(found.borders, &last->border);
    found.irregular |= quotes & quoted & ~(cell_starts | found.doubled_quotes);
    found.openings = cell_starts & (quotes | places_of(text, ' ', false));
    found.unquoted_starts = cell_starts & ~quotes;
    return found;
}

/* Positions are written BLIND_CELLS at a time, wanted or not, because a loop that ends at the
 * last one would be mispredicted in most stretches. */
KERNEL_INLINE void store_places(uint64_t places, uint32_t at, uint32_t *positions) {
#if defined(__AVX512BW__)
    quads offsets = (quads){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + at;
    UNROLLED
    for (int part = 0; part < STRETCH / 16; part++, places >>= 16, offsets += 16) {
        _mm512_storeu_si512(positions,
                            _mm512_maskz_compress_epi32((__mmask16)places, (__m512i)offsets));
        positions += __builtin_popcount((uint16_t)places);
    }
#else
    do {
        UNROLLED
        for (int i = 0; i < BLIND_CELLS; i++, places &= places - 1)
            *positions++ = at + (uint32_t)__builtin_ctzll(places | (uint64_t)1 << 63);
    } while (places);
#endif
}

typedef struct scan {
    shoal_lines_taken taken;
    bool has_openings, has_unquoted_cells;
    int64_t cells; /* of the lines taken, and perhaps of the next */
} scan;

/* With `ends`, it stores those, and stops when there are more than `room`. */
KERNEL_INLINE scan scan_lines(const shoal_lines lines, uint32_t *ends, int64_t room) {
    scan all = {.taken.end = lines.start};
    carries last = {.border = 1, .blank_line = 1};
    uint64_t stops = 0;
    for (uint32_t at = lines.start; at < lines.end && !stops && all.cells <= room; at += STRETCH) {
        stretch found = scan_stretch(&lines, at, &last);
        stops = found.irregular | (lines.end - at < STRETCH ? (uint64_t)1 << (lines.end - at) : 0);
        if (all.taken.count + __builtin_popcountll(found.line_ends) >= lines.most) {
            uint64_t last_wanted = found.line_ends;
            for (int64_t line = all.taken.count + 1; line < lines.most; line++)
                last_wanted &= last_wanted - 1;
            stops |= last_wanted << 1;
            room = last_wanted >> 63 ? -1 : room;
        }
        const uint64_t wanted = (stops - 1) & ~stops;
        found.line_ends &= wanted;
        all.taken.count += __builtin_popcountll(found.line_ends);
        const uint32_t end = at + STRETCH - (uint32_t)__builtin_clzll(found.line_ends | 1);
        all.taken.end = found.line_ends ? end : all.taken.end;
        if (ends) {
            all.taken.may_have_doubled_quotes |= found.doubled_quotes != 0;
            all.has_openings |= found.openings != 0;
            all.has_unquoted_cells |= (found.unquoted_starts & wanted) != 0;
            store_places(found.borders & wanted, at, ends + all.cells);
            all.cells += __builtin_popcountll(found.borders & wanted);
        }
    }
    return all;
}

static shoal_lines_taken pass_lines(const shoal_lines *lines) {
    return scan_lines(*lines, NULL, 0).taken;
}

static shoal_lines_taken cut_lines(const shoal_lines *lines, int64_t width,
                                   uint32_t *restrict starts, uint32_t *restrict ends) {
    const char *text = lines->text;
    const shoal_lines_taken none = {.end = lines->start};
    const scan all = scan_lines(*lines, ends, lines->most * width);
    const int64_t cells = all.taken.count * width;
    if (cells == 0 || cells > all.cells)
        return none;
    starts[0] = lines->start;
    for (int64_t cell = 1; cell < cells; cell++)
        starts[cell] = ends[cell - 1] + 1;
    for (int64_t cell = width - 1; cell < cells; cell += width) {
        if (text[ends[cell]] != lines->line_end)
            return none;
        ends[cell] -= text[ends[cell] - 1] == '\r'; /* a regular line is not empty */
    }
    if (!all.has_unquoted_cells) { /* as many programs save them; no text need be read */
        for (int64_t cell = 0; cell < cells; cell++) {
            starts[cell]++;
            ends[cell]--;
        }
        return all.taken;
    }
    for (int64_t cell = 0; all.has_openings && cell < cells; cell++) {
        const char first = text[starts[cell]];
        starts[cell] += (first == '"') | (first == ' ');
        ends[cell] -= first == '"';
    }
    return all.taken;
}

KERNEL_INLINE uint64_t first_places(int64_t count) {
    return count < STRETCH ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

static bool fold_ascii(const char *text, int64_t length, char *folded) {
    uint64_t beyond_ascii = 0;
    for (int64_t at = 0; at < length; at += STRETCH) {
        beyond_ascii |= ~places_of(text + at, 0x7F, true) & first_places(length - at);
        UNROLLED
        for (int part = 0; part < STRETCH; part += SHOAL_VECTOR_BYTES) {
            bytes given;
            memcpy(&given, text + at + part, sizeof given);
            const bytes lower = given | 0x20;
            const bytes made = (lower & (bytes)(lower - 'a' < 26)) |
                               (given & (bytes)((given - '0' < 10) | (given == '_')));
            memcpy(folded + at + part, &made, sizeof made);
        }
    }
    return !beyond_ascii;
}

static int64_t find_runs(const char *text, int64_t length, uint32_t *edges) {
    int64_t count = 0;
    uint64_t carry = 0;
    for (int64_t at = 0; at <= length; at += STRETCH) {
        const uint64_t inside = ~places_of(text + at, 0, false) & first_places(length - at);
        const uint64_t changes = inside ^ following(inside, &carry);
        store_places(changes, (uint32_t)at, edges + count);
        count += __builtin_popcountll(changes);
    }
    return count / 2;
}

/* A number's place is how many are smaller. That is more work than a sort, but has no branch. */
static void sort_few(const int32_t *given, int64_t count, int32_t *sorted) {
    for (int64_t first = 0; first < count; first += FLOAT_LANES) {
        const ints own = load_ints(given + first);
        ints places = {0};
        for (int64_t i = 0; i < count; i++)
            places -= given[i] < own;
        for (int64_t lane = 0; lane < FLOAT_LANES && first + lane < count; lane++)
            sorted[places[lane]] = given[first + lane];
    }
}

SHOAL_DEFINE_KERNELS(text) = {.pass_lines = pass_lines,
                              .cut_lines = cut_lines,
                              .fold_ascii = fold_ascii,
                              .find_runs = find_runs,
                              .sort_few = sort_few};
