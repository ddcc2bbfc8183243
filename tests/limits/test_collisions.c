/* Names that were made to collide in the hash table cost work, and not just time. */
#include "frontend/index.h"
#include "limits/caps.h"
#include "limits/texts.h"

#include <stdio.h>

enum { NAMES = 500, SLOTS = 1024, NAME_BYTES = 32, MAX_WORK = 20000 };

/* Rules whose names have the same first slot in a table of so many. */
static sampler_status status_of_rules(uint32_t slots)
{
    char *source = new_array(NAMES + 1, NAME_BYTES);
    char *end = source + sprintf(source, "root ::= .\n");
    for (size_t found = 0, number = 0; found < NAMES; number++) {
        sampler_text name = {end, (size_t)sprintf(end, "r%zu", number)};
        if (spl_index_hash(NULL, name) % slots == 0) {
            end += name.length;
            end += sprintf(end, " ::= .\n");
            found++;
        }
    }
    sampler_error error;
    sampler_grammar_free(
        try_template(NULL, SAMPLER_GBNF, source, 0, OPTIONS(.max_work = MAX_WORK), &error));
    free(source);
    return error.status;
}

static void colliding_names_meet_the_work_limit(void)
{
    assert_ok(status_of_rules(1));
    assert_status(status_of_rules(SLOTS), SAMPLER_ERROR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(colliding_names_meet_the_work_limit)};
    return RUN_UNDER_CAPS(tests, 1);
}
