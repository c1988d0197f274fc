"""What a history says about a student: when each item is due (by FSRS), and how each topic stands."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import fsrs

from fhat.practice.course import CARD, Course
from fhat.practice.history import Answer, History

RECENT = 12  # a topic is judged on this many of its latest answers
_SOON = timedelta(minutes=10)
# One short step, for misses only: a skill answered rightly at first sight should not return the same day.
_SCHEDULER = fsrs.Scheduler(learning_steps=[_SOON], relearning_steps=[_SOON], enable_fuzzing=False)


@dataclass(frozen=True)
class Standing:
    topic: str
    title: str
    skills: int
    tried: int
    due: int
    cards_due: int
    right: int  # of the recent answers
    recent: int
    verdict: str


def _verdict(recent: list[bool]) -> str:
    if len(recent) < 4:
        return "just started" if recent else "not started"
    share = sum(recent) / len(recent)
    return "looks solid" if share >= 0.8 else "getting there" if share > 0.6 else "needs work"


class Memory:
    """Call `refresh` to take in new answers, whichever program wrote them."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.times: Counter[str] = Counter()
        self.latest: dict[str, Answer] = {}
        self.rounds: defaultdict[str, list[Answer]] = defaultdict(list)
        self.exam: date | None = None
        self._results: defaultdict[str, list[bool]] = defaultdict(list)
        self._cards: dict[str, fsrs.Card] = {}
        self._lock = threading.Lock()

    @property
    def count(self) -> int:
        return self.times.total()

    def refresh(self) -> None:
        with self._lock:
            self.exam = self.history.exam()
            for answer in self.history.answers(skip=self.count):
                card = self._cards.get(answer.item) or fsrs.Card(card_id=len(self._cards))
                rating = fsrs.Rating.Good if answer.correct else fsrs.Rating.Again
                self._cards[answer.item], _ = _SCHEDULER.review_card(card, rating, answer.at)
                self.times[answer.item] += 1
                self.latest[answer.item] = answer
                self.rounds[answer.round].append(answer)
                if not answer.item.startswith(CARD):  # flashcards are self-marked
                    self._results[answer.topic].append(answer.correct)

    def due_at(self, item: str, now: datetime) -> datetime:
        """Before an exam, no wait is longer than half the time that was left at the last review."""
        due, last = self._cards[item].due, self.latest[item].at
        if self.exam is None or self.exam < now.astimezone().date():
            return due
        left = datetime.combine(self.exam, time()).astimezone(UTC) - last
        return min(due, last + max(left / 2, _SOON)) if left > timedelta(0) else due

    def due(self, items: Iterable[str], now: datetime) -> list[str]:
        """Those that are due, the longest overdue first."""
        dates = {item: self.due_at(item, now) for item in items if item in self.latest}
        return sorted((item for item in dates if dates[item] <= now), key=dates.__getitem__)

    def recent(self, topic: str) -> list[bool]:
        return self._results[topic][-RECENT:]

    def progress(self, course: Course, now: datetime) -> list[Standing]:
        standings = []
        for topic, title in course.topics.items():
            skills = [key for key, skill in course.skills.items() if skill.topic == topic]
            cards = [key for key, card in course.cards.items() if card.topic == topic]
            recent = self.recent(topic)
            standings.append(
                Standing(
                    topic,
                    title,
                    skills=len(skills),
                    tried=sum(key in self.latest for key in skills),
                    due=len(self.due(skills, now)),
                    cards_due=len(self.due(cards, now)),
                    right=sum(recent),
                    recent=len(recent),
                    verdict=_verdict(recent),
                )
            )
        return standings
