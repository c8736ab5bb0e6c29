"""Writes the test vectors in vectors/ from a real service's answers, or with --check fails if they differ."""

import sys
from pathlib import Path

from vector_clicks import click_vectors
from vector_deltas import delta_vectors
from vector_game import CATALOG

from haversack import Inventory
from haversack_tools.local.stack import throwaway_stack

FOLDER = Path(__file__).resolve().parent.parent / "vectors"


def main() -> None:
    with throwaway_stack() as stack, Inventory(stack.inventory_address, timeout=30) as inventory:
        inventory.publish_catalog(CATALOG)
        files = {"clicks.json": click_vectors(inventory), "deltas.json": delta_vectors(inventory)}
    for name, text in files.items():
        if "--check" not in sys.argv:
            (FOLDER / name).write_text(text, encoding="utf-8")
        elif (FOLDER / name).read_text(encoding="utf-8") != text:
            sys.exit(f"vectors/{name} differs from the service's answers; run `make vectors`")


if __name__ == "__main__":
    main()
