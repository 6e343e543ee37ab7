"""`paynme table`'s flags."""

import paynme_web
from paynme_cli.main import main


def test_two_files_of_rules_with_one_name_are_both_offered(tmp_path, monkeypatch):
    words, offered = ["table"], {}
    for game in ("gin", "rummy"):
        (tmp_path / game).mkdir()
        (tmp_path / game / "ours.toml").write_text(f'game = "{game}"')
        words += ["--rules", str(tmp_path / game / "ours.toml")]
    monkeypatch.setattr(paynme_web, "serve", lambda folder, rules, **more: offered.update(rules))
    assert main(words) == 0
    assert [rules.game for rules in offered.values()] == ["gin", "rummy"]
