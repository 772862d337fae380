/* Composed and decomposed text are the same. The pairs are from Unicode's character tables. */
#include "tests/support/hdf5_files.h"
#include "tests/support/text_tables.h"

#define NFC "caf\u00E9"
#define NFD "cafe\u0301" /* sorts before "caff", and NFC after it */

static void categories_classes_and_ids_are_composed(void **state) {
    (void)state;
    CHECK_TEXT(
        read_as(NFD ",y\n" NFD "," NFC "\n" NFC "," NFD "\ncaff,\u212B\n", WITH(.target = "y")),
        NFC " |<" NFC "> =<" NFC ">|<" NFC "> =<" NFC ">|<caff> =<\u00C5>");
    CHECK_TEXT(read_as(NFD ",\u1112\u1161\u11AB,1\n" NFC ",\uD55C,2\n", WITH(.is_ratings = true)),
               "user item |<" NFC "> <\uD55C> =1|<" NFC "> <\uD55C> =2");
    CHECK_TEXT(read_as("a,b\n" NFD ",1\n2," NFC "\n", WITH(.missing = LIST(NFC))),
               "a b |_ 1 |2 _ ");
    CHECK_TEXT(read_as("a,n\n" NFD ",1\n" NFC ",2\n", WITH(.keep = LIST("a"))),
               "n |1 [" NFD "] |2 [" NFC "] ");
}

static void words_are_composed(void **state) {
    (void)state;
    CHECK_TEXT(read_as(NFD "\n" NFC "s, " NFD "s E\u0301TE\u0301 a\u0300 \u1112\u1161\u11AB\n",
                       WITH(.text = LIST(NFC))),
               NFC ":" NFC "s " NFC ":\u00E9t\u00E9 |2 1 ");
    /* Japanese, Sinhala and Hindi */
    CHECK_TEXT(read_as("t\n\u304B\u3099\u304B \u0D9A\u0DD9\u0DCA \u0928\u093C\u0915\n",
                       WITH(.text = LIST("t"))),
               "t:\u0929\u0915 t:\u0D9A\u0DDA t:\u304C\u304B |1 1 1 ");
    const shoal_table known =
        opened(test_file("known.csv", "t\n" NFC " \u8C48\u8C48\n"), WITH(.text = LIST("t")));
    CHECK_TEXT(read_as("t\n" NFD " \uF900\u8C48 \u8C48\u8C48\n", WITH(.trained_on = &known)),
               "t:" NFC " t:\u8C48\u8C48 |1 2 ");
}

static void names_match_in_either_spelling(void **state) {
    (void)state;
    CHECK_TEXT(read_as(NFD ",CAFE\u0301\n1,2\n", WITH(.target = NFC)), "CAF\u00C9 |2 =1");
    CHECK_TEXT(read_as("CAF\u00C9,n\n1,2\n", WITH(.drop = LIST(NFD))), "n |2 ");
    CHECK_FAILS(attempt("cafe,n\n1,2\n", WITH(.target = NFD)), "no column");
    CHECK_FAILS(attempt(NFC "," NFD "\n1,2\n", PLAIN), "two columns named");
    CHECK_FAILS(attempt(NFC "," NFD "\n1,2\n", WITH(.target = NFC)), "two columns named");
    const shoal_table known = opened(test_file("known.csv", NFC ",n\na,1\n"), PLAIN);
    CHECK_TEXT(read_as("n," NFD "\n2,7\n", WITH(.trained_on = &known)), "n " NFC " |2 <7> ");
}

static void store_texts(const char *file, const char *path, shoal_list texts) {
    test_store(file, (test_stored_array){path,
                                         1,
                                         {(hsize_t)texts.count},
                                         texts.items,
                                         .in_memory = test_text_type(H5T_VARIABLE)});
}

static void hdf5_is_composed_too(void **state) {
    (void)state;
    const char *path = test_path("foreign.h5");
    test_store(path, (test_stored_array){"/X", 2, {3, 2}, .values = (double[]){0, 7, 1, 8, 2, 9}});
    store_texts(path, "/columns", LIST(NFD, "n"));
    store_texts(path, "/categories/1", LIST(NFD, "caff", NFC));
    store_texts(path, "/y", LIST(NFC, NFD, "caff"));
    CHECK_TEXT(table_as_text(opened(path, PLAIN)),
               NFC " n |<" NFC "> 7 =<" NFC ">|<caff> 8 =<" NFC ">|<" NFC "> 9 =<caff>");
    CHECK_TEXT(table_as_text(opened(path, WITH(.target = NFC))),
               "n |7 =<" NFC ">|8 =<caff>|9 =<" NFC ">");
    CHECK_TEXT(table_as_text(opened(path, WITH(.keep = LIST(NFC, "y")))),
               "n |7 [" NFD "] [" NFC "] =<" NFC ">|8 [caff] [" NFD "] =<" NFC ">|9 [" NFC
               "] [caff] =<caff>");
}

int main(void) {
    return RUN_TESTS(TEST(categories_classes_and_ids_are_composed), TEST(words_are_composed),
                     TEST(names_match_in_either_spelling), TEST(hdf5_is_composed_too));
}
