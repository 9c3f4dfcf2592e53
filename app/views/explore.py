"""The Explore page: searching a project's events, as a list or as a protein network."""

import streamlit as st

from eventnest.app.components.downloads import show_download_button
from eventnest.app.components.graph import build_network_graph, get_edge_id, show_graph
from eventnest.app.components.rows import show_hits
from eventnest.app.state import session
from eventnest.core.curation.catalog import Catalog
from eventnest.core.exporters.graphml import format_graphml
from eventnest.core.plural import format_count
from eventnest.core.rendering.view import build_type_styles
from eventnest.core.review.state import EventStatus
from eventnest.core.store.search_index import SearchQuery

MAX_EVENTS = 100
MAX_EDGES = 120


def show_search_form() -> SearchQuery:
    statuses = [str(status) for status in EventStatus if status != EventStatus.NEAR_MISS]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        return SearchQuery(
            st.text_input("Protein", placeholder="A name or a database ID"),
            st.multiselect("Event types", list(project.schema.events), placeholder="All"),
            st.multiselect("Status", statuses, placeholder="All but rejected"),
            st.checkbox("Unsure only"),
        )


def show_events(query: SearchQuery) -> None:
    event_count, hits = catalog.search_events(query, MAX_EVENTS)
    limit_note = f". These are the first {MAX_EVENTS}." if event_count > MAX_EVENTS else ""
    st.caption(format_count(event_count, "event") + limit_note)
    show_hits(hits, "search-results")


def show_network(query: SearchQuery) -> None:
    network = catalog.get_network(query)
    if not network.edges:
        st.info("No event here connects two proteins.")
        return
    edges = list(network.edges)[:MAX_EDGES]
    with st.container(horizontal=True, vertical_alignment="center"):
        limit_note = f"; the {MAX_EDGES} with most events are drawn" if len(network.edges) > MAX_EDGES else ""
        st.caption(
            f"{format_count(len(network.labels), 'protein')} and {format_count(len(network.edges), 'link')}"
            f"{limit_note}. A dashed link is negated in the text. Click a link for its sentences.",
            width="stretch",
        )
        show_download_button("GraphML for Cytoscape", lambda: format_graphml(network), "network.graphml")
    with st.container(border=True):
        graph = build_network_graph(network, edges, build_type_styles(project.schema))
        clicked_edge_id = show_graph("network", graph, height=440)
    for edge in edges:
        if get_edge_id(edge) == clicked_edge_id:
            evidence = network.edges[edge][:MAX_EVENTS]
            event_keys = [(document_id, event_id) for document_id, _, event_id in evidence]
            show_hits(catalog.get_evidence(event_keys), "evidence")


project = session.get_current_project()
catalog = Catalog(project)
with st.container(key="narrow"):
    st.subheader("Explore", anchor=False)
    search_query = show_search_form()
    view_name = st.segmented_control(
        "View", ["Events", "Network"], default="Events", label_visibility="collapsed"
    )
    if view_name == "Network":
        show_network(search_query)
    else:
        show_events(search_query)
