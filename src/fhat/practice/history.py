"""A student's history: one SQLite file, which several programs may use at once.

It holds only what happened. Review dates are worked out from the answers, so that no two writers can disagree
about them. Every write is committed before it returns.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from fhat.errors import InputError, Keyword, Remedy

FORMAT = 1
LONGEST_WRITING = 100_000
_APPLICATION = int.from_bytes(b"fhat")
_ELSEWHERE = Remedy(" Choose another folder with ", Keyword("data_dir"), ".")
_TABLES = (
    """CREATE TABLE answers (id INTEGER PRIMARY KEY, at TEXT NOT NULL, round TEXT NOT NULL,
        number INTEGER NOT NULL, item TEXT NOT NULL, topic TEXT NOT NULL, question TEXT NOT NULL,
        typed TEXT NOT NULL, correct INTEGER NOT NULL, UNIQUE (round, number))""",
    """CREATE TABLE writings (draft TEXT PRIMARY KEY, at TEXT NOT NULL,
        item TEXT NOT NULL, text TEXT NOT NULL)""",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
)


@dataclass(frozen=True)
class Answer:
    at: datetime
    round: str
    number: int  # its place in the round, from 1
    item: str  # the key of a skill or of a flashcard
    topic: str
    question: str
    typed: str
    correct: bool


def _storable(text: str) -> str:
    """SQLite refuses a lone surrogate, which a terminal or a browser can send."""
    return text.encode(errors="replace").decode()


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


class History:
    def __init__(self, folder: Path | None = None) -> None:
        self.path = (folder or user_data_path("fhat", appauthor=False)).expanduser() / "practice.sqlite"
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")  # two programs may both find the file empty
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _TABLES:
                    database.execute(statement)
                database.execute(f"PRAGMA application_id = {_APPLICATION}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
                raise InputError(f"{self.path} is not a practice history.", _ELSEWHERE)
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise InputError(f"{self.path} was written by a newer fhat. Upgrade fhat to open it.")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=20)) as database, database:
                yield database
        except (OSError, sqlite3.DatabaseError) as error:
            raise InputError(f"Cannot use the history {self.path}: {error}.", _ELSEWHERE) from error

    def add(self, answer: Answer, after: int) -> bool:
        """`after` counts the answers that there were when the question was shown.

        False if the same question has been answered since, in any window. That first answer then stands.
        """
        row = asdict(answer) | {"at": _stamp(answer.at), "typed": _storable(answer.typed), "after": after}
        with self._open() as database:
            statement = """INSERT INTO answers SELECT NULL, :at, :round, :number, :item, :topic, :question,
                :typed, :correct WHERE NOT EXISTS (SELECT 1 FROM answers WHERE id > :after AND item = :item
                AND question = :question) ON CONFLICT DO NOTHING"""
            return database.execute(statement, row).rowcount == 1

    def answers(self, skip: int = 0) -> list[Answer]:
        """In the order they were given, after the first `skip`."""
        with self._open() as database:
            rows = database.execute("SELECT * FROM answers ORDER BY id LIMIT -1 OFFSET ?", [skip]).fetchall()
        return [
            Answer(datetime.fromisoformat(at), round_, number, item, topic, question, typed, bool(correct))
            for _, at, round_, number, item, topic, question, typed, correct in rows
        ]

    def write(self, item: str, draft: str, text: str, seen: str | None = None) -> None:
        """Each window writes to a draft of its own, and the newest draft is the explanation's text.

        `seen` is the time of the text that the window started from. If another window has written since,
        its text stays the newest, and this one is kept just behind it.
        """
        if len(text) > LONGEST_WRITING:
            raise InputError(f"An explanation can hold {LONGEST_WRITING:,} characters. Shorten this one.")
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            at, tick = datetime.now(UTC), timedelta(microseconds=1)
            query = "SELECT draft, at FROM writings WHERE item = ? ORDER BY at DESC"
            if newest := database.execute(query, [item]).fetchone():
                then = datetime.fromisoformat(newest[1])
                stale = newest[0] != draft and seen not in (None, newest[1])
                at = then - tick if stale else max(at, then + tick)  # the clock may have been put back
            row = [draft, _stamp(at), item, _storable(text)]
            database.execute("INSERT OR REPLACE INTO writings VALUES (?, ?, ?, ?)", row)

    def drafts(self) -> dict[str, list[dict[str, str]]]:
        """Every version of each explanation, the newest first."""
        found: dict[str, list[dict[str, str]]] = {}
        with self._open() as database:
            for draft, at, item, text in database.execute("SELECT * FROM writings ORDER BY at DESC"):
                found.setdefault(item, []).append({"draft": draft, "at": at, "text": text})
        return found

    def writings(self) -> dict[str, str]:
        """The newest text of each explanation."""
        return {item: drafts[0]["text"] for item, drafts in self.drafts().items()}

    def exam(self) -> date | None:
        with self._open() as database:
            row = database.execute("SELECT value FROM settings WHERE name = 'exam'").fetchone()
        return date.fromisoformat(row[0]) if row and row[0] else None

    def set_exam(self, typed: str) -> None:
        """Takes a date as year-month-day, or "none"."""
        stored = ""
        if typed.strip().casefold() not in ("", "none"):
            try:
                day = date.fromisoformat(typed.strip())
            except ValueError:
                raise InputError(
                    f'Cannot read the exam date "{typed}". Write it as year-month-day, such as '
                    f'{date.today()}, or give "none" to clear it.'
                ) from None
            if not 0 <= (day - date.today()).days <= 3660:
                raise InputError(f"The exam date {day} is not within the next ten years. Check the year.")
            stored = day.isoformat()
        with self._open() as database:
            database.execute("INSERT OR REPLACE INTO settings VALUES ('exam', ?)", [stored])

    def to_dict(self) -> dict[str, Any]:
        """Everything in the file, earlier drafts included."""
        with self._open() as database:
            database.row_factory = sqlite3.Row
            writings = [
                dict(row) for row in database.execute("SELECT at, item, text FROM writings ORDER BY at")
            ]
        exam = self.exam()
        return {
            "format": FORMAT,
            "exam": exam and exam.isoformat(),
            "answers": [asdict(answer) | {"at": _stamp(answer.at)} for answer in self.answers()],
            "writings": writings,
        }
