"""A few synthetic news sentences in DuEE's format, and a tiny tagger that is trained on them."""

import json
from dataclasses import replace

from sample_documents import write_files
from tiny_networks import create_tiny_encoder

import eventnest
from eventnest.core.formats.corpus import Corpus
from eventnest.train.config import PRESETS
from eventnest.train.workflows.training import train_model

BUY, OPEN = "财经/交易-收购", "组织行为-开业"
ROLES = {BUY: ["时间", "收购方", "被收购方"], OPEN: ["地点", "主体"]}


def build_record(id, text, *events):
    def build_argument(role, argument_text, *aliases):
        return {
            "argument_start_index": text.index(argument_text),
            "role": role,
            "argument": argument_text,
            "alias": [*aliases],
        }

    event_list = [
        {
            "event_type": type,
            "trigger": trigger,
            "trigger_start_index": text.index(trigger),
            "arguments": [build_argument(*argument) for argument in arguments],
            "class": type.split("-")[0],
        }
        for type, trigger, *arguments in events
    ]
    return {"text": text, "id": id, "event_list": event_list}


LINES = [
    build_record(
        "one",
        "昨日青山公司收购白云工厂，新店在南城开业。",
        (BUY, "收购", ("时间", "昨日"), ("收购方", "青山公司", "青山"), ("被收购方", "白云工厂")),
        (OPEN, "开业", ("地点", "南城"), ("主体", "新店")),
    ),
    # One span with two roles.
    build_record(
        "two", "红石集团回购了股份。", (BUY, "回购", ("收购方", "红石集团"), ("被收购方", "红石集团"))
    ),
    build_record("three", "今天天气很好。"),
]


def format_json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write_corpus(directory, lines=LINES):
    schema = (
        {"event_type": type, "role_list": [{"role": role} for role in roles]} for type, roles in ROLES.items()
    )
    return write_files(
        directory, {"train.json": format_json_lines(lines), "event_schema.json": format_json_lines(schema)}
    )


def train_tagger(directory, recurrent_type="lstm"):
    corpus = Corpus([write_corpus(directory / "corpus")])
    base = create_tiny_encoder(directory / "encoder", eventnest.read(directory / "corpus"))
    config = replace(
        PRESETS["flat"],
        base=base,
        epochs=120,
        learning_rate=0.02,
        recurrent_type=recurrent_type,
        hidden_size=32,
    )
    train_model(corpus.read_all(), directory / "model", config, corpus.schema, log_message=len)
    return directory / "model"
