import time

import pytest

from loopd.record.homes import anonymous, without_homes

SCRUBBED = {
    "/home/ann/shop/a.py": "~/shop/a.py",
    "cd /Users/ann.lee && ls": "cd ~ && ls",
    "It is in /home/ann-lee.": "It is in ~.",
    "/home/józef/x": "~/x",
    "/home/ann@corp.example/x": "~/x",
    "/root/.cache /root": "~/.cache ~",
    r"C:\Users\ann\shop": r"~\shop",
    r"c:\\users\\Ann Lee\\shop": r"~\\shop",
    "C:/Users/ann/shop and more/x": "~/shop and more/x",
    "/mnt/c/Users/Ann Lee/shop": "~/shop",
    "/var/home/ann/x": "~/x",
    r"\/home\/ann\/shop": r"~\/shop",
    r"\u002fhome\u002fann\u002fshop": r"~\u002fshop",
    r"/home/j\u00f3zef/x": "~/x",
    r"one\n/home/ann\ntwo": r"one\n~\ntwo",
    "?at=%2Fhome%2Fann%2Fshop": "?at=~%2Fshop",
    "%252FUsers%252Fj%25C3%25B3zef%252Fx": "~%252Fx",
    "C%3A%5CUsers%5CAnn%20Lee%5Cshop": "~%5Cshop",
    "file:///home/ann/x": "file://~/x",
    "file:///C:/Users/ann/x": "file:///~/x",
    "cc -I/home/ann/include": "cc -I~/include",
    "PATH=/bin:/home/ann/bin": "PATH=/bin:~/bin",
    "${X:-/home/ann}": "${X:-~}",
    "ls ~ann/shop": "ls ~/shop",
    "ome/ann/.local/bin is not on PATH": "~/.local/bin is not on PATH",
    "../../../home/ann/x.py:3": "../../../home/user/x.py:3",
    "--- a/home/ann/x.py": "--- a/home/user/x.py",
    r"\\wsl$\Debian\home\ann\x": r"\\wsl$\Debian\home\user\x",
    "/home/ann/.claude/projects/-home-ann-shop/1": "~/.claude/projects/-home-user-shop/1",
    "-Users-ann-shop": "-Users-user-shop",
    "projects/C--Users-ann-shop": "projects/C--Users-user-shop",
    "/tmp/pytest-of-ann/pytest-0": "/tmp/pytest-of-user/pytest-0",
}
KEPT = [
    "src/pages/home/Header.tsx",
    "import x from '../home/Header'",
    "home/templates/base.html",
    "https://example.com/home/feed",
    "GET /users/5",
    "<root></root> sympy/roots.py /rootfs ./root/x",
    "useradd --home-dir x; my-home-page",
    "/home/linuxbrew/.linuxbrew/bin /Users/Shared/x",
    "/home/$USER/x /home/*/bin",
    "sed s~a/b~c~ ~/x",
]


@pytest.mark.parametrize(("text", "expected"), [*SCRUBBED.items(), *zip(KEPT, KEPT, strict=True)])
def test_a_home_folder_goes_in_any_spelling_and_nothing_else_does(text, expected):
    assert anonymous(text) == without_homes(text) == expected
    assert anonymous(expected) == without_homes(expected) == expected


@pytest.mark.parametrize(
    ("own", "text", "expected"),
    [
        ("/srv/people/ann.lee", "/srv/people/ann.lee/x", "~/x"),
        ("/srv/people/ann.lee", "/srv/people/ann.leek/x", "/srv/people/ann.leek/x"),
        ("/srv/people/ann.lee/", "%2Fsrv%2fpeople%2Fann.lee%2Fx", "~%2Fx"),
        ("/srv/people/ann.lee", "projects/-srv-people-ann-lee-shop", "projects/-home-user-shop"),
        ("/srv/zoë b", r"/srv/zo%C3%AB%20b/x \/srv\/zo\u00eb\ b", "~/x ~"),
        ("/home/ann.lee", "-home-ann-lee-shop", "-home-user-shop"),
        ("/home/ann", "/backup/home/ann/x me/ann/x", "/backup/home/user/x me/ann/x"),
        ("/home/ann", "me/ann/x", "me/user/x"),
        ("/app", "/app/x src/app/x my-app", "~/x src/app/x my-app"),
        ("/", "/etc/hosts", "/etc/hosts"),
    ],
)
def test_ones_own_home_goes_wherever_it_is(own, text, expected):
    assert anonymous(text, [own]) == expected


def test_a_name_that_one_field_gives_away_goes_from_all_values_and_keys():
    record = {"a": ["/home/ann-lee/x", 1], "-home-ann-lee-x": {"b": "/snap/1/home/ann-lee/y"}}
    assert anonymous(record) == {"a": ["~/x", 1], "-home-user-x": {"b": "/snap/1/home/user/y"}}


@pytest.mark.parametrize(
    "piece", ["\\", "/home/", "/home/a.", r"C:\Users\a ", "-home-", "wsl", "%25"]
)
def test_time_grows_with_the_length_and_no_faster(piece):
    def seconds(repeats):
        start = time.process_time()
        anonymous(f"/home/a {piece * repeats}", ["/srv/a.b"])
        return time.process_time() - start

    assert seconds(20_000) < 40 * seconds(2_000) + 0.1


NUMBER, UUID = "210987654321", "3125b238-a7d8-4838-8d41-2f0413c89019"


@pytest.mark.parametrize(
    ("place", "account"),
    [
        ("arn:aws:iam::{}:role/deploy", NUMBER),
        ("arn:aws-cn:sqs:cn-north-1:{}:jobs", NUMBER),
        ("arn%3Aaws%3Aiam%3A%3A{}%3Aroot", NUMBER),
        ("{}.dkr.ecr.eu-west-1.amazonaws.com/shop", NUMBER),
        ("https://sqs.eu-west-1.amazonaws.com/{}/jobs", NUMBER),
        ("s3://cdk-assets-{}-eu-west-1/a", NUMBER),
        ('{{"Account": "{}"}}', NUMBER),
        ("AWS_ACCOUNT_ID={}", NUMBER),
        ("projects/{}/secrets/a", NUMBER),
        ("{}-compute@developer.gserviceaccount.com", NUMBER),
        ("/subscriptions/{}/resourceGroups/shop", UUID),
        ("az login --tenant {}", UUID),
        ("https://{}.r2.cloudflarestorage.com", UUID.replace("-", "")),
    ],
)
def test_a_cloud_account_becomes_zeros_only_on_the_way_out(place, account):
    text = place.format(account)
    assert anonymous(text) == place.format("-".join("0" * len(x) for x in account.split("-")))
    assert without_homes(text) == text


def test_an_account_that_one_field_gives_away_goes_from_all_and_other_ids_stay():
    others = f"run {UUID} at 1767707340123 of 123456789012 bytes"
    record = {"account_id": int(NUMBER), "task": f"deploy to {NUMBER}", "others": others}
    assert anonymous(record) == {"account_id": 0, "task": f"deploy to {0:012}", "others": others}
