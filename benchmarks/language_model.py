"""Plays a language model against `greedy` in Pay Me's first round, into results/language.json.

OPENAI_BASE_URL=... OPENAI_API_KEY=... python benchmarks/language_model.py MODEL
"""

import argparse
import json
import tempfile
from pathlib import Path

from common import SEED, own_figures, save
from paynme_agents import arena
from paynme_env import PayMeRules

DEALS = 2

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as folder:
        file, agents = Path(folder, "transcripts.jsonl"), [f"llm={model}", "greedy"]
        how = {"luck": False, "on_fault": "random", "transcripts": file}
        result = arena.play(agents, PayMeRules(rounds=(1,)), DEALS, SEED, **how)
        moves = [json.loads(line) for line in file.read_text().splitlines()]
    tokens = [attempt["prompt_tokens"] or 0 for move in moves for attempt in move["attempts"]]
    figures = {"moves": len(moves), "faults": result.to_dict()["agents"][0]["faults"]}
    figures |= {"calls": len(tokens), "prompt_tokens": sum(tokens) / len(tokens)}
    save("language", model, figures | own_figures(result))
    print(result)
