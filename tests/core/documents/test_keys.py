from eventnest.core.documents.conventions import is_core_role
from eventnest.core.documents.document import Argument, Event
from eventnest.core.documents.keys import build_annotation_key, build_event_key

THEME, CAUSE, SITE = ("Theme", "T1"), ("Cause", "T2"), ("Site", "T3")


def test_event_key_ignores_argument_order():
    assert build_event_key("T9", [THEME, CAUSE]) == build_event_key("T9", [CAUSE, THEME])


def test_event_key_distinguishes_triggers_and_repeated_arguments():
    keys = {
        build_event_key("T9", [THEME]),
        build_event_key("T8", [THEME]),
        build_event_key("T9", [THEME] * 2),
    }
    assert len(keys) == 3


def test_event_key_ignores_filtered_roles():
    assert build_event_key("T9", [THEME, SITE]) != build_event_key("T9", [THEME])
    assert build_event_key("T9", [THEME, SITE], is_core_role) == build_event_key("T9", [THEME])


def test_annotation_key_ignores_id_score_and_role_numbers():
    first = Event("E1", "Binding", "T9", (Argument("Theme", "T1"), Argument("Theme2", "T2")), 0.5)
    second = Event("E2", "Binding", "T9", (Argument("Theme", "T2"), Argument("Theme2", "T1")))
    assert build_annotation_key(first) == build_annotation_key(second)
