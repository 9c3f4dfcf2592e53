"""Measures the latency of rendering and saving a key press, and of opening a document, in a large project.

    scripts/benchmark editor_speed CORPUS [DOCUMENTS]

CORPUS is annotated. It is repeated up to DOCUMENTS (10,000), and its first texts are joined into one paper.
"""

import statistics
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from driver import CuratorDriver, Server, launch_chromium

import eventnest
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.documents.document import Argument, Event, IdAllocator, Span
from eventnest.core.documents.sentences import split_sentences
from eventnest.core.store.database import Database

KEY_PRESS_COUNT = 100
PAPER_SENTENCE_COUNT = 500
LIST_KEYS_BY_PAGE = {"Documents": "documents", "Queue": "queue", "Explore": "search-results"}
TIMING_JS = """
let onKeyDown;
addEventListener("keydown", (event) => onKeyDown?.(event.timeStamp), true);
const waitForPaint = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
const waitForReply = () =>
  new Promise((resolve) => eventnestTransport.addEventListener("reply", resolve, { once: true }));
window.measureNextKeyPress = async (documentName) => {
  const startTime = await new Promise((resolve) => (onKeyDown = resolve));
  while (documentName && eventnestTransport.document?.name !== documentName) await waitForPaint();
  await waitForPaint();
  const renderTime = performance.now() - startTime;
  if (!eventnestTransport.pendingActions.length) return [renderTime, null];
  await waitForReply();
  return [renderTime, performance.now() - startTime];
};
"""


def concatenate_documents(documents, min_sentence_count):
    """Join the first of `documents`, with their mentions and events, up to `min_sentence_count` sentences."""
    text, annotations, id_allocator, sentence_count = "", [], IdAllocator([]), 0
    for document in documents:
        originals = (*document.mentions.values(), *document.events)
        new_ids = {original.id: id_allocator.allocate(original.id[0]) for original in originals}
        for original in originals:
            if isinstance(original, Event):
                arguments = tuple(Argument(role, new_ids[id]) for role, id in original.arguments)
                changes = {"trigger": new_ids[original.trigger], "arguments": arguments}
            else:
                offset = len(text)
                changes = {
                    "fragments": tuple(
                        Span(start + offset, end + offset) for start, end in original.fragments
                    )
                }
            annotations.append(replace(original, id=new_ids[original.id], **changes))
        text += document.text + "\n\n"
        sentence_count += len(split_sentences(document))
        if sentence_count >= min_sentence_count:
            break
    return eventnest.Document("paper", text, tuple(annotations), annotated=True)


def measure_key_press(driver, key, document_name=None):
    """Return the milliseconds from the key event to the next painted frame, and to the server's reply.

    With `document_name`, the frame is the first that shows that document.
    """
    driver.page.evaluate("(name) => { window.timing = measureNextKeyPress(name); }", document_name)
    driver.press(key)
    return driver.page.evaluate("() => timing")


def format_p95(milliseconds):
    """None values, from key presses that send no action, are ignored."""
    return f"{statistics.quantiles(filter(None, milliseconds), n=20)[-1]:.0f} ms"


def measure_seconds(*functions):
    start_time = time.perf_counter()
    for function in functions:
        function()
    return time.perf_counter() - start_time


def main(corpus, document_count="10000"):
    documents = [document for document in eventnest.read(corpus) if len(document.events) > 5]
    repeated_documents = enumerate(islice(cycle(documents), int(document_count) - 2))
    copies = (replace(document, name=f"{index}-{document.name}") for index, document in repeated_documents)
    abstract = replace(max(documents[-20:], key=lambda document: len(document.events)), name="abstract")
    paper = concatenate_documents(documents, PAPER_SENTENCE_COUNT)
    with tempfile.TemporaryDirectory() as directory:
        project = Project.create(Database(Path(directory) / "benchmark.db"), "Benchmark")
        document_ids = import_documents(project, [abstract, paper]).new
        seconds = measure_seconds(partial(import_documents, project, copies))
        print(f"Importing {document_count} documents: {seconds:.0f} s")
        with Server(project.database.path) as server, launch_chromium() as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.add_init_script(TIMING_JS)
            # Start after the two documents, so that the Previous shortcut opens each in turn.
            driver = CuratorDriver(page, server).open_document(project, document_ids[-1] + 1)
            for document_id in reversed(document_ids):
                review = project.review(document_id)
                open_time, _ = measure_key_press(driver, ",", review.document.name)
                page.wait_for_timeout(1000)
                timings = [measure_key_press(driver, key) for key in islice(cycle("jnans"), KEY_PRESS_COUNT)]
                render_p95, save_p95 = map(format_p95, zip(*timings, strict=True))
                print(f"{len(review.sentences)} sentences: open in {open_time:.0f} ms")
                print(f"  95th percentile of a key press: rendered {render_p95}, saved {save_p95}")
            for title, key in LIST_KEYS_BY_PAGE.items():
                first_row = page.locator(f".st-key-{key} button.row").first
                seconds = measure_seconds(partial(driver.navigate_to, title), first_row.wait_for)
                print(f"The {title} page: {seconds:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
