import gzip
import io
import json

import openpyxl
import pytest

from hasoc_infer import HasocError
from hasoc_infer.files import FileOptions, Refusal, read_rows

POSTS = [("1130081762154090497", 'Grüße, "du";\nनमस्ते'), ("007", "null"), ("3", "NA")]
BODY = '1130081762154090497,"Grüße, ""du"";\nनमस्ते"\n007,null\n3,NA\n'
CSV = f"id,text\n{BODY}"
SEMICOLONS = 'id;text\n1130081762154090497;"Grüße, ""du"";\nनमस्ते"\n007;null\n3;NA\n'
EVENTS = [{"id": post_id, "text": text} for post_id, text in POSTS]
JSON_LINES = "".join(json.dumps(event) + "\n" for event in EVENTS)


def read(name, content, **options):
    content = content.encode() if isinstance(content, str) else content
    rows = read_rows(io.BytesIO(content), name, FileOptions(**options))
    return [str(row) if isinstance(row, Refusal) else (row.post.id, row.post.text) for row in rows]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


FILES = {
    "plain.csv": CSV,
    "semicolons.CSV": SEMICOLONS,
    "excel.csv": "\ufeffsep=;\r\n" + SEMICOLONS.replace("\n", "\r\n"),
    "title.csv": f'Tweet\n"Exported, today"\n\n Tweet ID ,TEXT \n,\n{BODY}\n,\n',
    "joined.csv": CSV.replace("007", "id,text\n007"),
    "tabs.tsv": SEMICOLONS.replace(";", "\t").replace("\t\n", ";\n"),
    "table.txt": SEMICOLONS,
    "lines.jsonl": f"\ufeff{JSON_LINES}\n",
    "lines.json": JSON_LINES,
    "array.json": json.dumps(EVENTS, indent=2),
    "array.jsonl": json.dumps(EVENTS),
    "page.jsonl": json.dumps({"data": EVENTS}),
    "columns.jsonl": JSON_LINES.replace('"id"', '"tweet_id"').replace('"text"', '"Tweet"'),
    "book.xlsx": workbook(notes=[["read me"]], data=[["Title"], [], ["ID", "Text"], *POSTS, []]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_posts(name):
    content = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    assert read(name, content) == POSTS
    assert read("-", content) == POSTS
    assert read(f"{name}.gz", gzip.compress(content)) == POSTS


def test_one_tweet_a_line_is_numbered_by_row():
    expected = [("1", "text"), ("2", '"a", b\u2028c'), ("3", "[sic] {x}")]
    assert read("a.txt", 'text\r\n\r\n"a", b\u2028c\n[sic] {x}') == expected
    assert read("-", "[sic] hello, you\nbye") == [("1", "[sic] hello, you"), ("2", "bye")]


def test_an_id_stored_as_a_number_reads_as_the_sheet_shows_it():
    assert read("a.xlsx", workbook(a=[["id", "text"], [1.23456789012e18, 5]])) == [
        ("1234567890120000000", "5")
    ]


def test_a_lone_column_may_hold_commas():
    assert read("a.csv", "text\nwell, hello\n") == [("1", "well, hello")]


def test_tweet_id_wins_over_id_and_options_name_any_column():
    table = "ID,tweet_id,text,other\nx,5,a,b\n"
    assert read("a.csv", table) == [("5", "a")]
    assert read("a.csv", table, id_column="id", text_column="Other") == [("x", "b")]
    assert read("a.jsonl", '{"n": 5, "say": "a"}', id_column="n", text_column="say") == [("5", "a")]


@pytest.mark.parametrize(
    ("name", "content", "complaint", "cure"),
    [
        (
            "a.csv",
            "id,text\n1,ok\n2,süß".encode("cp1252"),
            "row 3.*--encoding",
            {"encoding": "cp1252"},
        ),
        ("a.txt", "hello".encode("utf-16"), "row 1.*--encoding", {"encoding": "utf-16"}),
        ("a.csv", "id,say\n1,a\n", "--text-column", {"text_column": "say"}),
        ("a.csv", "body,message\na,b\n", "row 1.*--text-column", {"text_column": "body"}),
        ("-", "n;say\n1;a\n2;b\n", "row 1.*--format txt", {"format": "txt"}),
        ("a.tsv", 'id\ttext\n1\t"Hi" he said\n', "row 2.*--quoting none", {"quoting": "none"}),
        ("a.tsv", 'id\ttext\n1\t"a\n2\tb"\n', "row 2.*--quoting none", {"quoting": "none"}),
        ("a.xlsx", workbook(a=[["text"], ["x"]], b=[["text"], ["y"]]), "--sheet", {"sheet": "b"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unclear_file_names_the_option_that_settles_it(name, content, complaint, cure):
    with pytest.raises(HasocError, match=complaint):
        read(name, content)
    assert all(isinstance(row, tuple) for row in read(name, content, **cure))


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.csv", "id,text\n1,well, hello\n2,ok", "row 2: It has 3 cells"),
        ("a.csv", "id,text\n1.13008E+18,hello\n2,ok", "row 2: A spreadsheet has rounded"),
        ("a.csv", f"id,text\n1,{'a' * 200_000}\n2,ok", "row 2: The text has 200,000"),
        ("a.jsonl", '\n{"text": \n{"text": "ok"}', "row 2: Not JSON"),
        ("a.jsonl", b'{"text": "\xfc"}\n{"text": "ok"}', "row 1: The text is not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_is_refused_and_the_rest_are_read(name, content, complaint):
    refusal, post = read(name, content)
    assert refusal.startswith(complaint)
    assert post == ("2", "ok")


def test_a_cut_off_archive_is_an_error():
    with pytest.raises(HasocError, match="cannot be read to its end"):
        read("a.csv.gz", gzip.compress(CSV.encode())[:-12])


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.txt"])
def test_line_based_files_are_streamed(name):
    line = b'{"text": "hello"}\n' if name == "a.jsonl" else b"hello\n"
    file = io.BytesIO(b"text\n" * (name == "a.csv") + line * 200_000)
    rows = read_rows(file, name, FileOptions())
    assert next(rows).post.text == "hello"
    assert file.tell() < 100_000
