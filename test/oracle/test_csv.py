"""import_csv on tables that Python's csv module writes, and on forms whose meaning is known."""

import csv
import gzip
import io
import json
import os
import random
import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from .client import Database, DatabaseTest, SqlError, literal

TIME = "timestamp with time zone"
ENCODINGS = [  # Python's name, the argument, and letters that it has
    ("utf-8", None, "éß€Ж漢😀"),
    ("utf-8-sig", None, "éß€Ж漢😀"),
    ("utf-16", None, "éß€Ж漢😀"),
    ("utf-16-be", "UTF-16BE", "éß€Ж漢😀"),
    ("utf-32", None, "éß€Ж漢😀"),
    ("cp1252", "WIN1252", "éñ"),
    ("mac_roman", "macintosh", "éñ"),
    ("cp1251", "cp1251", "Жя€"),
    ("shift_jis", "SJIS", "漢表ポ"),  # the last two end in the bytes of "\" and "|"
]
DATE_FORMATS = [
    ("%Y-%m-%d %H:%M:%S", None),
    ("%Y/%m/%dT%H:%M:%SZ", None),
    ("%d.%m.%Y %H:%M:%S", "DMY"),
    ("%d/%m/%y %H:%M:%S", "DMY"),
    ("%y/%m/%d %H:%M:%S", "YMD"),
    ("%m/%d/%Y %I:%M:%S %p", "MDY"),
    ("%d-%b-%Y %H:%M:%S", None),
    ("%A, %B %d, %Y %I:%M:%S %p", None),
]


def utc(*parts: int) -> str:
    return datetime(*parts, tzinfo=timezone.utc).isoformat()


def import_call(data: bytes, **options: object) -> str:
    named = "".join(f", {name} => {literal(value)}" for name, value in options.items())
    return f"SELECT eventmine.import_csv('t', '\\x{data.hex()}'{named});"


class Imported:
    """The session's own settings for dates are ones that must make no difference."""

    def __init__(self, db: Database, data: bytes | str, **options: object) -> None:
        output, messages = db.psql(
            "BEGIN; SET datestyle = 'SQL, YMD'; SET timezone = 'Asia/Tokyo';"
            "SET timezone_abbreviations = 'Australia';"
            + import_call(data.encode() if isinstance(data, str) else data, **options)
            + "SET timezone = 'UTC';"
            "SELECT json_object_agg(attname, atttypid::regtype ORDER BY attnum)"
            " FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0;"
            "SELECT to_json(t.*) FROM t ORDER BY ctid; ROLLBACK",
            "-At",
        )
        count, columns, *rows = (
            json.loads(line, parse_float=Decimal) for line in output.split("\n")[:-1]
        )
        assert count == len(rows)
        assert list(columns.items())[-1] == ("_line", "bigint")
        self.names, self.types = list(columns)[:-1], list(columns.values())[:-1]
        self.rows = [list(row.values())[:-1] for row in rows]
        self.lines = [row["_line"] for row in rows]
        self.warnings = [line for line in messages.split("\n") if "WARNING:" in line]
        self.left_out = [int(n) for n in re.findall(r"line (\d+) \(", messages)]


class RandomFile:
    """Each encoding has one file that is read in several pieces."""

    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.codec, encoding, self.letters = ENCODINGS[seed % len(ENCODINGS)]
        is_large = seed < len(ENCODINGS)
        self.date_format, date_order = rng.choice(DATE_FORMATS)
        self.options = {"encoding": encoding, "date_order": date_order, "null_values": ["NA"]}
        self.text_repeats = 12 if is_large else 1
        self.mark = rng.choice(".,")
        kinds: dict[str, Callable[[], tuple[str, object]]] = {
            "text": self.text,
            "bigint": self.bigint,
            "numeric": self.numeric,
            "boolean": self.boolean,
            TIME: self.time,
        }
        self.types = rng.choices(list(kinds), k=rng.randint(2, 8))
        self.types += ["text"] * 2 * is_large
        self.names = [f"name {n}{rng.choice(self.letters)}" for n in range(len(self.types))]
        self.cells = [
            [
                kinds[kind]() if row == 0 or place == 0 or rng.random() < 0.8 else self.null()
                for place, kind in enumerate(self.types)
            ]
            for row in range(600 if is_large else rng.choice([1, 2, 5, 40]))
        ]

    def null(self) -> tuple[str, None]:
        return self.rng.choice(["", "NA"]), None

    def text(self) -> tuple[str, str]:
        pieces = [*"ab1 ,;|\t\"'\\", "\n", "\r\n", *self.letters]
        inner = "".join(self.rng.choices(pieces, k=self.rng.choice([0, 3, 12, 90])))
        text = "x" + inner * self.text_repeats + "y"
        return text, text

    def bigint(self) -> tuple[str, int]:
        number = self.rng.randrange(-(2**63), 2**63) >> self.rng.randrange(64)
        return str(number), number

    def numeric(self) -> tuple[str, Decimal]:
        number = Decimal(self.rng.randrange(-(10**9), 10**9)).scaleb(-self.rng.choice([2, 4]))
        text = format(number, self.rng.choice(["f", ",f"]))
        return text.translate(str.maketrans(".,", ",.")) if self.mark == "," else text, number

    def boolean(self) -> tuple[str, bool]:
        text = self.rng.choice(["true", "TRUE", "False", "false"])
        return text, text.lower() == "true"

    def time(self) -> tuple[str, str]:
        start = datetime(1970, 1, 1, tzinfo=timezone.utc)
        moment = start + timedelta(seconds=self.rng.randrange(3 * 10**9))
        return moment.strftime(self.date_format), moment.isoformat()

    def data(self) -> bytes:
        rng, out = self.rng, io.StringIO()
        delimiter = rng.choice(",;\t|")
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        line_end = rng.choice(["\n", "\r\n", "\r"])
        out.write(rng.choice(["", "", f"sep={delimiter}{line_end}", f"A title{line_end * 2}"]))
        self.lines, next_line = [], 1 + out.getvalue().count(line_end)
        for row in [self.names, *([text for text, _ in row] for row in self.cells)]:
            self.lines.append(next_line)
            next_line += 1 + "|".join(row).count("\n")
            line = io.StringIO()
            csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(row)
            out.write(line.getvalue().removesuffix("\r\n") + line_end)
        data = out.getvalue().removesuffix(rng.choice(["", line_end])).encode(self.codec)
        if rng.random() < 0.3:
            cut = rng.randrange(len(data))
            return gzip.compress(data[:cut]) + gzip.compress(b"") + gzip.compress(data[cut:])
        return data


