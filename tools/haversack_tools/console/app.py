"""Every address that the console answers."""

import mimetypes
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from haversack_tools.console import (
    acts,
    compensation,
    content,
    economy,
    history,
    live,
    odds,
    owners,
    playground,
    rolls,
    timeline,
    versions,
)
from haversack_tools.console.access import Admission
from haversack_tools.console.endpoints import endpoint
from haversack_tools.console.icons import Icons
from haversack_tools.console.same_origin import SameOrigin

STATIC = Path(__file__).with_name("static")

Answers = dict[str, Callable[..., Any]]

CHANGES: Answers = {
    "owners": owners.create,
    "playground": playground.set_up,
    "give": acts.give,
    "restore": acts.restore,
    "freeze": acts.freeze,
    "counter": acts.set_counter,
    "settle": acts.settle,
    "audience": compensation.audience,
    "compensate": compensation.step,
}


def questions(icons: Icons) -> Answers:
    return {
        "visitor": content.role,
        "content": content.Names(icons).published,
        "origins": content.origins,
        "item": content.item,
        "table": content.table,
        "versions": versions.listed,
        "difference": versions.difference,
        "odds": odds.of_one_draw,
        "disclosure": odds.disclosure,
        "owners": owners.search,
        "standing": owners.standing,
        "counters": owners.counters,
        "timeline": timeline.page,
        "trail": history.trail,
        "replay": rolls.replay,
        "economy": economy.overview,
        "flows": economy.flows,
        "holders": economy.holders,
        "events": economy.events,
        "rates": economy.rates,
    }


def build_app(admission: Admission, host_names: Iterable[str], icons: Icons) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which no browser will run.
    app = Starlette(
        routes=[
            *(Route(f"/api/{name}", endpoint(answer)) for name, answer in questions(icons).items()),
            *(Route(f"/api/{name}", endpoint(answer), methods=["POST"]) for name, answer in CHANGES.items()),
            WebSocketRoute("/api/live", live.connect),
            Route("/icons/{key}", icons.serve),
            Mount("/", StaticFiles(directory=STATIC, html=True)),
        ]
    )
    app.state.admission = admission
    return SameOrigin(app, host_names)
