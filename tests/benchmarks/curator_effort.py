"""Counts the clicks, drags and key presses needed to reach gold, with and without the model's suggestions.

    scripts/benchmark curator_effort CORPUS [ABSTRACTS]

A simulated curator edits the first ABSTRACTS (20) documents of an annotated corpus in Chromium, until they
have the gold Task 1 events. Both runs use the same rules. Scrolling is not counted, so the window is tall.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from driver import CuratorDriver, Server, launch_chromium

import eventnest
from eventnest.core.curation.exports.exporting import export_project
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.documents.conventions import CAUSE, THEME
from eventnest.core.documents.document import Equiv
from eventnest.core.documents.nesting import sort_topologically
from eventnest.core.evaluation.event_metrics import build_span_expander, compute_scores
from eventnest.core.review.state import EventStatus
from eventnest.core.store.database import Database

FIND_WORD_INDEXES_JS = """(element, [start, end]) => element.row.layout.words
  .flatMap((word, i) => (word.start < end && start < word.end ? [i] : []))"""
FIND_OPTION_INDEX_JS = """(options, expected) => options.findIndex(({ item }) =>
  Object.entries(expected).every(([key, value]) => (item.parameters?.[key] ?? null) === value))"""


class SimulatedCurator:
    """Creates each gold event with the fewest inputs, innermost first, and then rejects all other events."""

    def __init__(self, driver, project, document_id, gold_document):
        self.driver, self.page = driver, driver.page
        self.project, self.document_id, self.gold_document = project, document_id, gold_document
        self.canonical_ids = {
            member: equiv.members[0]
            for equiv in gold_document.get_annotations(Equiv)
            for member in equiv.members
        }
        self.expand_span = build_span_expander(gold_document)
        self.ids_by_gold_id = {}

    @property
    def review(self):
        self.driver.wait_until_saved()
        return self.project.review(self.document_id)

    @property
    def selected_id(self):
        return self.page.locator(".event.selected").evaluate_all("(rows) => rows[0]?.dataset.event")

    def index_core_arguments(self, event, id_mapping=None):
        """Return the Task 1 arguments by (role, canonical target ID), after applying `id_mapping`."""
        arguments = (a._replace(target=(id_mapping or {}).get(a.target, a.target)) for a in event.arguments)
        return {
            (argument.base_role, self.canonical_ids.get(argument.target, argument.target)): argument
            for argument in arguments
            if argument.base_role in (THEME, CAUSE)
        }

    def curate_document(self):
        for gold_event in sort_topologically(self.gold_document.events):
            self.ids_by_gold_id[gold_event.id] = self.find_or_create_event(gold_event)
        while false_positives := [
            event
            for event in sort_topologically(self.review.document.events)
            if event.id not in self.ids_by_gold_id.values()
        ]:
            self.decide_event(false_positives[0].id, "Reject")
            if self.driver.dialog.is_visible():
                self.driver.press("Enter")
        self.driver.press("Shift+Enter", "Enter")
        self.driver.wait_until_saved()

    def find_or_create_event(self, gold_event):
        """Return the ID of an event that matches `gold_event`. The strategies are in order of cost."""
        review = self.review
        expected_arguments = self.index_core_arguments(gold_event, self.ids_by_gold_id)
        trigger_span = self.gold_document.anchor(gold_event.id).span
        candidates = [
            review.annotations_by_key[id]
            for id, status in review.statuses.items()
            if status != EventStatus.REJECTED
            and self.expand_span(trigger_span).contains_span(review.visible_document.anchor(id).span)
        ]
        for event in candidates:
            if event.type == gold_event.type and self.has_arguments(event, expected_arguments):
                if review.statuses[event.id] == EventStatus.NEAR_MISS:
                    self.decide_event(event.id, "Accept")
                return event.id
        active_events = [event for event in candidates if review.statuses[event.id] != EventStatus.NEAR_MISS]
        unmatched_events = [
            event
            for event in active_events
            if event.id not in self.ids_by_gold_id.values() and not self.matches_remaining_gold_event(event)
        ]
        for event in unmatched_events:
            if event.type == gold_event.type and len(self.diff_arguments(event, expected_arguments)) == 1:
                return self.edit_arguments(event, expected_arguments)
        for event in active_events:
            changes = self.diff_arguments(event, expected_arguments)
            if event.type == gold_event.type and len(changes) == 1 and changes[0][1]:
                return self.edit_arguments(event, expected_arguments, copy=True)
        for event in unmatched_events:
            if self.has_arguments(event, expected_arguments):
                self.select_event(event.id)
                self.driver.press("t")
                self.choose_option(type=gold_event.type)
                return event.id
        return self.create_event(gold_event.type, trigger_span, expected_arguments)

    def has_arguments(self, event, expected_arguments):
        return self.index_core_arguments(event).keys() == expected_arguments.keys()

    def matches_remaining_gold_event(self, event):
        """Whether `event` already matches a gold event that has not been processed."""
        span = self.review.visible_document.anchor(event.id).span
        return any(
            gold_event.id not in self.ids_by_gold_id
            and gold_event.type == event.type
            and self.expand_span(self.gold_document.anchor(gold_event.id).span).contains_span(span)
            and self.has_arguments(event, self.index_core_arguments(gold_event, self.ids_by_gold_id))
            for gold_event in self.gold_document.events
        )

    def diff_arguments(self, event, expected_arguments):
        """Return (argument to remove, argument to add) pairs. Either item of a pair may be None."""
        actual_arguments = self.index_core_arguments(event)
        extra_arguments = [
            argument for key, argument in actual_arguments.items() if key not in expected_arguments
        ]
        changes = []
        for key, added in expected_arguments.items():
            if key not in actual_arguments:
                removed = next(
                    (argument for argument in extra_arguments if argument.base_role == added.base_role), None
                )
                extra_arguments = [argument for argument in extra_arguments if argument != removed]
                changes.append((removed, added))
        return changes + [(removed, None) for removed in extra_arguments]

    def edit_arguments(self, event, expected_arguments, copy=False):
        """Give `expected_arguments` to `event`, or with `copy` to a copy of it. Return that event's ID."""
        for removed, added in self.diff_arguments(event, expected_arguments):
            document = self.review.visible_document
            if not added:
                self.select_event(event.id)
                self.driver.press("e")
                self.choose_option(argument=":".join(removed))
                continue
            # A drag from a shared trigger applies to the selected event.
            if (
                self.selected_id not in (None, event.id)
                and document[self.selected_id].trigger == event.trigger
            ):
                self.select_event(event.id)
            target_label = self.driver.locate_label(document.anchor(added.target).id)
            self.driver.drag(self.driver.locate_label(event.trigger), target_label)
            self.choose_option(
                id=event.id,
                role=added.base_role,
                target=added.target,
                replaces=removed and ":".join(removed),
                copy=copy or None,
            )
        self.driver.wait_until_saved()
        return self.selected_id if copy else event.id

    def create_event(self, type, trigger_span, expected_arguments):
        row = self.page.locator(f'[data-sentence="{self.review.get_sentence_index_at(trigger_span.start)}"]')
        word_indexes = row.evaluate(FIND_WORD_INDEXES_JS, list(trigger_span))
        words = [row.locator(f'[data-word="{index}"]') for index in word_indexes]
        self.driver.drag(words[0], words[-1], 0.02, 0.98)
        self.choose_option(type=type)
        document, event_id = self.review.visible_document, self.selected_id
        theme = next(argument for argument in expected_arguments.values() if argument.base_role == THEME)
        self.driver.click_center(self.driver.locate_label(document.anchor(theme.target).id))
        self.choose_option(target=theme.target)
        return self.edit_arguments(self.review.annotations_by_key[event_id], expected_arguments)

    def choose_option(self, **parameters):
        """If a menu is open, click the option whose operation has `parameters`."""
        if self.driver.dialog.is_visible():
            options = self.driver.dialog.get_by_role("option")
            index = options.evaluate_all(FIND_OPTION_INDEX_JS, parameters)
            assert index >= 0, f"no option has the parameters {parameters}: {options.all_inner_texts()}"
            self.driver.click(options.nth(index))

    def show_event(self, event_id):
        """Make the side panel list `event_id`."""
        review = self.review
        row_selector = f'[data-sentence="{review.get_sentence_index(event_id)}"]'
        if not self.page.locator(f".row.current{row_selector}").count():
            if review.statuses[event_id] == EventStatus.NEAR_MISS:
                self.driver.click(self.page.locator(row_selector), position={"x": 1, "y": 2})
            else:
                self.driver.click_center(
                    self.driver.locate_label(review.annotations_by_key[event_id].trigger)
                )
        if not self.driver.locate_event(event_id).count():
            self.driver.press("m")

    def select_event(self, event_id):
        self.show_event(event_id)
        if self.selected_id != event_id:
            self.driver.select_event(event_id)

    def decide_event(self, event_id, command_label):
        """`command_label` is "Accept" or "Reject", whose shortcut is its first letter."""
        self.show_event(event_id)
        if self.selected_id == event_id:
            self.driver.press(command_label[0].lower())
        else:
            self.driver.click(self.driver.locate_event(event_id).get_by_title(command_label, exact=True))


