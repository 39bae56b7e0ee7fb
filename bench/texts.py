"""Seeded referring expressions."""

import random

ADJECTIVES = "red taller striped half-hidden blurry smallest Wooden leftmost polka-dotted second".split()
NOUNS = "man woman giraffe zebra skateboarder sandwich umbrella laptop broccoli frisbee doughnut catcher".split()
PLACES = [
    "",
    "on the left",
    "closest to us",
    "at 3 o'clock",
    "behind the {noun}",
    "in front of the {adjective} {noun}",
    "next to the café, far right",
    "holding a {noun}",
]


def expressions(count: int) -> list[str]:
    """None is longer than 20 tokens, past which training and Hugging Face cut differently."""
    rng = random.Random(count)
    patterns = (f"the {rng.choice(ADJECTIVES)} {rng.choice(NOUNS)} {rng.choice(PLACES)}" for _ in range(count))
    return [pattern.format(adjective=rng.choice(ADJECTIVES), noun=rng.choice(NOUNS)).strip() for pattern in patterns]
