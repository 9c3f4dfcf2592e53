import pytest
from sample_documents import build_sample_document

import eventnest


@pytest.fixture
def gold_directory(tmp_path, monkeypatch):
    """Change the working directory to `tmp_path`, and write the sample document "a" to ./gold."""
    monkeypatch.chdir(tmp_path)
    eventnest.write(build_sample_document("a"), "gold")
