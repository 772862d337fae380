#include "io/text/delimited.h"
#include "tests/support/bytes.h"
#include "tests/support/text_tables.h"

#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* `odd` is line 302, beyond the sample, and comes again later. */
static const char *long_file_with(const char *odd) {
    const char *rows = repeated("1,2\n", 300);
    return shoal_format(test_arena, "a,b\n%s%s\n%s%s\n", rows, odd, rows, odd);
}

static void every_dialect_gives_the_clean_table(void **state) {
    static const char *const files[] = {
        "x,kind,y\n1.5,a b,yes\n,c,no\n-2,,yes\n",
        "x,kind,y\n1.5,a b,yes\nNA,c,no\n-2,?,yes",
        "\xEF\xBB\xBFx,kind,y\r\n1.5,a b,yes\r\n#N/A,c,no\r\n-2,null,yes\r\n",
        "x,kind,y\r1.5,a b,yes\r,c,no\r-2,,yes\r",
        "x\tkind\ty\n1.5\ta b\tyes\n\tc\tno\n-2\t\tyes\n",
        "x;kind;y\n1,5;a b;yes\nNaN;c;no\n-2;N/A;yes\n",
        "x::kind::y\n1.5::a b::yes\n::c::no\n-2::::yes\n",
        "x|kind|y\n15e-1|a b|yes\n|c|no\n-2.|  |yes\n",
        "x, kind, Y \n+1.5, a b, yes\n , c , no\n -2, , yes\n",
        "\"x\",\"kind\",\"y\"\n\"1.5\", \"a b\",\"yes\"\r\n\"\",\"c\",\"no\"\n\"-2\",\"\",\"yes\"",
        "Survey, 2024\n\nx,kind,y\n1.5,a b,yes\n,c,no\n-2,,yes\n",
        "Survey,,\n,,\nx,kind,y\n1.5,a b,yes\n,c,no\n-2,,yes\n",
        "sep=;\nx;kind;y\n1.5;a b;yes\n;c;no\n-2;;yes\n",
        "\n\nx,kind,y\n\n1.5,a b,yes\n,,\n \n,c,no\n\"\",\"\",\"\"\n-2,,yes\n\n,,\n",
        ",x,kind,y\n0,1.5,a b,yes\n1,,c,no\n2,-2,,yes\n",
        "\"x\"\t\"kind\"\t\"y\"\n\"p\"\t1.5\ta b\tyes\n\"q\"\tNA\tc\tno\n\"r\"\t-2\tNA\tyes\n",
        "x,kind,y,\n1.5,a b,yes,\n,c,no,\n-2,,yes,\n",
        "x,kind,y\n1.5,a b,yes,\n,c,no,\n-2,,yes,\n",
    };
    (void)state;
    for (int64_t i = 0; i < SHOAL_COUNT(files); i++)
        CHECK_TEXT(read_as(files[i], WITH(.target = "y")),
                   "x kind |1.5 <a b> =<yes>|_ <c> =<no>|-2 _ =<yes>");
}

static void a_header_is_told_from_data(void **state) {
    (void)state;
    CHECK_TEXT(read_as("39, State, a\n50, Self, b\n", WITH(.target = "3")),
               "1 2 |39 <State> =<a>|50 <Self> =<b>");
    CHECK_TEXT(read_as("ham\thi\nspam\twin\nham\tok\n", WITH(.target = "1")),
               "2 |<hi> =<ham>|<win> =<spam>|<ok> =<ham>");
    CHECK_TEXT(read_as("town,2023\nOslo,5\n", WITH(.header = SHOAL_HAS_HEADER)),
               "town 2023 |<Oslo> 5 ");
    CHECK_TEXT(read_as("a,b\nc,d\n", PLAIN), "a b |<c> <d> ");
    CHECK_TEXT(read_as("a,b\nc,d\n", WITH(.header = SHOAL_NO_HEADER)), "1 2 |<a> <b> |<c> <d> ");
    CHECK_TEXT(read_as(",0,1\n0,7,8\n", PLAIN), "0 1 |7 8 ");
    CHECK_TEXT(read_as(",Unnamed: 0.1,Unnamed: 0,a\n0,0,0,7\n", PLAIN), "a |7 ");
    CHECK_TEXT(read_as("0,1,2\n0.5,1.0,2.5\n", PLAIN), "0 1 2 |0.5 1 2.5 ");
    CHECK_TEXT(read_as("0,1,2\n3,4,5.5\n", PLAIN), "1 2 3 |0 1 2 |3 4 5.5 ");
    CHECK_TEXT(read_as("town,2023\nOslo,5\n", WITH(.target = "2023")), "town |<Oslo> =5");
    CHECK_TEXT(read_as("  1  2.5\n 30 \t4 \n", PLAIN), "1 2 |1 2.5 |30 4 ");
    CHECK_TEXT(read_as("x\n1\n2\n", PLAIN), "x |1 |2 ");
}

