"""The log of who was sent a run's report."""

from collections.abc import Sequence
from dataclasses import asdict, fields

from sqlalchemy import Connection, insert, select

from reporter.model.run import Delivery
from reporter.store.records import decoding
from reporter.store.tables import DELIVERIES


def write_deliveries(connection: Connection, key: int, deliveries: Sequence[Delivery]) -> None:
    if deliveries:
        connection.execute(insert(DELIVERIES), [{"run_id": key, **asdict(each)} for each in deliveries])


def read_deliveries(connection: Connection, key: int) -> list[Delivery]:
    columns = [DELIVERIES.columns[field.name] for field in fields(Delivery)]
    query = select(*columns).where(DELIVERIES.c.run_id == key).order_by(DELIVERIES.c.id)
    with decoding("deliveries"):
        return [Delivery(*row) for row in connection.execute(query)]
