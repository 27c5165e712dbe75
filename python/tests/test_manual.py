import doctest
import re
from pathlib import Path

import throng


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    blocks = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.DOTALL
    )
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks), {})  # noqa: S102
    assert len(list(tmp_path.glob("wood/*/000003.*"))) == 4


def test_the_docstrings_examples_run():
    for module in (throng, throng.batch):
        failed, tried = doctest.testmod(module, optionflags=doctest.ELLIPSIS)
        assert failed == 0 < tried


def test_everything_public_is_documented():
    for name in throng.__all__:
        public = getattr(throng, name)
        members = {key: it for key, it in vars(public).items() if key[0] != "_" and hasattr(it, "__get__")}
        assert public.__doc__, name
        assert [key for key in members if not getattr(public, key).__doc__] == [], name
