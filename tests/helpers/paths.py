from pathlib import Path

ROOT = Path(__file__).parents[2]


def lua_and_sql():
    """The services' Lua and SQL files, as an installed copy names them."""
    folders = [ROOT / name for name in ("service_kit", "inventory_service", "loot_service")]
    found = {
        path.relative_to(folder).as_posix()
        for folder in folders
        for suffix in ("lua", "sql")
        for path in folder.glob(f"haversack_*/**/*.{suffix}")
    }
    assert {name.rpartition(".")[2] for name in found} == {"lua", "sql"}
    return found
