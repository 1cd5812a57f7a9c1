from loopd.files import file_name, replace_if_changed
from loopd.home import Home


def test_different_texts_get_different_names_that_stay_in_their_folder(tmp_path):
    long = "é" * 200
    texts = ["a/b", "a%2Fb", "a\\b", "..", ".", "../x", "/x", "a\0", "\ud83d", long, f"{long}x"]
    for text in texts:
        (tmp_path / file_name(text)).touch(exist_ok=False)
    assert len([path for path in tmp_path.iterdir() if path.name[0] != "."]) == len(texts)


def test_a_file_is_replaced_whole_and_only_when_it_changes(tmp_path):
    path = tmp_path / "brief.md"
    replace_if_changed(path, b"old")
    with path.open("rb") as reader:
        inode = path.stat().st_ino
        replace_if_changed(path, b"old")
        assert path.stat().st_ino == inode
        replace_if_changed(path, b"new")
        assert (reader.read(), path.read_bytes()) == (b"old", b"new")
    assert list(tmp_path.iterdir()) == [path]


def test_the_home_is_the_one_given_or_else_loop_home_or_else_dot_loop(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Home().root == tmp_path / ".loop"
    monkeypatch.setenv("LOOP_HOME", "~/other")
    assert Home().root == tmp_path / "other"
    monkeypatch.chdir(tmp_path)
    assert Home("given").root == tmp_path / "given"


def test_a_file_is_private_unless_its_folder_is_shared_on_purpose(tmp_path):
    for folder_mode, file_mode in ((0o755, 0o600), (0o3730, 0o600), (0o2750, 0o640)):
        tmp_path.chmod(folder_mode)
        replace_if_changed(path := tmp_path / f"{folder_mode}.md", b"text")
        assert path.stat().st_mode & 0o777 == file_mode
