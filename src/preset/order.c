/* An order of steps as a request gives it. */
#include "preset/request.h"

#include "base/ascii.h"

/* Several times any real list. */
enum { MAX_NAMED_STEPS = 64 };

typedef struct step_name {
    char name[16]; /* in lower case, without '_' or '-' */
    char letter;
    spl_step_id step; /* SPL_STEP_END if we lack it */
} step_name;

static const step_name step_names[] = {
    {"penalties", 'e', SPL_STEP_PENALTIES},
    {"dry", 'd', SPL_STEP_DRY},
    {"topnsigma", 's', SPL_STEP_TOP_N_SIGMA},
    {"topk", 'k', SPL_STEP_TOP_K},
    {"typp", 'y', SPL_STEP_TYPICAL},
    {"topp", 'p', SPL_STEP_TOP_P},
    {"minp", 'm', SPL_STEP_MIN_P},
    {"xtc", 'x', SPL_STEP_XTC},
    {"temperature", 't', SPL_STEP_TEMPERATURE},
    {"adaptivep", 'a', SPL_STEP_ADAPTIVE_P},
    {"tfsz", 'f', SPL_STEP_TAIL_FREE},
    {"infill", 'i', SPL_STEP_END},
    {"nucleus", 0, SPL_STEP_TOP_P},
    {"typ", 0, SPL_STEP_TYPICAL},
    {"typical", 0, SPL_STEP_TYPICAL},
    {"typicalp", 0, SPL_STEP_TYPICAL},
    {"temp", 0, SPL_STEP_TEMPERATURE},
    {"tfs", 0, SPL_STEP_TAIL_FREE},
    {"topa", 0, SPL_STEP_TOP_A},
    {"epsiloncutoff", 0, SPL_STEP_EPSILON},
    {"etacutoff", 0, SPL_STEP_ETA},
};

static bool spells_step_name(sampler_text text, const char *name)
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

static const step_name *find_step_by_name(const spl_json *value)
{
    for (size_t i = 0; value->type == SPL_JSON_STRING && i < SPL_COUNT_OF(step_names); i++) {
        if (spells_step_name(spl_json_text(value), step_names[i].name))
            return &step_names[i];
    }
    return NULL;
}

static const step_name *find_step_by_letter(char letter)
{
    for (size_t i = 0; letter && i < SPL_COUNT_OF(step_names); i++) {
        if (step_names[i].letter == letter)
            return &step_names[i];
    }
    return NULL;
}

bool spl_order_names(const spl_step_id *order, spl_step_id step)
{
    while (*order != SPL_STEP_END && *order != step)
        order++;
    return *order == step;
}

/* Each DRY would make its own tables from the vocabulary, which only a hostile request needs. */
static sampler_status check_step(const spl_request *request, const spl_json *item,
                                 const step_name *found, const spl_step_id *earlier)
{
    if (found->step == SPL_STEP_END)
        spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED, "%s is not supported", found->name);
    else if (found->step == SPL_STEP_DRY && spl_order_names(earlier, SPL_STEP_DRY))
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
    if (list->length > MAX_NAMED_STEPS) {
        spl_fail(request->error, SAMPLER_ERROR_LIMIT, "more than %d samplers", MAX_NAMED_STEPS);
        return spl_request_blame(request, list);
    }
    spl_step_id *order = spl_request_take(request, list->length + 1, sizeof *order);
    if (!order)
        return SAMPLER_ERROR_NO_MEMORY;

    order[0] = SPL_STEP_END;
    const spl_json *item = by_letter ? list : spl_json_first(list);
    for (size_t i = 0; i < list->length; i++, item = by_letter ? list : spl_json_next(item)) {
        const step_name *found =
            by_letter ? find_step_by_letter(list->bytes[i]) : find_step_by_name(item);
        if (!found)
            return spl_request_expected(
                request, item, by_letter ? "letters out of \"edskypmxtaf\"" : "a sampler's name");
        if (check_step(request, item, found, order) != SAMPLER_OK)
            return request->error->status;
        order[i] = found->step;
        order[i + 1] = SPL_STEP_END;
    }
    setting->items = order;
    return SAMPLER_OK;
}
