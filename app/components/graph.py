"""pyvis graphs of a sentence's nested events and of a project's entity network."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal

import pyvis.network
import streamlit as st
from jinja2 import ChoiceLoader, DictLoader

from eventnest.app.components import read_assets, read_bundle
from eventnest.core.documents.conventions import NEGATION
from eventnest.core.documents.polarity import list_qualifiers
from eventnest.core.rendering.view import View
from eventnest.core.review.state import EventStatus
from eventnest.core.statements.network import Edge, Network

type GraphKind = Literal["events", "network"]

_COMMON_OPTIONS = {"nodes": {"borderWidthSelected": 2}, "interaction": {"selectConnectedEdges": False}}
_OPTIONS_BY_KIND: dict[GraphKind, dict[str, Any]] = {
    "events": {
        "layout": {"hierarchical": {"direction": "UD", "levelSeparation": 78, "nodeSpacing": 150}},
        "physics": {"enabled": False},
        "edges": {"arrows": {"to": {"scaleFactor": 0.6}}, "smooth": False},
    },
    "network": {
        "layout": {"randomSeed": 1, "improvedLayout": False},
        "physics": {
            "solver": "forceAtlas2Based",
            "forceAtlas2Based": {"springLength": 140},
            "stabilization": {"iterations": 200},
        },
        "edges": {"arrows": {"to": {"scaleFactor": 0.6}}},
    },
}
_MAX_LABEL_LENGTH = 24
_NETWORK_NODE_COLOR = "#4c8fe0"
_UNKNOWN_TYPE_COLOR = "#8a94a6"

_graph_component = st.components.v2.component(
    "graph", css=read_assets("theme.css"), js=read_bundle("graph_view")
)


def show_graph(kind: GraphKind, graph: View, height: int) -> str | None:
    """Show `graph`, and return the ID of the edge that was clicked last."""
    data = {"pageHtml": render_graph_page(kind), "graph": graph, "height": height}
    return _graph_component(key=f"graph-{kind}", data=data, on_edge_change=lambda: None).get("edge")


@cache
def render_graph_page(kind: GraphKind) -> str:
    """Render graph.html, which inlines pyvis's copy of vis-network. pyvis's own template loads from a CDN."""
    graph = pyvis.network.Network(directed=True)
    environment = graph.templateEnv
    environment.loader = ChoiceLoader(
        [DictLoader({graph.path: read_assets("graph.html")}), environment.loader]
    )
    environment.globals["script"] = read_bundle("graph_page")
    graph.options = _COMMON_OPTIONS | _OPTIONS_BY_KIND[kind]
    return str(graph.generate_html())


def build_event_graph(
    events: Sequence[View], annotations: Mapping[str, View], type_styles: Mapping[str, View]
) -> View:
    """Build the graph of `events` above their arguments. `annotations` has every annotation's view by ID."""
    graph = pyvis.network.Network(directed=True)

    def add_subtree(id: str, level: int) -> None:
        # A node is one level below its lowest parent, so that few edges cross other nodes.
        if id not in graph.node_map:
            add_node(annotations[id])
        elif graph.node_map[id]["level"] >= level:
            return
        graph.node_map[id]["level"] = level
        for argument in annotations[id].get("arguments", ()):
            add_subtree(argument["target"], level + 1)

    def add_node(annotation: View) -> None:
        color = type_styles[annotation["type"]]["color"]
        if "trigger" not in annotation:
            graph.add_node(annotation["id"], _truncate_label(annotation["text"]), "ellipse", color)
            return
        title = " ".join([*list_qualifiers(annotation["flags"]), annotation["type"].replace("_", " ")])
        label = f"{title}\n“{_truncate_label(annotations[annotation['trigger']]['text'])}”"
        dashes = [4, 3] if annotation.get("status") == EventStatus.SUGGESTED else False
        graph.add_node(annotation["id"], label, "box", color, shapeProperties={"borderDashes": dashes})

    for event in events:
        add_subtree(event["id"], 0)
    for id in graph.get_nodes():
        for index, argument in enumerate(annotations[id].get("arguments", ())):
            graph.add_edge(id, argument["target"], id=f"{id} {index}", label=argument["role"])
    return _serialize_graph(graph)


def build_network_graph(network: Network, edges: Sequence[Edge], type_styles: Mapping[str, View]) -> View:
    """Build the graph of `edges`, with the IDs from `get_edge_id`. A negated edge is dashed."""
    graph = pyvis.network.Network(directed=True)
    for edge in edges:
        for node_id in (edge.source, edge.target):
            graph.add_node(
                node_id, _truncate_label(network.labels[node_id]), "box", _NETWORK_NODE_COLOR, margin=8
            )
        style = type_styles.get(edge.type, {"label": edge.type, "color": _UNKNOWN_TYPE_COLOR})
        graph.add_edge(
            edge.source,
            edge.target,
            id=get_edge_id(edge),
            label=" ".join([*list_qualifiers([NEGATION] if edge.is_negated else []), style["label"]]),
            color=style["color"],
            dashes=edge.is_negated,
            width=min(6, 1 + len(network.edges[edge]) ** 0.5),
            arrows={"to": {"enabled": edge.is_directed}},
        )
    return _serialize_graph(graph)


def get_edge_id(edge: Edge) -> str:
    return json.dumps(edge)


def _truncate_label(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_LABEL_LENGTH else text[: _MAX_LABEL_LENGTH - 1] + "…"


def _serialize_graph(graph: pyvis.network.Network) -> View:
    return {"nodes": graph.nodes, "edges": graph.edges}
