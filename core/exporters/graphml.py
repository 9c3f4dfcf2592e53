"""GraphML export of an entity network, for tools such as Cytoscape."""

from io import BytesIO
from typing import TYPE_CHECKING

from eventnest.core.statements.network import Network

if TYPE_CHECKING:
    from networkx import MultiDiGraph

# XML 1.0 cannot represent most of these characters, even as character references.
_CONTROL_CHARACTERS = dict.fromkeys([*range(32), 0xFFFE, 0xFFFF], " ")
_BOOLEAN_KEYS = ("directed", "denied")


def format_graphml(network: Network) -> bytes:
    """Return `network` as a UTF-8 GraphML file, with control characters replaced by spaces.

    Every edge is written as directed, because tools reject mixed graphs. The `directed` attribute of an
    edge says whether its direction is meaningful.
    """
    from networkx.readwrite.graphml import GraphMLWriter

    writer = GraphMLWriter(named_key_ids=True)
    # networkx would declare the `events` key as "long".
    writer.xml_type[int] = "int"
    writer.add_graph_element(_build_graph(network))
    for element in writer.xml.iter("data"):
        text = element.text or ""
        # networkx writes "True" and "False", but the boolean literals of GraphML are lowercase.
        is_boolean = element.get("key") in _BOOLEAN_KEYS
        element.text = text.lower() if is_boolean else text.translate(_CONTROL_CHARACTERS)
    output = BytesIO()
    writer.dump(output)
    return output.getvalue()


def _build_graph(network: Network) -> MultiDiGraph[str]:
    from networkx import MultiDiGraph

    graph: MultiDiGraph[str] = MultiDiGraph()
    node_ids = {node: f"n{index}" for index, node in enumerate(network.labels)}
    for node, label in network.labels.items():
        graph.add_node(node_ids[node], name=label, database_id=node if node in network.references else "")
    for index, (edge, evidence) in enumerate(network.edges.items()):
        graph.add_edge(
            node_ids[edge.source],
            node_ids[edge.target],
            key=f"e{index}",
            interaction=edge.type,
            directed=edge.is_directed,
            denied=edge.is_negated,
            events=len(evidence),
            documents="|".join(dict.fromkeys(item.document_name for item in evidence)),
        )
    return graph
