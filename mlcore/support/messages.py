"""Messages that stay short however many columns they concern."""

from collections.abc import Iterable, Sequence


class Notices:
    """Gathers one sentence for each topic."""

    def __init__(self, sentences: Iterable[str] = ()) -> None:
        self._topics: dict[str, list[str]] = {sentence: [] for sentence in sentences}

    def say(self, sentence: str) -> None:
        self._topics[sentence] = []

    def add(self, topic: str, item: str) -> None:
        self._topics.setdefault(topic, []).append(item)

    def sentences(self) -> list[str]:
        return [
            f"{topic}: {some(items)}." if items else topic for topic, items in self._topics.items()
        ]


def quoted(value: str) -> str:
    return repr(value if len(value) <= 60 else value[:57] + "...")


def some(items: Sequence[str], shown: int = 6) -> str:
    rest = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + rest


def named(names: Iterable[str], shown: int = 6) -> str:
    return some([quoted(name) for name in names], shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
