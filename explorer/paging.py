"""A long table, a page at a time."""

from typing import NamedTuple

from ctxsim.explorer import addresses


class Paging(NamedTuple):
    page: int
    size: int = 50
    total: int = 0

    @classmethod
    def asked(cls) -> "Paging":
        return cls(addresses.number("page", least=1) or 1)

    @property
    def start(self) -> int:
        return (self.page - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)
