#include "reply/parser.h"

typedef struct parser_call {
    spl_turn_parser *parser;
    spl_reply_input *input;
    sampler_event *event;
    const sampler_allocator *allocator;
} parser_call;

/* An empty text is no event. */
static void give_event(const parser_call *call, int32_t kind, sampler_text text)
{
    if (text.length == 0)
        return;
    call->event->kind = kind;
    call->event->text = text;
    call->parser->has_later_text = kind == SAMPLER_EVENT_TEXT;
    if (kind == SAMPLER_EVENT_CALL || kind == SAMPLER_EVENT_ARGUMENTS)
        call->event->number = call->parser->call_count - 1;
}

static sampler_status follow_rule(const parser_call *call, spl_rule_match match)
{
    spl_turn_parser *parser = call->parser;
    if (match.function) {
        sampler_text schema = spl_stored(&parser->rules, match.function->schema);
        sampler_text odd_keys = spl_stored(&parser->rules, match.function->odd_keys);
        if (spl_arguments_start(&parser->arguments, schema, odd_keys, call->allocator) !=
            SAMPLER_OK)
            return SAMPLER_ERROR_NO_MEMORY;
        parser->call_count++;
        parser->has_whole_call = false;
        give_event(call, SAMPLER_EVENT_CALL, spl_stored(&parser->rules, match.function->name));
    }

    /* Where the output was cut, more members might have come. */
    if (parser->place == SPL_AT_CALL_TAIL &&
        (match.is_whole || call->input->end != SPL_INPUT_CUT)) {
        parser->has_whole_call = true;
        give_event(call, SAMPLER_EVENT_ARGUMENTS, spl_arguments_closing(&parser->arguments));
    }
    spl_take_input(call->input, match.length);
    parser->place = match.to;
    return SAMPLER_OK;
}

static sampler_status parse_between_pieces(const parser_call *call)
{
    spl_turn_parser *parser = call->parser;
    spl_rule_match match = spl_match_rules(&parser->rules, parser->place, call->input, 0);
    if (match.answer == SPL_NO)
        parser->place = SPL_IN_TEXT;
    return match.answer == SPL_YES ? follow_rule(call, match) : SAMPLER_OK;
}

static sampler_status parse_text(const parser_call *call)
{
    const spl_turn_parser *parser = call->parser;
    sampler_text text = call->input->text;
    spl_rule_match match = {.answer = SPL_NO};
    size_t length = 0;
    for (; length < text.length; length++) {
        if (parser->rules.places_by_first_byte[(uint8_t)text.bytes[length]] &
            SPL_FROM(parser->place))
            match = spl_match_rules(&parser->rules, parser->place, call->input, length);
        if (match.answer != SPL_NO)
            break;
    }
    if (length == 0 && match.answer == SPL_YES)
        return follow_rule(call, match);
    give_event(call,
               parser->place == SPL_IN_REASONING ? SAMPLER_EVENT_REASONING : SAMPLER_EVENT_TEXT,
               spl_take_input(call->input, length));
    return SAMPLER_OK;
}

static sampler_status parse_arguments(const parser_call *call)
{
    spl_turn_parser *parser = call->parser;
    spl_arguments *arguments = &parser->arguments;
    if (spl_arguments_read(arguments, call->input, call->allocator) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    give_event(call, SAMPLER_EVENT_ARGUMENTS,
               (sampler_text){arguments->out.data, arguments->out.size});

    /* What the arguments cannot use by the end, such as half a key, is not lost. */
    bool is_stuck = arguments->out.size == 0 && call->input->end != SPL_INPUT_GOES_ON;
    if (arguments->progress.place == SPL_AFTER_ARGUMENTS)
        parser->place = SPL_AT_CALL_TAIL;
    else if (arguments->progress.place == SPL_NO_ARGUMENTS || is_stuck)
        parser->place = SPL_IN_TEXT;
    return SAMPLER_OK;
}

sampler_status spl_parser_next(spl_turn_parser *parser, spl_reply_input *input,
                               sampler_event *event, const sampler_allocator *allocator)
{
    parser_call call = {parser, input, event, allocator};
    sampler_status status = SAMPLER_OK;
    spl_turn_place before;
    do {
        before = parser->place;
        if (before == SPL_IN_ARGUMENTS)
            status = parse_arguments(&call);
        else
            status = before < SPL_IN_REASONING ? parse_between_pieces(&call) : parse_text(&call);
    } while (status == SAMPLER_OK && event->kind == SAMPLER_EVENT_NONE && parser->place != before);
    return status;
}

void spl_parser_restart(spl_turn_parser *parser)
{
    parser->place = parser->starts_in_reasoning ? SPL_AT_OPEN_START : SPL_AT_TURN_START;
    parser->call_count = 0;
    parser->has_whole_call = false;
}
