"""What a made-up command can have changed, by its words alone."""

import pytest

from loopd.session.effects import EDIT, LOOK, RUN, WAIT, effect_of


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        ("cat > a.py <<'EOF'\nprint(1)\nEOF", EDIT),
        ("for x in a b; do mkdir $x; done", EDIT),
        ("git commit -F - <<'EOF'\nTurn a -> b\nEOF", RUN),
        ("pytest 2>&1 >/dev/null", RUN),
        ("(git diff; ls) | head  # what changed", LOOK),
        ("head $(go env GOROOT)/VERSION", LOOK),
        ("diff <(git show HEAD:a.go | head) <(sort b.go) | head", LOOK),
        ("diff <(python render.py) expected.txt", RUN),
        ("grep -E '<(rm|span)' a.html | grep \"Vec<(u8, u8)>\"", LOOK),
        ("until test -s done.txt; do sleep 5; done", WAIT),
    ],
)
def test_an_effect_goes_by_the_commands_and_not_by_their_text(command, effect):
    assert effect_of(command) == effect