static void amounts_above_bare_numbers_need_a_word_on_the_header(void **state) {
    const char *bands = "$5,$10\n1,2\n3,4\n";
    (void)state;
    CHECK_FAILS(attempt(bands, PLAIN), "give --header yes");
    CHECK_FAILS(attempt("town,(1),(2)\nOslo,1,2\n", PLAIN), "give --header yes");
    CHECK_TEXT(read_as(bands, WITH(.header = SHOAL_HAS_HEADER)), "$5 $10 |1 2 |3 4 ");
    CHECK_TEXT(read_as(bands, WITH(.header = SHOAL_NO_HEADER)), "1 2 |5 10 |1 2 |3 4 ");
    CHECK_TEXT(read_as(bands, WITH(.target = "$10")), "$5 |1 =2|3 =4");
    const shoal_table known = opened(test_file("bands.csv", bands), WITH(.target = "$10"));
    CHECK_TEXT(read_as("$5\n7\n", WITH(.trained_on = &known)), "$5 |7 ");
    CHECK_TEXT(read_as("$5,7\n1,2\n", PLAIN), "1 2 |5 7 |1 2 ");
    CHECK_TEXT(read_as("$5,a\n1,a\n", PLAIN), "1 2 |5 <a> |1 <a> ");
}

static void a_lone_column_keeps_its_decimal_commas(void **state) {
    (void)state;
    CHECK_TEXT(read_as("price\n5,20 €\n1.006,10 €\n", PLAIN), "price |5.2 |1006.1 ");
    CHECK_TEXT(read_as("share\n12,5%\n", PLAIN), "share |0.125 ");
    CHECK_TEXT(read_as("x\n7\nNA\n8\n-5,25\n", PLAIN), "x |7 |_ |8 |-5.25 ");
    CHECK_TEXT(read_as("x\n\"1,234\"\n7\n", PLAIN), "x |1234 |7 ");
    CHECK_FAILS(attempt("x\n1,234\n7\n", PLAIN), "give --separator");
    CHECK_FAILS(attempt("x\n5,2\n6,1\n", PLAIN), "give --separator");
    CHECK_TEXT(read_as("x\n5,2\n6,1\n", WITH(.separator = ";")), "x |5.2 |6.1 ");
    CHECK_TEXT(read_as("x\n5,2\n6,1\n", WITH(.separator = ",")), "1 2 |5 2 |6 1 ");
    CHECK_TEXT(read_as("# edges\n5,2\n6,1\n", PLAIN), "1 2 |5 2 |6 1 ");
    CHECK_TEXT(read_as("Survey\n5.5,2\n6,1\n", PLAIN), "1 2 |5.5 2 |6 1 ");
}

static void quotes_hold_anything_and_strays_are_text(void **state) {
    (void)state;
    CHECK_TEXT(read_as("a,b\n1,\"ha \n\"\"ha\"\", \nha\"\n3,5\" pipe\n4,\"so\" far\n", PLAIN),
               "a b |1 <ha \n\"ha\", \nha> |3 <5\" pipe> |4 <\"so\" far> ");
    CHECK_TEXT(read_as("n\tt\n1\t\"open\n2\tsay \"hi\" now\n3\tend\"\n", PLAIN),
               "n t |1 <\"open> |2 <say \"hi\" now> |3 <end\"> ");
    CHECK_FAILS(attempt(long_file_with("1,\"open"), PLAIN), "line 302: a quote opens");
}

