"""The extraction tables of docs/speed.md, each figure with its baseline.

scripts/benchmark speed GE11-DEVEL [rates|tenfold|int8|waits]...
"""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import batched, count, product
from pathlib import Path
from statistics import median
from unittest.mock import patch

import torch
from accuracy import cache_predictions
from driver import CuratorDriver, Server, launch_chromium
from transformers import AutoModel, AutoTokenizer, logging

import eventnest
from eventnest.core.documents.sentences import split_sentences
from eventnest.core.formats.corpus import Corpus
from eventnest.core.jobs.extraction import ExtractionJob
from eventnest.core.nn.batching import pad_sequences
from eventnest.core.pipeline import Pipeline
from eventnest.train.optimization.tuning import evaluate_model

BASELINE_MODEL = "google-bert/bert-base-cased"
# The delay between pasting a text and requesting its events.
PASTE_DELAY_MS = 3000
REPETITION_COUNT = 3
# The model, and whether the input is raw text without given entities.
CASES = [("graph", False), ("graph", True), ("generative", False), ("ensemble", False)]

_padding_lengths = count(1)


@contextmanager
def measure_time():
    """Yield a function that returns the elapsed seconds."""
    start = time.perf_counter()
    yield lambda: time.perf_counter() - start


def count_sentences(documents):
    return sum(len(split_sentences(document)) for document in documents)


def measure_baseline_throughput(documents):
    """An upper bound for extractors on BERT-base: one float32 pass over the sentences with a protein."""
    tokenizer = AutoTokenizer.from_pretrained(BASELINE_MODEL)
    bert = AutoModel.from_pretrained(BASELINE_MODEL).eval()
    texts = [
        document.text[slice(*sentence)]
        for document in documents
        for sentence in split_sentences(document)
        if any(sentence.contains_span(entity.span) for entity in document.given_entities)
    ]
    texts.sort(key=lambda text: len(tokenizer(text).input_ids))
    with measure_time() as get_elapsed, torch.inference_mode():
        for batch in batched(texts, 32, strict=False):
            bert(**tokenizer(list(batch), padding=True, return_tensors="pt"))
    return count_sentences(documents) / get_elapsed()


def decode_with_transformers(network, guides, **_):
    """Replaces `decode_greedily`: the same guides with `generate`, in length-sorted batches of 16."""
    end_id = network.vocabulary.end_id

    def get_allowed_tokens(batch, row, generated):
        if len(generated) > 1 and batch[row].allowed_tokens:
            batch[row].advance(int(generated[-1]))
        return batch[row].allowed_tokens or [end_id]

    guides = sorted(guides, key=lambda guide: len(guide.encoded_input.build_tokens()))
    for batch in batched(guides, 16, strict=False):
        tokens, mask = pad_sequences([guide.encoded_input.build_tokens() for guide in batch], network.device)
        network.t5.generate(
            tokens,
            attention_mask=mask,
            prefix_allowed_tokens_fn=partial(get_allowed_tokens, batch),
            max_new_tokens=1000,
            eos_token_id=end_id,
            decoder_start_token_id=0,
        )
        for guide in batch:
            if guide.allowed_tokens:
                guide.advance(end_id)


@contextmanager
def write_temporary_corpus(documents, is_raw=False, copy_count=1):
    """Yield the input and output directories. Trailing spaces make each copy miss the sentence cache."""
    inputs = [
        eventnest.Document(document.name, document.text) if is_raw else document.strip_events()
        for document in documents
    ]
    with tempfile.TemporaryDirectory() as directory:
        for copy_index in range(copy_count):
            padding = " " * next(_padding_lengths)
            copies = (
                replace(document, name=f"{copy_index}-{document.name}", text=document.text + padding)
                for document in inputs
            )
            eventnest.write(copies, f"{directory}/in")
        yield Path(directory) / "in", Path(directory) / "out"


def measure_throughput(model, documents, is_raw=False, int8=True):
    pipeline = eventnest.load(model, "cpu", int8=int8)
    pipeline("IL-4 induces phosphorylation of STAT6.")
    with (
        write_temporary_corpus(documents, is_raw) as (input_directory, output_directory),
        measure_time() as get_elapsed,
    ):
        corpus = Corpus([input_directory], given_only=True)
        ExtractionJob(corpus, output_directory, "standoff", [model]).run(pipeline.pipe, int)
        seconds = get_elapsed()
    return count_sentences(documents) / seconds


def format_case(model, is_raw):
    return f"{model}, from raw text" if is_raw else model


