"""transformers' own `generate`, running the stand-in model of scene.py."""

from typing import Any

import numpy as np
import torch
from scene import Request, Scene, Step
from transformers import (
    GenerationConfig,
    GPT2Config,
    GPT2LMHeadModel,
    SynthIDTextWatermarkingConfig,
    logging,
)


class Model:
    """A tiny GPT-2 whose logits are replaced on their way out."""

    def __init__(self, scene: Scene) -> None:
        logging.set_verbosity_error()
        torch.set_num_threads(1)
        self.scene = scene
        config = GPT2Config(
            vocab_size=len(scene.pieces),
            n_embd=4,
            n_layer=1,
            n_head=1,
            bos_token_id=None,
            eos_token_id=scene.end,
        )
        self.model = GPT2LMHeadModel(config).eval()
        self.model.register_forward_hook(self.replace_logits, with_kwargs=True)

    def replace_logits(self, _model: Any, _inputs: Any, named: dict[str, Any], output: Any) -> None:
        last = int(named["input_ids"][0, -1])
        output.logits[0, -1] = torch.from_numpy(self.scene.row_after(last))

    def generate(self, request: Request, count: int) -> list[Step]:
        task = {"max_new_tokens": count, "output_scores": True, "return_dict_in_generate": True}
        settings = task | request
        # From plain JSON, transformers would make its other watermark.
        if synthid := request.get("watermarking_config"):
            settings["watermarking_config"] = SynthIDTextWatermarkingConfig(**synthid)
        config = GenerationConfig(**settings)
        prompt = torch.tensor([self.scene.prompt])
        torch.manual_seed(1)
        output = self.model.generate(prompt, config, attention_mask=torch.ones_like(prompt))

        steps = []
        tokens = output.sequences[0, prompt.shape[1] :].tolist()
        for token, scores in zip(tokens, output.scores, strict=True):
            probs = scores[0].double().softmax(0).numpy()
            if not config.do_sample:
                probs = (np.arange(len(probs)) == token).astype(np.float64)
            steps.append(Step(token, probs))
        return steps