def main(corpus, abstract_count="20"):
    abstracts = (document for document in eventnest.read(corpus) if not document.name.startswith("PMC"))
    gold_documents = list(abstracts)[: int(abstract_count)]
    input_counts = {}
    with tempfile.TemporaryDirectory() as directory:
        database = Database(Path(directory) / "benchmark.db")
        with Server(database.path) as server, launch_chromium() as browser:
            for name, has_suggestions in (("From suggestions", True), ("From nothing", False)):
                project = Project.create(database, name)
                # The model does not run on a document that counts as annotated.
                documents = [
                    replace(gold.strip_events(), annotated=not has_suggestions) for gold in gold_documents
                ]
                document_ids = import_documents(project, documents).new
                driver = CuratorDriver(browser.new_page(viewport={"width": 1440, "height": 3200}), server)
                for document_id, gold_document in zip(document_ids, gold_documents, strict=True):
                    driver.open_document(project, document_id)
                    SimulatedCurator(driver, project, document_id, gold_document).curate_document()
                export_directory = Path(directory) / name
                export_project(project, export_directory, "standoff", draft=False)
                total = compute_scores(
                    zip(gold_documents, eventnest.read(export_directory), strict=True)
                ).total
                input_counts[name] = driver.input_count
                print(f"{name}: {driver.input_count} inputs for {total.gold} events, F1 {total.f1:.1f}")
    print(f"Ratio: {input_counts['From suggestions'] / input_counts['From nothing']:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