def report_throughput(documents):
    """The speed of a shared host drifts, so each repetition measures the baseline. Reports medians."""
    repetitions = [
        {"the baseline": measure_baseline_throughput(documents)}
        | {
            format_case(model, is_raw): measure_throughput(model, documents, is_raw)
            for model, is_raw in CASES
        }
        for _ in range(REPETITION_COUNT)
    ]
    for case in repetitions[0]:
        ratios = [rates[case] / rates["the baseline"] for rates in repetitions]
        print(
            f"{case}: {median(rates[case] for rates in repetitions):.1f} sentences a second,",
            f"{median(ratios):.1f} times the baseline ({min(ratios):.1f} to {max(ratios):.1f})",
        )
    eventnest_rate = measure_throughput("generative", documents)
    with patch("eventnest.core.engines.generative.engine.decode_greedily", decode_with_transformers):
        transformers_rate = measure_throughput("generative", documents, int8=False)
    print(
        f"generate: {transformers_rate:.1f} sentences a second;",
        f"eventnest is {eventnest_rate / transformers_rate:.1f} times that",
    )


def measure_command(*arguments):
    """Return the seconds and the peak resident megabytes of an `eventnest` command."""
    with measure_time() as get_elapsed:
        process = subprocess.Popen([sys.executable, "-m", "eventnest", *arguments], stdout=subprocess.DEVNULL)
        peak_kibibytes = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
            peak_kibibytes = max(peak_kibibytes, int(status[0]) if status else 0)
            time.sleep(0.01 if get_elapsed() < 1 else 0.2)
    assert not process.returncode
    return get_elapsed(), peak_kibibytes * 1024 / 1e6


def report_scaling(documents):
    """Throughput and memory of the command line, including startup, on 1 and 10 copies of the corpus."""
    baseline_rate = measure_baseline_throughput(documents)
    print(f"the baseline: {baseline_rate:.1f} sentences a second")
    for (model, is_raw), copy_count in product(CASES, (1, 10)):
        with write_temporary_corpus(documents, is_raw, copy_count) as (input_directory, output_directory):
            seconds, peak_megabytes = measure_command(
                "extract", input_directory, "-o", output_directory, "--model", model, "--device", "cpu"
            )
        rate = copy_count * count_sentences(documents) / seconds
        print(
            f"{format_case(model, is_raw)}, {copy_count} times the text: {rate:.0f} sentences a second,",
            f"{rate / baseline_rate:.1f} times the baseline, {peak_megabytes:.0f} MB",
        )


def report_quantization(documents):
    for int8 in (False, True):
        ensemble = eventnest.load("ensemble", "cpu", int8=int8)
        members = [Pipeline(ensemble.tagger, member) for member in ensemble.event_model.members]
        for member in members:
            cache_predictions(member.event_model)
        for pipeline in (*members, ensemble, eventnest.load("proteins", "cpu", int8=int8)):
            f1 = evaluate_model(
                pipeline, documents, "entities" if pipeline.predicts_entities else "1"
            ).total.f1
            print(f"{pipeline.name}: F1 {f1:.2f} in {'int8' if int8 else 'float32'}")


def report_latency(documents):
    print(f"eventnest --help: {min(measure_command('--help')[0] for _ in range(3)):.2f} s")
    abstracts = [document.text for document in documents if not document.name.startswith("PMC")][:6]
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser:
        page = browser.new_page()
        for case in ("with a new database", "again"):
            with measure_time() as get_startup_time, Server(Path(directory) / "a.db") as server:
                page.goto(server.url)
                curator = CuratorDriver(page, server).wait_until_ready()
                print(f"From the start command to the first page, {case}: {get_startup_time():.1f} s")
                for text in abstracts if case == "again" else ():
                    curator.navigate_to("Documents")
                    page.get_by_role("tab", name="Paste").click()
                    page.get_by_label("An abstract").fill(text)
                    page.wait_for_timeout(PASTE_DELAY_MS)
                    with measure_time() as get_elapsed:
                        page.get_by_role("button", name="Find events").click()
                        page.locator(".editor .row.current").wait_for()
                        print(f"A pasted abstract: {get_elapsed():.1f} s")


REPORTS = {
    "rates": report_throughput,
    "tenfold": report_scaling,
    "int8": report_quantization,
    "waits": report_latency,
}

if __name__ == "__main__":
    corpus_path, *selected_names = sys.argv[1:]
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    sys.stdout.reconfigure(line_buffering=True)
    for name, report in REPORTS.items():
        if name in selected_names or not selected_names:
            report(tuple(eventnest.read(corpus_path)))
