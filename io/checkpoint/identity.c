#include "io/checkpoint/identity.h"

#include "io/checkpoint/checksum.h"
#include "mpi/isa.h"

#include <string.h>

void shoal_identify_option(shoal_arena *arena, const shoal_option *option, const void *settings,
                           shoal_identity *identity) {
    char name[SHOAL_OPTION_NAME_BYTES];
    const char *value = shoal_option_text(arena, option, settings);
    shoal_option_name(option, name);
    shoal_append(arena, &identity->settings,
                 value ? shoal_format(arena, "--%s %s", name, value)
                       : shoal_format(arena, "no --%s", name));
}

static void add_table(shoal_arena *arena, const char *name, const shoal_table *table,
                      shoal_list *lines) {
    if (table)
        shoal_append(arena, lines,
                     shoal_format(arena, "%s of %" PRId64 " rows with checksum %016" PRIx64, name,
                                  table->rows.global, shoal_table_checksum(arena->world, table)));
}

shoal_status shoal_spell_identity(shoal_arena *arena, const shoal_identity *identity,
                                  const char **lines) {
    shoal_list all = {0};
    shoal_append(arena, &all, "version " SHOAL_VERSION);
    shoal_append(arena, &all,
                 shoal_format(arena, "%s kernels", shoal_isa_name(shoal_isa_in_use())));
    for (int64_t i = 0; i < identity->settings.count; i++)
        shoal_append(arena, &all, identity->settings.items[i]);
    add_table(arena, "data", identity->data, &all);
    add_table(arena, "validation data", identity->validation, &all);
    add_table(arena, "a start", identity->given_rows, &all);
    const char *joined = shoal_join(arena, &all, "\n");
    TRY(shoal_agree(arena->world));
    *lines = joined;
    return SHOAL_OK;
}

const char *shoal_identity_difference(shoal_arena *arena, const char *earlier,
                                      const char *present) {
    size_t line = 0, at = 0;
    for (; earlier[at] && earlier[at] == present[at]; at++)
        line = earlier[at] == '\n' ? at + 1 : line;
    if (earlier[at] == present[at])
        return NULL;
    return shoal_format(arena, "it was made with %.*s, and this run has %.*s",
                        (int)strcspn(earlier + line, "\n"), earlier + line,
                        (int)strcspn(present + line, "\n"), present + line);
}
