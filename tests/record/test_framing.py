import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopd.record.framing import Fault, Frame, Limits, finished_length, frames

A = {"task": 'a "é" {😀} \\', "n": [-1.5e-7, 20, True, False, None, {}], "outcome": "success"}
B = {"task": "b", "outcome": "failure"}
LINE_A, LINE_B = (json.dumps(value, ensure_ascii=False) for value in (A, B))
PRETTY_A, PRETTY_B = (json.dumps(value, indent=2) for value in (A, B))
NAMES = ["run.json", "run.jsonl"]
LIMITS = Limits()


def read(data, name="run.json", limits=LIMITS):
    return list(frames(io.BytesIO(data.encode() if isinstance(data, str) else data), name, limits))


def values(found):
    return [item.value for item in found if isinstance(item, Frame)]


def faults(found):
    return [item for item in found if isinstance(item, Fault)]


def finished(data, name, start=0):
    return finished_length(io.BytesIO(data), start, name, LIMITS)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_records_read_the_same_however_they_are_saved(name, encoding):
    for text in (
        f"{LINE_A}\n{LINE_B}",
        f"\n{LINE_A}\n\n{LINE_B}\n\n",
        f"{LINE_A}{LINE_B}",
        f"{LINE_A},\n{LINE_B},\n",
        f"{LINE_A}\n\ufeff{LINE_B}\n",
        f"{PRETTY_A}\n{PRETTY_B}\n",
        f"{PRETTY_A}{PRETTY_B}",
        f"{LINE_A}\n{PRETTY_B}\n",
    ):
        for newline in ("\n", "\r\n"):
            data = text.replace("\n", newline).encode(encoding)
            for content, called in ((data, name), (gzip.compress(data), f"{name}.GZ")):
                found = read(content, called)
                assert (values(found), faults(found)) == ([A, B], []), text
                assert finished(content, called) == len(content)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "text", [json.dumps([A, B]), json.dumps([A, B], indent=1), f"[\n{LINE_A},\n{LINE_B}\n]\n"]
)
def test_array_is_one_value(name, text):
    assert values(read(text, name)) == [[A, B]]


def test_half_an_emoji_is_replaced_and_all_else_is_kept():
    found = read(r'["cut \ud83d", "\ude00", "\ud83d\ude00", "\\ud83d"]')
    assert values(found) == [["cut \ufffd", "\ufffd", "😀", r"\ud83d"]]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "bad",
    [b"Traceback:", b'{"task": "cut', b'{"task": ', b"{'a': 1}", b'{"a": "\xff"}', b"[", b"}"],
)
def test_bad_line_costs_only_itself(name, bad):
    found = read(b"\n".join([LINE_A.encode(), bad, LINE_B.encode(), b""]), name)
    assert values(found) == [A, B]
    assert [fault.line for fault in faults(found)] == [2]


def test_fault_names_the_line_the_column_and_the_cure():
    (fault,) = read('{\n  "task": "a",\n  outcome: 1\n}')
    assert str(fault).startswith("line 3: not JSON at column 3")
    assert "double quotes" in fault.cure


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [LINE_A, json.dumps(A), PRETTY_A, json.dumps([A, B], indent=1)])
def test_every_prefix_of_a_record_is_unfinished(name, encoding, text):
    data = text.encode(encoding)
    assert [data[:end] for end in range(len(data)) if finished(data[:end], name)] == []


def test_every_prefix_of_a_packed_record_is_unfinished():
    data = gzip.compress(LINE_A.encode())
    assert [end for end in range(len(data)) if finished(data[:end], "run.json.gz")] == []


@pytest.mark.parametrize("name", NAMES)
def test_whole_lines_before_an_unfinished_one_are_finished(name):
    whole, last = f"{LINE_B}\n{LINE_B}\n".encode(), LINE_A.encode()
    for start in (0, len(whole) // 2, len(whole)):
        ends = {finished(whole + last[:end], name, start) for end in range(1, len(last))}
        assert ends == {len(whole)}


@pytest.mark.parametrize("data", [b"hello", b"{'task': ", b'{"task": "a",, ', b'{"a": nope'])
def test_what_is_wrong_before_its_end_is_finished(data):
    assert finished(data, "run.json") == len(data)


@pytest.mark.parametrize("indent", [None, 1])
def test_record_over_the_limit_costs_only_itself_in_json_lines(indent):
    large = json.dumps({"task": ["x" * 50] * 20}, indent=indent)
    found = read(f"{LINE_A}\n{large}\n{LINE_B}\n", "run.jsonl", Limits(record_bytes=300))
    assert values(found) == [A, B]
    assert [(f.line, "max_record_mib" in f.cure) for f in faults(found)] == [(2, True)]


def test_other_files_must_fit_the_limit_of_one_record():
    (fault,) = read(json.dumps([B] * 20), limits=Limits(record_bytes=300))
    assert "max_record_mib" in fault.cure


def test_packed_file_is_refused_past_the_unpacked_limit():
    data = gzip.compress(f"{LINE_B}\n".encode() * 100)
    (fault,) = read(data, "run.jsonl.gz", Limits(unpacked_bytes=1000))
    assert "max_unpacked_mib" in fault.cure


def test_plain_text_named_gz_is_told_so():
    (fault,) = read(LINE_B, "run.json.gz")
    assert fault.cause == "not valid gzip"


PIECES = [bytes([b]) for b in b'{}[]":,\\\n\r\0\xff\xfe1 '] + [b"\\ud83d", b"\xef\xbb\xbf", b"{}\n"]


@given(st.lists(st.sampled_from(PIECES)).map(b"".join), st.sampled_from([*NAMES, "run.json.gz"]))
def test_no_bytes_raise(data, name):
    read(data, name, Limits(record_bytes=8))
    assert 0 <= finished(data, name) <= len(data)
