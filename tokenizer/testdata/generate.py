"""Write cased-vocab.txt, and cases.jsonl with the ids that Hugging Face tokenizers gives."""

import json
import random
import string
from pathlib import Path

from tokenizers import BertWordPieceTokenizer

HERE = Path(__file__).parent

TEXTS = [
    "the dog on the left",
    "The Dog on the LEFT, in a Café!",
    "2nd guy frm rite w/ teh stripey t-shirt (3.5ft) $4+5=^_^`~|",
    "unaffable snowboarders' giraffes",
    "",
    " \t\r\n",
    "\u200b\u00ad\ufeff\x00\ufffd\ue000",
    "\u0301\u0308",
    "\u0301 dog \u0301, \u0301cat",
    "do\u200bg do\u00adg do\x00g do\x7fg do\x0bg do\x0cg do\x1cg do\x85g do\ufffdg do\ue000g",
    "a\u00a0b\u2003c\u3000d\u2028e\u2029f\u1680g\u180eh\u2000i",
    "[CLS] [SEP][MASK]dog[UNK]cat[PAD]",
    "[cls] [Mask] [ SEP ] [SE\u200bP] [[MASK]] [unused0] [MASK",
    "##s dog##s # ##",
    "café cafe\u0301 naïve Ångström \u212b ñandú Việt",
    "İstanbul ıI ΟΔΟΣ οδός Straße ẞ ǅ \u212a \u2126",
    "ﬁsh ｄｏｇ ½ x² ™ №",
    "a≠b a≮b a\u037eb a\u1fefb a\u0385b a\u0387b a\u2329b",
    "左边的狗dog \uf900\U0002f800 a\U0002b820b a\U0002b920b a\u3007b",
    "ひだりのいぬ ガギグ パン。",
    "왼쪽 강아지 가 힣 \u1100\u1161",
    "собака слева, Йод",
    "الكَلْب على اليسار؟ כֶּלֶב",
    "बाईं ओर का कुत्ता। สุนัขทางซ้าย \u0b94",
    "dog🐕 🐕 👨\u200d👩\u200d👧 ❤\ufe0f \u0378",
    "“dog”—‘cat’…¿qué? «a» 5€ 5° a·b",
    "a\U0001d16d\U0001d165 a\U0001d16d\u200b\u0301\U0001d165 a\U0001d16d\u034f\U0001d165",
    "e" + "\u0301" * 500 + "x",
    "a" * 100,
    "a" * 101 + " dog",
    "é" * 100,
    "я" * 101,
    "가" * 50 + " " + "가" * 51,
    "x" * 1000 + ",dog",
    "qz" * 40 + "🐕 dog",
    "pneumonoultramicroscopicsilicovolcanoconiosis telecommunicationsfiltration",
]


def random_texts() -> list[str]:
    """Mix fragments of the texts above, so that each kind of character meets every other."""
    rng = random.Random(1)
    texts = []
    for _ in range(100):
        sources = rng.choices(TEXTS, k=6)
        starts = [rng.randrange(len(source) + 1) for source in sources]
        texts.append("".join(source[at : at + rng.randint(1, 7)] for source, at in zip(sources, starts, strict=True)))
    return texts


def cased_vocab() -> list[str]:
    """The special tokens are not in BERT's places, [MASK] is missing, and one token is repeated."""
    letters = [*string.ascii_letters, *string.digits, *"éïÅöñİßΣσя가\u0301\U0001d165\U0001d16d"]
    words = ["the", "The", "dog", "Dog", "on", "left", "LEFT", "Café", "cafe", "snow", "##board", "##ers", "dog"]
    pieces = [f"##{letter}" for letter in letters]
    return ["[UNK]", "[SEP]", "[PAD]", "[CLS]", *string.punctuation, "狗", *letters, *pieces, *words]


def main() -> None:
    small = HERE / "cased-vocab.txt"
    small.write_text("".join(f"{token}\n" for token in cased_vocab()), encoding="utf-8")
    tokenizers = {
        "default": BertWordPieceTokenizer(str(HERE.parent / "vocab" / "bert-base-uncased.txt")),
        "cased": BertWordPieceTokenizer(str(small), lowercase=False),
        "lowered": BertWordPieceTokenizer(str(small), lowercase=True),
    }
    with (HERE / "cases.jsonl").open("w", encoding="ascii") as cases:
        for text in TEXTS + random_texts():
            ids = {name: tokenizer.encode(text).ids for name, tokenizer in tokenizers.items()}
            print(json.dumps({"text": text, "ids": ids}, separators=(",", ":")), file=cases)


if __name__ == "__main__":
    main()