static void ratings_keep_their_ids(void **state) {
    (void)state;
    CHECK_TEXT(read_as("1::007::0::99\n9007199254740993::7::2.5::98\nNA::7::1::97\n",
                       WITH(.is_ratings = true)),
               "user item |<1> <007> =0|<9007199254740993> <7> =2.5|<NA> <7> =1");
    CHECK_TEXT(read_as("userId,movieId,stars\n1,2,3\n", WITH(.is_ratings = true)),
               "userId movieId |<1> <2> =3");
    CHECK_TEXT(
        read_as("r,film,who\n1,2,3\n", WITH(.is_ratings = true, .user = "who", .item = "film")),
        "who film |<3> <2> =1");
    CHECK_TEXT(read_as("time,rating,Movie_ID,userId\n9,3,2,1\n", WITH(.is_ratings = true)),
               "userId Movie_ID |<1> <2> =3");
    CHECK_TEXT(read_as("0,4194303,1\n00,4194304,2\n10,1:,3\n0,4194303,4\n",
                       WITH(.is_ratings = true, .separator = ",")),
               "user item |<0> <4194303> =1|<00> <4194304> =2|<10> <1:> =3|<0> <4194303> =4");
    CHECK_TEXT(read_as("ann,up,4\n", WITH(.is_ratings = true)), "user item |<ann> <up> =4");
    CHECK_TEXT(read_as("1,2\n", WITH(.is_ratings = true)), "user item |<1> <2> ");
    CHECK_FAILS(attempt("1,2,3\n1,,3\n", WITH(.is_ratings = true)), "line 2, column 'item'");
    CHECK_FAILS(attempt("1\n2\n", WITH(.is_ratings = true)), "user, item and rating");
}

static void a_matrix_is_ratings_by_position(void **state) {
    static const char *const files[] = {
        ",,\n0,,1.5\n,,\n\n,,-2\n", "a,a,c\n,,\n0,NA,1.5\n,,\n,,-2\n,,\n",
        "Films;;\n;;\na;b;c\n;;\n0;;1,5\n;;\n;;-2", ",a,b,c\n0,,,\n1,0,,1.5\n2,,,\n3,,,-2\n",
        "userId,7,8,9\n5,,,\n6,0,,1.5\n7,,,\n8,,,-2\n"};
    const shoal_input_request request = {.is_ratings = true, .matrix = true};
    (void)state;
    for (int64_t i = 0; i < SHOAL_COUNT(files); i++)
        CHECK_TEXT(read_as(files[i], &request), "user item |<2> <1> =0|<2> <3> =1.5|<4> <3> =-2");
    CHECK(test_was_warned("'userId' is left out"));
    CHECK_TEXT(read_as(shoal_format(test_arena, "1,\n%s,2\n", repeated(",\n", 998)), &request),
               "user item |<1> <1> =1|<1000> <2> =2");
    CHECK_FAILS(attempt("a,b\n1,good\n", &request), "line 2, column 'b': 'good' is not a number");
    CHECK_FAILS(attempt("a,b\nNA,\n", &request), "has no ratings");
    CHECK_FAILS(attempt("1,2\n", WITH(.matrix = true)), "--matrix is for ratings");
}

static void row_ids_are_pointed_out(void **state) {
    (void)state;
    const char *text = "serial,code,orderId,shuffled,paid,age,y\n";
    for (int row = 0; row < 101; row++)
        text = shoal_format(test_arena, "%s%d,c%d,%d,%d,%d,%d,%d\n", text, 500 + row, row, 7 * row,
                            row * 37 % 101, 9 * row, row % 60, row);
    CHECK_OK(attempt(text, WITH(.target = "y")));
    CHECK(test_was_warned("'serial' looks like a row id") && test_was_warned("'code'"));
    CHECK(test_was_warned("'orderId'") && test_was_warned("'shuffled'"));
    CHECK(!test_was_warned("'paid'") && !test_was_warned("'age'") && !test_was_warned("'y'"));

    const char *years = "year,y\n", *curve = "x,y\n";
    for (int row = 0; row < 101; row++)
        years = shoal_format(test_arena, "%s%d,%d\n", years, 1900 + row, row);
    for (int row = 0; row < 21; row++)
        curve = shoal_format(test_arena, "%s%d,%d\n", curve, row, row * row);
    CHECK_OK(attempt(years, WITH(.target = "y")));
    CHECK(!test_was_warned("'year'"));
    CHECK_OK(attempt(curve, WITH(.target = "y")));
    CHECK(!test_was_warned("'x'"));
}

