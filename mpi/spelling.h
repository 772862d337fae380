/* Numbers as text. Each call is local, may use all SHOAL_NUMBER_BYTES, and gives the place of the
 * zero byte that ends the text. */
#pragma once

#include <stdint.h>

enum { SHOAL_NUMBER_BYTES = 32 };

char *shoal_spell_integer(int64_t value, char text[SHOAL_NUMBER_BYTES]);

/* The fewest digits that read back as `value`, laid out as by %g. Whole numbers that fit int64 are
 * written as integers. */
char *shoal_spell_number(double value, char text[SHOAL_NUMBER_BYTES]);
