from collections.abc import Callable, Sequence
from typing import Any, final

@final
class Handle:
    def __new__(cls, pickled: bytes) -> Handle: ...
    @property
    def kind(self) -> str: ...

def answer(
    verb: str,
    handles: Sequence[Handle],
    table: tuple[int, list[str] | None, object] | None,
    keywords: dict[str, object],
    progress: Callable[[int, int, str], object] | None,
) -> Any: ...
