"""Running deeply recursive code without CPython mapping and unmapping memory all the time.

CPython keeps frames in chunks of 16 KB, and frees a chunk as soon as its last frame returns. An interpreter crosses the
end of one again and again, at two system calls each time. A frame that is too large for a chunk gets one of the next
power of two, and the frames that it calls use the rest.
"""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def with_roomy_stack(work: Callable[[], T]) -> T:
    return work()


with_roomy_stack.__code__ = with_roomy_stack.__code__.replace(co_stacksize=2**15)
