"""Write this directory's fixture. Runs only in an environment that has release b1474b3 installed.

The fixture is user data that every later release must open, so it is never regenerated with newer code.
Its decisions exercise storage; they are not reference annotations.
"""

import json
import os
import shutil
import string
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

import eventnest
from eventnest.core.curation import adjudication, team
from eventnest.core.curation.access import member, owner, set_role
from eventnest.core.curation.backup import back_up
from eventnest.core.curation.catalogue import Catalogue
from eventnest.core.curation.exporting import export_to
from eventnest.core.curation.importing import import_documents, suggest_for
from eventnest.core.curation.names import parse_names
from eventnest.core.curation.project import Project
from eventnest.core.curation.samples import sample_documents
from eventnest.core.document import Document
from eventnest.core.ensemble import Ensemble, Settings
from eventnest.core.formats import conf, standoff
from eventnest.core.store.database import Database
from eventnest.train.recipe import PRESETS, Recipe
from eventnest.train.retraining.rounds import Rounds
from eventnest.train.retraining.work import carry_out
from eventnest.train.run import train

# The release stores absolute model paths, so this path is part of the fixture.
ROOT = Path("/tmp/eventnest-b1474b3")
CURATORS = ("curator-a@example.org", "curator-b@example.org")
GENES = ("STAT6", "JAK1", "SOCS1", "IRF1", "GATA3", "RUNX1", "SMAD3", "FOXP3", "CD23", "CBP", "AKT1", "MDM2")


def find_span(text, words):
    return text.index(words), text.index(words) + len(words)


def build_document(name, text, proteins, trigger=None):
    """`trigger` is the trigger of a Phosphorylation whose Theme is the first protein."""
    lines = [
        "T{}\tProtein {} {}\t{}\n".format(index, *find_span(text, protein), protein)
        for index, protein in enumerate(proteins, 1)
    ]
    layers = [standoff.Layer(name, "".join(lines), True)]
    if trigger:
        start, end = find_span(text, trigger)
        events = f"T9\tPhosphorylation {start} {end}\t{trigger}\nE1\tPhosphorylation:T9 Theme:T1\n"
        layers.append(standoff.Layer(name, events, False))
    return standoff.parse(name, text, layers)


def write_samples_project(database, engine):
    project = Project.create(database, "Samples")
    project.configure(guidelines={"Binding": "Direct binding only."})
    Catalogue(project).load_names(
        parse_names("hgnc_id\tsymbol\talias_symbol\nHGNC:6014\tIL4\tBSF1\n", "hgnc")
    )
    samples = sample_documents()
    finished, partial, shared = import_documents(project, [samples[0].unannotated(), *samples[1:]]).new
    suggest_for(project, [finished], lambda: engine, repr)
    events = project.review(finished).document.events
    project.apply(finished, "accept", id=events[0].id)
    project.apply(finished, "set_flag", id=events[0].id, flag="Speculation")
    project.apply(finished, "set_note", id=events[0].id, text="See the title.")
    project.apply(finished, "reject", id=events[-1].id)
    project.undo(finished)
    project.redo(finished)
    Catalogue(project).set_reference_everywhere(finished, "T1", "HGNC:6014")
    project.apply(finished, "finish")

    for sentence in (0, 1, 2):
        project.apply(partial, "finish", sentence=sentence)
    project.apply(partial, "reopen", sentence=2)
    events = project.review(partial).document.events
    project.apply(partial, "mark_unsure", id=events[-2].id)
    project.apply(partial, "reject", id=events[-1].id)
    project.undo(partial)

    # Sentences 0 and 1 are merged, 2 is adjudicated, 3 is disputed, and one curator has finished 4.
    team.assign(project, [shared], CURATORS)
    for curator in CURATORS:
        view = Project(database, project.id, member(curator), True)
        version = view.where_to_start()
        review = view.review(version)
        for sentence in (2, 3) if curator == CURATORS[1] else ():
            event = next(e for e in review.document.events if review.sentence_of(e.id) == sentence)
            view.apply(version, "reject", id=event.id)
        for sentence in range(5 if curator == CURATORS[0] else 4):
            view.apply(version, "finish", sentence=sentence)
    adjudication.merge_agreed(project, adjudication.Versions.of(project, shared))
    versions = adjudication.Versions.of(project, shared)
    adjudication.settle(project, versions, 2, [difference.key for difference in versions.disputes[2]])
    return project


