/* The fields that ask for a watermark, or for none. No message from here quotes a value. */
#ifndef SPL_PRESET_WATERMARK_FIELDS_H
#define SPL_PRESET_WATERMARK_FIELDS_H

#include "preset/request.h"

/* vLLM's `watermark_config`, SGLang's `watermark` and transformers' `watermarking_config`. */
spl_field_reader spl_read_vllm_watermark, spl_read_sglang_watermark, spl_read_synthid_watermark;

/* True or false. */
spl_field_reader spl_read_watermark_switch;

/* What the host, the defaults and the request come to. A `size` of 0 is no watermark. */
sampler_status spl_choose_watermark(const spl_request *request, sampler_watermark *mark);

#endif
