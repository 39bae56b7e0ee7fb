"""Write cased-vocab.txt, and cases.jsonl with the ids that Hugging Face's tokenizers and OpenCLIP's give."""

import json
import random
import string
from collections.abc import Callable
from pathlib import Path

import ftfy
import open_clip
from tokenizers import BertWordPieceTokenizer
from transformers import BertTokenizer, CLIPTokenizer

HERE = Path(__file__).parent
ADDED = ["Red Panda", "<obj>", "<obj>s"]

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
    "a\u061db a\u0898b a\u166db a\u1734b a\u1885b a\ua9bdb a\U000111c9b \U00011935\U00011930 a\u0898\u0323",
    "the man's hat isn't 'sideways' we'll I'd they're 'ſ !'s it\u2019s wow!!! (!) aaaaaaa 2024",
    "a<|endoftext|>b <|startoftext|> <|ENDOFTEXT|>! !<|endoftext|> <|ſtartoftext|>",
    "ΑΣ ΑΣ. ΑΣ.Α Σ Α\u0301Σ\u0301 a\u0345b \U00010041\u0301 \u0b47\u0b3e \u1100\u1161\u11a8",
    "&amp; &amp;amp;amp;amp;lt; &EACUTE; &SZLIG; &notit; &nLt; &semi; &#59; &#x1F415; "
    "&#9 &#1; &#150; &#0; &#99999999999;",
    "&amp;amp;amp;\n<b>&amp;amp;amp;&EACUTE;\n&amp;amp;amp; \uff06amp;",
    "&#xff06;#xff06;#xff06;lt; &#38&#894; \x1b[31mred\x1b[0m \x1b[&#109; \x93q\x94 \x81 ĳŉǆﬅ ｶﾞ",
    "a Red  Panda, red pandas <obj> <obj>s <OBJ> " + "red panda " * 20,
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


def clip_encoders() -> dict[str, Callable[[str], list[int]]]:
    """OpenCLIP renamed OpenAI's start and end tokens, which here get their names back."""
    original = open_clip.SimpleTokenizer(additional_special_tokens=[r"<\|startoftext\|>", r"<\|endoftext\|>"])
    markers = {"<|startoftext|>": 49406, "<|endoftext|>": 49407}
    vocab = {token: n for token, n in original.encoder.items() if n < 49406} | markers
    original.encoder, original.cache = vocab, {marker: marker for marker in markers}
    merges = list(original.bpe_ranks)
    extended = CLIPTokenizer(vocab, merges)
    extended.add_tokens(ADDED)
    return {
        "clip": CLIPTokenizer(vocab, merges).encode,
        "owlvit": CLIPTokenizer(vocab, merges, pad_token="!").encode,
        "clip-added": extended.encode,
        "openai": lambda text: [49406, *original.encode(text), 49407],
    }


def bert_encoders(small: Path) -> dict[str, Callable[[str], list[int]]]:
    def of_file(path: Path, lowercase: bool) -> Callable[[str], list[int]]:
        tokenizer = BertWordPieceTokenizer(str(path), lowercase=lowercase)
        return lambda text: tokenizer.encode(text).ids

    uncased = HERE.parent / "vocab" / "bert-base-uncased.txt"
    accented = BertTokenizer(str(uncased), strip_accents=False, tokenize_chinese_chars=False)
    accented.add_tokens(ADDED)
    return {
        "default": of_file(uncased, True),
        "cased": of_file(small, False),
        "lowered": of_file(small, True),
        "bert-added": accented.encode,
    }


def is_mojibake(text: str) -> bool:
    return bool(ftfy.fix_text(text) != ftfy.fix_text(text, fix_encoding=False))


def main() -> None:
    small = HERE / "cased-vocab.txt"
    small.write_text("".join(f"{token}\n" for token in cased_vocab()), encoding="utf-8")
    encoders = bert_encoders(small) | clip_encoders()
    with (HERE / "cases.jsonl").open("w", encoding="ascii") as cases:
        for text in TEXTS + random_texts():
            ids = {name: encode(text) for name, encode in encoders.items() if name != "openai" or not is_mojibake(text)}
            print(json.dumps({"text": text, "ids": ids}, separators=(",", ":")), file=cases)


if __name__ == "__main__":
    main()
