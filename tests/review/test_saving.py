import json
import signal
import subprocess
import sys

import pytest
from results import RELATIONS, id_of, mentions, result_of, statuses
from samples import by_text

from structsense.decisions.listing import list_decisions
from structsense.errors import ConfigError
from structsense.review.session import Session


@pytest.fixture
def path(tmp_path):
    (file := tmp_path / "result.json").write_text(json.dumps(result_of()))
    return file


def saved(path):
    return by_text(json.loads(path.read_text()))


def test_a_review_with_no_decision_leaves_the_file_alone(path):
    before = path.read_bytes()
    Session(path).close()
    assert path.read_bytes() == before


def test_a_killed_review_loses_nothing(path):
    script = (
        "import os, sys\nfrom structsense.review.session import Session\nsession = Session(sys.argv[1])\n"
        "items = {item.text: item.id for item in session.items()}\n"
        "session.reject(items['DG']); session.save(); session.undo()\n"
        "session.reject(items['mouse']); session.accept(items['SCN1A']); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    with Session(path) as session:
        assert statuses(session) == {"mouse": "rejected", "SCN1A": "accepted"}
    assert {"DG", "mouse"} & saved(path).keys() == {"DG"}


def test_two_reviews_of_one_file_see_and_keep_each_others_decisions(path):
    with Session(path) as one, Session(path) as other:
        one.reject(id_of(one, "mouse"))
        one.save()
        changes = other.reject(id_of(other, "DG"))
        assert [item.text for item in changes.items] == ["mouse", "DG"]
        other.save()
        assert "'mouse'" in one.undo().summary
        assert statuses(one) == {"DG": "rejected"}
        one.accept(id_of(one, "SCN1A"))
    assert ({"DG", "mouse"} & saved(path).keys(), saved(path)["SCN1A"]["reviewed"]) == ({"mouse"}, True)


def test_a_result_that_a_new_run_has_saved_is_not_overwritten(path):
    with Session(path) as session:
        path.write_text(json.dumps(result_of(mentions({"mouse": "SPECIES", "synapses": "PART"}))))
        session.reject(id_of(session, "mouse"))
    assert list(saved(path)) == ["synapses"]


def test_a_private_file_behind_a_link_stays_so(path, tmp_path):
    path.chmod(0o600)
    (link := tmp_path / "link.json").symlink_to(path)
    with Session(link) as session:
        session.reject(id_of(session, "mouse"))
    assert (link.is_symlink(), path.stat().st_mode & 0o777, "mouse" in saved(path)) == (True, 0o600, False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"entity": "mouse"', '"entity": "rat"', "the mention 'rat' no longer agrees"),
        ("SCN1A.", "SCN2A.", "its text no longer agrees"),
        ('"format_version": 1', '"format_version": 2', "newer release"),
        ("{", "[", "not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(path, old, new, message):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ConfigError, match=message):
        Session(path)


def test_a_file_with_sorted_keys_shows_the_same_items():
    result = result_of(RELATIONS, "relations")
    relations = json.loads(json.dumps(result["relations"], sort_keys=True))
    with Session(result) as plain, Session(result | {"relations": relations}) as resaved:
        assert resaved.items() == plain.items()


def test_a_damaged_decision_is_refused_before_it_is_stored(path):
    with Session(path, "theirs") as session:
        session.reject(id_of(session, "mouse"))
    result = json.loads(path.read_text())
    result["review_decisions"][0]["rulings"][0]["wrong"]["spans"] = [[5, 5000]]
    with pytest.raises(ConfigError, match="is damaged"):
        Session(result)
    assert list_decisions() == []
