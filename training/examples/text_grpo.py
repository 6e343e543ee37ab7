"""Trains a language model on Pay Me's decisions with TRL's GRPO. The coach marks each answer.

pip install "trl>=1.21" "transformers>=5.23"
python training/examples/text_grpo.py --steps 4 --out my-model
"""

import argparse
import dataclasses
import random
from typing import Any

from paynme_agents.gym_envs import TextEnv

BEGUN = "Move:"  # the model's answer is begun for it, since a small one cannot think to any use


@dataclasses.dataclass
class Settings:
    """Each is a flag, such as `--learning-rate`."""

    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    out: str = "text-grpo"
    steps: int = 4  # each learns from one position
    group: int = 4  # answers to that position, which GRPO compares
    answer_tokens: int = 8
    learning_rate: float = 1e-5
    seed: int = 0


def make_env() -> TextEnv:
    """This is `PayMeText-v0`. One answer is one sample, so it gets no second try."""
    return TextEnv("pay-me", rounds=(1,), reward="coach", retries=0)


def positions(count: int, seed: int) -> list[dict[str, Any]]:
    """One from each of so many matches, played at random. Its seed and moves lead back to it."""
    env, rng, rows = make_env(), random.Random(seed), []
    for _ in range(count):
        deal, moves = rng.randrange(10**9), []
        prompt, info = env.reset(seed=deal)
        met = []
        while info["legal_moves"] and len(moves) < 4:
            met.append({"prompt": prompt, "deal": deal, "moves": moves})
            moves = [*moves, rng.choice(info["legal_moves"])]
            prompt, _, _, _, info = env.step(moves[-1])
        rows.append(rng.choice(met))
    return rows


def coach(completions: list[str], deal: list[int], moves: list[list[str]], **_: Any) -> list[float]:
    """TRL's reward function. It gets each answer, and the other columns of that answer's row."""
    env, rewards = make_env(), []
    for completion, seed, earlier in zip(completions, deal, moves, strict=True):
        env.reset(seed=seed)
        for move in earlier:
            env.step(move)
        answer = BEGUN + completion.partition("\n")[0]
        rewards.append(env.step(answer)[1])
        print(f"{rewards[-1]:7.2f}  {answer!r}")
    return rewards


def train(settings: Settings) -> None:
    import torch
    from datasets import Dataset
    from transformers import AutoTokenizer
    from trl import GRPOConfig, GRPOTrainer

    tokenizer = AutoTokenizer.from_pretrained(settings.model, padding_side="left")
    rows = positions(settings.steps, settings.seed)
    for row in rows:
        chat = [{"role": "user", "content": row["prompt"]}]
        text = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        row["prompt"] = text + BEGUN
    config = GRPOConfig(
        output_dir=settings.out,
        max_steps=settings.steps,
        num_generations=settings.group,
        per_device_train_batch_size=settings.group,
        max_completion_length=settings.answer_tokens,
        learning_rate=settings.learning_rate,
        seed=settings.seed,
        bf16=torch.cuda.is_available(),
        activation_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    data = Dataset.from_list(rows)
    trainer = GRPOTrainer(settings.model, coach, config, data, processing_class=tokenizer)
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for field in dataclasses.fields(Settings):
        flag = "--" + field.name.replace("_", "-")
        parser.add_argument(flag, type=type(field.default), default=field.default)
    train(Settings(**vars(parser.parse_args())))