static void untidy_categories_are_pointed_out(void **state) {
    (void)state;
    CHECK_OK(attempt("sex,grade,kind,n,y\nmale,a,cat,1,>50K\nMale,A,cats,2,>50K.\nTotal,b,c,3,x\n",
                     WITH(.target = "y")));
    CHECK(test_was_warned("'Total', which is read as data") &&
          test_was_warned("'>50K' and '>50K.'"));
    CHECK(!test_was_warned("'grade'") && !test_was_warned("'kind'"));
    CHECK_OK(attempt("sex,n\nmale,1\nMale,2\n", PLAIN));
    CHECK(test_was_warned("'Male' and 'male'"));
    CHECK_OK(attempt("a,b\nmale,été\nｍａｌｅ,Été\n", PLAIN));
    CHECK(test_was_warned("'male' and 'ｍａｌｅ'") && test_was_warned("'Été' and 'été'"));
}

static void options_and_training_fix_the_kinds(void **state) {
    (void)state;
    CHECK_TEXT(
        read_as("id,zip,n\nx,007,-999.0\ny,7,-\n",
                WITH(.drop = LIST("ID"), .categorical = LIST("zip"), .missing = LIST("-999", "-"))),
        "zip n |<007> _ |<7> _ ");
    CHECK_TEXT(read_as("a,b\n1,caf\xE9\n", WITH(.encoding = "latin1")), "a b |1 <caf\xC3\xA9> ");
    CHECK_TEXT(read_as("a,b;c\n1,2;3\n", WITH(.separator = ",")), "a b;c |1 <2;3> ");

    shoal_table known;
    CHECK_OK(shoal_read_delimited(test_arena, test_file("known.csv", "n,c,y\n1,a,p\n2,b,q\n"),
                                  WITH(.target = "y"), &known));
    shoal_input_request later = {.target = "y", .may_lack_target = true, .trained_on = &known};
    CHECK_TEXT(read_as("C,extra,n,y\n07,inf,3,1\n", &later), "C extra n |<07> _ 3 =<1>");
    CHECK_TEXT(read_as("3,4\n", &later), "1 2 |3 <4> ");
    CHECK_FAILS(attempt("n,c\nthree,a\n", &later), "line 2, column 'n': 'three' is not a number");
    later.ignores_target = true;
    CHECK_TEXT(read_as("n,c,y\n1,a,p\n", &later), "n c |1 <a> ");
}

static void the_whole_file_decides_kinds_and_precision(void **state) {
    (void)state;
    shoal_table table;
    const char *mixed =
        shoal_format(test_arena, "a,b,\n%s%s", repeated("1,2,\n", 380), repeated("1,x,3\n", 20));
    CHECK_OK(shoal_read_delimited(test_arena, test_file("t.csv", mixed), PLAIN, &table));
    CHECK_EQUAL(table.columns, 3);
    CHECK_EQUAL(table.column[1].categories.count, 2);
    CHECK_EQUAL(table.type, SHOAL_FLOAT32);
    CHECK(strstr(read_as(long_file_with("1800000001,0.1"), PLAIN), "|1 2 |1800000001 0.1 |1 2 "));
}

