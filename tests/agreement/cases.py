"""The requests that both sides get. They name likely tokens, so that every field has an effect."""

from scene import Request, Scene


def llama_cases(scene: Scene) -> dict[str, Request]:
    a, b, c, d = scene.likely[:4]
    # A hot, wide draw shows a penalty on any token. Bans are kept from typical and mirostat v1,
    # which llama.cpp gets wrong after one.
    wide = {"top_k": 200, "top_p": 1, "min_p": 0, "temperature": 1.5}
    return {
        "defaults": {},
        "no filter": {"top_k": 0, "top_p": 1, "min_p": 0, "temperature": 1},
        "greedy": {"temperature": 0, "repeat_penalty": 1.5},
        "null": {"temperature": None, "top_k": None},
        "top-p": {"top_k": 0, "top_p": 0.8, "min_p": 0},
        "typical": wide | {"typical_p": 0.7},
        "top-n-sigma": wide | {"top_n_sigma": 1.2},
        "min_keep": {"top_p": 0.1, "min_p": 0.9, "min_keep": 5},
        "xtc": {"xtc_probability": 1, "xtc_threshold": 0.03, "min_p": 0.01},
        "dynatemp": wide | {"dynatemp_range": 0.7, "dynatemp_exponent": 1.5},
        "penalties": {"repeat_penalty": 1.03, "frequency_penalty": 0.1, "presence_penalty": 0.4},
        "window": wide | {"repeat_penalty": 1.1, "repeat_last_n": 5},
        "whole history": wide | {"presence_penalty": 1, "repeat_last_n": -1},
        "dry": wide | {"dry_multiplier": 0.8, "dry_allowed_length": 1},
        "dry breakers": wide
        | {"dry_multiplier": 2, "dry_allowed_length": 1, "dry_sequence_breakers": ["e", "\n"]},
        "dry window": wide | {"dry_multiplier": 1, "dry_base": 3, "dry_penalty_last_n": 30},
        "bias pairs": {"logit_bias": [[a, False], [b, -2.5], [d, 3]], "repeat_penalty": 1.05},
        "bias object": {"logit_bias": {str(b): False, str(c): 1.5}},
        "bias text": wide | {"logit_bias": [["xyz", 12]]},
        "ignore_eos": wide | {"ignore_eos": True},
        "order by name": {"samplers": ["temperature", "min_p", "top_k"], "temperature": 2},
        "order by letter": {"samplers": "kte", "temperature": 2, "presence_penalty": 1},
        "mirostat 1": {"mirostat": 1, "mirostat_tau": 3, "repeat_penalty": 2},
        "mirostat 2": {"mirostat": 2, "mirostat_eta": 0.5, "temperature": 1.2},
        "adaptive-p": {"samplers": "am", "min_p": 0.01, "adaptive_target": 0.3},
        # llama.cpp masks only after a first draw has failed, as nearly all must here.
        "grammar": {"grammar": "root ::= [G-Z]{12}", "top_k": 5},
        "lazy grammar": {
            "grammar": 'root ::= "q" [G-Z]{12}',
            "grammar_lazy": True,
            "grammar_triggers": [{"type": 2, "value": "q"}],
            "logit_bias": [["q", 30]],
            "presence_penalty": 40,
        },
        "budget": wide
        | {
            "logit_bias": [["q", 30]],
            "presence_penalty": 40,
            "reasoning_budget_tokens": 3,
            "reasoning_budget_start_tag": "q",
            "reasoning_budget_end_tag": "#%",
            "reasoning_budget_message": "~^",
        },
    }


def transformers_cases(scene: Scene) -> dict[str, Request]:
    a, b, c, d = scene.likely[:4]
    ends = [scene.end, a]
    synthid: Request = {"ngram_len": 5, "keys": [654, 400, 836, 123, 340, 443, 597, 160, 57]}
    sampled: dict[str, Request] = {
        "defaults": {},
        "no filter": {"top_k": 0},
        "null": {"top_k": None, "temperature": None},
        "order": {"temperature": 1.4, "top_k": 30, "top_p": 0.9, "min_p": 0.02},
        "top-p": {"top_k": 0, "top_p": 0.8},
        "typical": {"typical_p": 0.7, "temperature": 1.3},
        "epsilon": {"top_k": 0, "epsilon_cutoff": 0.003},
        "eta": {"top_k": 0, "eta_cutoff": 0.003},
        "repetition": {"repetition_penalty": 1.05},
        "n-gram": {"no_repeat_ngram_size": 3},
        "sequence bias": {
            "sequence_bias": [[[d], 2.0], [[scene.prompt[-1], a], -3.0], [[b, c], 4.0]],
            "repetition_penalty": 1.02,
        },
        "bad words": {"bad_words_ids": [[d], [scene.prompt[-1], a], [b, c], [scene.end]]},
        "suppress": {"suppress_tokens": [d], "begin_suppress_tokens": [a, b, c]},
        "minimum": {"min_new_tokens": 8, "eos_token_id": ends},
        "top-h": {"top_h": 0.6, "temperature": 1.5},
        "min_length": {"min_length": len(scene.prompt) + 8, "eos_token_id": ends},
        "forced eos": {"forced_eos_token_id": ends, "max_new_tokens": 6, "min_new_tokens": 6},
        "synthid": {"watermarking_config": synthid | {"keys": list(range(7, 900, 30))}},
        "synthid, all": {"top_k": 0, "watermarking_config": synthid},
        # Few tokens and a short context make contexts come again.
        "synthid repeats": {
            "top_k": 3,
            "watermarking_config": synthid | {"ngram_len": 2, "context_history_size": 3},
        },
        "synthid table": {
            "watermarking_config": synthid
            | {"sampling_table_size": 1001, "sampling_table_seed": 7, "keys": [-5, 2**62, 9]}
        },
        "synthid start": {"watermarking_config": synthid | {"skip_first_ngram_calls": True}},
    }
    return {
        "greedy": {"repetition_penalty": 1.3, "typical_p": 0.1},
        "greedy synthid": {"watermarking_config": synthid},
        **{name: {"do_sample": True} | request for name, request in sampled.items()},
    }


def decoder_cases(scene: Scene) -> dict[str, Request]:
    """For transformers after a prompt of one token, the only place where it forces BOS."""
    first = {"forced_bos_token_id": scene.likely[3], "begin_suppress_tokens": scene.likely[:3]}
    return {"forced bos": {"do_sample": True} | first}
