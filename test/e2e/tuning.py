"""What the tests of the store and of tuning share."""

import contextlib
import sqlite3

from product import answer, corpus_case

HARDWARE = ["--hw", "mesh-4x4"]
MATMUL = [*corpus_case("matmul_2d"), *HARDWARE]
# On this chip, any plan with fewer multicasts beats the default.
CHIP = ["--chip=mesh-4x4", "--chip-set=network.multicast_setup=5000 cycles"]


def tune(store, *words):
    return answer("tune", *words, "--store", store)["workloads"]


def status(store, *words):
    return answer("tune", "status", *words, "--store", store)


def sql(store, statement):
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        return database.execute(statement).fetchall()