/* The expected values are from `date -u +%s`. */
static void dates_and_times_become_seconds(void **state) {
    static const char *const last_of_january[] = {"2024-01-31",
                                                  "2024/1/31",
                                                  "31/01/2024",
                                                  "1/31/24",
                                                  "31.01.2024",
                                                  "31 Jan 2024",
                                                  "31-jan-24",
                                                  "\"January 31, 2024\"",
                                                  "2024-01-31T00:00:00Z",
                                                  "2024-01-31 05:30+05:30",
                                                  "2024-01-30 19:00:00.000 -0500",
                                                  "1/31/2024 12:00 AM"};
    (void)state;
    for (int64_t i = 0; i < SHOAL_COUNT(last_of_january); i++)
        CHECK_TEXT(read_as(shoal_format(test_arena, "n,t\n1,%s\n", last_of_january[i]), PLAIN),
                   "n t |1 1706659200 ");
    CHECK_TEXT(read_as("t\n1969-12-31 23:59:59.5\n2000-02-29\n1:30 pm\n", PLAIN),
               "t |-0.5 |951782400 |48600 ");
    CHECK_TEXT(read_as("t\n2023-02-29\n1.2.3\nMay\n", PLAIN), "t |<2023-02-29> |<1.2.3> |<May> ");

    const char *unclear = shoal_format(test_arena, "t\n%s", repeated("1/2/1970\n", 300));
    CHECK_FAILS(attempt(unclear, PLAIN), "line 2, column 't': '1/2/1970' could have the day");
    CHECK(strstr(read_as(unclear, WITH(.dates = SHOAL_DAY_FIRST)), "t |2678400 |"));
    CHECK(strstr(read_as(shoal_format(test_arena, "%s1/13/1970", unclear), PLAIN), "t |86400 |"));
    CHECK_FAILS(attempt(shoal_format(test_arena, "%s13/1/1970\n1/13/1970", unclear), PLAIN),
                "line 303");
}

static void typeset_numbers_are_read_or_pointed_out(void **state) {
    (void)state;
    CHECK_TEXT(read_as("a,b\n\"1,234.5\",\u22122\n\"-12,000,000\",3\n", PLAIN),
               "a b |1234.5 -2 |-12000000 3 ");
    CHECK_TEXT(read_as("a;b\n1.234,5;1\u00A0000\n12.000;0,5\n", PLAIN),
               "a b |1234.5 1000 |12000 0.5 ");
    CHECK(!test_was_warned("plain numbers"));
    CHECK_TEXT(read_as("a\tb\n1,234\t5 kg\n", PLAIN), "a b |<1,234> <5 kg> ");
    CHECK(test_was_warned("'1,234'") && test_was_warned("'5 kg'"));
    CHECK_TEXT(read_as("a;b\n1.200;5\n", PLAIN), "a b |1.2 5 ");
    CHECK(test_was_warned("if it marks thousands"));
}

static void amounts_in_one_unit_are_numbers(void **state) {
    static const char *const cases[][2] = {
        {"n,a\n1,$5\n2,\"$1,234.50\"\n3,-$5\n4,$-.5\n5,7\n", "|1 5 |2 1234.5 |3 -5 |4 -0.5 |5 7 "},
        {"n,a\n1,($5.00)\n2, $(2.50)\n3, $-   \n4,NA\n", "|1 -5 |2 -2.5 |3 0 |4 _ "},
        {"n,a\n1,\"(1,234.50)\"\n2,3.00 \n", "|1 -1234.5 |2 3 "},
        {"n,a\n1,2.50-\n2,3\n", "|1 -2.5 |2 3 "},
        {"n;a\n1;5,20 €\n2;-1.234\u00A0€\n3; -   € \n", "|1 5.2 |2 -1234 |3 0 "},
        {"n;a\n1;1.234,50 €\n", "|1 1234.5 "},
        {"n,a\n1,\"1 234,50 zł\"\n", "|1 1234.5 "},
        {"n\ta\n1\t£1,234.50\n2\t£3\n", "|1 1234.5 |2 3 "},
        {"n;a\n1;1.200 €\n2;950 €\n", "|1 1200 |2 950 "},
        {"n;a\n1;1.200 kr.\n2;950 kr.\n", "|1 1200 |2 950 "},
        {"n;a\n1;kr. 1.200\n2;kr. 950\n", "|1 1200 |2 950 "},
        {"n;a\n1;CHF 1'234.50\n", "|1 1234.5 "},
        {"n,a\n1,\"₹1,23,456\"\n", "|1 123456 "},
        {"n,a\n1,12.5%\n2,-1.1 %\n3,+100%\n", "|1 0.125 |2 -0.011 |3 1 "}};
    (void)state;
    for (int64_t i = 0; i < SHOAL_COUNT(cases); i++)
        CHECK_TEXT(read_as(cases[i][0], PLAIN), shoal_format(test_arena, "n a %s", cases[i][1]));
    CHECK_TEXT(read_as("n,25%,50%\nx,1,2\ny,3,4\n", PLAIN), "n 25% 50% |<x> 1 2 |<y> 3 4 ");
    CHECK_TEXT(read_as("25%,a\n50%,b\n", PLAIN), "1 2 |0.25 <a> |0.5 <b> ");
    CHECK_TEXT(read_as("$5,a\n$6,b\n", PLAIN), "1 2 |5 <a> |6 <b> ");
    CHECK_TEXT(read_as("a,b,c\n$5,$6,$7\n",
                       WITH(.categorical = LIST("a"), .keep = LIST("b"), .target = "c")),
               "a |<$5> [$6] =7");
    const shoal_table known = opened(test_file("known.csv", "a,y\n1,2.5\n"), WITH(.target = "y"));
    const shoal_input_request later = {.target = "y", .trained_on = &known};
    CHECK_TEXT(read_as("a,y\n5%,$1.50\n", &later), "a |0.05 =1.5");
    CHECK_TEXT(read_as("a,y\n(2.5),1.5\n", &later), "a |-2.5 =1.5");
    const char *ledger = shoal_format(test_arena, "a\n%s3\n", repeated("(2.5)\n", 300));
    CHECK(strstr(read_as(ledger, PLAIN), "|-2.5 |3 "));
    CHECK_FAILS(attempt("a,y\n$5,1\n€5,1\n", &later),
                "'$5' is not a number, or not in the same unit");
}

