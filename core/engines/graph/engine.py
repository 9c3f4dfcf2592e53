"""The graph engine: the network predicts a word graph for each window, which is assembled into events."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn

from eventnest.core.documents.document import Document
from eventnest.core.engines.base import Model
from eventnest.core.engines.event_tree import EventTree
from eventnest.core.engines.graph.network import GraphNetwork
from eventnest.core.engines.graph.predict import predict_graphs
from eventnest.core.engines.graph.task import GraphTask
from eventnest.core.engines.task import split_by_document


class GraphEngine(Model):
    engine_name = "graph"

    def __init__(self, network: GraphNetwork) -> None:
        super().__init__(network.schema)
        self.network = network
        self.task_module = GraphTask(network.word_tokenizer, network.labels)

    @classmethod
    def from_directory(cls, directory: Path, settings: dict[str, Any], device: torch.device) -> Self:
        return cls(GraphNetwork.load(directory).to(device))

    def get_optimizable_modules(self) -> list[nn.Module]:
        return [self.network]

    def predict_trees(self, documents: Sequence[Document]) -> list[list[EventTree]]:
        inputs = [self.task_module.encode_input(document) for document in documents]
        graphs = split_by_document(predict_graphs(self.network, list(chain(*inputs))), inputs)
        return list(map(self.task_module.decode_output, inputs, graphs, strict=True))