class Files(DatabaseTest):
    def test_random_tables_come_back_value_for_value(self):
        for seed in range(150):
            with self.subTest(seed=seed):
                file = RandomFile(seed)
                got = Imported(self.db, file.data(), **file.options)
                self.assertEqual((got.names, got.types), (file.names, file.types))
                self.assert_rows(got.rows, [[value for _, value in row] for row in file.cells])
                self.assertEqual((got.lines, got.warnings), (file.lines[1:], []))

    def test_damaged_files_are_imported_or_refused_with_a_reason(self):
        rng = random.Random(0)
        files = [
            data
            for seed in range(len(ENCODINGS), 60)
            if len(data := RandomFile(seed).data()) < 3000
        ]
        calls = []
        for _ in range(3000):
            data = bytearray(rng.choice(files))
            for _ in range(rng.randint(1, 6)):
                at = rng.randrange(len(data) + 1)
                new = rng.choices(b'",;\t\r\n .-/:+0123eETZ\0\xc2\xa0\xff', k=rng.randrange(3))
                data[at : at + rng.choice([0, 1, 2, 40])] = new
            calls.append(f"BEGIN; {import_call(data, date_order='DMY')} ROLLBACK;")
        settings = ["--set=ON_ERROR_STOP=0", "--set=VERBOSITY=sqlstate"]
        counts, messages = self.db.psql("\n".join(calls), "-At", *settings)
        codes = re.findall(r"ERROR:  (\w+)", messages)
        self.assertLessEqual(set(codes), {"22P04", "22021", "22008", "XX001"})
        self.assertEqual(len(counts.split()) + len(codes), len(calls))

    def test_layouts(self):
        for text in (
            'id, who, cost\n1, "Li, Zoë", 1.5\n2 , Ann , 20\n',
            'id,who,cost,\n1,"Li, Zoë",1.5,\n2,Ann,20,\n,,,\n',
            'id,who,cost\n1,"Li, Zoë",1.5,\n2,Ann,20,\n',
            '\n \nid,who,cost\r\n1,"Li, Zoë",1.5\n   \r2,Ann,20\r\n\x1a',
            'id,who,cost\r\r\n1,"Li, Zoë",1.5\r\r\n2,Ann,20\r\r\n',
            "\ufeff\ufeffid;who;cost\n1;Li, Zoë;1,5\n2;Ann;20",
            '"sep=|"\nid|who|cost\n1|Li, Zoë|1.5\n2|Ann|20',
            "Costs, by person, in 2024\nid\twho\tcost\n1\tLi, Zoë\t1.5\n2\tAnn\t20",
            "# from; to\n" * 9 + 'id,who,cost\n1,"Li, Zoë",1.5\n2,Ann,20',
            '"Open title\n\nid;who;cost\n1;Li, Zoë;1,5\n2;Ann;20',
            "Costs,,\n\nid,who,cost" + "," * 2000 + '\n1,"Li, Zoë",1.5\n2,Ann,20',
        ):
            with self.subTest(text=text[:80]):
                got = Imported(self.db, text)
                self.assertEqual((got.names, got.warnings), (["id", "who", "cost"], []))
                self.assertEqual(got.rows, [[1, "Li, Zoë", Decimal("1.5")], [2, "Ann", 20]])

    def test_a_sparse_or_odd_header_is_not_a_title(self):
        for text, names, rows in (
            (",a\nx,y", ["column_1", "a"], 1),
            ("a,\n1,2", ["a", "column_2"], 1),
            ("a,,\n1,2,3", ["a", "column_2", "column_3"], 1),
            ("#id,b\n#1,x\n#2,y", ["#id", "b"], 2),
            ("a,b,c\n\nx,y\nz,w", ["a", "b", "c"], 2),
            ("a;b\nx,y;z\nu,v;\np,q", ["a", "b"], 3),
            ("who,2024-03-13,9:00\nAnn,8,late", ["who", "2024-03-13", "9:00"], 1),
            ("id,2023\n1,5", ["id", "2023"], 1),
            ("Sales\nland,2023,2024\nx,1,2", ["land", "2023", "2024"], 1),
        ):
            with self.subTest(text=text):
                got = Imported(self.db, text)
                self.assertEqual((got.names, len(got.rows)), (names, rows))

    def refused(self, data: bytes | str, message: str, **options: object) -> None:
        call = import_call(data.encode() if isinstance(data, str) else data, **options)
        with self.subTest(data=data[:80]):
            self.assert_error(f"BEGIN; {call} ROLLBACK", message)

    def test_no_row_is_lost_to_the_header(self):
        rows = "case,act,n\n1,a,1\n2,b,1"
        for text, names, lines in (
            (",,n\na,x,foo\na,y,1\nb,x,2", "column_1 column_2 n", [2, 3, 4]),
            (",,n\r\r\na,x,foo\r\r\na,y,1\r\r\nb,x,2", "column_1 column_2 n", [3, 5, 7]),
            ("#case,act,res\nc1,a,x,\nc1,b,y,\nc2,b,z,", "#case act res", [2, 3, 4]),
            ("# case,act,res\nc1,a,x,\nc1,b,y,\nc2,b,z,", "# case act res", [2, 3, 4]),
            ("#case,act,res,\nc1,a,x\nc1,b,y\nc2,b,z", "#case act res", [2, 3, 4]),
            ("a,b,\n\nx,y,z\nu,v,w", "a b column_3", [3, 4]),
            ("Report,,\ncase,act,n\nc1,a,1", "case act n", [3]),
            ("Report,\nact,n\na,1\nb,2", "act n", [3, 4]),
            ("Report,,\nCreated by:,Bob,\n,,\n" + rows, "case act n", [5, 6]),
            ("By:,Bob,\nOn:,2024-01-01,\n,,\n" + rows, "case act n", [5, 6]),
        ):
            with self.subTest(text=text):
                got = Imported(self.db, text)
                self.assertEqual((" ".join(got.names), got.lines), (names, lines))

    def test_a_header_in_doubt_is_refused(self):
        for text in (
            ",,n\n\na,x,foo\na,y,1\nb,x,2",
            "#a,b,\n\nx,y,z\nu,v,1",
            "name,\nfoo,bar\nbaz,1",
            "Values,\ncase,act\nc1,a\nc1,b",
            "name,,\na,b,c\nd,e,1\nf,g,h",
            ",n,\na,x,foo\na,y,1\nb,x,2",
            "#case,act,res,note\nc1,a,x\nc1,b,y",
            "car,seats\nA,2\n\ncase,act,n\n1,a,1\n2,b,1",
            "car,seats\nA,2\nB,3\n\ncase,act,n,x,y\n1,a,1,x,y\n2,b,1,x,y\n3,c,1,x,y",
        ):
            self.refused(text, "(?s)the header could be on line.*header_line")

    def test_a_first_row_of_data_is_refused_until_header_line_says_what_it_is(self):
        for rows in (
            ["a,2024-03-13", "b,2024-03-14"],
            ["a,13/mars/24 9:20", "b,14/mars/24 9:20"],
            ["a,1.5", "b,2.5"],
            ["a,2000", "b,35"],
            ["a,19.5,20.5", "b,1.5,2.5"],
            ["a,2022,2023", "b,2023,2024"],
            ["a,9:20", "b,10:20"],
            ["a,true", "b,false"],
            ["c1,pick", "c1,pack", "c2,pick"],
            ["B-9,Lyon", "B-10,Nice"],
            ["tea,$4.00", "rent,$1200.00"],
        ):
            text = "\n".join(rows)
            self.refused(text, "(?s)line 1 reads as data.*header_line => 0")
            got = Imported(self.db, text, header_line=0)
            self.assertEqual((got.names[1], len(got.rows)), ("column_2", len(rows)))
            self.assertEqual(Imported(self.db, text, header_line=1).names, rows[0].split(","))

    def test_a_header_of_two_rows_is_refused(self):
        for above in "When,How much\nday,kg\n", "day,kg\n,(net)\n":
            text = above + "2024-03-13,1\n2024-03-14,2"
            self.refused(text, "line 2 reads as names or units")
        self.assertEqual(Imported(self.db, "id,n\na,NA\nb,1\nc,2").lines, [2, 3, 4])

    def test_header_line_counts_physical_lines(self):
        for end in "\n", "\r\n", "\r":
            for above in 0, 3, 60_000:
                text = f'x,"y,z{end}' * above + f"a;b{end}1;2"
                got = Imported(self.db, text, header_line=above + 1)
                self.assertEqual((got.names, got.lines), (["a", "b"], [above + 2]))
        self.assertEqual(Imported(self.db, "sep=:\n1:2", header_line=0).rows, [[1, 2]])
        for line in 2, 4, 9:
            self.refused("a,b\n\n1,2\n", "empty or past the end", header_line=line)

    def test_a_file_s_own_line_column_is_renamed(self):
        got = Imported(self.db, "a,_line\nx,9\ny,7")
        self.assertEqual((got.names, got.rows), (["a", "_line_2"], [["x", 9], ["y", 7]]))
        self.assertEqual(got.lines, [2, 3])

    def test_rows_that_are_no_data_are_left_out(self):
        for text, left_out in (
            ("id,kg\na,4\nid,kg\nb,5", [3]),
            ('\ufeff"id",kg\r\na,4\r\n\ufeff"id",kg\r\nb,5', [3]),
            ("id|kg\na|4\nb|5\n(2 Zeilen)\n", [4]),
            (" id | kg \n----+----\n a  |  4\n b  |  5\n(2 rows)\n\n", [2, 5]),
            ("id,kg\n--,---\na,4\nb,5\n\n(2 rows affected)", [2, 6]),
            ("id,kg\na,4\nb,5\n\nSUM:,9\n,\n", [5]),
            ("id,kg\na,4\nTotal,4\nid,kg\nb,5\nTotal,5", [3, 4, 6]),
        ):
            with self.subTest(text=text):
                got = Imported(self.db, text)
                self.assertEqual((got.rows, got.left_out), ([["a", 4], ["b", 5]], left_out))
        self.assertEqual(Imported(self.db, "n\n4\n5\n(2 rows)").rows, [[4], [5]])
        self.assertEqual(Imported(self.db, " n \n---\n 4\n 5\n(2 rows)\n").rows, [[4], [5]])
        self.assertEqual(Imported(self.db, "mark\n---\n+").rows, [["---"], ["+"]])
        self.assertEqual(Imported(self.db, "item,kg\na,4\n(6 boxes),\nb,5").lines, [2, 3, 4])
        self.assertEqual(Imported(self.db, "item,kg\na,4\nb,5\n(2 rows),").left_out, [4])

    def test_totals_are_the_sums_and_come_last(self):
        for text, rows in (
            ("n;who;kg\n1;a;1.000,5\n2;b;0,25\n;Summe;1.000,75", 2),
            ("n,day,kg\n1,2024-03-13,0.1\n2,2024-03-14,0.2\n3,Total,0.30000000000000004", 2),
            ("who,cost\na,33.33\nb,33.33\nc,33.33\nTotal,100.00", 3),
            ("who,cost\na,$4.00\nb,$5.00\nTotal,$9.00", 2),
            ("who,kg,note\na,4,x\nb,5,y\nTotal,9", 2),
            ("who,kg\na,4\nb,5\nTotal,10", 3),
            ("who,kg\na,4\nTotal,4\nb,5", 3),
            ("who,kg,n\na,4,1\nb,5,1\nTotal,9,1", 3),
            ("who,day,kg\na,2024-03-13,4\nTotal,2024-03-14,4", 2),
            ("step\nAdd\nSum", 2),
            ("who,day,kg\na,2024-03-13,4\nb,2024-03-14,5\nTotal,-,9", 2),
            ("day,who,kg\n2024-03-13,a,4\n2024-03-14,b,5\nNA,Total,9", 2),
            ("who,kg,n\na,4,1\nb,-999,2\nTotal,4,NA", 2),
            ("who,hours\na,20:45\nb,9:30:15\nTotal,30:15:15", 2),
            ("who,hours\na,1:45\nb,2:30\nTotal,4:16", 3),
        ):
            with self.subTest(text=text):
                got = Imported(self.db, text, null_values="{NA,-999}")
                self.assertEqual((len(got.rows), got.warnings), (rows, []))

    def test_short_and_long_rows(self):
        for text in (
            "a,b,c\n1,2,\n3,4\n5,6,7",
            "a,b,c\n1,,3\n1,2,\n3\n5,6,7",
            "a,b,c\n1,2,3\n3,4\n5,6",
            "a,b,c\n1,2,3,\n3,4,,\n5,6,7",
        ):
            self.assertEqual(Imported(self.db, text).rows[-2][::2], [3, None])
        for text in (
            "a,b,c\n1,2,3\n3,4\n5,6,7",
            "a,b,c\n1,2,\n3\n5,6,7",
            "a,b,c\n1,2,3\n3,4\n5,6,7\n8,9\n1,2,3",
            "a,b,c\n1,2,\n3,4,5,\n5,6,7",
            "a,b,c\n1,2,,\n3,4,5,,\n5,6,7,",
        ):
            self.refused(text, r"line 3 has \d fields?, but the header has 3")

    def test_a_second_table_is_refused(self):
        first = "id,day,kg\na,2024-03-13,4\nb,2024-03-14,5\n"
        for rest, line in (
            ("\ncar,who,seats\nA,Ann,2", 5),
            ("car,who,seats\nA,Ann,2", 4),
            ("id,kg,day\nc,6,2024-03-15", 4),
            ("ID,Day,KG\nc,2024-03-15,6", 4),
            (",,\nCars,,\ncar,seats,\nA,2,", 5),
            (",,\nPrinted by Ann,,", 5),
        ):
            self.refused(first + rest, f"line {line} seems to begin a second table")
        self.refused("a,b,c\nx,y,z\nu,v,w\n\nd,e\np,q\nr,s", "line 5 seems to begin")
        self.refused("car,who\nA,Ann\nB,Bob\n\nid,kg\na,4\nb,5", "line 5 seems to begin")
        self.refused(("May,,\n\n" + first) * 2, "line 6 seems to begin")
        for rest in "\nc,2024-03-15,6", "c,n/a,n/a\nd,2024-03-15,6", "\nc,2024-03-15,n/a":
            self.assertEqual(Imported(self.db, first + rest).rows[2][0], "c")

    def test_a_second_table_of_words_is_refused_where_it_shows(self):
        for text, line in (
            ("name,town\nAnn,Lyon\nBob,Nice\n\ncode,colour\nA,red", 5),
            ("Box,Town\nB1,Lyon\nB2,Nice\n,\nVan,Driver\nV1,Ann", 5),
            ("Name,Town\nAnn,Lyon\n\nName,Team\nAnn,Sales", 4),
            ("name,town\nann,lyon\ntown,name\nnice,bob", 3),
            ("name,town\nann,lyon\nNAME,TOWN\nbob,nice", 3),
        ):
            self.refused(text, f"line {line} seems to begin a second table")
        for text in (
            "name,town\nAnn,Lyon\nBob,Nice\n\nCid,Metz\nDan,Pau",
            "case,step\nc1,pick\nc1,pack\n\nc2,pick\nc2,pack",
            "case,step\nA,Pick\nA,Pack\n\nB,pick\nB,Pack",
            "line1,line2\n4 Mill Lane,Flat 2\n7 High St,Flat 3\n\n9 Low Rd,Flat 1\nThe Barn,",
        ):
            self.assertEqual(Imported(self.db, text).lines, [2, 3, 5, 6])

    def test_quotes_that_are_not_doubled(self):
        self.assertEqual(Imported(self.db, 'a,b\n1,"Hi" she said').rows, [[1, '"Hi" she said']])
        for value in '"say "hi" now"', r'"say \"hi\""':
            self.refused(f"a,b\n1,{value}", "quote that opens on line 2")

    def test_the_comma_loses_a_tie_to_a_real_delimiter(self):
        for text, names in (
            (
                "Name, Vorname;Betrag, EUR\nMeier, A;1,5\nMeier, B;2,5",
                ["Name, Vorname", "Betrag, EUR"],
            ),
            ('a,b,"c;d"\n1,2,"x;y"', ["a", "b", "c;d"]),
            ("a,b,c;\n1,2,x;", ["a", "b", "c;"]),
            ("a,b,\tc\n1,2,\t3", ["a", "b", "c"]),
        ):
            with self.subTest(text=text):
                self.assertEqual(Imported(self.db, text).names, names)

    def test_markup_is_named(self):
        for text, name in (
            ('[\n  {\n    "id": 1\n  }\n]', "JSON"),
            ('{\r\n "id": 1\r\n}', "JSON"),
            ('{"id": 1}\n{"id": 2}', "JSON"),
            ('\n[ { "id": 1 } ]', "JSON"),
            ('["a","b"]\n[1,2]', "JSON"),
            ("[[1,2],[3,4]]", "JSON"),
            ('<?xml version="1.0"?>\n<log/>', "XML"),
            ("<log>\n  <trace/>\n</log>", "XML"),
            ('<log xes.version="1.0"><trace/></log>', "XML"),
            ("<!-- a log -->\n<log/>", "XML"),
            ("<!DOCTYPE html>\n<html>", "HTML"),
            ("<HTML><body>", "HTML"),
            ('{"id": 1, "n": 2}\n{"id": 2, "n": 3}', "JSON"),
            ('[\n  {\n    "id": 1,\n    "n": 2\n  }\n]', "JSON"),
        ):
            for codec in "utf-8", "utf-8-sig", "utf-16":
                self.refused(text.encode(codec), f"it is {name}")

    def test_names_in_brackets_are_not_markup(self):
        for names in (
            ["[id]", "[n]"],
            ["[1]"],
            ["{id}", "n"],
            ['{"id"}', "n"],
            ["<!--", "n"],
            ["<id>", "<n>"],
            ["<id>"],
            ["<a", "b>"],
            ["<5", ">=5"],
            ["<b>id</b>", "n"],
        ):
            for delimiter in ",\t":
                with self.subTest(names=names, delimiter=delimiter):
                    text = delimiter.join(names) + "\n" + delimiter.join("x" * len(names))
                    self.assertEqual(Imported(self.db, text).names, names)

    def test_no_encoding_is_guessed(self):
        start = "a,b\n" + "é漢😀,x\n" * 20_000
        self.refused(start.encode() + "Łódź,x".encode("cp1250"), "(?s)line 20002 .*'WIN1252'")
        self.refused("a,b\n1,é".encode("utf-16-le"), "(?s)line 1 .*'UTF-16LE'")
        for fault in b"\0\xd8x\0", b"\0\xdc", b"\0\0", b"x":
            self.refused(start.encode("utf-16") + fault, "line 20002 is not valid UTF-16LE")
        for codec, name in ("utf-16-le", "UTF-16"), ("cp1250", "WIN1250"), ("cp852", "cp852"):
            got = Imported(self.db, "a,b\n1,Łódź".encode(codec), encoding=name)
            self.assertEqual(got.rows, [[1, "Łódź"]])

    def test_names_are_distinct_and_fit(self):
        got = Imported(self.db, ",".join(["é" * 40] * 1599))
        self.assertEqual(got.names[:2], ["é" * 31, "é" * 30 + "_2"])
        self.assertEqual(len(set(got.names)), 1599)

    def test_rows_longer_than_the_buffer(self):
        long = 'line, "one"\r\n' * 60_000
        text = 'a,b\n1,"' + long.replace('"', '""') + '"\n2,x\n'
        self.assert_rows(Imported(self.db, text).rows, [[1, long], [2, "x"]])
        self.refused(text + "3,4,5", "line 60004 has 3 fields")

    def test_the_last_row_counts(self):
        start = "n,ts,s\n" + "1,01/02/2024,a\n" * 20_000
        got = Imported(self.db, start + "0.5,01/13/2024,é")
        self.assertEqual(got.types, ["numeric", TIME, "text"])
        self.assertEqual((got.rows[0][1], got.rows[-1][2]), (utc(2024, 1, 2), "é"))

    def test_gzip_faults(self):
        whole = gzip.compress(("id,v\n" + "".join(f"r{n},x\n" for n in range(999))).encode())
        self.assertEqual(len(Imported(self.db, whole + bytes(9)).rows), 999)
        for data, message in (
            *((whole[:n], "cut short") for n in (2, 9, 500, len(whole) - 9)),
            (whole[:-1], "cut short at line 1001"),
            (whole[:-8] + bytes(8), "damaged .* incorrect data check"),
            (whole + b"more", "other bytes follow"),
            (gzip.compress(whole), "gzip inside gzip"),
        ):
            self.refused(data, message)

    def test_damage_is_blamed_on_gzip_and_not_on_what_comes_out(self):
        text = b"a,b\n" + b"1,x\n" * 300_000
        whole = gzip.compress(text, compresslevel=0)
        for fault in b"1,,x", b"1,\xff\n", b'1,"\n':
            self.refused(whole.replace(b"1,x\n", fault, 1), "gzip data is damaged")
        self.refused(gzip.compress(text.replace(b"1,x\n", b"1,,x", 1)), "line 2 has 4 fields")

    def test_gzip_without_end(self):
        for unit in b"a", b"a" * 65535 + b"\n":
            member = gzip.compress(unit * (2**20 // len(unit)))
            self.refused(member * 200, "more than 500 times|longer than 128 MB")

    def test_databases_in_other_encodings(self):
        db = Database(f"eventmine_csv_{os.getpid()}")
        self.addCleanup(db.drop)
        for encoding in "SQL_ASCII", "LATIN1":
            db.drop()
            self.db.run(
                f"CREATE DATABASE {db.name} TEMPLATE template0 ENCODING {encoding} LOCALE 'C'"
            )
            db.run("CREATE EXTENSION eventmine")
            for codec in "utf-8", "utf-16":
                got = Imported(db, ("größe\n" + "Jörg\n" * 9000).encode(codec))
                self.assertEqual((got.names, got.rows), (["größe"], [["Jörg"]] * 9000))
            self.assertEqual(Imported(db, "d\n13 März 2024").rows, [[utc(2024, 3, 13)]])
            if encoding == "SQL_ASCII":
                self.assertEqual(Imported(db, "\ufeffid,n\na,1\n" * 2).lines, [2, 4])
        with self.assertRaisesRegex(SqlError, r"line 3 has the character U\+20AC"):
            Imported(db, "a\né\n€")


class Values(DatabaseTest):
    def column(self, values: list[str], **options: object) -> tuple[str, list]:
        got = Imported(self.db, "v\n" + "\n".join(values), delimiter="\t", **options)
        return got.types[0], [value for (value,) in got.rows]

    def test_what_is_not_a_quantity_or_a_date_keeps_its_text(self):
        for values in (
            ["007", "7"],
            ["+4930123456", "4930123456"],
            ["12345678901234567890", "1"],
            ["9223372036854775808"],
            ["1E5", "100000"],
            ["1.1", "1.10"],
            ["123 456 789"],
            ["192.168.100.200"],
            ["1,2,3"],
            ["1.234", "5"],
            ["NaN", "inf", "0x1F", "1_000", "-", ".", "1e", "1e+9999"],
            ["now", "today", "epoch", "infinity"],
            ["1.2.10", "2024.1.2", "1234-5-6"],
            ["2024-03-02-0017"],
            ["Mar 2 10:00:00"],
            ["10:00:00+01"],
            ["9:20", "25:10"],
            ["2024.1", "2024.2", "2024.10"],
            ["20240313.12", "7", "20240313.120"],
            ["PRO-12-2024", "2024-SET-12", "12GEN2024"],
            ["2024-03-13-05:00"],
            ["2024-03-13 10:00 CST"],
            ["2024-03-13 10:00 Eat"],
            ["13/lip/24", "13/lis/24"],
            ["24/03/13 午後 2:05"],
            ["2024-03-02 25:00"],
            ["2024-03-02 13:00 PM"],
            ["2024-03-02 10:00+99"],
            ["2023-02-29"],
            ["13.03.2024 10:00-11:00"],
            ["2024/03/13 10:00-11"],
            ["13 Mar 2024 9:00am-11:00"],
            ["14.05.00", "15.10.30", "09.12.45"],
            ["14.05.00", "15.10.00"],
            ["yes", "no"],
        ):
            with self.subTest(values=values):
                self.assertEqual(self.column(values), ("text", values))

    def test_numbers(self):
        for values, kind, wanted in (
            ([str(-(2**63)), str(2**63 - 1)], "bigint", f"{-(2**63)} {2**63 - 1}"),
            (["+5", "-5", "0"], "bigint", "5 -5 0"),
            (["1,234", "1,234,567"], "bigint", "1234 1234567"),
            (["1.234", "0.125", ".5"], "numeric", "1.234 0.125 0.5"),
            (["1.234", "2,5"], "numeric", "1234 2.5"),
            (["1 234,5", "1\xa0234,50", "1\u202f000"], "numeric", "1234.5 1234.50 1000"),
            (["1'234.5"], "numeric", "1234.5"),
            (["1.5E+3", "1e-05", "2E2"], "numeric", "1500 0.00001 200"),
            (["1.10", "1.2"], "numeric", "1.10 1.2"),
            (["4.5", "4.50", "12.00"], "numeric", "4.5 4.50 12.00"),
            (["4.5", "4.50", "-1.5"], "numeric", "4.5 4.50 -1.5"),
        ):
            with self.subTest(values=values):
                got_kind, got = self.column(values)
                self.assertEqual((got_kind, " ".join(map(str, got))), (kind, wanted))

    def test_the_file_tells_what_a_column_cannot(self):
        for text, wanted in (
            ("a,b\n1.234,x", Decimal("1.234")),
            ("a;b\n1.234;0,5", 1234),
            ("a;b\n1,234;0,5", Decimal("1.234")),
            ("a;b\n1.234;0.5", Decimal("1.234")),
            ('a,b\n"1,234",0.5', 1234),
            ('a,b\n"1,234",x', "1,234"),
            ('a,b\n1.234,"1,2"', "1.234"),
            ("a;b\n1,234;1.2", "1,234"),
        ):
            with self.subTest(text=text):
                got = Imported(self.db, text)
                self.assertEqual(got.rows[0][0], wanted)
                self.assertEqual(len(got.warnings), int(isinstance(wanted, str)))

    def test_spellings_of_one_instant(self):
        values = [
            "2024-03-13 14:05",
            "2024-03-13T19:35:00+05:30",
            "2024-03-13T10:05:00.000-0400",
            "2024-03-13 15:05:00 +0100 CET",
            "2024-03-13 14:05:00,000 UTC",
            "20240313T140500Z",
            "2024-03-13 09:05-05:00",
            "13.03.2024 09:05 -05:00",
            "13.03.2024 09:05:00-05:00",
            "2024/3/13 2:05 pm",
            "13. 3. 2024 14:05",
            "13/Mar/2024:14:05:00 +0000",
            "13-MAR-24 02.05.00.000000 PM",
            "March 13th, 2024 at 2:05\u202fPM",
            "Wed, 13 Mar 2024 14:05:00 GMT",
            "Wed Mar 13 2024 15:05:00 GMT+0100 (Central European Standard Time)",
            "Wed Mar 13 14:05:00 2024",
            "Wed Mar 13 15:05:00 CET 2024",
            "Wed Mar 13 16:05:00 2024 +0200",
            "Wed Mar 13 10:05:00 AM EDT 2024",
            "2024-03-13/14:05:00",
            "2024-03-13-14.05.00.000000",
            "2024-03-13T15:05+01:00[Europe/Berlin]",
            "2024-03-13T14:05Z[UTC]",
            "2024-03-13 17:05 MSK",
            "13.03.2024 15:05 MEZ",
            "13.3.2024 14.05",
            "13/03/2024 2:05\xa0p.\xa0m.",
            "13/03/2024 3:05 p. m. CET",
            "13/3/2024 2:05 PTG",
            "13/3/2024 2:05 μμ",
            "2024. 03. 13. 14:05",
            "2024. 3. 13. 오후 2:05",
            "2024/3/13 下午 02:05:00",
            "2024年3月13日 14:05",
            "13/3月/24 2:05 午後",
            "13/三月/24 2:05 下午",
            "13/thg 3/24 2:05 CH",
            "13-Mrz-24 14:05",
            "13/Mär/24 2:05 nachm.",
            "13. MÄRZ 2024 14:05",
            "13 de março de 2024 14:05",
            "mer. 13 mars 2024 14:05",
            "13 марта 2024 г., 14:05",
            "2024. márc. 13. 14:05",
        ]
        self.assertEqual(self.column(values), (TIME, [utc(2024, 3, 13, 14, 5)] * len(values)))

    def test_the_months_of_a_year_in_several_languages(self):
        for names in (
            "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
            "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
            "ene feb mar abr may jun jul ago sep oct nov dic",
            "sty lut mar kwi maj cze lip sie wrz paź lis gru",
            "sij velj ožu tra svi lip srp kol ruj lis stu pro",
            "янв фев мар апр май июн июл авг сен окт ноя дек",
            "OCA ŞUB MAR NİS MAY HAZ TEM AĞU EYL EKİ KAS ARA",
        ):
            with self.subTest(names=names):
                got = self.column([f"28/{name}/24 9:20 PM" for name in names.split()])
                self.assertEqual(got, (TIME, [utc(2024, m, 28, 21, 20) for m in range(1, 13)]))

    def test_other_months_tell_the_language(self):
        for other, month in ("mar", 7), ("sty", 7), ("ožu", 6):
            self.assertEqual(
                self.column(["13/lip/24", f"13/{other}/24"])[1][0], utc(2024, month, 13)
            )
        with self.assertRaisesRegex(SqlError, "31/lip/2024.* line 2 is not a date"):
            self.column(["31/lip/2024", "13/ožu/2024"])

    def test_times_of_day(self):
        values = ["9:20", "02:05:00 PM", "12:00 am", "23:59:59.25", "午後 3:40"]
        wanted = ["09:20:00", "14:05:00", "00:00:00", "23:59:59.25", "15:40:00"]
        self.assertEqual(self.column(values), ("time without time zone", wanted))

    def test_columns_in_opposite_orders(self):
        text = "a,b\n13/03/2024,03/14/2024\n"
        self.assertEqual(Imported(self.db, text).rows, [[utc(2024, 3, 13), utc(2024, 3, 14)]])
        text += "04/03/2024,04/03/2024"
        with self.assertRaisesRegex(SqlError, "needs date_order"):
            Imported(self.db, text)
        got = Imported(self.db, text, date_order="DMY")
        self.assertEqual(got.rows[1], [utc(2024, 3, 4), "04/03/2024"])

    def test_years_of_two_digits(self):
        days = [datetime(2024, 3, day, tzinfo=timezone.utc) for day in (13, 14)]
        wanted = (TIME, [day.isoformat() for day in days])
        for form in "%y/%m/%d %H:%M", "%y.%m.%d", "%y-%b-%d":
            with self.subTest(form=form):
                values = [day.strftime(form) for day in days]
                self.assertEqual(self.column(values), ("text", values))
                self.assertEqual(self.column(values, date_order="YMD"), wanted)
        for form in "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y":
            with self.subTest(form=form):
                self.assertEqual(self.column([day.strftime(form) for day in days]), wanted)

        # 2013 has no leap day, which must not make it the narrower reading.
        self.assertEqual(self.column(["13/01/24", "13/03/24"])[0], TIME)

    def test_edges_of_dates(self):
        for value, options, wanted in (
            ("1/13/69 12:00 AM", {}, utc(2069, 1, 13)),
            ("1/13/70 12:00 PM", {}, utc(1970, 1, 13, 12)),
            ("04/04/2024", {}, utc(2024, 4, 4)),
            ("03-04-24", {"date_order": "mdy"}, utc(2024, 3, 4)),
            ("2024-03-04", {"date_order": "DMY"}, utc(2024, 3, 4)),
            ("2024-02-29 24:00", {}, utc(2024, 3, 1)),
            ("2024-01-01 00:00:00.1234567", {}, utc(2024, 1, 1, 0, 0, 0, 123457)),
            ("2024-01-01 12:00", {"time_zone": "Europe/Berlin"}, utc(2024, 1, 1, 11)),
            ("2024-07-01 12:00", {"time_zone": "Europe/Berlin"}, utc(2024, 7, 1, 10)),
            ("2024-07-01 12:00Z", {"time_zone": "Europe/Berlin"}, utc(2024, 7, 1, 12)),
            ("2024-07-01 12:00", {"time_zone": "+05:30"}, utc(2024, 7, 1, 6, 30)),
            ("2024-07-01 12:00 IST", {"time_zone": "Asia/Kolkata"}, utc(2024, 7, 1, 6, 30)),
            ("2024-07-01 12:00 IST", {"time_zone": "Europe/Dublin"}, utc(2024, 7, 1, 11)),
            ("2024-11-03 01:30 CDT", {"time_zone": "America/Chicago"}, utc(2024, 11, 3, 6, 30)),
            ("2024-11-03 01:30 CST", {"time_zone": "America/Chicago"}, utc(2024, 11, 3, 7, 30)),
            ("2024-01-01 12:00 MST", {"time_zone": "Europe/Moscow"}, utc(2024, 1, 1, 19)),
            ("2012-07-01 12:00 MSK", {}, utc(2012, 7, 1, 8)),
        ):
            with self.subTest(value=value, options=options):
                self.assertEqual(self.column([value], **options), (TIME, [wanted]))