static void doubtful_marks_in_amounts_are_pointed_out(void **state) {
    (void)state;
    CHECK_TEXT(read_as("a,b\n\"$1,200\",£1.459\n$5,£1.50\n", PLAIN), "a b |1200 1.459 |5 1.5 ");
    CHECK_TEXT(read_as("a;b\n1.200 €;5\n", PLAIN), "a b |1200 5 ");
    CHECK(!test_was_warned("thousands"));
    CHECK_TEXT(read_as("a,b\n1.200 €,1.5\n950 €,2\n", PLAIN), "a b |1.2 1.5 |950 2 ");
    CHECK(test_was_warned("amounts such as 1.200, whose point is taken as a decimal"));
    CHECK_TEXT(read_as("a;b\n$1,200;1\n$950;2\n", PLAIN), "a b |1.2 1 |950 2 ");
    CHECK(test_was_warned("amounts such as 1,200, whose comma is taken as a decimal"));
    CHECK_TEXT(read_as("a;b\n1.459 €;52.520\n", PLAIN), "a b |1459 52520 ");
    CHECK(test_was_warned("taken to mark thousands"));
}

static void unclear_amounts_are_words(void **state) {
    static const char *const pairs[][2] = {{"$5", "€5"},     {"5%", "$5"},   {"5%", "5"},
                                           {"(1)", "(2)"},   {"$", "$$"},    {"$5-$9", "$9+"},
                                           {"EUR1", "EUR2"}, {"$5k", "$6k"}, {"--$5", "($5"},
                                           {"2", "2-"},      {"$5", "free"}};
    (void)state;
    for (int64_t i = 0; i < SHOAL_COUNT(pairs); i++)
        CHECK_TEXT(
            read_as(shoal_format(test_arena, "n,a\n1,%s\n2,%s\n", pairs[i][0], pairs[i][1]), PLAIN),
            shoal_format(test_arena, "n a |1 <%s> |2 <%s> ", pairs[i][0], pairs[i][1]));
    CHECK(test_was_warned("cells such as '$5'"));
    CHECK_OK(attempt("n,a\n1,CHF 5\n2,EUR 6\n", PLAIN));
    CHECK(test_was_warned("cells such as 'CHF 5'"));
    const char *late =
        shoal_format(test_arena, "a\n%s%s", repeated("$5\n", 300), repeated("€5\n", 300));
    CHECK(strstr(read_as(late, PLAIN), "|<$5> |<€5> "));
    CHECK_FAILS(attempt(long_file_with("1,2%"), PLAIN), "line 302, column 'b': '2%'");
}

