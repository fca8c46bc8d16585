"""Writes the ids that Hugging Face's tokenizers gives, for the tests to compare with.

    pip install tokenizers
    python reference.py PATH/TO/all-MiniLM-L6-v2/tokenizer.json
"""
import json
import sys

from tokenizers import Tokenizer, models, pre_tokenizers

SENTENCES = [
    "Where are durations parsed?",
    "func (s *Server) Close() error { return s.ln.Close() }",
    "parseHTTPDate snake_case_name __init__ x86_64 0xDEADBEEF 3.14159",
    "operator<< a.b::c $HOME ~/.config `ticks` 50% a|b ^c",
    "Größe, naïve façade; re\u0301sume\u0301 İstanbul ŁÓDŹ",
    "Загрузить настройки. Φόρτωση ρυθμίσεων",
    "从磁盘加载缓存 設定ファイルを読み込む 설정을 불러온다",
    "tabs\tand\r\nbreaks\u00a0and\u3000wide\u2028spaces",
    "zero\u200bwidth soft\u00adhyphen nul\x00bell\x07 \ufffd",
    "“curly” — dashes… €5 ± 2 → 🙂 smile🙂",
    "a" * 100 + " " + "a" * 101,
    "",
]
PIECES = [
    ("<unk>", 0), ("▁", -3), ("▁un", -4), ("▁u", -5), ("lock", -4), ("▁unlock", -9), ("▁lock", -5), ("ed", -3), ("locked", -8),
    ("▁re", -3), ("▁read", -4), ("ad", -4), ("er", -3), ("é", -6), ("語", -6),
] + [(letter, -7 - i / 10) for i, letter in enumerate("acdeklnoru")]
WORDS = ["unlock", "unlocked", "locked", "reader", "reread", "cloak", "a", "é語", "lockzed", "zzlock", "read日本", "z"]


def write(name, tokenizer, texts):
    with open(name, "w") as out:
        for text in texts:
            print(json.dumps({"text": text, "ids": tokenizer.encode(text, add_special_tokens=False).ids}), file=out)


wordpiece = Tokenizer.from_file(sys.argv[1])
wordpiece.no_padding()
wordpiece.no_truncation()
write("wordpiece.jsonl", wordpiece, SENTENCES)

unigram = Tokenizer(models.Unigram(PIECES, unk_id=0))
unigram.pre_tokenizer = pre_tokenizers.Metaspace()
unigram.save("unigram.json", pretty=False)
write("unigram.jsonl", unigram, WORDS)
