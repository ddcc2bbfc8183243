"""The chart, drawn from made-up times. The program under test is ./run."""

import json
from typing import Any
from xml.etree import ElementTree

from command import CommandTest, main

CHAINS = ["greedy", "default", "penalties", "temperature", "top-p", "typical", "mirostat-v2"]
CPU = "Abacus <$9$> & Co"


def measurement(ours_us: float, numpy_us: float) -> dict[str, Any]:
    timings = [
        {"name": "floor", "role": "floor", "mean_us": 8.5},
        {"name": "neon", "role": "library", "mean_us": ours_us},
        {"name": "scalar", "role": "library", "mean_us": 777},
        {"name": "llama.cpp", "role": "peer", "mean_us": 1200},
        {"name": "numpy", "role": "peer", "mean_us": numpy_us},
    ]
    return {"timings": timings}


def chain_result(chain: str, rows: str, ours_us: float) -> dict[str, Any]:
    numpy_us = 60 if chain == "greedy" else 5000
    cold = measurement(2 * ours_us, numpy_us)
    return {"chain": chain, "rows": rows, "cold": cold} | measurement(ours_us, numpy_us)


def mask_times(cold_us: float, first_us: float) -> dict[str, Any]:
    """As from a run with --cold."""
    return {
        "common": {"cold": {"mean_us": cold_us}, "warm": {}, "first mask": {"mean_us": first_us}}
    }


class Chart(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        results = [chain_result(name, "synthetic-128256", 12 + i) for i, name in enumerate(CHAINS)]
        results.append(chain_result("greedy", "real-gpt2", 555))
        engines = {"libsampler": mask_times(4, 900), "llguidance": mask_times(60, 450)}
        self.chains: dict[str, Any] = {"cpu": CPU, "results": results}
        self.masks = {"cpu": CPU, "tokens": 128256, "engines": engines}
        self.picture = self.folder / "speed.svg"

    def arguments(self) -> list[str]:
        chains = self.write(json.dumps(self.chains).encode(), "chains.json")
        masks = self.write(json.dumps(self.masks).encode(), "masks.json")
        return ["chart", chains, masks, "--output", str(self.picture)]

    def draw(self) -> bytes:
        self.output(*self.arguments())
        return self.picture.read_bytes()

    def test_it_shows_the_times_and_always_in_the_same_bytes(self) -> None:
        picture = self.draw()
        self.assertEqual(self.draw(), picture)
        self.assertLess(len(picture), 30_000)

        elements = list(ElementTree.fromstring(picture).iterfind(".//{*}text"))
        texts = [each.text or "" for each in elements]

        def row(label: str) -> list[str]:
            height = float(elements[texts.index(label)].attrib["y"])
            near = [each for each in elements if abs(float(each.attrib["y"]) - height) < 3]
            near.sort(key=lambda each: float(each.attrib["x"]))
            return [(each.text or "").replace("\N{MULTIPLICATION SIGN}", "x") for each in near][1:]

        heads = ["libsampler", "the fastest peer", "faster", "cold µs", "faster"]
        self.assertEqual(row("Sampling, with NEON"), heads)
        self.assertEqual(row("greedy"), ["12", "60 numpy", "5.0x", "24", "2.5x"])
        self.assertEqual(row("temperature, top-p"), ["16", "1,200 llama.cpp", "75x", "32", "38x"])
        self.assertEqual(row("a step, on a new grammar"), ["4.0", "60", "15x"])
        self.assertEqual(row("compiling and the first mask"), ["450", "900", "0.5x"], "a loss")
        self.assertNotIn("a step, on a warm grammar", texts)
        self.assertIn("the floor, 8.5", " ".join(texts))
        self.assertIn(CPU, " ".join(texts))

    def test_runs_that_do_not_fit_are_refused(self) -> None:
        self.masks["cpu"] = "another"
        self.assert_refused("two CPUs", *self.arguments())
        self.masks = self.chains
        self.assert_refused("masks.json is not that benchmark's JSON", *self.arguments())
        del self.chains["results"][0]["timings"][-2:]
        self.assert_refused("--peers", *self.arguments())
        self.chains["results"].pop(0)
        self.assert_refused(
            "lacks these chains on the rows synthetic-128256: greedy", *self.arguments()
        )
        self.assertFalse(self.picture.exists())


if __name__ == "__main__":
    main()