static void faults_name_their_first_place(void **state) {
    (void)state;
    CHECK_FAILS(attempt(long_file_with("1,2,3"), PLAIN), "line 302 has 3 cells");
    CHECK_FAILS(attempt(long_file_with("\"\n\",2\n\n1"), PLAIN), "line 305 has 1 cell,");
    CHECK_FAILS(attempt("a,b,c\n1,2\n3,4,5\n", PLAIN), "line 2 has 2 cells");
    CHECK_FAILS(attempt(long_file_with("1,oops"), PLAIN), "line 302, column 'b': 'oops'");
    CHECK_FAILS(attempt(long_file_with("-Inf,2\n1"), PLAIN), "line 302, column 'a': '-Inf' is inf");
    CHECK_FAILS(attempt(long_file_with("1,1e999"), PLAIN), "'1e999' is infinite");
    CHECK_FAILS(attempt(long_file_with("1,caf\xE9"), PLAIN), "line 302 is not UTF-8");
    CHECK_FAILS(attempt("", PLAIN), "is empty");
    CHECK_FAILS(attempt("\n,,\n", PLAIN), "is empty");
    CHECK_FAILS(attempt("a,b\n", PLAIN), "no rows");
    CHECK_FAILS(attempt("a,a\n1,2\n", PLAIN), "two columns named 'a'");
    CHECK_FAILS(attempt("a,label\n1,2\n", WITH(.target = "lable")), "did you mean 'label'");
    CHECK_FAILS(attempt("a\n1\n", WITH(.encoding = "klingon")), "--encoding klingon");
}

/* Two members with an empty one between them. */
static void write_gzip(const char *path) {
    static const char *const members[] = {"user,item,rating\n1,6,-1", "", ".5\n"};
    for (int64_t i = 0; i < SHOAL_COUNT(members); i++)
        test_append_gzip(path, members[i]);
}

static void gzip_is_unpacked_and_checked(void **state) {
    (void)state;
    const char *path = test_path("ratings.gz");
    const bool is_writer = test_world->rank == 0;
    if (is_writer)
        write_gzip(path);
    struct stat facts = {0};
    CHECK(!is_writer || (stat(path, &facts) == 0 && truncate(path, facts.st_size + 5) == 0));
    CHECK_TEXT(read_path(path, WITH(.is_ratings = true)), "user item |<1> <6> =-1.5");
    for (int cut = 1; cut < 22; cut += 4) {
        CHECK(!is_writer || truncate(path, facts.st_size - cut) == 0);
        shoal_table table;
        CHECK_FAILS(shoal_read_delimited(test_arena, path, PLAIN, &table), "truncated");
    }
}

static void a_wrong_gzip_checksum_is_refused(void **state) {
    (void)state;
    const char *path = test_path("checked.gz");
    bool is_damaged = test_world->rank > 0;
    if (!is_damaged) {
        write_gzip(path);
        const int file = open(path, O_WRONLY);
        is_damaged = pwrite(file, "oops", 4, lseek(file, -8, SEEK_END)) == 4 && close(file) == 0;
    }
    CHECK(is_damaged);
    shoal_table table;
    CHECK_FAILS(shoal_read_delimited(test_arena, path, PLAIN, &table), "damaged gzip");
}

static size_t count_open_files(void) {
    glob_t found = {0};
    glob("/proc/self/fd/*", 0, NULL, &found);
    size_t count = 0;
    struct stat facts;
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += stat(found.gl_pathv[i], &facts) == 0 && S_ISREG(facts.st_mode);
    globfree(&found);
    return count;
}

/* TMPDIR is often in memory, which training needs. */
static void an_unpacked_copy_goes_once_the_table_is_held(void **state) {
    static const char *const texts[] = {"a,b\n1,2\n", "1 1:2\n"};
    (void)state;
    for (int i = 0; i < 2; i++) {
        const char *path = test_file("held", texts[i]);
        const size_t before = count_open_files();
        opened(path, WITH(.encoding = "latin1", .is_streamed = i == 0, .most_held_bytes = 1 << 20));
        CHECK(count_open_files() == before);
    }
}

