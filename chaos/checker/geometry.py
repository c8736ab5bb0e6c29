"""Every item lies in a container that exists, and in a grid on cells of its own."""

from chaos.checker.verdict import Promise, Verdict
from haversack.v1.state_pb2 import CONTAINER_KIND_GRID, Cell, ItemRules, Snapshot


def cells(rules: ItemRules, at: Cell) -> set[tuple[int, int]]:
    rows = list(rules.shape) or ["#" * rules.width] * rules.height
    for _ in range(at.rotation):
        rows = ["".join(column) for column in zip(*reversed(rows), strict=True)]
    return {
        (at.x + x, at.y + y) for y, row in enumerate(rows) for x, symbol in enumerate(row) if symbol == "#"
    }


def judge_layout(verdict: Verdict, snapshot: Snapshot) -> None:
    specs = {container.id: container.spec for container in snapshot.containers}
    free = {
        name: {(x, y) for x in range(spec.width) for y in range(spec.height)}
        for name, spec in specs.items()
        if spec.kind == CONTAINER_KIND_GRID
    }
    for item in snapshot.items:
        container = item.position.container
        is_in_place = container in specs and item.count > 0 and item.definition in snapshot.definitions
        if is_in_place and container in free:
            covered = cells(snapshot.definitions[item.definition], item.position.cell)
            is_in_place = covered <= free[container]
            free[container] -= covered
        verdict.expect(Promise.KEPT, is_in_place, f"{item.id} has no place of its own in {snapshot.owner}")
