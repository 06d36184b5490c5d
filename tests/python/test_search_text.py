"""The search index finds substrings and patterns, in any script."""

import random
import re

import pytest

from support import ANY, literal
from support.searched import Searched

LINES = r"""
    SELECT range AS id, 'Request ' || md5(range::VARCHAR)[:12] || ' 100%_done\ in [' || range || ']' AS line,
           [line, NULL] AS lines
    FROM range(400)"""
# Of the row 17.
TOKEN = "70efdf2ec9b0"


@pytest.fixture(scope="module")
def lines(module_lake, tmp_path_factory):
    return Searched(module_lake, tmp_path_factory.mktemp("lines") / "t", LINES, text=["line", "lines"])


@pytest.mark.parametrize(
    "where",
    [
        "line LIKE '%@%'",
        "line LIKE 'R_quest%@ 1%]'",
        "line ILIKE upper('%@%')",
        "line LIKE '%@ 100!%!_done%' ESCAPE '!'",
        r"line ILIKE '%@ 100\%\_DONE\\%' ESCAPE '\'",
        "contains(line, '@')",
        "position('@' IN line) > 0",
        "starts_with(line, 'Request @')",
        "line ^@ 'Request @'",
        r"ends_with(line, '@ 100%_done\ in [17]')",
        r"line = 'Request @ 100%_done\ in [17]'",
        r"lower(line) IN ('request @ 100%_done\ in [17]', 'something else')",
        "line GLOB '*@ ???%*'",
        "line GLOB '[A-Z]equest @*'",
        "lower(line) LIKE '%request @%'",
        "contains(upper(trim(line)), upper('@'))",
        "line COLLATE NOCASE LIKE '%REQUEST @%'",
        "string_split(line, ' ')[2] = '@'",
        "split_part(line, ' ', 2) = '@'",
        "coalesce(line, '') LIKE '%@%'",
        "contains(nullif(line, ''), '@')",
        "list_contains(string_split(line, ' '), '@')",
        r"regexp_matches(line, '\b@ \d+%')",
        "regexp_matches(line, upper('@'), 'i')",
        "regexp_matches(line, '(?i)REQUEST (@|nowhere at all)')",
        r"regexp_matches(line, '@ 100%_done\ in [', 'l')",
        "line ~ '.*@.*'",
        "line SIMILAR TO 'Req.* @ .*'",
        "regexp_extract(line, ' (\\w+) ', 1) = '@'",
        "lines[1] LIKE '%@%'",
        "len(list_filter(lines, lambda x: x ILIKE '%@%')) > 0",
        "line LIKE '%@%' OR line LIKE '%nowhere at all%'",
    ],
)
def test_each_spelling_reads_one_file_of_four(lines, where):
    assert len(lines.check(re.sub(r"(?<!\^)@", TOKEN, where)).data_files) == 1


@pytest.mark.parametrize(
    "where", ["line LIKE '%ef%'", "line LIKE '%e_d_2%'", r"regexp_matches(line, '\w{12}')", "line GLOB '*[0-9]*'"]
)
def test_a_short_pattern_scans_and_why_not_says_so(lines, where):
    lines.check(where, uses=None)
    assert lines.why_not(where) == {"i": "SHORT_PATTERN"}


@pytest.mark.parametrize(
    "where",
    [
        f"line NOT LIKE '%{TOKEN}%'",
        f"NOT contains(line, '{TOKEN}')",
        f"regexp_matches(line, '{TOKEN}|7')",
        f"regexp_matches(line, '({TOKEN})?7')",
        f"replace(line, 'Request', '{TOKEN}') LIKE '%{TOKEN}%'",
        f"contains(coalesce(lines[2], '{TOKEN}'), '{TOKEN}')",
        "coalesce(lines[2], '') = ''",
        f"contains(line || '{TOKEN}', '{TOKEN}')",
        "'a Request' LIKE '%' || line[:7]",
        "line ILIKE '%RXequest%' ESCAPE 'x'",
    ],
)
def test_what_needs_no_substring_reads_the_table(lines, where):
    lines.check(where, uses=None)


WORDS = [
    "İstanbul", "\u0131slak", "ISPARTA", "i\u0307", "Straße", "STRASSE", "ẞ", "ΟΔΟΣ", "οδός", "\u017ft", "\u212a", "ﬁn",
    "ǅ", "ŉ", "Ìí", "東京都", "こんにちは", "数据湖", "e\u0301", "é", "👩\u200d👩\u200d👧", "🙂",
    "\U0001d400", "\ufffd", "\U000e0fff", "\u13a0\uab70", "%", "_", "\\", "[", "*",
    " ", "\n", "abc", "ABC", "123", "aaaa",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_random_patterns_in_many_scripts(lake, tmp_path, seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices(WORDS, k=rng.randint(1, 6))) for _ in range(300)]
    values = ", ".join(f"({id_}, {literal(text)})" for id_, text in enumerate(texts))
    table = Searched(lake, tmp_path / "t", f"FROM (VALUES {values}, (-4, NULL), (-8, '')) v(id, line)", text=["line"])
    served = 0
    for _ in range(120):
        text = rng.choice(texts)
        start = rng.randrange(len(text))
        part = text[start : start + rng.randint(3, 14)]
        cased = rng.choice([str.upper, str.lower, str.casefold, str])(part)
        like = "%" + re.sub(r"([%_!])", r"!\1", cased) + "%"
        regex = re.sub(r"([\\\[*])", r"\\\1", cased)
        where = rng.choice(
            [
                f"contains(line, {literal(part)})",
                f"line ILIKE {literal(like)} ESCAPE '!'",
                f"line ILIKE {literal(f'%{cased}%')}",
                f"contains(lower(line), lower({literal(part)}))",
                f"contains(upper(line), upper({literal(part)}))",
                f"line GLOB {literal(f'*{part}*')}",
                f"regexp_matches(line, {literal(regex)}, 'i')",
                f"regexp_matches(upper(line), {literal(f'(?i)({regex})+.?')})",
            ]
        )
        served += bool(table.check(where, uses=ANY, may_be_empty=True).indexes_used)
    assert served >= 60


def test_two_chinese_characters_are_enough(lake, tmp_path):
    rows = (
        "SELECT range AS id, '前' || chr(20000 + range::INT) || chr(30000 + range::INT) || '後' AS line FROM range(40)"
    )
    table = Searched(lake, tmp_path / "t", rows, text=["line"])
    for id_ in range(40):
        assert len(table.check(f"line LIKE '%{chr(20000 + id_)}{chr(30000 + id_)}%'").data_files) == 1


def test_a_row_with_millions_of_grams(lake, tmp_path):
    long_line = "(SELECT string_agg(md5(range::VARCHAR), ' ' ORDER BY range) FROM range(200000))"
    rows = f"SELECT range AS id, if(id = 1, {long_line}, 'line ' || id) AS line FROM range(3)"
    table = Searched(lake, tmp_path / "t", rows, files=1, text=["line"])
    for where in ("contains(line, md5('0'))", "contains(line, md5('199999'))", "line LIKE '%line 2'"):
        table.check(where)
    assert lake.verify().problems == []
