/* An order of builders as a request gives it. */
#include "preset/request.h"

#include "base/ascii.h"

/* Several times any real list. */
enum { MAX_NAMED_BUILDERS = 64 };

typedef struct builder_name {
    char name[16]; /* in lower case, without '_' or '-' */
    char letter;
    spl_builder_id builder; /* SPL_BUILDER_END if we lack it */
} builder_name;

static const builder_name builder_names[] = {
    {"penalties", 'e', SPL_BUILDER_PENALTIES},
    {"dry", 'd', SPL_BUILDER_DRY},
    {"topnsigma", 's', SPL_BUILDER_TOP_N_SIGMA},
    {"topk", 'k', SPL_BUILDER_TOP_K},
    {"typp", 'y', SPL_BUILDER_TYPICAL},
    {"topp", 'p', SPL_BUILDER_TOP_P},
    {"minp", 'm', SPL_BUILDER_MIN_P},
    {"xtc", 'x', SPL_BUILDER_XTC},
    {"temperature", 't', SPL_BUILDER_TEMPERATURE},
    {"adaptivep", 'a', SPL_BUILDER_ADAPTIVE_P},
    {"tfsz", 'f', SPL_BUILDER_TAIL_FREE},
    {"infill", 'i', SPL_BUILDER_END},
    {"nucleus", 0, SPL_BUILDER_TOP_P},
    {"typ", 0, SPL_BUILDER_TYPICAL},
    {"typical", 0, SPL_BUILDER_TYPICAL},
    {"typicalp", 0, SPL_BUILDER_TYPICAL},
    {"temp", 0, SPL_BUILDER_TEMPERATURE},
    {"tfs", 0, SPL_BUILDER_TAIL_FREE},
    {"topa", 0, SPL_BUILDER_TOP_A},
    {"epsiloncutoff", 0, SPL_BUILDER_EPSILON},
    {"etacutoff", 0, SPL_BUILDER_ETA},
};

static bool spells_builder_name(sampler_text text, const char *name)
{
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        if (byte == '_' || byte == '-')
            continue;
        if (!spl_is_letter(byte) || (byte | 0x20) != *name++)
            return false;
    }
    return *name == '\0';
}

static const builder_name *find_builder_by_name(const spl_json *value)
{
    for (size_t i = 0; value->type == SPL_JSON_STRING && i < SPL_COUNT_OF(builder_names); i++) {
        if (spells_builder_name(spl_json_text(value), builder_names[i].name))
            return &builder_names[i];
    }
    return NULL;
}

static const builder_name *find_builder_by_letter(char letter)
{
    for (size_t i = 0; letter && i < SPL_COUNT_OF(builder_names); i++) {
        if (builder_names[i].letter == letter)
            return &builder_names[i];
    }
    return NULL;
}

bool spl_order_names(const spl_builder_id *order, spl_builder_id builder)
{
    while (*order != SPL_BUILDER_END && *order != builder)
        order++;
    return *order == builder;
}

/* Each DRY would make its own tables from the vocabulary, which only a hostile request needs. */
static sampler_status check_builder(const spl_request *request, const spl_json *item,
                                    const builder_name *found, const spl_builder_id *earlier)
{
    if (found->builder == SPL_BUILDER_END)
        spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED, "%s is not supported", found->name);
    else if (found->builder == SPL_BUILDER_DRY && spl_order_names(earlier, SPL_BUILDER_DRY))
        spl_fail(request->error, SAMPLER_ERROR_LIMIT, "dry may be named only once");
    else
        return SAMPLER_OK;
    return spl_request_blame(request, item);
}

sampler_status spl_read_order(spl_request *request, spl_setting *setting)
{
    const spl_json *list = setting->json;
    bool by_letter = list->type == SPL_JSON_STRING;
    if (!by_letter && list->type != SPL_JSON_ARRAY)
        return spl_request_expected(request, list, "an array of names or a string of letters");
    if (list->length > MAX_NAMED_BUILDERS) {
        spl_fail(request->error, SAMPLER_ERROR_LIMIT, "more than %d samplers", MAX_NAMED_BUILDERS);
        return spl_request_blame(request, list);
    }
    spl_builder_id *order = spl_request_take(request, list->length + 1, sizeof *order);
    if (!order)
        return SAMPLER_ERROR_NO_MEMORY;

    order[0] = SPL_BUILDER_END;
    const spl_json *item = by_letter ? list : spl_json_first(list);
    for (size_t i = 0; i < list->length; i++, item = by_letter ? list : spl_json_next(item)) {
        const builder_name *found =
            by_letter ? find_builder_by_letter(list->bytes[i]) : find_builder_by_name(item);
        if (!found)
            return spl_request_expected(
                request, item, by_letter ? "letters out of \"edskypmxtaf\"" : "a sampler's name");
        if (check_builder(request, item, found, order) != SAMPLER_OK)
            return request->error->status;
        order[i] = found->builder;
        order[i + 1] = SPL_BUILDER_END;
    }
    setting->items = order;
    return SAMPLER_OK;
}
