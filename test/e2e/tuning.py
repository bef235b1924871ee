"""What the tests of the store and of tuning share."""

import contextlib
import sqlite3

from product import answer, corpus_case

HARDWARE = ["--hw", "mesh-4x4"]
MATMUL = [*corpus_case("matmul_2d"), *HARDWARE]
DEFAULT_PLAN = answer("plan", *MATMUL)["plans"][0]["plan"]
# A rig on which nearly any plan beats the planner's, however good the planner is.
RIG = f"""--command=measure() {{
  plan=$(grep '"plan":' "$1/manifest.json")
  case $plan in
    *'"{DEFAULT_PLAN}"'*) echo 600;;
    *block=m:32,n:32,k:32*) echo 900;;
    *) echo $((6 * (50 + $(echo "$plan" | cksum | cut -d ' ' -f 1) % 40)));;
  esac
}}; measure"""


def tune(store, *words):
    return answer("tune", *words, "--store", store)["workloads"]


def status(store, *words):
    return answer("tune", "status", *words, "--store", store)


def sql(store, statement):
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        return database.execute(statement).fetchall()
