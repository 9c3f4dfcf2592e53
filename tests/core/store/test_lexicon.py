from eventnest.core.curation.project_lexicon import ProjectLexicon
from eventnest.core.grounding.lexicon import parse_lexicon


def test_a_lexicon_replaces_only_its_own_namespace(project):
    def load_lexicon(content):
        ProjectLexicon(project).load_entries(parse_lexicon(content, "names.tsv"))
        return sorted(entry.reference for entry in ProjectLexicon(project).suggest_references("IL-4"))

    assert load_lexicon("hgnc_id\tsymbol\nHGNC:6014\tIL4\n") == ["HGNC:6014"]
    assert load_lexicon("Entry\tGene Names\nP05112\tIL4\n") == ["HGNC:6014", "UniProt:P05112"]
    assert load_lexicon("Entry\tGene Names\nP07750\tIl4\n") == ["HGNC:6014", "UniProt:P07750"]
    rows = "".join(f"HGNC:{index}\tGENE{index}\n" for index in range(6000))
    assert load_lexicon(f"hgnc_id\tsymbol\n{rows}") == ["UniProt:P07750"]
    assert ProjectLexicon(project).count_entries() == 6001