def write_own_texts_project(database, engine):
    extension = "[entities]\nProtein\nChemical\n[events]\nInhibition\tTheme:Protein, Cause?:Chemical\n"
    schema = conf.built_in() | conf.parse_schema(f"{extension}[attributes]\nIn_vitro\tArg:<EVENT>\n")
    project = Project.create(database, "Own texts", schema)
    project.configure(guidelines={"Inhibition": "抑制: e.g. of NF-κB"})
    text = "𝛼 细胞: interleukin 1β (IL-1β) was phosphorylated at Ser32. Aspirin blocks IKKβ."
    documents = [
        build_document("01-non-ascii-β", text, ["IL-1β", "interleukin 1β", "IKKβ"], "phosphorylated"),
        Document("02-tagged-crlf", "A title\r\n\r\nIL-4 increased the expression of GATA3.\r\n"),
        build_document("03-unfinished", "STAT3 binds to JAK2.", ["STAT3", "JAK2"]),
        Document("04-deleted", "This document is deleted."),
        Document("05-no-suggestions", "No model has read that p53 binds MDM2."),
    ]
    edited, tagged, unfinished, deleted, _ = import_documents(project, documents).new
    suggest_for(project, [tagged, unfinished], lambda: engine, repr)
    project.remove(deleted)
    project.apply(edited, "set_equiv", id="T1", other="T2")
    project.apply(edited, "set_argument", id="E1", role="Site", target=("Entity", find_span(text, "Ser32")))
    project.apply(edited, "set_flag", id="E1", flag="Negation")
    project.apply(edited, "set_reference", id="T1", reference="UniProt:P01584")
    chemical = project.apply(edited, "add_entity", type="Chemical", span=find_span(text, "Aspirin")).focus
    arguments = [("Theme", "T3"), ("Cause", chemical)]
    span = find_span(text, "blocks")
    event = project.apply(edited, "add_event", type="Inhibition", span=span, arguments=arguments).focus
    project.apply(edited, "set_flag", id=event, flag="In_vitro")
    project.apply(edited, "set_note", id=event, text="Dose: 5 µM")
    project.apply(edited, "finish")
    event = next(e for e in project.review(tagged).document.events if e.type == "Gene_expression")
    project.apply(tagged, "set_span", id=event.id, span=find_span(documents[1].text, "the expression"))
    project.apply(tagged, "finish")
    return project


def write_base_networks(directory, documents):
    """Write a T5 and a BERT with random weights, and a vocabulary of the words of `documents`."""
    torch.manual_seed(0)
    words = sorted({word.strip(".") for document in documents for word in document.text.split()})
    tokens = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in words), *string.printable[:94]]
    tokenizer = Tokenizer(models.Unigram([(token, -1.0) for token in tokens], unk_id=2))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    sizes = {"d_model": 24, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    t5 = T5ForConditionalGeneration(T5Config(vocab_size=len(tokens), decoder_start_token_id=0, **sizes))
    t5.save_pretrained(directory / "t5")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory / "t5")

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", ".", *words]
    tokenizer = Tokenizer(models.WordPiece({t: index for index, t in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    sizes = {"hidden_size": 8, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(tokens), **sizes)).save_pretrained(directory / "bert")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory / "bert")


def write_retrained_project(database):
    """The project starts from models outside its rounds directory, and promotes round 1."""
    documents = [
        build_document(f"protein-{g}", f"Cells phosphorylate {g}.", [g], "phosphorylate") for g in GENES
    ]
    schema, output = conf.built_in("ge11"), ROOT / "models"
    with TemporaryDirectory() as directory:
        os.chdir(directory)  # the model cards quote `base`
        write_base_networks(Path(), documents)
        recipe = Recipe(base="t5", curriculum=(0, 0, 0), epochs=90, learning_rate=1e-2)
        train(documents, output / "first", recipe, schema, say=len)
        train(documents, output / "second", replace(recipe, seed=1), schema, say=len)
        recipe = replace(PRESETS["proteins"], base="bert", epochs=60, recurrent="none", learning_rate=1e-2)
        train(documents, output / "tagger", recipe, schema, say=len)
        os.chdir(ROOT)
    members = [str(output / "first"), str(output / "second")]
    ensemble = Ensemble(Settings(members, [0.2] * 6 + [0]), torch.device("cpu"))
    ensemble.name = "pair"
    (output / "pair").mkdir()
    ensemble.save_description(output / "pair")
    project = Project.create(database, "Retrained", schema, str(output / "pair"))
    project.configure(tagger=str(output / "tagger"))
    import_documents(project, documents, reviewed=True)
    rounds = Rounds(project)
    retraining_round = rounds.begin()
    with retraining_round.working():
        carry_out(retraining_round, "cpu", repr)
    rounds.promote(retraining_round)
    for model, tagger in ((output / "pair", output / "tagger"), project.settings[3:5]):
        prediction = eventnest.load(model, tagger=tagger)("Cells phosphorylate JAK1.")
        print(model, prediction.annotations)
    return project


def describe_versions(project):
    """Return the review state and the history of each version of each document."""
    description = {}
    for curator in ("", *CURATORS):
        view = Project(project.database, project.id, member(curator), True) if curator else project
        for document_id, name in view.documents().items():
            review = view.review(document_id)
            description[f"{name} {curator}".strip()] = {
                "statuses": dict(review.statuses),
                "finished": sorted(review.finished),
                "redo_count": len(review.stacks.undone),
                "log": [f"{a.at.isoformat()} {a.curator} {a.label}" for a in review.record.log],
            }
    return description


def write_fixture():
    os.environ["LOGNAME"] = "owner"
    ROOT.mkdir()
    database, engine = Database(ROOT / "eventnest.db"), eventnest.load()
    for email in ("lead@example.org", *CURATORS):
        set_role(database, owner(), email, email not in CURATORS)
    projects = {
        "samples": write_samples_project(database, engine),
        "own-texts": write_own_texts_project(database, engine),
        "retrained": write_retrained_project(database),
    }
    for stem, project in projects.items():
        back_up(project, ROOT / f"{stem}.backup.db")
        for kind in ("gold", "draft"):
            export_to(project, ROOT / "expected" / stem / f"{kind}.zip", "standoff", kind == "draft")
        content = json.dumps(describe_versions(project), ensure_ascii=False, indent=1)
        (ROOT / "expected" / stem / "versions.json").write_text(f"{content}\n", encoding="utf-8")
    database.close()
    shutil.copytree(ROOT, Path(__file__).parent, dirs_exist_ok=True)
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    write_fixture()
