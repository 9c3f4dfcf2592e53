"""The demo page: each step of the generative engine on one sentence. It does not write to the project."""

import streamlit as st

from eventnest.app.components.graph import build_event_graph, show_graph
from eventnest.core.curation.model_cache import get_pipeline
from eventnest.core.curation.samples import load_demo_sentences
from eventnest.core.documents.sentences import split_sentences
from eventnest.core.formats.standoff import format_standoff_files
from eventnest.core.rendering.page import render_page
from eventnest.core.rendering.view import build_sentence_views, build_type_styles, index_annotation_views

MAX_SENTENCE_LENGTH = 1000

with st.container(key="narrow"):
    st.subheader("From a sentence to nested events", anchor=False)
    examples = load_demo_sentences()
    example = st.selectbox("Pick a sentence, or write your own below", list(examples))
    with st.container(horizontal=True):
        text = st.text_input("Sentence", example, max_chars=MAX_SENTENCE_LENGTH)
        names = st.text_input("Its proteins, with commas between", ", ".join(examples[example]), width=300)

    with st.spinner("Loading the model…"):
        from eventnest.core.engines.generative.engine import GenerativeEngine
        from eventnest.core.engines.generative.trace import build_document_with_names, trace_extraction

        pipeline = get_pipeline("generative")
    model = pipeline.event_model
    assert isinstance(model, GenerativeEngine)
    (input_document,) = pipeline.tag_entities(
        [build_document_with_names(text, names.split(","), model.schema)]
    )
    if not input_document.given_entities:
        st.info("No protein was found. Name one, spelled as it is in the sentence.")
        st.stop()
    document, traces = trace_extraction(model, input_document)

    st.iframe(render_page(document, model.schema, color_scheme=st.context.theme.type or "light"))
    if document.events:
        views = build_sentence_views(document, split_sentences(document), model.schema)
        annotations_by_id = index_annotation_views(views)
        events = [event for view in views for event in view["events"]]
        show_graph(
            "events", build_event_graph(events, annotations_by_id, build_type_styles(model.schema)), 280
        )

    for input_text, output_text, steps in traces:
        st.markdown("**What T5 reads.** Each protein is a numbered slot.")
        st.code(input_text, language=None, wrap_lines=True)
        st.markdown("**What it writes.** An inner event is written inside the outer one.")
        st.code(output_text or "(no events)", language=None, wrap_lines=True)
        st.markdown("**What the trie allowed at each step.** Words are chosen piece by piece.")
        st.dataframe(
            [
                {
                    "Chosen": chosen,
                    "Probability": probability,
                    "Choices": len(allowed),
                    "Allowed": "  ".join(allowed),
                }
                for chosen, probability, allowed in steps
            ],
            column_config={
                "Probability": st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f")
            },
        )
    st.markdown(f"**The restored A2.** Events that score under {model.threshold:.2f} are left out.")
    st.code(format_standoff_files(document)[".a2"] or "(empty)", language=None)
