import io
import tarfile

from click.testing import CliRunner
from mock_http import serve_mock_http

from eventnest.app.cli.main import main
from eventnest.core.remote import corpora


def test_a_corpus_is_downloaded_once_with_its_license(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    archive = io.BytesIO()
    names = ["LICENSE", "original-data/train/1.txt", "original-data/train/1.a2", "original-data/test/2.txt"]
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name in [*names, "original-data/train/../../../../out.txt"]:
            tar.addfile(tarfile.TarInfo(f"bionlp-st-2009-master/{name}"))
    with serve_mock_http(lambda *_: (200, archive.getvalue())) as (url, requests):
        monkeypatch.setenv(corpora.BASE_URL_VARIABLE, url)
        results = [CliRunner().invoke(main, ["corpora", "ge09", "-o", str(tmp_path)]) for _ in range(2)]
    assert [path for _, path, _ in requests] == ["/bionlp-st-2009/archive/HEAD.tar.gz"]
    assert all("CC BY 3.0" in result.stdout and "ge09/LICENSE" in result.stdout for result in results)
    written_paths = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file())
    assert written_paths == ["ge09/LICENSE", "ge09/train/1.a2", "ge09/train/1.txt", "ge09/train/out.txt"]
