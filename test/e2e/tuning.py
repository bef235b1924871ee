"""What the tests of the store and of tuning share."""

import contextlib
import sqlite3

from product import answer, corpus_case

HARDWARE = ["--hw", "mesh-4x4"]
MATMUL = [*corpus_case("matmul_2d"), *HARDWARE]
# On this chip, some of the model's runners-up beat the default.
CHIP = ["--chip=mesh-4x4", "--chip-set=mover.issue=400 cycles"]


def tune(store, *words):
    return answer("tune", *words, "--store", store)["workloads"]


def status(store, *words):
    return answer("tune", "status", *words, "--store", store)


def sql(store, statement):
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        return database.execute(statement).fetchall()
