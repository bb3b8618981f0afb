"""`download` and `submit`, against a stand-in that takes the official client's options and speaks its words."""

import ast
import json
import re
import shutil
from importlib import util
from pathlib import Path

import pytest
from typer.testing import CliRunner

import pipelines
from competitions.platforms import PLATFORMS, platform_of
from pipelines import ledger
from pipelines.cli import app
from pipelines.presets import presets
from pipelines.shipping import client
from pipelines.shipping.downloading import download
from pipelines.shipping.exporting import export
from pipelines.shipping.submitting import submit
from toolkit.errors import InputError

OFFICIAL = Path(util.find_spec("kaggle").origin).parent  # found, not imported: importing it logs in
STAND_IN = """
import json, pathlib, sys

home, arguments = pathlib.Path(__file__).parent, sys.argv[3:]
with (home / "calls").open("a") as calls:
    print(json.dumps(arguments), file=calls)
replies = json.loads((home / "replies").read_text())
code, text = replies[arguments[0]].pop(0) if len(replies[arguments[0]]) > 1 else replies[arguments[0]][0]
(home / "replies").write_text(json.dumps(replies))
if arguments[0] == "download":
    (folder := pathlib.Path(arguments[2].removeprefix("--path="))).mkdir(parents=True, exist_ok=True)
    (folder / ("half.zip" if code else "train.csv")).touch()
print(text)
sys.exit(code)
"""
SENT = [0, "100%|#| 9k/9k [00:00, 9kB/s]\rSubmission ref: 77\n4 submissions remaining today.\nSuccessfully submitted"]
SCORED = [0, "Submission Ref:  77\nStatus:          COMPLETE\nPublic Score:    0.71230\nPrivate Score:   0.5"]
PENDING = [0, "Submission Ref:  77\nStatus:          PENDING\nPublic Score:    \nPrivate Score:   "]
NOT_FOUND = [1, "404 Client Error: Not Found\n\nThe resource was not found. Check the spelling"]
NO_LOGIN = [1, "Authentication required to call the Kaggle API."]
NO_RULES = [1, "403 Client Error: Forbidden\n\nIf this is a competition, you may need to accept its rules first at"]


class StandIn:
    def __init__(self, home):
        self.home = home
        home.mkdir(parents=True)
        (home / "__init__.py").touch()
        (home / "__main__.py").write_text(STAND_IN)
        (home / "calls").touch()
        self.reply()

    def reply(self, **replies):
        usual = {"download": [[0, ""]], "submit": [SENT], "submission": [SCORED]}
        (self.home / "replies").write_text(json.dumps(usual | replies))

    def calls(self, command):
        calls = map(json.loads, (self.home / "calls").read_text().splitlines())
        return [arguments for name, *arguments in calls if name == command]


