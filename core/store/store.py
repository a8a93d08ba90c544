"""A connection to the store, as the use cases in `core.app` hold it."""

from collections.abc import Callable
from typing import TypeVar

from core.store.connection import Client, connect
from core.store.transaction import Transaction, transact

T = TypeVar("T")


class Store:
    def __init__(self, url: str) -> None:
        self.url = url
        self.client: Client = connect(url)

    def transact(self, body: Callable[[Transaction], T]) -> T:
        return transact(self.client, body)
