#include "frontend/tags/tags.h"

#include "frontend/tags/nodes.h"

static spl_term read_envelope(spl_tags *tags, const spl_json *root)
{
    spl_tag_scope whole = {.is_final = true};
    const spl_json *type = spl_json_given(root, "type");
    if (type && !spl_json_is_text(type, "structural_tag")) {
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, type, "expected \"structural_tag\"");
        return SPL_NOTHING;
    }
    tags->is_legacy = spl_json_given(root, "structures") && !spl_json_given(root, "format");
    if (tags->is_legacy)
        return spl_read_triggered_tags(tags, root, whole);
    return spl_read_node(tags, spl_input_require(&tags->input, root, "format"), whole);
}

sampler_status spl_tags_compile(const spl_front_end *front, sampler_text text, spl_buffer *dropped,
                                spl_term *term)
{
    spl_json_document document;
    sampler_status status = spl_json_read(&document, text, front->allocator, front->error);
    if (status != SAMPLER_OK)
        return status;
    spl_tags tags = {front, front->terms, {text, front->error, SAMPLER_OK}, dropped, false};
    *term = read_envelope(&tags, document.root);
    spl_json_free(&document, front->allocator);
    spl_tags_go_on(&tags);
    return tags.input.status;
}