@pytest.fixture(autouse=True)
def kaggle(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "client"))
    monkeypatch.setattr(client, "FIRST_PAUSE", 0)
    monkeypatch.chdir(tmp_path)
    return StandIn(tmp_path / "client" / "kaggle")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A demo run, and one on a copy of its data that passes for a download."""
    home, settings = tmp_path_factory.mktemp("runs"), {"workers": 0, "data.demo_rows": 300, "models": {"c": "constant"}}
    pipelines.run("earthquake", out=home / "demo", preset="tiny", settings=settings, quiet=True)
    data = shutil.copytree(home / "demo" / "demo-data", home / "data", ignore=shutil.ignore_patterns(".*"))
    pipelines.run("earthquake", data, home / "real", preset="tiny", settings=settings, quiet=True)
    return home


@pytest.fixture
def run(finished):
    return shutil.copytree(finished / "real", Path("runs", "quake"))


def test_the_official_client_has_the_options_and_words_that_we_rely_on():
    options = (OFFICIAL / "cli.py").read_text()
    assert all(f'"{flag}"' in options for flag in re.findall(r'"(--[a-z-]+)', Path(client.__file__).read_text()))
    tree = ast.parse(options + (OFFICIAL / "api" / "kaggle_api_extended.py").read_text())
    words = "\0".join(str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))
    failures = ["Authentication required", "accept its rules", "The resource was not found", "User cancelled operation"]
    for phrase in [*failures, "Submission ref: ", "\0Public Score\0", "\0Status\0", " submissions remaining today."]:
        assert phrase in words


@pytest.mark.parametrize(
    ("arguments", "slug", "folder"),
    [
        (["moa"], "lish-moa", "data/moa"),
        (["lish-moa"], "lish-moa", "data/moa"),
        (["titanic"], "titanic", "data/titanic"),
        (["https://www.kaggle.com/competitions/titanic/data"], "titanic", "data/titanic"),
        (["images", "--slug", "dogs-vs-cats"], "dogs-vs-cats", "data/dogs-vs-cats"),
        (["mine.yaml", "--slug", "titanic"], "titanic", "data/mine"),
        (["moa", "--data", "my files"], "lish-moa", "my files"),
    ],
)
def test_download_fills_the_folder_once(kaggle, arguments, slug, folder):
    Path("mine.yaml").write_text("competition: mine.py:Mine")
    for _ in range(2):
        assert CliRunner().invoke(app, ["download", *arguments], catch_exceptions=False).exit_code == 0
    assert [call[0] for call in kaggle.calls("download")] == [slug]
    assert [file.name for file in Path(folder).glob("[!.]*")] == ["train.csv"]
    assert platform_of("table", data=folder).slug == slug


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (NO_LOGIN, "kaggle auth login"),
        (NO_RULES, "https://www.kaggle.com/competitions/lish-moa/rules"),
        (NOT_FOUND, "no competition 'lish-moa'"),
        ([0, "User cancelled operation"], "cancelled"),
    ],
)
def test_a_failed_download_has_its_own_message_and_leaves_no_data(kaggle, reply, message):
    kaggle.reply(download=[reply])
    with pytest.raises(InputError, match=message):
        download("moa")
    assert not Path("data", "moa").exists()


def test_no_secret_reaches_a_message(kaggle, monkeypatch):
    monkeypatch.setenv("KAGGLE_KEY", "secret1")
    kaggle.reply(download=[[1, "Broken: secret1, Bearer secret2, KGAT_secret3, /moa.zip?Signature=secret4"]])
    with pytest.raises(InputError, match=r"Broken.*moa\.zip") as refusal:
        download("moa")
    assert "secret" not in str(refusal.value)


def test_for_another_site_download_says_which_files_go_where(kaggle, capsys):
    assert download("odor") is None
    assert re.search(r"(?s)AIcrowd.*data/odor.*vocabulary\.txt", capsys.readouterr().out)
    with pytest.raises(InputError, match="--slug"):
        download("images")
    assert not kaggle.calls("download")
    assert presets().keys() - PLATFORMS.keys() <= {"images", "table"}


def test_submit_asks_and_then_records_the_score(kaggle, run):
    arguments = ["submit", "quake", "--slug", "quakes", "-m", "-x; $(y)"]
    for answer in ("\n", "no\n", ""):
        assert "Nothing was sent" in str(CliRunner().invoke(app, arguments, input=answer).exception)
    assert not kaggle.calls("submit")
    kaggle.reply(submission=[NOT_FOUND, PENDING, SCORED])
    said = CliRunner().invoke(app, arguments, input="y\n", catch_exceptions=False).output
    assert kaggle.calls("submit") == [["quakes", f"--file={ledger.find(run).submission}", "--message=-x; $(y)"]]
    assert "4 submissions remaining" in said
    assert ledger.find(run).public == 0.7123


def test_a_late_score_is_fetched_without_spending_another_submission(kaggle, run):
    kaggle.reply(submission=[PENDING, SCORED])
    assert submit(run, slug="quakes", wait=0, yes=True) == ("77", None)
    assert ledger.find(run).public is None
    assert submit(run / "submission.csv", slug="quakes") == ("77", 0.7123)
    assert len(kaggle.calls("submit")) == 1
    assert ledger.find(run).public == 0.7123


def test_a_submission_that_kaggle_cannot_score_gives_its_reason(kaggle, run):
    kaggle.reply(submission=[[0, "Status:  ERROR\nError:   Evaluation Exception\nPublic Score:  "], SCORED])
    with pytest.raises(InputError, match="Evaluation Exception"):
        submit(run, slug="quakes", yes=True)
    assert submit(run, slug="quakes", yes=True).score == 0.7123
    assert len(kaggle.calls("submit")) == 2


def test_an_edited_file_is_checked_and_its_score_is_not_the_runs(kaggle, run, finished):
    header, first, *rest = (file := run / "submission.csv").read_text().splitlines()
    file.write_text("\n".join([header, *rest]))
    with pytest.raises(InputError, match="no answers for the ids"):
        submit(file, slug="quakes", yes=True)
    assert not kaggle.calls("submit")
    file.write_text("\n".join([header, first[:-1] + "1", *rest]))
    assert submit(file, slug="quakes", yes=True).score == 0.7123
    elsewhere = shutil.copy(file, "mine.csv")
    assert submit(elsewhere, competition="earthquake", data=finished / "data", slug="quakes", yes=True).score == 0.7123
    assert ledger.find(run).public is None


def test_what_cannot_be_submitted_is_refused_before_kaggle_hears_of_it(kaggle, run, finished):
    demo, copy = finished / "demo", shutil.copy(finished / "demo" / "submission.csv", "copy.csv")
    for source, options, message in [
        (demo, {"slug": "quakes"}, "demo data"),
        (demo / "submission.csv", {"slug": "quakes"}, "demo data"),
        (copy, {"slug": "quakes", "competition": "earthquake", "data": demo / "demo-data"}, "demo data"),
        (copy, {}, "--comp"),
        (run, {}, "DrivenData.*compkit public quake/1"),
        (run, {"slug": "--help"}, "not a Kaggle competition"),
    ]:
        with pytest.raises(InputError, match=message):
            submit(source, yes=True, **options)
    assert not kaggle.calls("submit")


def test_a_code_competition_is_given_the_runs_own_notebook(kaggle, run):
    with pytest.raises(InputError, match=r"only notebooks.*compkit export"):
        submit(run, slug="lish-moa", version=3, yes=True)
    export(run, owner="ann", slug="lish-moa", trial=False, quiet=True)
    with pytest.raises(InputError, match="kaggle kernels push"):
        submit(run, slug="lish-moa", yes=True)
    submit(run, "hello", slug="lish-moa", version=3, yes=True)
    assert kaggle.calls("submit") == [
        ["lish-moa", "--file=submission.csv", "--message=hello", "--kernel=ann/compkit-earthquake", "--version=3"]
    ]
    assert ledger.find(run).public == 0.7123
