from xml.etree import ElementTree

import networkx

from eventnest.core.exporters.graphml import format_graphml
from eventnest.core.statements.network import Edge, Evidence, Network

NETWORK = Network(
    labels={"HGNC:6014": "IL-4 <α>", "stat6": "STAT\x006\uffff"},
    references={"HGNC:6014"},
    edges={
        Edge("HGNC:6014", "stat6", "Regulation", True, False): [
            Evidence(1, "a", "E1"),
            Evidence(1, "a", "E2"),
            Evidence(2, "b\x1b", "E1"),
        ],
        Edge("HGNC:6014", "stat6", "Binding", False, True): [Evidence(1, "a", "E3")],
    },
)


def test_parallel_edges_round_trip_with_control_characters_replaced():
    graph = networkx.parse_graphml(format_graphml(NETWORK))
    assert [name for _, name in graph.nodes(data="name")] == ["IL-4 <α>", "STAT 6 "]
    assert graph.nodes["n0"]["database_id"] == "HGNC:6014"
    assert [attributes for _, _, attributes in graph.edges(data=True)] == [
        {"interaction": "Regulation", "directed": True, "denied": False, "events": 3, "documents": "a|b "},
        {"interaction": "Binding", "directed": False, "denied": True, "events": 1, "documents": "a"},
    ]


def test_key_types_and_boolean_literals_follow_the_graphml_schema():
    root = ElementTree.fromstring(format_graphml(NETWORK))
    assert {key.get("id"): key.get("attr.type") for key in root.iterfind("{*}key")} == {
        "name": "string",
        "database_id": "string",
        "interaction": "string",
        "directed": "boolean",
        "denied": "boolean",
        "events": "int",
        "documents": "string",
    }
    assert [data.text for data in root.iterfind(".//{*}data[@key='denied']")] == ["false", "true"]


def test_empty_network_is_valid_graphml():
    assert networkx.parse_graphml(format_graphml(Network())).number_of_nodes() == 0