/* Rows of three bytes, so that the pieces which ranks hand on end inside some characters. */
static void long_files_are_unpacked_whole(void **state) {
    enum { ROWS = 300000 };
    (void)state;
    const char *text = repeated("\xA4\xA2\n", ROWS);
    const char *paths[] = {test_file("long.csv", text), test_path("long.gz")};
    if (test_world->rank == 0)
        test_append_gzip(paths[1], text);
    for (int64_t i = 0; i < SHOAL_COUNT(paths); i++) {
        shoal_table table;
        CHECK_OK(shoal_read_delimited(
            test_arena, paths[i], WITH(.encoding = "euc-jp", .header = SHOAL_NO_HEADER), &table));
        CHECK_EQUAL(table.rows.global, ROWS);
        CHECK_EQUAL(table.column->categories.count, 1);
        CHECK_TEXT(table.column->categories.text[0], "\u3042");
        CHECK_FAILS(shoal_read_delimited(test_arena, paths[i], WITH(.encoding = "ascii"), &table),
                    "is not ascii text");
    }
    CHECK_FAILS(attempt("a\n\xA4", WITH(.encoding = "euc-jp")), "is not euc-jp text");
}

/* Ids of every length, alike up to their last bytes, must stay distinct and come out in order. */
static void many_categories_are_sorted(void **state) {
    enum { ROWS = 3000, ROOM = 128 };
    (void)state;
    char *text = SHOAL_NEW(test_arena, char, (int64_t)ROWS *ROOM);
    for (int row = 0, at = 0; row < ROWS; row++)
        at += sprintf(text + at, "%d,%0*d,1\n", row * 1237 % ROWS - 1000, 2 + row % 100, row / 100);
    shoal_table table;
    CHECK_OK(shoal_read_delimited(test_arena, test_file("ids.csv", text), WITH(.is_ratings = true),
                                  &table));
    const shoal_labels *items = &table.column[1].categories;
    CHECK_EQUAL(items->count, ROWS);
    int64_t wrong = 0;
    for (int64_t i = 1; i < ROWS; i++)
        wrong += strcmp(items->text[i - 1], items->text[i]) >= 0;
    for (int64_t at = 0, row = table.rows.first; at < table.rows.local; at++, row++) {
        const char *item = items->text[(int64_t)shoal_value_at(&table.source.whole, 2 * at + 1)];
        wrong += shoal_value_at(&table.source.whole, 2 * at) != (double)(row * 1237 % ROWS);
        wrong += (int64_t)strlen(item) != 2 + row % 100 || strtol(item, NULL, 10) != row / 100;
    }
    CHECK_EQUAL(wrong, 0);
}

static void penguins_are_read_as_they_are(void **state) {
    (void)state;
    shoal_table table;
    CHECK_OK(shoal_read_delimited(test_arena, SHOAL_SHIPPED_DATA "/penguins.csv",
                                  WITH(.target = "species"), &table));
    CHECK_EQUAL(table.rows.global, 344);
    CHECK_EQUAL(table.columns, 7);
    CHECK_TEXT(table.target.categories.text[2], "Gentoo");
    int64_t gaps = 0;
    for (int64_t at = 0; at < table.rows.local * table.columns; at++)
        gaps += isnan(shoal_value_at(&table.source.whole, at)) != 0;
    CHECK_EQUAL(shoal_total(test_world, gaps), 19);
}

int main(void) {
    return RUN_TESTS(
        TEST(every_dialect_gives_the_clean_table), TEST(a_header_is_told_from_data),
        TEST(amounts_above_bare_numbers_need_a_word_on_the_header),
        TEST(a_lone_column_keeps_its_decimal_commas),
        TEST(quotes_hold_anything_and_strays_are_text), TEST(ratings_keep_their_ids),
        TEST(a_matrix_is_ratings_by_position), TEST(row_ids_are_pointed_out),
        TEST(untidy_categories_are_pointed_out), TEST(options_and_training_fix_the_kinds),
        TEST(the_whole_file_decides_kinds_and_precision), TEST(dates_and_times_become_seconds),
        TEST(typeset_numbers_are_read_or_pointed_out), TEST(amounts_in_one_unit_are_numbers),
        TEST(doubtful_marks_in_amounts_are_pointed_out), TEST(unclear_amounts_are_words),
        TEST(faults_name_their_first_place), TEST(gzip_is_unpacked_and_checked),
        TEST(a_wrong_gzip_checksum_is_refused), TEST(an_unpacked_copy_goes_once_the_table_is_held),
        TEST(long_files_are_unpacked_whole), TEST(many_categories_are_sorted),
        TEST(penguins_are_read_as_they_are));
}
